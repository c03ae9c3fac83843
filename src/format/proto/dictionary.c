#include "format/proto/dictionary.h"

#include "format/proto/pprof.h"
#include "profile/frame_name.h"

#include <stdlib.h>

const char *const proto_unit_names[UNIT_COUNT] = {"nanoseconds", "bytes", "count"};

bool dictionary_number(struct dictionary *dictionary, struct numbering *numbering, uint64_t key,
                       uint32_t *number) {
    if (idmap_get(&numbering->numbers, key, number))
        return false;
    *number = ++numbering->count;
    dictionary->tables.out_of_memory |= !idmap_put(&numbering->numbers, key, *number);
    return true;
}

static uint32_t mapping_named(struct dictionary *dictionary, const char *file) {
    const struct dictionary_layout *layout = dictionary->layout;
    const uint32_t name = strings_add(&dictionary->strings, file);
    uint32_t id = 0;
    if ((name || layout->maps_everything) &&
        dictionary_number(dictionary, &dictionary->mappings, name, &id)) {
        const size_t start = proto_begin(&dictionary->tables, layout->mappings);
        proto_add_number(&dictionary->tables, layout->id, id);
        proto_add_number(&dictionary->tables, layout->mapping_file, name);
        proto_add_number(&dictionary->tables, layout->mapping_has_functions, true);
        proto_end(&dictionary->tables, start);
    }
    return id;
}

static uint32_t mapping_of(struct dictionary *dictionary, const struct frame *frame) {
    const uint32_t none = mapping_named(dictionary, "");
    if (frame->kind == KIND_KERNEL)
        return mapping_named(dictionary, "[kernel.kallsyms]");
    return kind_is_java(frame->kind) || kind_is_class(frame->kind)
               ? none
               : mapping_named(dictionary, profile_text(dictionary->profile, frame->owner));
}

static uint32_t function_of(struct dictionary *dictionary, uint32_t frame) {
    uint32_t id;
    if (idmap_get(&dictionary->frame_functions, frame, &id))
        return id;
    struct name_style style = dictionary->style;
    style.lines = false;
    char *text = frame_name(dictionary->profile, &dictionary->profile->frames.items[frame], &style);
    const uint32_t name = text ? strings_add(&dictionary->strings, text) : 0;
    if (dictionary_number(dictionary, &dictionary->functions, name, &id)) {
        const size_t start = proto_begin(&dictionary->tables, dictionary->layout->functions);
        proto_add_number(&dictionary->tables, dictionary->layout->id, id);
        proto_add_number(&dictionary->tables, dictionary->layout->function_name, name);
        proto_end(&dictionary->tables, start);
    }
    dictionary->tables.out_of_memory |= !text || !idmap_put(&dictionary->frame_functions, frame, id);
    free(text);
    return id;
}

/* The row that the frames from `stack` down were inlined into; `stack` itself if it was not. */
static uint32_t outermost(const struct profile *profile, uint32_t stack) {
    const struct stack *stacks = profile->stacks.items;
    while (stacks[stack].caller && profile->frames.items[stacks[stack].frame].kind == KIND_INLINED)
        stack = stacks[stack].caller;
    return stack;
}

static void add_location(struct dictionary *dictionary, uint32_t id, uint32_t mapping, uint32_t top,
                         uint32_t end) {
    const struct profile *profile = dictionary->profile;
    struct bytes *out = &dictionary->tables;
    const size_t start = proto_begin(out, dictionary->layout->locations);
    proto_add_number(out, dictionary->layout->id, id);
    proto_add_number(out, dictionary->layout->location_mapping, mapping);
    for (uint32_t at = top; at != end; at = profile->stacks.items[at].caller) {
        const uint32_t frame = profile->stacks.items[at].frame;
        const size_t line = proto_begin(out, dictionary->layout->location_line);
        proto_add_number(out, LINE_FUNCTION, function_of(dictionary, frame));
        proto_add_number(out, LINE_NUMBER, profile->frames.items[frame].line);
        proto_end(out, line);
    }
    proto_end(out, start);
}

/* A location is identified by its chain of inlined lines, which is numbered one link at a time. */
static uint32_t location_of(struct dictionary *dictionary, uint32_t top, const struct stack *last) {
    const struct profile *profile = dictionary->profile;
    uint32_t id, line, chain = 0;
    if (idmap_get(&dictionary->stack_locations, top, &id))
        return id;
    for (uint32_t at = top; at != last->caller; at = profile->stacks.items[at].caller) {
        const uint32_t frame = profile->stacks.items[at].frame;
        const uint64_t function = function_of(dictionary, frame);
        dictionary_number(dictionary, &dictionary->lines,
                          function * (UINT64_C(1) << 32) + profile->frames.items[frame].line, &line);
        dictionary_number(dictionary, &dictionary->chains, chain * (UINT64_C(1) << 32) + line, &chain);
    }
    const uint32_t mapping = mapping_of(dictionary, &profile->frames.items[last->frame]);
    if (dictionary_number(dictionary, &dictionary->locations, (uint64_t)chain << 32 | mapping, &id))
        add_location(dictionary, id, mapping, top, last->caller);
    dictionary->tables.out_of_memory |= !idmap_put(&dictionary->stack_locations, top, id);
    return id;
}

void dictionary_add_locations(struct dictionary *dictionary, uint32_t stack, struct bytes *out) {
    while (stack) {
        const struct stack *last = &dictionary->profile->stacks.items[outermost(dictionary->profile, stack)];
        proto_add_element(out, location_of(dictionary, stack, last));
        stack = last->caller;
    }
}

void dictionary_add_value_type(struct dictionary *dictionary, unsigned field, const char *type,
                               enum unit unit, struct bytes *out) {
    const size_t start = proto_begin(out, field);
    proto_add_number(out, VALUE_TYPE, strings_add(&dictionary->strings, type));
    proto_add_number(out, VALUE_UNIT, strings_add(&dictionary->strings, proto_unit_names[unit]));
    proto_end(out, start);
}

static void list_one(struct dictionary *dictionary, attribute_list *list, const char *key, const char *text,
                     uint32_t number) {
    if (!*text && !number)
        return;
    struct attribute attribute = {.key = strings_add(&dictionary->strings, key), .number = number};
    attribute.text = strings_add(&dictionary->strings, text);
    dictionary->tables.out_of_memory |= !ARRAY_PUSH(list, attribute);
}

void dictionary_list_attributes(struct dictionary *dictionary, const struct sample *sample,
                                attribute_list *list) {
    const struct profile *profile = dictionary->profile;
    const struct thread *thread = &profile->threads.items[sample->thread],
                        *holder = &profile->threads.items[sample->holder];
    list->count = 0;
    list_one(dictionary, list, ATTRIBUTE_THREAD_NAME, profile_text(profile, thread->name), 0);
    list_one(dictionary, list, ATTRIBUTE_THREAD_ID, "", thread->id);
    list_one(dictionary, list, ATTRIBUTE_THREAD_STATE, state_name(sample->state), 0);
    list_one(dictionary, list, ATTRIBUTE_HOLDER_NAME, profile_text(profile, holder->name), 0);
    list_one(dictionary, list, ATTRIBUTE_HOLDER_ID, "", holder->id);
    for (uint32_t at = sample->labels; at; at = profile->labels.items[at].previous) {
        const struct label *label = &profile->labels.items[at];
        if (!label_is_internal(profile, label))
            list_one(dictionary, list, label->key ? profile_text(profile, label->key) : "label",
                     profile_text(profile, label->value), 0);
    }
}

void dictionary_finish(struct dictionary *dictionary, struct bytes *out) {
    bytes_add(out, dictionary->tables.data, dictionary->tables.size);
    for (uint32_t i = 0; i < strings_end(&dictionary->strings); i++)
        proto_add_text(out, dictionary->layout->strings, strings_get(&dictionary->strings, i));
    out->out_of_memory |= dictionary->tables.out_of_memory || dictionary->strings.out_of_memory;
    free(dictionary->tables.data);
    strings_clear(&dictionary->strings);
    struct idmap *const maps[] = {&dictionary->mappings.numbers,  &dictionary->functions.numbers,
                                  &dictionary->lines.numbers,     &dictionary->chains.numbers,
                                  &dictionary->locations.numbers, &dictionary->frame_functions,
                                  &dictionary->stack_locations};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        idmap_clear(maps[i]);
}
