#include "converter/proto_tables.h"

#include "base/text.h"
#include "format/proto/dictionary.h"
#include "format/proto/pprof.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void must_fit(struct proto_tables *tables, bool fitted) {
    tables->merger->profile->out_of_memory |= !fitted;
}

bool tables_are_sound(const struct proto_tables *tables) {
    return !tables->fault && !tables->merger->profile->out_of_memory;
}

bool tables_next(struct proto_tables *tables, struct cursor *message, unsigned id,
                 struct proto_field *field) {
    while (tables_are_sound(tables) && proto_next(message, field))
        if (field->id == id)
            return true;
    if (message->failed)
        tables->fault = FAULT_DAMAGED;
    return false;
}

struct cursor proto_body(struct cursor message, unsigned id) {
    struct cursor body = {message.at, message.at, false};
    for (struct proto_field field; proto_next(&message, &field);)
        body = field.id == id ? field.body : body;
    return body;
}

uint32_t tables_string(struct proto_tables *tables, uint64_t index) {
    if (index && index >= tables->strings.count)
        tables->fault = "it refers to a string that it does not have";
    return index < tables->strings.count ? tables->strings.items[index] : 0;
}

static uint64_t id_of(const struct proto_tables *tables, struct cursor row, uint64_t place) {
    return tables->layout->id ? proto_number(row, tables->layout->id) : place;
}

/* Many functions may share one long name. */
static uint32_t function_frame(struct proto_tables *tables, struct cursor function) {
    uint32_t name = tables_string(tables, proto_number(function, tables->layout->function_name)), row;
    name = name ? name : tables_string(tables, proto_number(function, tables->layout->function_system_name));
    if (idmap_get(&tables->named_frames, name, &row))
        return row;
    const char *text = name ? profile_text(tables->merger->profile, name) : NAME_UNKNOWN;
    row = merge_frame(tables->merger, frame_from_text(tables->merger, text, strlen(text)));
    must_fit(tables, idmap_put(&tables->named_frames, name, row));
    return row;
}

static void add_inlined(struct proto_tables *tables, struct frame frame, uint32_t library) {
    if (starts_with(profile_text(tables->merger->profile, library), "[kernel"))
        frame.kind = KIND_KERNEL;
    frame.owner = kind_is_java(frame.kind) ? frame.owner : library;
    must_fit(tables, ARRAY_PUSH(&tables->inlined, merge_frame(tables->merger, frame)));
}

static void read_location(struct proto_tables *tables, struct cursor location, uint64_t id) {
    const struct table_layout *layout = tables->layout;
    const uint32_t first = tables->inlined.count;
    uint32_t library = 0, function = 0;
    idmap_get(&tables->libraries, proto_number(location, layout->location_mapping), &library);
    struct cursor body = location;
    struct frame frame = {.kind = KIND_COUNT};
    for (struct proto_field line; tables_next(tables, &body, layout->location_line, &line);) {
        if (frame.kind != KIND_COUNT) { /* all but the last are inlined */
            frame.kind = frame.kind == KIND_JAVA ? KIND_INLINED : frame.kind;
            add_inlined(tables, frame, library);
        }
        if (!idmap_get(&tables->functions, proto_number(line.body, LINE_FUNCTION), &function))
            tables->fault = "it refers to a function that it does not have";
        if (tables->inlined.count - first >= MAX_INLINE_DEPTH)
            tables->fault = "a location has too many inlined frames";
        frame = tables->merger->profile->frames.items[function];
        frame.line = (uint32_t)proto_number(line.body, LINE_NUMBER);
    }
    if (frame.kind == KIND_COUNT) {
        char address[24];
        snprintf(address, sizeof address, "0x%" PRIx64, proto_number(location, layout->location_address));
        frame = (struct frame){.kind = KIND_NATIVE, .name = merge_text(tables->merger, address)};
    }
    add_inlined(tables, frame, library);
    must_fit(tables, ARRAY_PUSH(&tables->inlined, 0) && idmap_put(&tables->locations, id, first));
}

void tables_read(struct proto_tables *tables, struct cursor message) {
    const struct table_layout *layout = tables->layout;
    struct proto_field row;
    struct cursor rest = message;
    while (tables_next(tables, &rest, layout->strings, &row))
        must_fit(tables, ARRAY_PUSH(&tables->strings,
                                    strings_add_bytes(&tables->merger->profile->strings,
                                                      (const char *)row.body.at, cursor_left(&row.body))));
    rest = message;
    for (uint64_t place = 0; tables_next(tables, &rest, layout->mappings, &row); place++)
        must_fit(tables, idmap_put(&tables->libraries, id_of(tables, row.body, place),
                                   tables_string(tables, proto_number(row.body, layout->mapping_file))));
    rest = message;
    for (uint64_t place = 0; tables_next(tables, &rest, layout->functions, &row); place++)
        must_fit(tables, idmap_put(&tables->functions, id_of(tables, row.body, place),
                                   function_frame(tables, row.body)));
    rest = message;
    for (uint64_t place = 0; tables_next(tables, &rest, layout->locations, &row); place++)
        read_location(tables, row.body, id_of(tables, row.body, place));
}

void tables_clear(struct proto_tables *tables) {
    free(tables->strings.items);
    free(tables->inlined.items);
    free(tables->path.items);
    idmap_clear(&tables->libraries);
    idmap_clear(&tables->functions);
    idmap_clear(&tables->locations);
    idmap_clear(&tables->named_frames);
}

static void add_to_path(struct proto_tables *tables, uint64_t location) {
    uint32_t at;
    if (!idmap_get(&tables->locations, location, &at))
        tables->fault = "it refers to a location that it does not have";
    else if (tables->path.count > MAX_STACK_DEPTH)
        tables->fault = "a stack is too deep";
    while (tables_are_sound(tables) && tables->inlined.items[at])
        must_fit(tables, ARRAY_PUSH(&tables->path, tables->inlined.items[at++]));
}

uint32_t tables_stack(struct proto_tables *tables, struct cursor message, unsigned id) {
    for (struct proto_field list; tables_next(tables, &message, id, &list);)
        while (cursor_left(&list.body) && tables_are_sound(tables))
            add_to_path(tables, cursor_varint(&list.body));
    return stack_from_frames(tables->merger, 0, &tables->path);
}

struct given_type tables_value_type(struct proto_tables *tables, struct cursor message) {
    return (struct given_type){tables_text(tables, proto_number(message, VALUE_TYPE)),
                               unit_named(tables_text(tables, proto_number(message, VALUE_UNIT)))};
}

/* The unit distinguishes a column of bytes from the calls of a function with the same name, such as
 * malloc. */
const char *given_type_event(struct given_type type) {
    for (const struct event_type *known = event_types; known < event_types + EVENT_PERF; known++)
        if (known->pprof_name && known->unit == type.given.unit && strcmp(type.name, known->pprof_name) == 0)
            return known->name;
    return *type.name ? type.name : EVENT_NAME_UNKNOWN;
}

void attributed_add(struct attributed *sample, struct merger *merger, uint32_t key, uint32_t text,
                    uint64_t number) {
    const char *name = profile_text(merger->profile, key);
    struct thread *thread = starts_with(name, "lock.") ? &sample->holder : &sample->thread;
    if (strcmp(name, ATTRIBUTE_THREAD_NAME) == 0 || strcmp(name, ATTRIBUTE_HOLDER_NAME) == 0)
        thread->name = text;
    else if (strcmp(name, ATTRIBUTE_THREAD_ID) == 0 || strcmp(name, ATTRIBUTE_HOLDER_ID) == 0)
        thread->id = (uint32_t)number;
    else if (strcmp(name, ATTRIBUTE_THREAD_STATE) == 0)
        sample->sample.state = state_named(profile_text(merger->profile, text));
    else if (text)
        sample->sample.labels = merge_label(merger, (struct label){sample->sample.labels, key, text});
}

static uint32_t thread_row(struct merger *merger, struct thread thread) {
    /* async-profiler writes the thread's display name, which includes its id. */
    const char *name = profile_text(merger->profile, thread.name);
    struct sample shown = {0};
    if (!thread.id && take_root(merger, name, strnlen(name, MAX_ROOT_BYTES), &shown) && shown.thread)
        return shown.thread;
    return thread.id || thread.name ? merge_thread(merger, thread) : 0;
}

struct sample attributed_finish(const struct attributed *sample, struct merger *merger) {
    struct sample whole = sample->sample;
    whole.thread = thread_row(merger, sample->thread);
    whole.holder = thread_row(merger, sample->holder);
    return whole;
}
