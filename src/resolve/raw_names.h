/* Turns the frames that handlers recorded into a profile's named frames. Needs the peek guard. */
#pragma once
#include "base/hash_table.h"
#include "native/symbol_cache.h"
#include "profile/profile.h"
#include "source/recorder.h"

typedef ARRAY(struct symbol_query) query_list;

/* Set the first two, and zero the rest. */
struct raw_names {
    const struct recording *recording;
    struct profile *profile;
    struct idmap frame_ids;
    query_list native;
    struct idmap file_rows; /* by module */
    uintptr_t stub_list;
    bool uses_symbols, sought_stub_list;
};

/* The frame's row in the profile. Native frames get their names only in raw_names_look_up, and kernel frames
 * in kernel_names_add. */
uint32_t raw_names_frame(struct raw_names *names, raw_frame raw);

/* Reads each symbol table once, if the frames that are new since the last call are in new functions. */
void raw_names_look_up(struct raw_names *names);

void raw_names_clear(struct raw_names *names);

/* A name from the store, as a string of the profile. */
uint32_t raw_names_string(struct raw_names *names, uint32_t stored);

/* Gives a native frame the kind, name and signature that a symbol stands for. */
void frame_set_symbol(struct profile *profile, struct frame *frame, const char *symbol);

/* Names the query's frame by its answer, or else by its library and offset. */
void frame_set_answer(struct profile *profile, const struct symbol_query *query);

/* Names the kernel frames that still have an address, and clears the address. Whoever writes the profile
 * calls this, so a target that has a CLI need not load the kernel's symbols. Check the profile's
 * out_of_memory. */
void kernel_names_add(struct profile *profile, struct symbol_cache *cache);

/* Adds those names to a profile that no CLI will see, and a note on why it has no native lines. */
void add_names_without_cli(struct profile *profile, struct symbol_cache *cache, bool wants_lines);
