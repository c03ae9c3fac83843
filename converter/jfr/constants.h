/* A chunk's pools. An entry becomes a row of the profile when an event first refers to it. */
#pragma once
#include "base/bytes.h"
#include "converter/jfr/types.h"
#include "converter/loader.h"

/* Set the first two, and zero the rest. */
struct constants {
    struct loader *loader;
    struct chunk_types *types;
    struct bytes pools;
    bool has_default_state; /* async-profiler's mark of a CPU sample, which the JDK does not have */
    bool too_deep;
    struct idmap stacks, threads, methods, classes, frame_types, states;
    ARRAY(uint32_t) path;
    struct cached_frame {
        uint64_t hash;
        uint32_t row;
    } frames[1 << 14]; /* a cache, keyed by the frame's encoded bytes */
};

/* `event` is a checkpoint event, after its size field. Also reads the distance to the previous checkpoint.
 * Returns false if the event is damaged. */
bool constants_add(struct constants *constants, struct cursor event, uint64_t *link);
void constants_clear(struct constants *constants);

/* Each takes a field of an event, and returns 0 if the field is missing. The first three return a string id
 * of the profile. */
uint32_t constant_text(struct constants *constants, const struct record *record, enum role role);
uint32_t constant_class(struct constants *constants, const struct record *record, enum role role);
uint32_t constant_state(struct constants *constants, const struct record *record);
uint32_t constant_thread(struct constants *constants, const struct record *record, enum role role);
uint32_t constant_stack(struct constants *constants, const struct record *record);
uint32_t constant_method(struct constants *constants, const struct record *record); /* a frame */
