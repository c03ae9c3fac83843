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
    uint32_t rows_plus_one[STREAMS]; /* 0 until the event has a row */
    uint64_t intervals[STREAMS];     /* by other tools' settings, which may come after the samples */
    uint64_t stopped;                /* of the time that the chunks cover */
    bool main_event_is_wall, counts_no_time, is_unfinished;
    bool has_seen_ours; /* then the pauses and loads in later JDK chunks would be duplicates */

    /* A growing file repeats all its notes whenever they change. */
    ARRAY(uint32_t) notes;
    bool has_new_notes;

    /* Of the present chunk */
    struct constants *constants;
    struct chunk_clock clock;
    bool is_ours, is_newer;
    uint32_t sources[MAX_EVENT_KINDS], source_count;
    uint64_t source_intervals[MAX_EVENT_KINDS];
    struct label labels[MAX_LABELS];
    uint32_t label_count;
    struct sample detail; /* describes our next `detail_left` samples */
    uint64_t detail_left;
    bool has_in_tlab, has_allocation_samples;
    bool has_next_span; /* the sonde.Interval for the next span has just been read */
};

uint64_t chunk_nanoseconds(const struct chunk_clock *clock, uint64_t ticks);
uint64_t chunk_time(const struct chunk_clock *clock, uint64_t ticks);

void events_begin_chunk(struct events *events, struct constants *constants, struct chunk_clock clock);

/* `event` is an event of any type, after its size field. Both return false if it is damaged. In another
 * tool's chunk, pass every event to events_survey first, since a sample's meaning depends on the other
 * events. */
bool events_survey(struct events *events, struct cursor event);
bool events_read(struct events *events, struct cursor event);

/* Fills in the value of the samples that were read before their interval was known. */
void events_finish(struct events *events);
