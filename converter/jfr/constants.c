#include "converter/jfr/constants.h"

#include "base/text.h"
#include "format/jfr/schema.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static struct profile *profile_of(const struct constants *constants) {
    return constants->loader->merger.profile;
}

static const struct chunk_type *type_of(const struct constants *constants, const struct slot *slot) {
    return &constants->types->list.items[slot->field->type];
}

bool constants_add(struct constants *constants, struct cursor event, uint64_t *link) {
    static const char default_state[] = "STATE_DEFAULT";
    const size_t start = constants->pools.size;
    bytes_add(&constants->pools, event.at, cursor_left(&event));
    profile_of(constants)->out_of_memory |= constants->pools.out_of_memory;
    if (constants->pools.size == start)
        return false;
    const uint8_t *base = constants->pools.data;
    struct cursor cursor = {base + start, base + constants->pools.size, false};
    bool valid = jfr_number(&cursor) == JFR_CHECKPOINT;
    jfr_number(&cursor), jfr_number(&cursor); /* time and duration */
    *link = jfr_number(&cursor);
    cursor_byte(&cursor);
    for (uint32_t pools = cursor_count(&cursor); valid && pools; pools--) {
        struct chunk_type *type = type_with_id(constants->types, jfr_number(&cursor));
        const uint8_t *first = cursor.at;
        valid = type != NULL;
        for (uint32_t left = cursor_count(&cursor); valid && left && !cursor.failed; left--) {
            const uint64_t key = jfr_number(&cursor);
            valid = idmap_put(&type->pool, key, (uint32_t)(cursor.at - base));
            value_read(constants->types, type, &cursor, NULL);
        }
        constants->has_default_state |=
            valid && strcmp(type->name, jfr_type_name(JFR_THREAD_STATE)) == 0 &&
            memmem(first, (size_t)(cursor.at - first), default_state, sizeof default_state - 1);
    }
    return valid && !cursor.failed;
}

void constants_clear(struct constants *constants) {
    struct idmap *const maps[] = {&constants->stacks,  &constants->threads,     &constants->methods,
                                  &constants->classes, &constants->frame_types, &constants->states};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        idmap_clear(maps[i]);
    free(constants->pools.data);
    free(constants->path.items);
}

/* An empty cursor if the pool lacks it. */
static struct cursor pool_entry(const struct constants *constants, const struct chunk_type *type_or_null,
                                uint64_t key) {
    const uint8_t *base = constants->pools.data, *end = base + constants->pools.size;
    uint32_t offset;
    return (struct cursor){type_or_null && idmap_get(&type_or_null->pool, key, &offset) ? base + offset : end,
                           end, false};
}

static struct cursor locate(const struct constants *constants, const struct record *record, enum role role) {
    const struct slot *slot = &record->slots[role];
    return slot->field->is_pooled ? pool_entry(constants, type_of(constants, slot), slot->number)
                                  : (struct cursor){slot->at, record->end, false};
}

static bool follow(const struct constants *constants, const struct record *record, enum role role,
                   struct record *inner) {
    inner->present = 0;
    if (!record_has(record, role))
        return false;
    struct cursor cursor = locate(constants, record, role);
    if (!cursor_left(&cursor))
        return false;
    value_read(constants->types, type_of(constants, &record->slots[role]), &cursor, inner);
    return !cursor.failed;
}

static uint32_t plain_text(struct constants *constants, const struct record *record, enum role role) {
    if (!record_has(record, role) || type_of(constants, &record->slots[role])->shape != SHAPE_STRING)
        return 0;
    struct strings *strings = &profile_of(constants)->strings;
    struct cursor cursor = locate(constants, record, role);
    uint64_t key;
    const uint32_t id = jfr_string(&cursor, strings, &key);
    cursor = pool_entry(constants, key ? type_of(constants, &record->slots[role]) : NULL, key);
    return key ? jfr_string(&cursor, strings, &key) : id;
}

/* A string, or a symbol that holds one. */
uint32_t constant_text(struct constants *constants, const struct record *record, enum role role) {
    struct record symbol;
    if (record_has(record, role) && type_of(constants, &record->slots[role])->shape == SHAPE_RECORD)
        return follow(constants, record, role, &symbol) ? plain_text(constants, &symbol, ROLE_TEXT) : 0;
    return plain_text(constants, record, role);
}

typedef uint32_t maker(struct constants *constants, const struct record *entry);

static uint32_t once(struct constants *constants, struct idmap *made, const struct record *record,
                     enum role role, maker *make) {
    uint32_t row = 0;
    if (!record_has(record, role) || !record->slots[role].field->is_pooled ||
        idmap_get(made, record->slots[role].number, &row))
        return row;
    struct record entry;
    if (!follow(constants, record, role, &entry))
        return 0;
    row = make(constants, &entry);
    profile_of(constants)->out_of_memory |= !idmap_put(made, record->slots[role].number, row);
    return row;
}

static uint32_t make_name(struct constants *constants, const struct record *entry) {
    return constant_text(constants, entry, ROLE_NAME);
}

uint32_t constant_class(struct constants *constants, const struct record *record, enum role role) {
    return once(constants, &constants->classes, record, role, make_name);
}

uint32_t constant_state(struct constants *constants, const struct record *record) {
    return once(constants, &constants->states, record, ROLE_STATE, make_name);
}

static uint32_t make_thread(struct constants *constants, const struct record *entry) {
    const uint32_t java_name = constant_text(constants, entry, ROLE_NAME);
    const struct thread thread = {(uint32_t)record_number(entry, ROLE_ID),
                                  java_name ? java_name : constant_text(constants, entry, ROLE_OS_NAME),
                                  record_number(entry, ROLE_JAVA_ID)};
    return !thread.id && strcmp(profile_text(profile_of(constants), thread.name), JFR_ANY_THREAD) == 0
               ? 0
               : merge_thread(&constants->loader->merger, thread);
}

uint32_t constant_thread(struct constants *constants, const struct record *record, enum role role) {
    return once(constants, &constants->threads, record, role, make_thread);
}

/* async-profiler writes its markers as functions of no library. */
static void mark_if_break(struct merger *merger, struct frame *frame) {
    const char *name = profile_text(merger->profile, frame->name);
    char marker[40];
    if ((starts_with(name, "break_") || starts_with(name, "unknown") || strcmp(name, "no_Java_frame") == 0) &&
        snprintf(marker, sizeof marker, "[%s]", name) < (int)sizeof marker)
        *frame = (struct frame){.kind = KIND_MARKER, .name = merge_text(merger, marker)};
}

/* A frame with no line. It is KIND_JAVA unless the method itself says otherwise. */
static uint32_t make_method(struct constants *constants, const struct record *entry) {
    static const uint32_t kinds[JFR_ROLE_COUNT] = {KIND_NATIVE, KIND_STUB, KIND_MARKER, KIND_ROOT, KIND_NOTE};
    struct frame frame = {.kind = KIND_JAVA, .owner = constant_class(constants, entry, ROLE_TYPE)};
    frame.name = constant_text(constants, entry, ROLE_NAME);
    frame.signature = constant_text(constants, entry, ROLE_DESCRIPTOR);
    const char *descriptor = profile_text(profile_of(constants), frame.signature);
    const uint64_t modifiers = record_number(entry, ROLE_MODIFIERS), role = modifiers >> JFR_ROLE_SHIFT;
    if (!*descriptor || strcmp(descriptor, JFR_NO_DESCRIPTOR) == 0 ||
        strcmp(descriptor, JFR_KERNEL_DESCRIPTOR) == 0) {
        frame.signature = 0;
        frame.kind = modifiers & JFR_MODIFIER_NATIVE ? kinds[role < JFR_ROLE_COUNT ? role : 0] : KIND_JAVA;
    }
    if (constants->loader->conversion->options.report.format != FORMAT_JFR)
        frame.signature = 0;
    if (frame.kind == KIND_NATIVE && !frame.owner)
        mark_if_break(&constants->loader->merger, &frame);
    return merge_frame(&constants->loader->merger, frame);
}

uint32_t constant_method(struct constants *constants, const struct record *record) {
    return once(constants, &constants->methods, record, ROLE_METHOD, make_method);
}

/* Returns the frame kind plus one. */
static uint32_t make_frame_type(struct constants *constants, const struct record *entry) {
    static const uint32_t kinds[JFR_FRAME_TYPE_COUNT] = {
        KIND_INTERPRETED, KIND_COMPILED, KIND_INLINED, KIND_NATIVE, KIND_CPP, KIND_KERNEL, KIND_C1};
    const char *name = profile_text(profile_of(constants), make_name(constants, entry));
    for (unsigned i = 0; i < JFR_FRAME_TYPE_COUNT; i++)
        if (strcmp(name, jfr_frame_type_names[i]) == 0)
            return kinds[i] + 1;
    return 0;
}

static uint32_t place_in_method(const struct record *frame, enum role role) {
    return record_number(frame, role) <= INT32_MAX ? (uint32_t)record_number(frame, role) : 0;
}

static uint32_t frame_row(struct constants *constants, const struct record *record) {
    const struct report_settings *report = &constants->loader->conversion->options.report;
    const uint32_t method = constant_method(constants, record),
                   kind = once(constants, &constants->frame_types, record, ROLE_TYPE, make_frame_type) - 1;
    if (!method)
        return loader_marker(constants->loader, NAME_UNKNOWN);
    struct frame frame = profile_of(constants)->frames.items[method];
    if (kind < KIND_COUNT && frame.kind == (kind_is_java(kind) ? KIND_JAVA : KIND_NATIVE))
        frame.kind = kind;
    if (report->style.lines || format_keeps_detail(report->format))
        frame.line = place_in_method(record, ROLE_LINE);
    const uint32_t bci = place_in_method(record, ROLE_BCI);
    if (report->style.bytecode_indexes || report->format == FORMAT_JFR || bci == BCI_COARSE)
        frame.bci = bci;
    return merge_frame(&constants->loader->merger, frame);
}

/* Nearly every frame has occurred before with the same bytes. */
static uint32_t next_frame(struct constants *constants, const struct chunk_type *type,
                           struct cursor *cursor) {
    struct cursor own = *cursor;
    value_read(constants->types, type, cursor, NULL);
    const uint64_t hash = XXH3_64bits(own.at, (size_t)(cursor->at - own.at));
    struct cached_frame *known = &constants->frames[hash % COUNT_OF(constants->frames)];
    if (known->hash != hash) {
        struct record frame;
        value_read(constants->types, type, &own, &frame);
        *known = (struct cached_frame){hash, frame_row(constants, &frame)};
    }
    return known->row;
}

static bool repeats_label(const struct profile *profile, uint32_t row) {
    const struct frame *frame = &profile->frames.items[row];
    return frame->kind == KIND_ROOT && starts_with(profile_text(profile, frame->name), JFR_PROCESSOR_PREFIX);
}

static uint32_t make_stack(struct constants *constants, const struct record *entry) {
    struct merger *merger = &constants->loader->merger;
    if (!record_has(entry, ROLE_FRAMES) || !entry->slots[ROLE_FRAMES].field->is_list)
        return 0;
    struct cursor cursor = {entry->slots[ROLE_FRAMES].at, entry->end, false};
    const uint32_t depth = cursor_count(&cursor);
    constants->too_deep |= depth > MAX_STACK_DEPTH;
    for (uint32_t i = 0; i < depth && !constants->too_deep && !cursor.failed; i++) {
        const uint32_t frame = next_frame(constants, type_of(constants, &entry->slots[ROLE_FRAMES]), &cursor);
        merger->profile->out_of_memory |= !ARRAY_PUSH(&constants->path, frame);
    }
    constants->path.count -= constants->path.count &&
                             repeats_label(merger->profile, constants->path.items[constants->path.count - 1]);
    uint32_t stack = 0;
    if (record_number(entry, ROLE_TRUNCATED)) {
        const uint32_t marker = loader_marker(constants->loader, NAME_TRUNCATED);
        constants->path.count -=
            constants->path.count && constants->path.items[constants->path.count - 1] == marker;
        stack = merge_stack(merger, 0, marker);
    }
    while (constants->path.count)
        stack = merge_stack(merger, stack, constants->path.items[--constants->path.count]);
    return stack;
}

uint32_t constant_stack(struct constants *constants, const struct record *record) {
    return once(constants, &constants->stacks, record, ROLE_STACK, make_stack);
}
