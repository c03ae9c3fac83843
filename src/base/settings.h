/* What the user asked for, as plain values. src/options fills them; the other layers read them. */
#pragma once
#include "base/array.h"
#include "base/clock.h"
#include "base/event_types.h"
#include "base/formats.h"
#include "base/method_pattern.h"
#include "base/perf_settings.h"

enum cpu_engine {
    ENGINE_NONE,
    ENGINE_BEST, /* perf events, or else per-thread timers */
    ENGINE_PERF,
    ENGINE_CTIMER,
    ENGINE_ITIMER,
};

/* A sample takes some tens of microseconds. Faster than this, the application would hardly run. */
#define SHORTEST_PERIOD (100 * MICROSECOND)

enum cstack { CSTACK_CFI, CSTACK_FRAME_POINTER, CSTACK_LIBUNWIND, CSTACK_NONE };

enum { MAX_ID_RANGES = 256, NAME_PATTERN_BYTES = 1024 };

/* The threads to sample: all, or those that have one of the ids or names. */
struct thread_filter {
    bool active;
    uint32_t range_count;
    struct id_range {
        int32_t first, last;
    } ranges[MAX_ID_RANGES];
    char names[NAME_PATTERN_BYTES]; /* patterns that each end in NUL, then an empty one */
};

struct event_settings {
    bool is_wanted; /* for the CPU, `engine` says so */
    bool is_named;  /* it was chosen by its own option, not only by `all` */
    uint64_t interval;
    uint32_t rate_limit; /* samples a second; 0 for no limit */
};

enum feature { FEATURE_VTABLE = 1, FEATURE_COMPTASK = 2, FEATURE_PCADDR = 4, FEATURE_STATS = 8 };

/* The options begin, end and ttsp. A function's name is empty if none was given. */
struct window_settings {
    char begin[256], end[256];
    bool is_ttsp;
    bool nostop; /* windows are only marked */
};

/* The bits of jfropts, each of which leaves some events out. The last one is sonde's own. */
enum jfr_omission {
    JFR_NO_SYSTEM_INFO = 1,
    JFR_NO_PROPERTIES = 2,
    JFR_NO_LIBRARIES = 4,
    JFR_NO_CPU_LOAD = 8,
    JFR_NO_HEAP_SUMMARY = 0x10,
    JFR_LEFT_TO_JDK = 0x1f,
    JFR_NO_PAUSES = 0x200,
};

/* Fixed when a run starts. */
struct sampling_settings {
    enum cpu_engine engine;
    uint64_t interval;
    bool user_only, kernel_only;
    struct perf_settings perf;
    bool with_helper;        /* a privileged process opens the perf events */
    char helper_socket[108]; /* where it listens; the CLI adds this */
    struct event_settings events[EVENT_PERF];
    struct method_patterns methods;
    uint64_t trace_every; /* of the calls that reach their threshold, one in so many is recorded */
    bool by_tlab;
    bool without_frees;  /* the option nofree */
    bool with_addresses; /* of native blocks, and their frees, which only JFR holds */
    bool recompile;
    bool everything; /* the option all: what this JVM cannot do is left out, not refused */
    struct thread_filter filter;
    int signal, wall_signal; /* 0 leaves the choice to the engine */
    int target_cpu;          /* -1 for all */
    uint32_t max_depth, cut_depth;
    enum cstack cstack;
    bool is_mixed; /* keep the JVM's own frames below and between Java frames */
    unsigned features;
    struct window_settings windows;
    uint64_t process_interval; /* between passes over the machine's processes; 0 for none */
    char jdk_recording[1024];  /* the settings for the JDK's recorder, or empty */
    unsigned jfr_omissions;
    bool with_environment; /* the facts that only JFR's readers ask for */
    bool by_thread, by_cpu, by_policy;
    bool threads_optional; /* not requested, so they are dropped when memory gets short */
    bool timed;            /* keep the time of each sample */
    bool with_ids;         /* of traces and spans, as labels */
    uint64_t memory_limit;
    uint64_t window; /* the option keep: only the samples of the last so many nanoseconds; 0 for all */
};

static inline bool sampling_has_windows(const struct sampling_settings *settings) {
    return settings->windows.is_ttsp || *settings->windows.begin;
}

static inline bool sampling_stops_outside_windows(const struct sampling_settings *settings) {
    return sampling_has_windows(settings) && !settings->windows.nostop;
}

static inline bool sampling_times_locks(const struct sampling_settings *settings) {
    return settings->events[EVENT_LOCK].is_wanted || settings->events[EVENT_NATIVELOCK].is_wanted;
}

static inline bool sampling_needs_jvm(const struct sampling_settings *settings) {
    for (enum event_id event = 0; event < EVENT_PERF; event++)
        if (settings->events[event].is_wanted && event_types[event].needs_jvm)
            return true;
    return false;
}

static inline void sampling_leave_out_jvm(struct sampling_settings *settings) {
    for (enum event_id event = 0; event < EVENT_PERF; event++)
        settings->events[event].is_wanted &= !event_types[event].needs_jvm;
    *settings->jdk_recording = '\0';
}

/* Whether the run is about native memory that is held, so that a kill for lack of memory is a likely end. */
static inline bool sampling_watches_growth(const struct sampling_settings *settings) {
    return settings->events[EVENT_NATIVELIVE].is_wanted || settings->events[EVENT_RSS].is_wanted;
}

#define ONLY_IN_A_JVM "Allocations, locks and Java methods are sampled only in a JVM"
#define PROCESS_HAS_NO_JVM ONLY_IN_A_JVM ", and this process has none"
#define JVM_WAS_NOT_MET ONLY_IN_A_JVM " that the java command starts"

struct name_style {
    bool simple, dotted, normalised, signatures, annotated, libraries, lines, bytecode_indexes;
    bool comparable;      /* normalised, and without the serial numbers of generated classes */
    bool across_versions; /* also without the numbers that an edit of the source code shifts */
};

typedef ARRAY(const char *) pattern_list;

struct comparison;
struct listing;
struct profile;

/* Chosen anew for each output. */
struct report_settings {
    enum format format;
    bool compressed;                  /* with gzip */
    bool unbatched;                   /* in JFR, write each wall-clock sample as a standard event */
    uint64_t chunk_bytes, chunk_time; /* of a JFR file that grows during the run; 0 for no limit */
    uint64_t tick_origin;             /* the time since the epoch at which JFR's ticks are 0 */
    pattern_list resource;            /* KEY=VALUE, for OTLP */
    bool total;                       /* count nanoseconds or bytes, not samples */
    bool counts_asked;                /* also for the events that count bytes by default */
    uint64_t min_age;                 /* leave out the held memory that is younger, in nanoseconds */
    bool has_latency;
    unsigned jfr_omissions;
    uint64_t latency;      /* keep what happened in calls and spans that took this long */
    const char *tag;       /* or in those with this name; may be NULL */
    bool threads;          /* show threads as root frames */
    bool pools;            /* threads and processes go by name, without their numbers */
    bool all_labels;       /* show every label as a root frame, not only sonde's own */
    const char *group_key; /* or only the label with this key; may be NULL */
    struct name_style style;
    pattern_list include, exclude;
    unsigned states; /* the wall-clock samples to keep, a bit for each enum thread_state; 0 for all */
    bool holders;    /* keep lock samples apart by the thread that held the lock */
    uint32_t top_stacks, top_methods;
    const char *title;
    double min_width;
    bool reverse, inverted;
    bool reversed_lines;           /* collapsed output begins each stack with its leaf */
    const char *highlight;         /* the search that the page opens with, or NULL */
    const char *method;            /* the regular expression for the one method to report on, or NULL */
    pattern_list sources;          /* folders and jars */
    const struct listing *listing; /* what the CLI or the converter has found there, or NULL */
    /* Both NULL but for a diff, in which the profile being written is the new one. */
    const struct profile *baseline;
    const struct comparison *comparison;
};

static inline bool report_selects_calls(const struct report_settings *settings) {
    return settings->has_latency || settings->tag;
}
