/* Turns the frames that handlers recorded into a profile's named frames. Needs the peek guard. */
#pragma once
#include "base/idmap.h"
#include "native/kernel_symbols.h"
#include "native/symbols.h"
#include "profile/profile.h"
#include "source/recording.h"

typedef ARRAY(struct symbol_query) query_list;

/* Set the first two, and zero the rest. */
struct raw_names {
    const struct recording *recording;
    struct profile *profile;
    struct idmap frame_ids;
    query_list native;
    struct kernel_symbols kernel;
    uintptr_t stub_list;
    bool sought_kernel, sought_stub_list;
};

/* The frame's row in the profile. Native frames get their names only in raw_names_settle. */
uint32_t raw_names_frame(struct raw_names *names, raw_frame raw);

/* Reads each symbol table once, for the frames that are new since the last call. */
void raw_names_settle(struct raw_names *names);

void raw_names_clear(struct raw_names *names);

/* A name from the store, as a string of the profile. */
uint32_t raw_names_string(struct raw_names *names, uint32_t stored);
