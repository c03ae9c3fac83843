#include "format/jfr/pools.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static bool find(const struct jfr_pools *pools, enum jfr_type type, uint64_t what, uint32_t *key) {
    return idmap_get(&pools->pools[type].keys, what, key);
}

static struct bytes *begin_entry(struct jfr_pools *pools, enum jfr_type type, uint32_t key) {
    pools->pools[type].count++;
    bytes_add_varint(&pools->pools[type].entries, key);
    return &pools->pools[type].entries;
}

static uint32_t next_key(const struct jfr_pools *pools, enum jfr_type type) {
    return pools->first_key + pools->pools[type].count;
}

static uint32_t remember(struct jfr_pools *pools, enum jfr_type type, uint64_t what, uint32_t key) {
    pools->out_of_memory |= !idmap_put(&pools->pools[type].keys, what, key);
    return key;
}

static uint32_t add_entry(struct jfr_pools *pools, enum jfr_type type, const uint32_t *fields, size_t count) {
    const uint32_t key = next_key(pools, type);
    struct bytes *out = begin_entry(pools, type, key);
    for (size_t i = 0; i < count; i++)
        bytes_add_varint(out, fields[i]);
    return key;
}

static uint32_t symbol_key(struct jfr_pools *pools, const char *text, size_t size) {
    return pools->first_key + strings_add_bytes(&pools->symbols, text, size);
}

static uint32_t text_key(struct jfr_pools *pools, const char *text) {
    return symbol_key(pools, text, strlen(text));
}

static uint32_t package_key(struct jfr_pools *pools, const char *class_name) {
    const char *element = class_name + strspn(class_name, "[");
    element += element != class_name && *element == 'L';
    const char *slash = strrchr(element, '/');
    if (!slash)
        return 0;
    const uint32_t name = symbol_key(pools, element, (size_t)(slash - element));
    uint32_t key;
    return find(pools, JFR_PACKAGE, name, &key)
               ? key
               : remember(pools, JFR_PACKAGE, name, add_entry(pools, JFR_PACKAGE, &name, 1));
}

static uint32_t class_named(struct jfr_pools *pools, const char *text) {
    const uint32_t name = text_key(pools, text);
    uint32_t key;
    if (find(pools, JFR_CLASS, name, &key))
        return key;
    const uint32_t fields[] = {0, name, package_key(pools, text), 0};
    return remember(pools, JFR_CLASS, name, add_entry(pools, JFR_CLASS, fields, COUNT_OF(fields)));
}

uint32_t jfr_class_key(struct jfr_pools *pools, uint32_t name) {
    return class_named(pools, profile_text(pools->profile, name));
}

static uint32_t key_of_text(struct jfr_pools *pools, enum jfr_type type, uint32_t string) {
    uint32_t key;
    if (find(pools, type, string, &key))
        return key;
    const char *text = profile_text(pools->profile, string);
    key = next_key(pools, type);
    jfr_add_string(begin_entry(pools, type, key), text, strlen(text));
    return remember(pools, type, string, key);
}

uint32_t jfr_user_type_key(struct jfr_pools *pools, uint32_t name) {
    return key_of_text(pools, JFR_USER_EVENT_TYPE, name);
}

uint32_t jfr_string_key(struct jfr_pools *pools, uint32_t text) {
    return text ? key_of_text(pools, JFR_STRING, text) : 0;
}

/* The jfr tool fails on a descriptor that lacks its brackets. */
static bool is_descriptor(const char *signature) {
    return *signature == '(' && strchr(signature, ')');
}

static struct jfr_method describe_method(struct jfr_pools *pools, const struct frame *frame) {
    static const enum jfr_role roles[KIND_COUNT] = {[KIND_STUB] = JFR_ROLE_STUB,
                                                    [KIND_MARKER] = JFR_ROLE_MARKER,
                                                    [KIND_ROOT] = JFR_ROLE_ROOT,
                                                    [KIND_NOTE] = JFR_ROLE_NOTE};
    const char *owner = profile_text(pools->profile, frame->owner),
               *name = profile_text(pools->profile, frame->name),
               *signature = profile_text(pools->profile, frame->signature);
    if (kind_is_java(frame->kind))
        return (struct jfr_method){class_named(pools, owner), text_key(pools, name),
                                   text_key(pools, is_descriptor(signature) ? signature : JFR_NO_DESCRIPTOR),
                                   0};
    /* Only a class that is not the leaf comes here, and its name is its owner. */
    const bool is_class = kind_is_class(frame->kind);
    char *whole_name;
    if (asprintf(&whole_name, "%s%s", is_class ? owner : name, pools->cpp_parameters ? signature : "") < 0) {
        pools->out_of_memory = true;
        return (struct jfr_method){0};
    }
    const struct jfr_method method = {
        class_named(pools, is_class ? "" : file_name_of(owner)), text_key(pools, whole_name),
        text_key(pools, frame->kind == KIND_KERNEL ? JFR_KERNEL_DESCRIPTOR : JFR_NO_DESCRIPTOR),
        JFR_MODIFIER_NATIVE | roles[frame->kind] << JFR_ROLE_SHIFT};
    free(whole_name);
    return method;
}

static uint32_t key_of_frame(struct jfr_pools *pools, uint64_t identity, const struct frame *frame) {
    uint32_t key;
    if (find(pools, JFR_METHOD, identity, &key))
        return key;
    const struct jfr_method method = describe_method(pools, frame);
    key = pools->first_key + ROW_INTERN(&pools->method_index, &pools->methods, &method);
    const uint32_t fields[] = {method.class_key, method.name_key, method.descriptor_key, method.modifiers,
                               false};
    if (key == next_key(pools, JFR_METHOD))
        add_entry(pools, JFR_METHOD, fields, COUNT_OF(fields));
    return remember(pools, JFR_METHOD, identity, key);
}

uint32_t jfr_method_key(struct jfr_pools *pools, uint32_t frame) {
    return key_of_frame(pools, frame, &pools->profile->frames.items[frame]);
}

static void add_frame(struct jfr_pools *pools, uint32_t method, const struct frame *frame,
                      enum jfr_frame_type type) {
    const uint32_t fields[] = {method, frame->line, frame->bci, type};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        bytes_add_varint(&pools->pools[JFR_STACK_TRACE].entries, fields[i]);
}

static enum jfr_frame_type frame_type(uint32_t kind) {
    static const enum jfr_frame_type java[] = {[KIND_INTERPRETED] = JFR_FRAME_INTERPRETED,
                                               [KIND_C1] = JFR_FRAME_C1,
                                               [KIND_COMPILED] = JFR_FRAME_COMPILED,
                                               [KIND_INLINED] = JFR_FRAME_INLINED};
    if (kind_is_java(kind))
        return java[kind == KIND_JAVA ? KIND_COMPILED : kind];
    return kind == KIND_CPP ? JFR_FRAME_CPP : kind == KIND_KERNEL ? JFR_FRAME_KERNEL : JFR_FRAME_NATIVE;
}

uint32_t jfr_stack_key(struct jfr_pools *pools, uint32_t stack) {
    return jfr_stack_key_on(pools, stack, 0);
}

uint32_t jfr_stack_key_on(struct jfr_pools *pools, uint32_t stack, uint32_t processor) {
    const uint64_t identity = (uint64_t)processor << 32 | stack;
    const struct profile *profile = pools->profile;
    const struct stack *stacks = profile->stacks.items;
    uint32_t key, depth = processor != 0, root = 0;
    if (find(pools, JFR_STACK_TRACE, identity, &key))
        return key;
    for (uint32_t at = stack; at; at = stacks[at].caller, depth++)
        root = stacks[at].frame;
    const uint32_t head[] = {
        strcmp(profile_text(profile, profile->frames.items[root].name), NAME_TRUNCATED) == 0, depth};
    key = add_entry(pools, JFR_STACK_TRACE, head, COUNT_OF(head));
    for (uint32_t at = stack; at; at = stacks[at].caller) {
        const struct frame *frame = &profile->frames.items[stacks[at].frame];
        add_frame(pools, jfr_method_key(pools, stacks[at].frame), frame, frame_type(frame->kind));
    }
    const struct frame below = {.kind = KIND_ROOT, .name = processor};
    if (processor)
        add_frame(pools, key_of_frame(pools, (uint64_t)processor << 32, &below), &below, JFR_FRAME_NATIVE);
    return remember(pools, JFR_STACK_TRACE, identity, key);
}

/* Readers take the key for the kernel's id. A thread that has no id, or shares one, gets a key above the
 * kernel's range, which is the same in every chunk. */
static uint32_t choose_thread_key(struct jfr_pools *pools, uint32_t id, const char *name) {
    enum { MADE_UP_KEYS = 1 << 30 };
    uint32_t key = id, owner;
    for (uint64_t seed = id; !key || idmap_get(&pools->taken_thread_keys, key, &owner); seed += MADE_UP_KEYS)
        key = MADE_UP_KEYS + (uint32_t)(XXH3_64bits_withSeed(name, strlen(name), seed) % MADE_UP_KEYS);
    pools->out_of_memory |= !idmap_put(&pools->taken_thread_keys, key, id);
    return key;
}

uint32_t jfr_thread_key(struct jfr_pools *pools, uint32_t thread) {
    const struct thread *row = &pools->profile->threads.items[thread];
    const uint64_t identity = thread ? (uint64_t)row->id << 32 | row->name : UINT64_MAX;
    uint32_t key;
    if (find(pools, JFR_THREAD, identity, &key))
        return key;
    const char *name = thread ? profile_text(pools->profile, row->name) : JFR_ANY_THREAD;
    key = choose_thread_key(pools, row->id, name);
    struct bytes *out = begin_entry(pools, JFR_THREAD, key);
    jfr_add_string(out, name, strlen(name));
    bytes_add_varint(out, row->id);
    jfr_add_string(out, name, strlen(name));
    jfr_add_number(out, row->java_id);
    return remember(pools, JFR_THREAD, identity, key);
}

static void add_fixed_names(struct jfr_pools *pools, enum jfr_type type, const char *const *names,
                            uint32_t count) {
    for (uint32_t i = pools->pools[type].count; i < count; i++)
        jfr_add_string(begin_entry(pools, type, i), names[i], strlen(names[i]));
}

static void add_names(struct jfr_pools *pools) {
    static const char *const levels[] = {"TRACE", "DEBUG", "INFO", "WARN", "ERROR"};
    static const char *const moments[] = {"Before GC", "After GC"};
    add_fixed_names(pools, JFR_FRAME_TYPE, jfr_frame_type_names, JFR_FRAME_TYPE_COUNT);
    add_fixed_names(pools, JFR_THREAD_STATE, jfr_state_names, JFR_STATE_COUNT);
    add_fixed_names(pools, JFR_LOG_LEVEL, levels, COUNT_OF(levels));
    add_fixed_names(pools, JFR_GC_WHEN, moments, COUNT_OF(moments));
    for (uint32_t i = pools->pools[JFR_SYMBOL].count; i < strings_end(&pools->symbols); i++) {
        const char *text = strings_get(&pools->symbols, i);
        jfr_add_string(begin_entry(pools, JFR_SYMBOL, pools->first_key + i), text, strlen(text));
    }
}

/* The ninth byte of a number has eight bits. */
static void add_link(struct bytes *out, uint64_t back) {
    uint8_t link[9];
    for (unsigned i = 0; i < sizeof link; i++)
        link[i] = (uint8_t)(-back >> 7 * i | (back && i < 8 ? 0x80 : 0));
    bytes_add(out, link, back ? sizeof link : 1);
}

void jfr_add_pools(struct jfr_pools *pools, struct bytes *out, uint64_t time, uint64_t back) {
    enum { DURATION = 0, IS_FLUSH = 1 };
    add_names(pools);
    const size_t start = jfr_begin_event(out, JFR_CHECKPOINT, time);
    bytes_add_varint(out, DURATION);
    add_link(out, back);
    bytes_add_varint(out, IS_FLUSH);
    const size_t first_pool = out->size;
    uint32_t written = 0;
    for (uint32_t type = 0; type < COUNT_OF(pools->pools); type++) {
        struct jfr_pool *pool = &pools->pools[type];
        const uint32_t count = pool->count - (back ? pool->count_written : 0);
        const size_t from = back ? pool->bytes_written : 0;
        out->out_of_memory |= pool->entries.out_of_memory;
        /* The JDK rejects an empty pool. */
        if (count && !out->out_of_memory) {
            bytes_add_varint(out, type);
            bytes_add_varint(out, count);
            bytes_add(out, pool->entries.data + from, pool->entries.size - from);
            written++;
        }
        pool->count_written = pool->count;
        pool->bytes_written = pool->entries.size;
    }
    bytes_insert_varint(out, first_pool, written);
    jfr_end_event(out, start);
    out->out_of_memory |=
        pools->method_index.out_of_memory || pools->out_of_memory || pools->symbols.out_of_memory;
}

void jfr_clear_pools(struct jfr_pools *pools) {
    for (uint32_t type = 0; type < COUNT_OF(pools->pools); type++) {
        free(pools->pools[type].entries.data);
        idmap_clear(&pools->pools[type].keys);
    }
    row_index_clear(&pools->method_index);
    strings_clear(&pools->symbols);
    free(pools->methods.items);
    idmap_clear(&pools->taken_thread_keys);
    *pools = (struct jfr_pools){0};
}
