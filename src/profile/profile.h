/* A profile with its names resolved. Every writer consumes this, and every reader fills it.
 * Rows refer to each other by index. In frames, stacks, threads and labels, row 0 means "none". */
#pragma once
#include "base/binary_id.h"
#include "base/event_types.h"
#include "base/process_sample.h"
#include "profile/strings.h"

/* Stored pages contain these numbers, and those of enum thread_state, so they must not change. */
enum frame_kind {
    KIND_INTERPRETED,
    KIND_C1,
    KIND_COMPILED,
    KIND_INLINED,
    KIND_NATIVE,
    KIND_CPP,
    KIND_STUB,
    KIND_KERNEL,
    KIND_MARKER, /* stands for frames that are missing */
    KIND_ROOT,   /* a thread or a label, shown as a frame */
    KIND_CLASS,  /* the leaf of an allocation or a lock, named by `owner` */
    KIND_CLASS_OUTSIDE_TLAB,
    KIND_NOTE, /* says something about the frames around it, such as "[pinned]" */
    KIND_JAVA, /* from a file that does not say how it ran */
    KIND_COUNT
};

static inline bool kind_is_java(uint32_t kind) {
    return kind <= KIND_INLINED || kind == KIND_JAVA;
}

static inline bool kind_is_class(uint32_t kind) {
    return kind == KIND_CLASS || kind == KIND_CLASS_OUTSIDE_TLAB;
}

/* Markers that say something about the samples under them. Every other marker is a break in the walk. */
#define NAME_TRUNCATED "[truncated]"
#define NAME_OVERFLOW "[storage_overflow]"
#define NAME_NO_JAVA_FRAME "[no_Java_frame]"
/* The break that has no better name. */
#define NAME_UNKNOWN "[unknown]"
/* The break for time that is known, without any stack. */
#define NAME_NOT_SAMPLED "[not_sampled]"

/* Notes on top of a traced method's frame. */
#define NAME_THREW "[threw]"
#define NAME_UNFINISHED "[unfinished]"

struct frame {
    uint32_t kind;
    uint32_t owner; /* a class as the JVM spells it, or a library */
    uint32_t name;
    uint32_t signature; /* a Java descriptor, or C++ parameters */
    uint32_t line, bci; /* a line of 0 is unknown */
};

/* Where frames lie, for kernel names and native lines to be added later. No format keeps these. */
struct native_file {
    struct binary_id id;
    uint64_t low, end; /* its first mapping in the process */
    uint32_t path, module;
};

#define FILE_KERNEL UINT32_MAX

struct native_address {
    uint64_t address; /* a virtual address in the file */
    uint32_t file, frame;
};

/* Stacks form a tree in which a caller comes before its callees. Equal stacks need not share a row. */
struct stack {
    uint32_t caller, frame;
};

struct thread {
    uint32_t id; /* the kernel's; 0 stands for all the virtual threads that have this name, or none */
    uint32_t name;
    uint64_t java_id; /* 0 if unknown. Only JFR keeps it */
};

/* A set of labels is a list, each row naming the one before it. */
struct label {
    uint32_t previous, key, value;
};

struct event {
    uint32_t name, engine;
    uint64_t unit;
    uint64_t asked_interval, interval;
    uint64_t lost;
};

struct sample {
    uint32_t event, thread, labels, stack;
    uint32_t state;   /* enum thread_state */
    uint32_t holder;  /* the thread that had the lock, if it is known */
    uint64_t time;    /* nanoseconds since the epoch; 0 for a sum over the whole run */
    uint64_t address; /* of the one native block that it stands for, or 0; see block_frees.h */
    uint64_t count, value;
    uint64_t object_size; /* of each allocated object; 0 if unknown, or if they differ */
};

/* The free of the native block at this address. Address 0 stands for all the earlier blocks that have no
 * address. */
struct block_free {
    uint64_t address, time;
};

/* Something that began and ended, such as a wait for a lock. The thread, the holder and the stack may be
 * none. */
struct interval {
    uint32_t kind, name; /* strings, such as "lock" and the lock's class */
    uint32_t thread, holder, labels, stack;
    uint64_t start, duration; /* the start counts from the epoch */
    uint64_t cpu;             /* that its thread used meanwhile; 0 if unknown */
};

/* A histogram bucket: how many calls of a traced method, or spans of one name, took about this long. Every
 * call is counted in one, even if it was too short to be recorded. */
struct duration_count {
    uint32_t kind, name; /* as in their intervals */
    uint64_t outcome;    /* enum call_outcome */
    uint64_t duration, count;
};

/* A quantity's value at one time. The points that agree in the first four members are one series. */
struct series_point {
    uint32_t name, unit; /* strings */
    uint32_t thread, labels;
    uint64_t time, value;
};

/* Something that holds for a whole run, such as its command. The labels name its process, if needed. */
struct fact {
    uint32_t labels, key, value;
};

/* Bytes that the application wrote, which only JFR keeps. They follow those of the row before. */
struct user_event {
    uint64_t time;
    uint32_t thread, name;
    uint64_t size;
};

static inline uint64_t saturated_sum(uint64_t a, uint64_t b) {
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

struct profile_times {
    uint64_t start; /* nanoseconds since the epoch */
    uint64_t duration;
    uint64_t cpu;     /* what the process used meanwhile, by its own clock */
    uint64_t grain;   /* samples' times may have been rounded down by up to this much */
    uint64_t stopped; /* in which no engine ran, as before a resume; not in the duration */
};

static inline uint64_t times_end(struct profile_times times) {
    return saturated_sum(times.start, saturated_sum(times.duration, times.stopped));
}

/* X(type of a row, name). While a profile is passed on in pieces, the first kind of table only grows. A piece
 * has the new rows of the second kind, and all those of the third. */
#define EACH_GROWING_TABLE(X)                                                                                \
    X(struct frame, frames)                                                                                  \
    X(struct stack, stacks)                                                                                  \
    X(struct thread, threads)                                                                                \
    X(struct label, labels) X(struct native_file, files) X(struct native_address, addresses)
#define EACH_TIMED_TABLE(X)                                                                                  \
    X(struct sample, samples)                                                                                \
    X(struct interval, intervals)                                                                            \
    X(struct duration_count, durations)                                                                      \
    X(struct block_free, frees)                                                                              \
    X(struct series_point, series)                                                                           \
    X(struct user_event, user_events)                                                                        \
    X(uint8_t, user_bytes)                                                                                   \
    X(struct process_sample, processes)                                                                      \
    X(uint8_t, jdk_recording) /* the JDK's own chunks, for the end of a JFR file */
#define EACH_RESTATED_TABLE(X)                                                                               \
    X(struct event, events)                                                                                  \
    X(struct fact, facts) X(uint32_t, notes) /* the notes are sentences for the reader */
#define EACH_TABLE(X) EACH_GROWING_TABLE(X) EACH_TIMED_TABLE(X) EACH_RESTATED_TABLE(X)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name */
#define DECLARE_TABLE(type, name) ARRAY(type) name;
#define EMPTY_TABLE(type, name) profile->name.count = 0;

struct profile {
    struct strings strings;
    EACH_TABLE(DECLARE_TABLE)
    struct profile_times times;
    uint32_t pid;       /* of the one process that it is of; 0 if that is not known */
    bool threads_asked; /* the run was started with that option, which holds for all its outputs */
    bool out_of_memory;
};

/* The caller owns the result, if not NULL. */
struct profile *profile_new(void);
void profile_free(struct profile *profile_or_null);

/* Appends a row and gives its index. A failure gives 0 and is remembered, so check once, at the end. */
#define PROFILE_ADD(profile, table, ...)                                                                     \
    (ARRAY_PUSH(&(profile)->table, __VA_ARGS__) ? (profile)->table.count - 1                                 \
                                                : ((profile)->out_of_memory = true, 0U))

void profile_add_user_event(struct profile *profile, struct user_event event, const uint8_t *bytes);

void profile_add_jdk_recording(struct profile *profile, const uint8_t *chunks, size_t size);

/* Both ignore an empty text. */
void profile_add_note(struct profile *profile, const char *text);
void profile_add_fact(struct profile *profile, const char *key, const char *value);

/* The value of the first fact with that key, or NULL. A fact without labels is preferred. */
const char *profile_fact(const struct profile *profile, const char *key);

/* Records that shorter intervals may be missing. It never lowers the recorded limit, and ignores 0. */
#define FACT_SHORTEST_INTERVAL "shortest interval"
void profile_state_shortest_interval(struct profile *profile, uint64_t nanoseconds);

/* Drops the samples of the events that are snapshots, since later ones are about to come. */
void profile_drop_snapshots(struct profile *profile);

/* Drops the held memory that is younger than the given age at the profile's end, and returns its bytes.
 * Memory with no time counts as old. */
uint64_t profile_drop_young(struct profile *profile, uint64_t min_age);

/* Empties all but the growing tables. */
void profile_begin_piece(struct profile *profile);

/* Keeps the part that lies in [from, to). A call or a span is kept whole. False if nothing lies in the
 * range. */
bool interval_cut(const struct profile *profile, struct interval *interval, uint64_t from, uint64_t to);

/* Keeps the points and the parts of intervals that lie in [from, to). Calls and spans stay whole. */
void profile_cut_intervals_and_series(struct profile *profile, uint64_t from, uint64_t to);

/* Whether it has an event, every addition succeeded and every reference is in range. Writers rely on that. */
bool profile_is_sound(const struct profile *profile);

/* Returns the profile's times, widened to cover every sample. */
struct profile_times profile_span(const struct profile *profile);

static inline const char *profile_text(const struct profile *profile, uint32_t id) {
    return strings_get(&profile->strings, id);
}

static inline const struct frame *top_frame_of(const struct profile *profile, uint32_t stack) {
    return &profile->frames.items[profile->stacks.items[stack].frame];
}

static inline enum event_id profile_event_id(const struct profile *profile, uint32_t event) {
    return event_named(profile_text(profile, profile->events.items[event].name));
}

static inline const struct event_type *profile_event_type(const struct profile *profile, uint32_t event) {
    return &event_types[profile_event_id(profile, event)];
}

/* EVENT_PERF for a kind that we do not know. */
static inline enum event_id interval_event(const struct profile *profile, const struct interval *interval) {
    return event_named(interval->kind < strings_end(&profile->strings) ? profile_text(profile, interval->kind)
                                                                       : "");
}

/* Whether it is a traced call or a span. */
static inline bool interval_is_call(const struct profile *profile, const struct interval *interval) {
    const char *kind =
        interval->kind < strings_end(&profile->strings) ? profile_text(profile, interval->kind) : "";
    return strcmp(kind, event_types[EVENT_TRACE].name) == 0 ||
           strcmp(kind, event_types[EVENT_SPAN].name) == 0;
}

static inline const char *unit_name(const struct profile *profile, uint32_t event) {
    static const char *const names[UNIT_COUNT] = {"ns", "bytes", "events"};
    return profile_event_id(profile, event) == EVENT_CALLS ? "calls"
                                                           : names[profile->events.items[event].unit];
}
