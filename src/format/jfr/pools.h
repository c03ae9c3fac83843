/* The constant pools of one chunk, which gain an entry when an event first refers to it. */
#pragma once
#include "base/hash_table.h"
#include "format/jfr/schema.h"
#include "profile/profile.h"

struct jfr_method {
    uint32_t class_key, name_key, descriptor_key, modifiers;
};

/* Set the first three members, and zero the rest. */
struct jfr_pools {
    const struct profile *profile;
    bool cpp_parameters; /* keep them in the name */
    uint32_t first_key;

    struct jfr_pool {
        struct bytes entries;
        uint32_t count, count_written;
        size_t bytes_written;
        struct idmap keys;
    } pools[JFR_VIRTUAL_SPACE];
    struct strings symbols;
    ARRAY(struct jfr_method) methods;
    struct row_index method_index;
    struct idmap taken_thread_keys;
    bool out_of_memory;
};

/* Each takes a row of the profile, or for the last three one of its strings, and gives the key. */
uint32_t jfr_method_key(struct jfr_pools *pools, uint32_t frame);
uint32_t jfr_thread_key(struct jfr_pools *pools, uint32_t thread);
uint32_t jfr_stack_key(struct jfr_pools *pools, uint32_t stack);
uint32_t jfr_class_key(struct jfr_pools *pools, uint32_t name);
uint32_t jfr_user_type_key(struct jfr_pools *pools, uint32_t name);
uint32_t jfr_string_key(struct jfr_pools *pools, uint32_t text);

/* Returns the key of the stack with one more root frame, such as "CPU-3". That is how async-profiler records
 * a processor. */
uint32_t jfr_stack_key_on(struct jfr_pools *pools, uint32_t stack, uint32_t processor);

/* Keys of two pools whose entries are always the same. */
enum { JFR_LEVEL_INFO = 2, JFR_AFTER_GC = 1 };

/* Appends the event that holds the pools. If an earlier one lies `back` bytes before it, this one links to
 * that, and has only the entries that are new. If `back` is 0, it has them all. */
void jfr_add_pools(struct jfr_pools *pools, struct bytes *out, uint64_t time, uint64_t back);

void jfr_clear_pools(struct jfr_pools *pools);
