/* ProfilesData of opentelemetry-proto 1.10.0, with one Profile for each event. */
#include "format/proto/otlp.h"

#include "base/version.h"
#include "format/proto/dictionary.h"
#include "format/proto/encode.h"
#include "format/report.h"
#include "profile/selection.h"

#include <stdlib.h>

static const struct dictionary_layout layout = {
    .strings = TABLE_STRING,
    .mappings = TABLE_MAPPING,
    .functions = TABLE_FUNCTION,
    .locations = TABLE_LOCATION,
    .mapping_file = 4,
    .function_name = 1,
    .location_mapping = 1,
    .location_line = 3,
};

struct otlp {
    const struct profile *profile;
    struct profile_times span;
    const struct report_settings *settings; /* they say which events count their values */
    struct dictionary dictionary;
    struct numbering stacks, attributes, links;
    attribute_list listed;
    struct bytes *out, own_tables;
};

static uint32_t stack_number(struct otlp *otlp, uint32_t stack) {
    uint32_t number;
    if (dictionary_number(&otlp->dictionary, &otlp->stacks, stack, &number)) {
        const size_t start = proto_begin(&otlp->own_tables, TABLE_STACK),
                     list = proto_begin(&otlp->own_tables, STACK_LOCATIONS);
        dictionary_add_locations(&otlp->dictionary, stack, &otlp->own_tables);
        proto_end(&otlp->own_tables, list);
        proto_end(&otlp->own_tables, start);
    }
    return number;
}

static uint32_t attribute_number(struct otlp *otlp, const struct attribute *attribute) {
    const uint64_t identity = (uint64_t)attribute->key << 33 | (uint64_t)!attribute->text << 32 |
                              attribute->text | attribute->number;
    uint32_t number;
    if (!dictionary_number(&otlp->dictionary, &otlp->attributes, identity, &number))
        return number;
    struct bytes *out = &otlp->own_tables;
    const size_t start = proto_begin(out, TABLE_ATTRIBUTE);
    proto_add_number(out, ATTRIBUTE_KEY, attribute->key);
    const size_t value = proto_begin(out, ATTRIBUTE_VALUE);
    if (attribute->text)
        proto_add_text(out, ANY_TEXT, strings_get(&otlp->dictionary.strings, attribute->text));
    proto_add_number(out, ANY_NUMBER, attribute->number);
    proto_end(out, value);
    proto_end(out, start);
    return number;
}

/* False unless the text is that many bytes in hex. */
static bool read_id(const char *text, uint8_t *id, size_t size) {
    if (strlen(text) != 2 * size || text[strspn(text, "0123456789abcdef")])
        return false;
    for (size_t i = 0; i < size; i++)
        id[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
    return true;
}

/* NULL if none is listed. */
static struct attribute *listed_as(const struct otlp *otlp, const char *key) {
    for (uint32_t i = 0; i < otlp->listed.count; i++)
        if (strcmp(strings_get(&otlp->dictionary.strings, otlp->listed.items[i].key), key) == 0)
            return &otlp->listed.items[i];
    return NULL;
}

/* Moves the trace id and the span id from the attributes to a link. Returns 0 if the sample lacks them. */
static uint32_t take_link(struct otlp *otlp) {
    struct attribute *trace = listed_as(otlp, LABEL_TRACE_ID), *span = listed_as(otlp, LABEL_SPAN_ID);
    const struct strings *strings = &otlp->dictionary.strings;
    uint8_t trace_id[16], span_id[8];
    if (!trace || !span || !read_id(strings_get(strings, trace->text), trace_id, sizeof trace_id) ||
        !read_id(strings_get(strings, span->text), span_id, sizeof span_id))
        return 0;
    trace->key = span->key = 0;
    uint32_t number;
    if (dictionary_number(&otlp->dictionary, &otlp->links, (uint64_t)trace->text << 32 | span->text,
                          &number)) {
        const size_t start = proto_begin(&otlp->own_tables, TABLE_LINK);
        proto_add_bytes(&otlp->own_tables, LINK_TRACE, trace_id, sizeof trace_id);
        proto_add_bytes(&otlp->own_tables, LINK_SPAN, span_id, sizeof span_id);
        proto_end(&otlp->own_tables, start);
    }
    return number;
}

/* The rows differ only in time. */
static void add_sample(struct otlp *otlp, const struct sample *first, const struct sample *end) {
    struct bytes *out = otlp->out;
    const size_t start = proto_begin(out, PROFILE_SAMPLE);
    proto_add_number(out, SAMPLE_STACK, stack_number(otlp, first->stack));
    dictionary_list_attributes(&otlp->dictionary, first, &otlp->listed);
    const uint32_t link = take_link(otlp);
    size_t list = proto_begin(out, SAMPLE_ATTRIBUTES);
    for (uint32_t i = 0; i < otlp->listed.count; i++)
        if (otlp->listed.items[i].key)
            proto_add_element(out, attribute_number(otlp, &otlp->listed.items[i]));
    proto_end(out, list);
    proto_add_number(out, SAMPLE_LINK, link);
    list = proto_begin(out, SAMPLE_VALUES);
    for (const struct sample *row = first; row < end; row++)
        proto_add_element(out, report_counts_value(otlp->profile, row->event, otlp->settings) ? row->value
                                                                                              : row->count);
    proto_end(out, list);
    list = proto_begin(out, SAMPLE_TIMES);
    for (const struct sample *row = first; first->time && row < end; row++)
        proto_add_fixed_element(out, row->time);
    proto_end(out, list);
    proto_end(out, start);
}

static int compare_identity(const struct sample *a, const struct sample *b) {
    if (a->event != b->event)
        return a->event < b->event ? -1 : 1;
    const int order = memcmp(a, b, offsetof(struct sample, time));
    return order ? order : !a->time - !b->time;
}

static int by_identity_and_time(const void *left, const void *right) {
    const struct sample *a = left, *b = right;
    const int order = compare_identity(a, b);
    return order ? order : (a->time > b->time) - (a->time < b->time);
}

/* Takes the rows of this event from `*next` on. */
static void add_profile(struct otlp *otlp, uint32_t event, const struct proto_types *types, uint32_t *next) {
    const struct profile *profile = otlp->profile;
    struct bytes *out = otlp->out;
    const size_t start = proto_begin(out, SCOPE_PROFILE);
    dictionary_add_value_type(&otlp->dictionary, PROFILE_SAMPLE_TYPE, types->sample.name, types->sample.unit,
                              out);
    const struct sample *rows = profile->samples.items;
    while (*next < profile->samples.count && rows[*next].event == event) {
        const struct sample *first = &rows[*next];
        while (*next < profile->samples.count && compare_identity(first, &rows[*next]) == 0)
            ++*next;
        add_sample(otlp, first, &rows[*next]);
    }
    proto_add_tag(out, PROFILE_TIME, PROTO_FIXED64);
    proto_add_fixed_element(out, otlp->span.start);
    proto_add_number(out, PROFILE_DURATION, otlp->span.duration);
    dictionary_add_value_type(&otlp->dictionary, PROFILE_PERIOD_TYPE, types->period.name, types->period.unit,
                              out);
    proto_add_number(out, PROFILE_PERIOD, types->period_length);
    proto_end(out, start);
}

static void add_resource(const pattern_list *labels, struct bytes *out) {
    const size_t start = proto_begin(out, RESOURCE_IDENTITY);
    for (uint32_t i = 0; i < labels->count; i++) {
        const char *label = labels->items[i], *equals = strchr(label, '=');
        const size_t attribute = proto_begin(out, RESOURCE_ATTRIBUTE);
        proto_add_bytes(out, ATTRIBUTE_KEY, label, (size_t)(equals - label));
        const size_t value = proto_begin(out, ATTRIBUTE_VALUE);
        proto_add_text(out, ANY_TEXT, equals + 1);
        proto_end(out, value);
        proto_end(out, attribute);
    }
    proto_end(out, start);
}

static struct proto_types types_of_event(const struct otlp *otlp, uint32_t event) {
    const struct event *described = &otlp->profile->events.items[event];
    const struct value_type own = {profile_text(otlp->profile, described->name), (enum unit)described->unit};
    return (struct proto_types){
        {own.name, report_counts_value(otlp->profile, event, otlp->settings) ? own.unit : UNIT_EVENTS},
        own,
        .period_length = described->interval};
}

static void add_profiles(struct otlp *otlp, const struct proto_types *types_or_null,
                         const pattern_list *resource_labels) {
    struct bytes *out = otlp->out;
    const size_t resource = proto_begin(out, DATA_RESOURCE_PROFILES);
    if (resource_labels->count)
        add_resource(resource_labels, out);
    const size_t scope = proto_begin(out, RESOURCE_SCOPE_PROFILES),
                 identity = proto_begin(out, SCOPE_IDENTITY);
    proto_add_text(out, IDENTITY_NAME, "sonde");
    proto_add_text(out, IDENTITY_VERSION, SONDE_VERSION);
    proto_end(out, identity);
    uint32_t next = 0;
    if (types_or_null && otlp->profile->samples.count)
        add_profile(otlp, otlp->profile->samples.items->event, types_or_null, &next);
    for (uint32_t event = 0; !types_or_null && event < otlp->profile->events.count; event++) {
        const struct proto_types types = types_of_event(otlp, event);
        add_profile(otlp, event, &types, &next);
    }
    proto_end(out, scope);
    proto_end(out, resource);
}

/* Row 0 of every table is the zero value. */
static void add_dictionary(struct otlp *otlp) {
    static const unsigned tables[] = {TABLE_MAPPING, TABLE_LOCATION, TABLE_FUNCTION, TABLE_ATTRIBUTE,
                                      TABLE_STACK};
    static const uint8_t no_trace[16], no_span[8];
    struct bytes *out = otlp->out;
    const size_t start = proto_begin(out, DATA_DICTIONARY), link = proto_begin(out, TABLE_LINK);
    proto_add_bytes(out, LINK_TRACE, no_trace, sizeof no_trace);
    proto_add_bytes(out, LINK_SPAN, no_span, sizeof no_span);
    proto_end(out, link);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        proto_add_text(out, tables[i], "");
    bytes_add(out, otlp->own_tables.data, otlp->own_tables.size);
    dictionary_finish(&otlp->dictionary, out);
    proto_end(out, start);
}

/* Frees what `otlp` has gathered. */
static void add_data(struct otlp *otlp, struct name_style style, const struct proto_types *types_or_null,
                     const pattern_list *resource) {
    otlp->dictionary = (struct dictionary){.profile = otlp->profile, .layout = &layout, .style = style};
    add_profiles(otlp, types_or_null, resource);
    add_dictionary(otlp);
    otlp->out->out_of_memory |= otlp->own_tables.out_of_memory;
    idmap_clear(&otlp->stacks.numbers);
    idmap_clear(&otlp->attributes.numbers);
    idmap_clear(&otlp->links.numbers);
    free(otlp->listed.items);
    free(otlp->own_tables.data);
}

void otlp_encode(const struct profile *profile, struct name_style style, const struct proto_types *types,
                 const pattern_list *resource, struct bytes *out) {
    struct otlp otlp = {.profile = profile,
                        .span = profile_span(profile),
                        .settings = &(struct report_settings){.total = true},
                        .out = out};
    add_data(&otlp, style, types, resource);
}

bool write_otlp(const struct profile *profile, const struct report_settings *settings, struct writer *out) {
    struct profile selected;
    struct bytes message = {.out_of_memory = !profile_select(profile, settings, NULL, &selected)};
    struct otlp otlp = {
        .profile = &selected, .span = profile_span(profile), .settings = settings, .out = &message};
    if (selected.samples.count)
        qsort(selected.samples.items, selected.samples.count, sizeof(struct sample), by_identity_and_time);
    add_data(&otlp, settings->style, NULL, &settings->resource);
    if (!message.out_of_memory)
        writer_add(out, message.data, message.size);
    free(message.data);
    profile_view_free(&selected);
    return !message.out_of_memory;
}
