/* A column of counts and the column after it make one event, as in Go's profiles and in ours. */
#include "format/proto/pprof.h"
#include "base/text.h"
#include "converter/proto_tables.h"

enum { MAX_COLUMNS = 2 * MAX_EVENT_KINDS };

static const struct table_layout layout = {
    .strings = PPROF_STRING,
    .mappings = PPROF_MAPPING,
    .functions = PPROF_FUNCTION,
    .locations = PPROF_LOCATION,
    .id = PPROF_ID,
    .mapping_file = PPROF_MAPPING_FILE,
    .function_name = PPROF_FUNCTION_NAME,
    .function_system_name = PPROF_FUNCTION_NAME + 1,
    .location_mapping = PPROF_LOCATION_MAPPING,
    .location_address = PPROF_LOCATION_ADDRESS,
    .location_line = PPROF_LOCATION_LINE,
};

struct source {
    uint32_t event;
    uint32_t count_column, value_column; /* the first is MAX_COLUMNS if there is none */
    uint64_t period;                     /* in the column's own unit */
};

struct pprof {
    struct loader *loader;
    struct proto_tables tables;
    struct given_type columns[MAX_COLUMNS];
    struct source sources[MAX_COLUMNS];
    uint32_t column_count, source_count;
};

static void read_heading(struct pprof *pprof, struct cursor message) {
    struct proto_tables *tables = &pprof->tables;
    struct proto_field field;
    for (struct cursor rest = message; tables_next(tables, &rest, PPROF_SAMPLE_TYPE, &field);) {
        if (pprof->column_count == MAX_COLUMNS)
            tables->fault = "it has too many kinds of value";
        else
            pprof->columns[pprof->column_count++] = tables_value_type(tables, field.body);
    }
    for (struct cursor rest = message; tables_next(tables, &rest, PPROF_COMMENT, &field);)
        while (cursor_left(&field.body))
            merge_note(tables->merger, tables_text(tables, cursor_varint(&field.body)));
}

/* Returns the period in our unit, or 0 if it measures something else. In Go's lock profiles, for example, it
 * counts contentions. */
static uint64_t period_for(struct pprof *pprof, struct cursor message, struct given_unit column) {
    const struct cursor type = proto_body(message, PPROF_PERIOD_TYPE);
    const struct given_unit own = cursor_left(&type) ? tables_value_type(&pprof->tables, type).given : column;
    const uint64_t period = saturated_product(proto_number(message, PPROF_PERIOD), own.factor);
    return own.unit == column.unit && period <= INT64_MAX ? period : 0;
}

static void choose_sources(struct pprof *pprof, struct cursor message) {
    const struct given_type *columns = pprof->columns;
    for (uint32_t i = 0; i < pprof->column_count; i++) {
        const uint32_t first = i;
        const bool has_count = columns[i].given.unit == UNIT_EVENTS;
        i += i + 1 < pprof->column_count && has_count &&
             (columns[i + 1].given.unit != UNIT_EVENTS || ends_with(columns[i].name, "samples"));
        const struct given_unit given = columns[i].given;
        const uint64_t interval = first ? 0 : period_for(pprof, message, given);
        const uint32_t event = loader_event(
            pprof->loader, given_type_event(columns[i]),
            (struct event){.unit = given.unit, .asked_interval = interval, .interval = interval});
        pprof->sources[pprof->source_count++] =
            (struct source){event, has_count ? first : MAX_COLUMNS, i, interval / given.factor};
    }
}

static void add_for_each_event(struct pprof *pprof, struct sample sample, const uint64_t *values) {
    for (uint32_t i = 0; i < pprof->source_count && !pprof->tables.fault; i++) {
        const struct source *source = &pprof->sources[i];
        const uint64_t value = values[source->value_column];
        sample.event = source->event;
        sample.value = saturated_product(value, pprof->columns[source->value_column].given.factor);
        sample.count = source->count_column < MAX_COLUMNS ? values[source->count_column]
                                                          : count_by_period(value, source->period);
        if ((sample.count | value) > INT64_MAX)
            pprof->tables.fault = "it has negative values, as a difference of two profiles has";
        else if (sample.count || sample.value)
            loader_add(pprof->loader, sample);
    }
}

static void read_sample(struct pprof *pprof, struct cursor message) {
    struct proto_tables *tables = &pprof->tables;
    struct attributed sample = {.sample.stack = tables_stack(tables, message, PPROF_SAMPLE_LOCATIONS)};
    uint64_t values[MAX_COLUMNS] = {0}, value_count = 0;
    for (struct proto_field field; proto_next(&message, &field);) {
        while (field.id == PPROF_SAMPLE_VALUES && cursor_left(&field.body))
            values[value_count++ % MAX_COLUMNS] = cursor_varint(&field.body);
        if (field.id == PPROF_SAMPLE_LABEL)
            attributed_add(&sample, tables->merger,
                           tables_string(tables, proto_number(field.body, PPROF_LABEL_KEY)),
                           tables_string(tables, proto_number(field.body, PPROF_LABEL_TEXT)),
                           proto_number(field.body, PPROF_LABEL_NUMBER));
    }
    if (value_count != pprof->column_count)
        tables->fault = "a sample is damaged";
    add_for_each_event(pprof, attributed_finish(&sample, tables->merger), values);
}

bool read_pprof(struct cursor message, struct loader *loader, struct error *error) {
    struct pprof pprof = {.loader = loader, .tables = {.merger = &loader->merger, .layout = &layout}};
    struct proto_tables *tables = &pprof.tables;
    loader_set_span(loader, (struct profile_times){.start = proto_number(message, PPROF_TIME),
                                                   .duration = proto_number(message, PPROF_DURATION)});
    tables_read(tables, message);
    read_heading(&pprof, message);
    choose_sources(&pprof, message);
    if (!tables->fault && (!pprof.column_count || !tables->strings.count))
        tables->fault = "it does not say what it has counted";
    for (struct proto_field field; tables_next(tables, &message, PPROF_SAMPLE, &field);)
        read_sample(&pprof, field.body);
    tables_clear(tables);
    return !tables->fault || fail(error, "it is no valid pprof file: %s", tables->fault);
}
