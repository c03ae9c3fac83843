#include "source/copy_entry.h"

#include <stdio.h>

static uint32_t copy_name(const struct entry_copier *copier, uint32_t name) {
    if (!name)
        return 0;
    const struct key text = table_key(&copier->from->store->names, name);
    return store_name(copier->to->store, text.bytes, text.size);
}

static raw_frame copy_frame(const struct entry_copier *copier, raw_frame frame) {
    if (copier->from == copier->to || raw_tag(frame) == RAW_KERNEL)
        return frame;
    if (raw_tag(frame) != RAW_NATIVE)
        return raw_make(raw_tag(frame), copy_name(copier, raw_id(frame)), raw_low(frame));
    const uint32_t module = modules_copy(copier->to->modules, copier->from->modules, raw_id(frame));
    return module == MODULES_MAX ? raw_marker(MARKER_UNKNOWN) : raw_make(RAW_NATIVE, module, raw_low(frame));
}

/* The blocks of frames keep their lengths, so that the copy equals what a new sample of that stack gives. */
static uint32_t copy_stack(const struct entry_copier *copier, uint32_t base, uint32_t stack) {
    if (stack == STACK_EMPTY)
        return base;
    const struct key block = table_key(&copier->from->store->stacks, stack);
    const uint32_t callers = copy_stack(copier, base, (uint32_t)block.number);
    const raw_frame *frames = block.bytes;
    raw_frame copies[FRAMES_PER_ENTRY];
    for (size_t i = 0; i < block.size / sizeof *frames; i++)
        copies[i] = copy_frame(copier, frames[i]);
    return store_stack(copier->to->store, callers, copies, block.size / sizeof *frames);
}

static uint32_t copy_thread(const struct entry_copier *copier, uint32_t id) {
    if (!id)
        return 0;
    struct store *store = copier->to->store;
    const struct thread_record *old = thread_record_at(copier->from->store, id);
    const uint32_t name = copy_name(copier, old->java_name);
    const uint32_t copy =
        old->tid ? thread_record_intern(store, old->tid, old->java_id) : thread_record_virtual(store, name);
    struct thread_record *record = copy ? thread_record_at(store, copy) : NULL;
    if (record && !record->java_name && !record->os_name) {
        record->java_name = name;
        record->os_name = copy_name(copier, old->os_name);
    }
    return copy;
}

static uint32_t copy_labels(const struct entry_copier *copier, uint32_t set) {
    if (!set)
        return 0;
    const struct stored_label last = labels_last(copier->from->store, set);
    const uint32_t previous = copy_labels(copier, last.previous);
    char key[512];
    snprintf(key, sizeof key, "%.*s", (int)last.key.size, (const char *)last.key.bytes);
    struct store *store = copier->to->store;
    return last.is_id && store_has_room_for_ids(store, UINT64_MAX - 1)
               ? labels_add_id(store, previous, key, last.value.bytes, last.value.size)
               : labels_add(store, previous, key, last.value.bytes, last.value.size);
}

sample_handle copy_sample(struct entry_copier *copier, sample_handle sample) {
    if (!handle_is_of(sample, copier->from->serial))
        return sample;
    const uint32_t entry = handle_entry(sample);
    uint32_t copy = 0;
    if (entry && !idmap_get(&copier->copies, entry, &copy)) {
        struct sample_key key = *recording_key(copier->from, entry);
        key.stack = copy_stack(copier, STACK_EMPTY, key.stack);
        key.thread = copy_thread(copier, key.thread);
        key.holder = copy_thread(copier, key.holder);
        key.labels = copy_labels(copier, key.labels);
        copy = store_sample(copier->to->store, &key);
        idmap_put(&copier->copies, entry, copy);
    }
    return handle_moved(sample, copier->to, copy);
}

static uint32_t add_note(struct store *store, uint32_t callers, const char *note) {
    const raw_frame frame = raw_make(RAW_MARKER, store_name(store, note, strlen(note)), MARKER_NOTE);
    return store_stack(store, callers, &frame, 1);
}

uint32_t entry_under_note(struct recording *recording, uint32_t entry, const char *note) {
    if (!entry)
        return 0;
    struct sample_key key = *recording_key(recording, entry);
    key.stack = copy_stack(&(struct entry_copier){recording, .to = recording},
                           add_note(recording->store, STACK_EMPTY, note), key.stack);
    return store_sample(recording->store, &key);
}

uint32_t entry_of_notes(struct recording *recording, unsigned event, const char *root,
                        const char *leaf_or_null) {
    const uint32_t stack = add_note(recording->store, STACK_EMPTY, root);
    return store_sample(
        recording->store,
        &(struct sample_key){leaf_or_null ? add_note(recording->store, stack, leaf_or_null) : stack,
                             .event = (uint16_t)event});
}
