/* The kinds of event that sonde records. The options, the writers and the converter get everything that they
 * know about a kind from its row in one table. */
#pragma once
#include "base/perf_settings.h"

#include <string.h>

/* Pages hold these numbers. */
enum unit { UNIT_NANOSECONDS, UNIT_BYTES, UNIT_EVENTS /* such as cycles, or unknown */, UNIT_COUNT };

/* Perf's events are numbered from EVENT_PERF, in the order in which the user named them. */
enum event_id {
    EVENT_CPU,
    EVENT_WALL,
    EVENT_ALLOC,
    EVENT_LIVE,
    EVENT_LOCK,
    EVENT_NATIVEMEM,
    EVENT_NATIVELIVE,
    EVENT_RSS,
    EVENT_NATIVELOCK,
    EVENT_CALLS,
    EVENT_TRACE,
    EVENT_SPAN, /* from here on, the kinds have only intervals, and no event row */
    EVENT_GC,
    EVENT_SAFEPOINT, /* any other pause */
    EVENT_TTSP,      /* a pause's wait for the threads */
    EVENT_WINDOW,
    EVENT_HOLDER, /* what the holder of a lock did while another thread waited */
    EVENT_PERF
};
enum { EVENT_COUNT = EVENT_PERF + MAX_PERF_EVENTS };

typedef uint64_t event_set;
#define EVENT_BIT(event) ((event_set)1 << (event))
_Static_assert(EVENT_COUNT <= 8 * sizeof(event_set), "a set has a bit for each event");

/* The names under which a server stores the event's samples. */
struct pushed_names {
    const char *kind, *column; /* NULL for the event's own name */
    const char *period;        /* as Grafana expects for its standard kinds; NULL for other kinds */
    bool counts_each;          /* the period is one wait or call, and not the interval */
};

struct event_type {
    const char *name, *title;
    enum unit unit;
    bool needs_jvm;
    bool has_duration; /* a sample is a wait, and a long one also becomes an interval */
    bool is_snapshot;  /* its samples are memory that is held now, so later ones replace them */
    bool shows_growth; /* they are dated as base/growth.h says, and outputs count their bytes by default */
    uint64_t default_interval; /* 0 leaves it to the engine */
    const char *jfr_type;      /* NULL for sonde.CounterSample, which can stand for any event */
    const char *pprof_name;    /* the column of other tools' files that means the same, or NULL */
    const char *when_empty;    /* the likely reason for a run without samples, or NULL */
    struct pushed_names pushed;
};

/* The row for EVENT_PERF stands for every other name. */
extern const struct event_type event_types[EVENT_PERF + 1];

/* EVENT_PERF if no row has that name. */
enum event_id event_named(const char *name);

static inline bool event_has_only_intervals(unsigned event) {
    return event >= EVENT_SPAN && event < EVENT_PERF;
}

static inline bool event_is_pause(unsigned event) {
    return event == EVENT_GC || event == EVENT_SAFEPOINT;
}

/* The root of the live objects that no collection has examined. */
#define NAME_NOT_YET_COLLECTED "[not yet collected]"

#define NOTE_OF_THINNED_BLOCKS                                                                               \
    "Too many blocks were held to follow each within --memlimit. So --live gives estimates, and --leak "     \
    "finds only a part. Record with an interval, such as --nativemem 512k"

/* The series of an rss profile. The name of each kind of memory begins with SERIES_RSS. */
#define SERIES_RSS "rss "
#define SERIES_MEMORY_LIMIT "memory limit"

/* How a traced call or a span ended. Pages and JFR files hold these numbers. */
enum call_outcome { OUTCOME_RETURNED, OUTCOME_THREW, OUTCOME_UNFINISHED, OUTCOME_COUNT };

/* The labels that spans put on samples. The last three only tie a sample to its call or span. */
#define LABEL_SPAN "span"
#define LABEL_TRACE_ID "trace_id"
#define LABEL_SPAN_ID "span_id"
#define LABEL_VIRTUAL_THREAD "sonde.virtual_thread" /* its Java id */
#define LABEL_HANDED_AS "sonde.handed_as"           /* numbers a span that has handed work to other threads */
#define LABEL_HANDED_FROM "sonde.handed_from"       /* that number, on the work */

/* What a thread was doing when the wall clock sampled it. */
enum thread_state {
    STATE_NONE,    /* a sample of another event */
    STATE_RUNNING, /* on a processor, or waiting for one */
    STATE_SLEEP,
    STATE_PARK,
    STATE_MONITOR, /* waiting to enter one */
    STATE_WAIT,    /* in Object.wait */
    STATE_IO,
    STATE_OTHER, /* off CPU for another reason, such as a native lock */
    STATE_PAUSE, /* stopped by the JVM at a safepoint */
    STATE_COUNT
};

static inline const char *state_name(unsigned state) {
    static const char *const names[STATE_COUNT] = {"",     "running", "sleep", "park", "monitor",
                                                   "wait", "io",      "other", "pause"};
    return names[state];
}

/* Returns STATE_NONE if no state has that name. */
static inline unsigned state_named(const char *name) {
    unsigned state = STATE_COUNT - 1;
    while (state && strcmp(name, state_name(state)) != 0)
        state--;
    return state;
}

/* The bytecode index of a frame in coarse code, whose time may belong to a method that was inlined into it.
 * No real index is so high. Pages and JFR files hold this number. */
enum { BCI_COARSE = 0xffff };
