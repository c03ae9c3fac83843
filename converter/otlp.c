/* ProfilesData of opentelemetry-proto 1.8 to 1.10. Each Profile has one type of value. */
#include "format/proto/otlp.h"
#include "base/text.h"
#include "converter/proto_tables.h"

#include <stdio.h>
#include <stdlib.h>

static const struct table_layout layout = {
    .strings = TABLE_STRING,
    .mappings = TABLE_MAPPING,
    .functions = TABLE_FUNCTION,
    .locations = TABLE_LOCATION,
    .mapping_file = 4,
    .function_name = 1,
    .function_system_name = 2,
    .location_mapping = 1,
    .location_address = 2,
    .location_line = 3,
};

/* Version 1.10 renumbered these fields of a sample, and no file states its version. */
struct sample_layout {
    unsigned attributes, link, values;
};
static const struct sample_layout since_1_10 = {SAMPLE_ATTRIBUTES, SAMPLE_LINK, SAMPLE_VALUES},
                                  before_1_10 = {3, 4, 2};

struct attribute_row {
    uint32_t key, text;
    uint64_t number;
};

struct link_row {
    uint32_t trace, span; /* strings */
};

struct otlp {
    struct loader *loader;
    struct proto_tables tables;
    ARRAY(uint32_t) stacks;
    ARRAY(struct attribute_row) attributes;
    ARRAY(struct link_row) links;
    const struct sample_layout *fields;
    struct attributed of_resource;
    bool fits_newer, fits_older; /* whether each layout fits the samples so far */
    struct profile_times span;
};

/* The elements of a repeated field, packed or not. */
struct elements {
    struct cursor message, part;
    unsigned id;
    bool is_fixed;
};

static uint64_t take_fixed(struct cursor *cursor) {
    uint64_t little = 0;
    const struct cursor bytes = cursor_take(cursor, sizeof little);
    memcpy(&little, bytes.at, cursor_left(&bytes));
    return le64toh(little);
}

static bool next_element(struct otlp *otlp, struct elements *list, uint64_t *element) {
    for (struct proto_field field; !cursor_left(&list->part); list->part = field.body)
        if (!tables_next(&otlp->tables, &list->message, list->id, &field))
            return false;
    *element = list->is_fixed ? take_fixed(&list->part) : cursor_varint(&list->part);
    if (list->part.failed)
        otlp->tables.fault = FAULT_DAMAGED;
    return tables_are_sound(&otlp->tables);
}

static uint64_t count_elements(struct otlp *otlp, struct elements list, uint64_t *largest) {
    uint64_t count = 0;
    *largest = 0;
    for (uint64_t element; next_element(otlp, &list, &element); count++)
        *largest = element > *largest ? element : *largest;
    return count;
}

static uint32_t add_text(struct otlp *otlp, struct cursor text) {
    return strings_add_bytes(&otlp->tables.merger->profile->strings, (const char *)text.at,
                             cursor_left(&text));
}

static struct attribute_row read_attribute(struct otlp *otlp, uint32_t key, struct cursor attribute) {
    const struct cursor any = proto_body(attribute, ATTRIBUTE_VALUE);
    const uint64_t index = proto_number(any, ANY_TEXT_INDEX);
    return (struct attribute_row){
        key, index ? tables_string(&otlp->tables, index) : add_text(otlp, proto_body(any, ANY_TEXT)),
        proto_number(any, ANY_NUMBER)};
}

/* 0 for an id that is all zeros, which stands for none. */
static uint32_t id_in_hex(struct otlp *otlp, struct cursor id) {
    char text[2 * 16 + 1] = "";
    for (size_t i = 0; i < sizeof text / 2 && i < cursor_left(&id); i++)
        snprintf(text + 2 * i, sizeof text - 2 * i, "%02x", id.at[i]);
    return text[strspn(text, "0")] ? merge_text(otlp->tables.merger, text) : 0;
}

static void read_dictionary(struct otlp *otlp, struct cursor dictionary) {
    struct proto_tables *tables = &otlp->tables;
    bool *out_of_memory = &tables->merger->profile->out_of_memory;
    struct proto_field row;
    tables_read(tables, dictionary);
    for (struct cursor rest = dictionary; tables_next(tables, &rest, TABLE_STACK, &row);)
        *out_of_memory |= !ARRAY_PUSH(&otlp->stacks, tables_stack(tables, row.body, STACK_LOCATIONS));
    for (struct cursor rest = dictionary; tables_next(tables, &rest, TABLE_ATTRIBUTE, &row);)
        *out_of_memory |= !ARRAY_PUSH(
            &otlp->attributes,
            read_attribute(otlp, tables_string(tables, proto_number(row.body, ATTRIBUTE_KEY)), row.body));
    for (struct cursor rest = dictionary; tables_next(tables, &rest, TABLE_LINK, &row);)
        *out_of_memory |=
            !ARRAY_PUSH(&otlp->links, (struct link_row){id_in_hex(otlp, proto_body(row.body, LINK_TRACE)),
                                                        id_in_hex(otlp, proto_body(row.body, LINK_SPAN))});
    if (tables_are_sound(tables) && !otlp->stacks.count)
        tables->fault = "it has no table of stacks. It is cut off, or from before version 1.8 of the format";
}

/* A sample has values, or times, or as many of one as of the other. */
static bool fits_layout(struct otlp *otlp, struct cursor sample, const struct sample_layout *fields) {
    uint64_t attribute, link, largest;
    const uint64_t times = count_elements(
                       otlp, (struct elements){sample, .id = SAMPLE_TIMES, .is_fixed = true}, &largest),
                   values = count_elements(otlp, (struct elements){sample, .id = fields->values}, &largest);
    count_elements(otlp, (struct elements){sample, .id = fields->attributes}, &attribute);
    return count_elements(otlp, (struct elements){sample, .id = fields->link}, &link) <= 1 &&
           (!link || link < otlp->links.count) && (!attribute || attribute < otlp->attributes.count) &&
           (values ? !times || times == values : times != 0);
}

/* The start time is fixed64, but was a varint in version 1.8. */
static uint64_t start_of(struct cursor profile) {
    struct cursor body = proto_body(profile, PROFILE_TIME);
    const uint64_t varint = proto_number(profile, PROFILE_TIME);
    return varint ? varint : take_fixed(&body);
}

static void survey_scope(struct otlp *otlp, struct cursor scope) {
    for (struct proto_field profile, sample; tables_next(&otlp->tables, &scope, SCOPE_PROFILE, &profile);) {
        const struct profile_times times = {.start = start_of(profile.body),
                                            .duration = proto_number(profile.body, PROFILE_DURATION)};
        if (times.start)
            times_cover(&otlp->span, times);
        else if (!otlp->span.start && times.duration > otlp->span.duration)
            otlp->span.duration = times.duration;
        while (tables_next(&otlp->tables, &profile.body, PROFILE_SAMPLE, &sample)) {
            otlp->fits_newer = otlp->fits_newer && fits_layout(otlp, sample.body, &since_1_10);
            otlp->fits_older = otlp->fits_older && fits_layout(otlp, sample.body, &before_1_10);
        }
    }
}

/* The attributes list the innermost label first. */
static struct sample describe(struct otlp *otlp, struct cursor message) {
    struct merger *merger = otlp->tables.merger;
    struct attributed sample = otlp->of_resource;
    const uint64_t stack = proto_number(message, SAMPLE_STACK),
                   link = proto_number(message, otlp->fields->link);
    if (stack >= otlp->stacks.count)
        otlp->tables.fault = "it refers to a stack that it does not have";
    else
        sample.sample.stack = otlp->stacks.items[stack];
    uint64_t indexes[MAX_LABELS + 1], count = 0;
    for (struct elements list = {message, .id = otlp->fields->attributes};
         next_element(otlp, &list, &indexes[count]);)
        if (indexes[count] && ++count == MAX_LABELS)
            otlp->tables.fault = "a sample has too many attributes";
    while (count) {
        const struct attribute_row *row = &otlp->attributes.items[indexes[--count]];
        attributed_add(&sample, merger, row->key, row->text, row->number);
    }
    if (link && link < otlp->links.count) {
        attributed_add(&sample, merger, merge_text(merger, LABEL_TRACE_ID), otlp->links.items[link].trace, 0);
        attributed_add(&sample, merger, merge_text(merger, LABEL_SPAN_ID), otlp->links.items[link].span, 0);
    }
    return attributed_finish(&sample, merger);
}

/* How the values of an OTLP profile become our counts and values. */
struct source {
    uint32_t event;
    uint64_t factor;
    uint64_t period;        /* in the profile's own unit */
    bool times_are_samples; /* a value that has a time is one wait or call */
};

static struct source choose_source(struct otlp *otlp, struct cursor profile) {
    const struct given_type own = tables_value_type(&otlp->tables, proto_body(profile, PROFILE_SAMPLE_TYPE)),
                            of_period =
                                tables_value_type(&otlp->tables, proto_body(profile, PROFILE_PERIOD_TYPE));
    const bool is_count = own.given.unit == UNIT_EVENTS;
    const char *name =
        is_count && strcmp(own.name, "samples") == 0 ? given_type_event(of_period) : given_type_event(own);
    const enum event_id id = event_named(name);
    uint64_t period = saturated_product(proto_number(profile, PROFILE_PERIOD), of_period.given.factor);
    /* Only a clock's period is what each of its samples stands for. */
    const bool is_clock = (id == EVENT_CPU || id == EVENT_WALL) && of_period.given.unit == UNIT_NANOSECONDS &&
                          period > 1 && period <= INT64_MAX;
    const enum unit unit = is_count && is_clock ? UNIT_NANOSECONDS : own.given.unit;
    period = of_period.given.unit == unit && period <= INT64_MAX ? period : 0;
    const uint32_t event = loader_event(
        otlp->loader, name, (struct event){.unit = unit, .asked_interval = period, .interval = period});
    return (struct source){event, is_count && is_clock ? period : own.given.factor,
                           is_count || event_types[id].has_duration ? 0 : period / own.given.factor,
                           !is_count && (event_types[id].has_duration || id == EVENT_TRACE)};
}

static void read_sample(struct otlp *otlp, const struct source *source, struct cursor message,
                        const struct cursor *counts_or_null) {
    struct sample sample = describe(otlp, message);
    struct elements values = {message, .id = otlp->fields->values},
                    times = {message, .id = SAMPLE_TIMES, .is_fixed = true},
                    counts = {counts_or_null ? *counts_or_null : (struct cursor){0},
                              .id = otlp->fields->values};
    sample.event = source->event;
    while (tables_are_sound(&otlp->tables)) {
        uint64_t value = 1; /* OTLP's rule for a sample that has only times */
        const bool has_value = next_element(otlp, &values, &value),
                   has_time = next_element(otlp, &times, &sample.time);
        if (!has_value && !has_time)
            return;
        sample.count = counts_or_null || (has_time && source->times_are_samples)
                           ? 1
                           : count_by_period(value, source->period);
        next_element(otlp, &counts, &sample.count);
        sample.value = saturated_product(value, source->factor);
        if ((value | sample.count) > INT64_MAX)
            otlp->tables.fault = "it has negative values, as a difference of two profiles has";
        else if (sample.count || sample.value)
            loader_add(otlp->loader, sample);
    }
}

/* Two columns of pprof become two profiles with the same samples, which must not count twice. */
static bool is_pair(struct otlp *otlp, struct cursor counts, struct cursor values) {
    struct proto_tables *tables = &otlp->tables;
    const struct given_type first = tables_value_type(tables, proto_body(counts, PROFILE_SAMPLE_TYPE)),
                            second = tables_value_type(tables, proto_body(values, PROFILE_SAMPLE_TYPE));
    const bool is_named_alike = strcmp(first.name, second.name) == 0 ||
                                strcmp(first.name, "contentions") == 0 || ends_with(first.name, "samples") ||
                                ends_with(first.name, "objects");
    if (first.given.unit != UNIT_EVENTS || second.given.unit == UNIT_EVENTS || !is_named_alike)
        return false;
    struct proto_field one, other;
    while (tables_next(tables, &counts, PROFILE_SAMPLE, &one))
        if (!tables_next(tables, &values, PROFILE_SAMPLE, &other) ||
            proto_number(one.body, SAMPLE_STACK) != proto_number(other.body, SAMPLE_STACK))
            return false;
    return !tables_next(tables, &values, PROFILE_SAMPLE, &other);
}

static void read_scope(struct otlp *otlp, struct cursor scope) {
    struct proto_tables *tables = &otlp->tables;
    for (struct proto_field profile, next, sample, counts;
         tables_next(tables, &scope, SCOPE_PROFILE, &profile);) {
        struct cursor after = scope, of_counts = {0};
        if (tables_next(tables, &after, SCOPE_PROFILE, &next) && is_pair(otlp, profile.body, next.body)) {
            of_counts = profile.body;
            profile = next;
            scope = after;
        }
        const struct source source = choose_source(otlp, profile.body);
        while (tables_next(tables, &profile.body, PROFILE_SAMPLE, &sample))
            read_sample(otlp, &source, sample.body,
                        tables_next(tables, &of_counts, PROFILE_SAMPLE, &counts) ? &counts.body : NULL);
    }
}

/* Its attributes, such as service.name, become labels of all its samples. */
static void read_resource(struct otlp *otlp, struct cursor resource) {
    otlp->of_resource = (struct attributed){0};
    for (struct proto_field field; tables_next(&otlp->tables, &resource, RESOURCE_ATTRIBUTE, &field);) {
        const uint64_t index = proto_number(field.body, ATTRIBUTE_KEY_INDEX);
        const uint32_t key = index ? tables_string(&otlp->tables, index)
                                   : add_text(otlp, proto_body(field.body, ATTRIBUTE_KEY));
        const struct attribute_row row = read_attribute(otlp, key, field.body);
        attributed_add(&otlp->of_resource, otlp->tables.merger, row.key, row.text, row.number);
    }
}

static void each_scope(struct otlp *otlp, struct cursor message,
                       void (*visit)(struct otlp *, struct cursor)) {
    for (struct proto_field resource, scope;
         tables_next(&otlp->tables, &message, DATA_RESOURCE_PROFILES, &resource);) {
        read_resource(otlp, proto_body(resource.body, RESOURCE_IDENTITY));
        while (tables_next(&otlp->tables, &resource.body, RESOURCE_SCOPE_PROFILES, &scope))
            visit(otlp, scope.body);
    }
}

bool read_otlp(struct cursor message, struct loader *loader, struct error *error) {
    struct otlp otlp = {.loader = loader,
                        .tables = {.merger = &loader->merger, .layout = &layout},
                        .fits_newer = true,
                        .fits_older = true};
    struct proto_tables *tables = &otlp.tables;
    unsigned dictionaries = 0;
    struct cursor rest = message;
    for (struct proto_field field; tables_next(tables, &rest, DATA_DICTIONARY, &field);)
        dictionaries++;
    if (dictionaries > 1)
        tables->fault = "it is several messages in one; give each as a file of its own";
    read_dictionary(&otlp, proto_body(message, DATA_DICTIONARY));
    each_scope(&otlp, message, survey_scope);
    if (tables_are_sound(tables) && !otlp.fits_newer && !otlp.fits_older)
        tables->fault = "a sample is damaged";
    otlp.fields = otlp.fits_newer ? &since_1_10 : &before_1_10;
    if (otlp.span.start)
        loader_set_span(loader, otlp.span);
    else
        merge_times(&loader->merger, otlp.span);
    each_scope(&otlp, message, read_scope);
    free(otlp.stacks.items);
    free(otlp.attributes.items);
    free(otlp.links.items);
    tables_clear(tables);
    return !tables->fault || fail(error, "it is no valid OTLP file: %s", tables->fault);
}
