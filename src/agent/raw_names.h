/* Turns the frames that handlers recorded into a profile's named frames. Needs the peek guard. */
#pragma once
#include "base/idmap.h"
#include "native/symbols.h"
#include "profile/profile.h"
#include "source/recording.h"

typedef ARRAY(struct symbol_query) query_list;

/* Set the first two, and zero the rest. */
struct raw_names {
    const struct recording *recording;
    struct profile *profile;
    struct idmap frame_ids;
    query_list native, kernel;
    uintptr_t stub_list;
    bool sought_stub_list;
};

/* The frame's row in the profile. Native and kernel frames get their names only in raw_names_finish. */
uint32_t raw_names_frame(struct raw_names *names, raw_frame raw);

/* Reads each symbol table once, and frees what `names` holds. */
void raw_names_finish(struct raw_names *names);

/* A name from the store, as a string of the profile. */
uint32_t raw_names_string(struct raw_names *names, uint32_t stored);
