/* A chunk that is being written, and the encoding of its events' fields. A tick is one nanosecond, counted
 * from one origin. So every chunk has the same clock, which the JDK's reader assumes, and durations are in
 * nanoseconds, which Pyroscope assumes. */
#pragma once
#include "format/jfr/pools.h"

/* Set the first two members, and zero the rest. The caller writes `out` to the file, and frees it. */
struct jfr_chunk {
    const struct profile *profile;
    uint64_t start, tick_origin;
    bool wall_as_execution;
    unsigned omissions;                /* enum jfr_omission */
    uint32_t facts, libraries, pauses; /* that it has so far */
    uint32_t id_offset;                /* added to the ids of the events' types */
    bool has_information;
    struct jfr_pools pools;
    struct bytes out;
};

/* Returns the position to pass to jfr_end_event. */
static inline size_t begin_event(struct jfr_chunk *chunk, enum jfr_type type, uint64_t time) {
    return jfr_begin_event(&chunk->out, type + chunk->id_offset, time - chunk->tick_origin);
}

static inline void add_text(struct jfr_chunk *chunk, const char *text) {
    jfr_add_string(&chunk->out, text, strlen(text));
}

static inline void add_numbers(struct jfr_chunk *chunk, const uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        jfr_add_number(&chunk->out, numbers[i]);
}

#define ADD_NUMBERS(chunk, ...)                                                                              \
    add_numbers(chunk, (uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))
