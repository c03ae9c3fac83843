/* The interface of the engines, also called sources, which decide when a sample is taken. */
#pragma once
#include "base/error.h"
#include "base/event_types.h"
#include "jvm/java.h"
#include "source/recorder.h"

/* What really runs, which may be less than was asked for. */
struct source_info {
    const char *engine; /* static; NULL for a source that only adds to another's event */
    uint64_t asked_interval, interval;
    char choice[256];     /* why it is not the first choice, or empty */
    char shortfall[1024]; /* what it could not cover so far, or empty */
};

/* The caller serialises these functions. All but `stop` may be NULL. */
struct source {
    struct source_info info;

    /* Upkeep, about ten times a second, always on one thread of ours. */
    void (*maintain)(struct source *source);

    /* Records what it has been holding back, because the recording is about to be read. */
    void (*flush)(struct source *source);

    /* Ends sampling and frees the source. False if a thread is stuck in it, so that the recorder and the
     * recording must be leaked. */
    bool (*stop)(struct source *source);

    /* The remaining functions are for a source that tracks memory, calls or windows. `pause` replaces `stop`
     * when the run will go on: the source releases the recorder, returns what `stop` would, and later gets
     * another recorder for the same recording. */
    bool (*pause)(struct source *source);
    void (*resume)(struct source *source, struct recorder *recorder);

    /* The recorder has switched. The source copies what it still needs of the past recording. */
    void (*carry_over)(struct source *source, const struct recording *past);
};

/* One source of each kind runs at a time. `check` and `start` need the peek guard, which the caller must then
 * hold until the source has stopped. */
struct source_kind {
    /* A bit for each event that it would record; 0 if it is not wanted. */
    event_set (*events)(const struct java *java, const struct sampling_settings *settings);

    /* Works out what would run with these settings in this process, without sampling anything. False if they
     * cannot be met. May be NULL. */
    bool (*check)(const struct java *java, const struct sampling_settings *settings, struct source_info *info,
                  struct error *error);

    /* Uses the recorder's settings, and the result of `check`. */
    struct source *(*start)(const struct java *java, struct recorder *recorder,
                            const struct source_info *info, struct error *error);
};

/* Each engine defines one. */
extern const struct source_kind cpu_source, alloc_source, lock_source, wall_source, events_source,
    unmounted_wall_source, unmounted_lock_source, unwind_tables_source, memory_source, methods_source,
    counting_source, timing_source, jdk_recorder_source, pause_source, window_source, native_lock_source,
    holder_source, environment_source;

enum { SOURCE_KINDS = 18 };
extern const struct source_kind *const source_kinds[SOURCE_KINDS];

/* The events of the engines that take samples. The other engines only add to a run, and return this set from
 * `events`. */
event_set sampled_events(const struct java *java, const struct sampling_settings *settings);

/* Checks every wanted kind, so that nothing starts if one would fail. */
bool sources_check(const struct java *java, const struct sampling_settings *settings,
                   struct source_info infos[SOURCE_KINDS], struct error *error);
