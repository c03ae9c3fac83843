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
    } frames[1 << 14]; /* a cache, by the bytes that spell them */
};

/* `event` is a checkpoint, after its size. Gives the distance to the one before it. False if it is damaged.
 */
bool constants_add(struct constants *constants, struct cursor event, uint64_t *link);
void constants_clear(struct constants *constants);

/* Each takes a field of an event, and gives 0 if that is missing. The first three give a string of the
 * profile. */
uint32_t constant_text(struct constants *constants, const struct record *record, enum role role);
uint32_t constant_class(struct constants *constants, const struct record *record, enum role role);
uint32_t constant_state(struct constants *constants, const struct record *record);
uint32_t constant_thread(struct constants *constants, const struct record *record, enum role role);
uint32_t constant_stack(struct constants *constants, const struct record *record);
uint32_t constant_method(struct constants *constants, const struct record *record); /* a frame */
