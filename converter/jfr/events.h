/* Turns the events of sonde, async-profiler and the JDK into samples. */
#pragma once
#include "converter/jfr/constants.h"

enum stream {
    STREAM_CPU,
    STREAM_WALL,
    STREAM_NATIVE,
    STREAM_CPU_TIME,
    STREAM_ALLOC,
    STREAM_LIVE,
    STREAM_LOCK,
    STREAM_MALLOC,
    STREAM_TRACE,
    STREAM_NATIVE_LOCK,
    STREAMS
};

struct chunk_clock {
    uint64_t start, start_ticks, ticks_per_second;
};

/* One for a whole file. Set `loader`, and zero the rest. */
struct events {
    struct loader *loader;
    uint32_t rows_after[STREAMS]; /* each event's row plus one, once it has one */
    uint64_t intervals[STREAMS];  /* by other tools' settings, which may come after the samples */
    bool main_event_is_wall, counts_no_time, is_unfinished;
    bool has_had_ours; /* which have all that the JDK's chunks after them say of pauses and loads */

    /* A run that goes on states all its notes anew whenever they change. */
    ARRAY(uint32_t) notes;
    bool has_new_notes;

    /* Of the present chunk */
    struct constants *constants;
    struct chunk_clock clock;
    bool is_ours, is_newer;
    uint32_t sources[MAX_EVENT_KINDS], source_count;
    struct label labels[MAX_LABELS];
    uint32_t label_count;
    struct sample detail; /* what our next events stand for, until `detail_left` samples have passed */
    uint64_t detail_left;
    bool has_in_tlab, has_allocation_samples;
    bool has_next_span; /* our own event for it has just come */
};

uint64_t chunk_nanoseconds(const struct chunk_clock *clock, uint64_t ticks);
uint64_t chunk_time(const struct chunk_clock *clock, uint64_t ticks);

void events_begin_chunk(struct events *events, struct constants *constants, struct chunk_clock clock);

/* `event` is one of any type, after its size. False if it is damaged. Every event of another tool's chunk
 * goes to the first function before any goes to the second, since what a sample means depends on the others.
 */
bool events_survey(struct events *events, struct cursor event);
bool events_read(struct events *events, struct cursor event);

/* Gives a time to the samples whose interval was stated only later. */
void events_finish(struct events *events);
