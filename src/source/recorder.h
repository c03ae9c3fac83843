/* Turns "take a sample here" into a counted stack. Sources decide when; this decides what is kept. */
#pragma once
#include "base/settings.h"
#include "jvm/threads.h"
#include "sigsafe/gate.h"
#include "source/recording.h"

#include <signal.h>

struct recorder {
    struct sampling_settings settings;
    const struct hotspot *vm;
    struct gate recording;
    bool (*is_in_window)(void); /* signal-safe; NULL if there are to be samples at all times */
    uint8_t *buffers;
    size_t buffer_count, buffer_bytes;
};

static inline bool recorder_is_in_window(const struct recorder *recorder) {
    return !recorder->is_in_window || recorder->is_in_window();
}

/* Borrows the recording. These three are not signal-safe. */
struct recorder *recorder_new(const struct sampling_settings *settings, struct recording *recording);

/* Later samples go to `next`. False if the old recording may still be in use. */
bool recorder_switch(struct recorder *recorder, struct recording *next);

/* Only after every source that uses it has stopped. */
void recorder_free(struct recorder *recorder_or_null);

/* Stands for a counted sample or a noted thread, for as long as its recording is the present one. 0 is none.
 */
typedef uint64_t sample_handle;

/* Of the present recording, or 0. Signal-safe. */
uint32_t recorder_serial(struct recorder *recorder);

static inline bool handle_is_of(sample_handle given, uint32_t serial) {
    return given >> (64 - SERIAL_BITS) == serial;
}

/* The store's entry, or 0 if that was full. */
static inline uint32_t handle_entry(sample_handle given) {
    return (uint32_t)(given % (1U << ARENA_ID_BITS));
}

/* The handle for the same event in another entry or recording. */
sample_handle handle_moved(sample_handle given, const struct recording *recording, uint32_t entry);

/* The present recording, for those who are serialised with recorder_switch. */
static inline struct recording *recorder_recording(struct recorder *recorder) {
    return atomic_load(&recorder->recording.state);
}

/* A sample that is being taken. The functions below are signal-safe and need the peek guard. */
struct capture {
    struct recorder *recorder;
    struct recording *recording;
    struct capture_buffer *buffer;
    struct sample_key key; /* a source may change its event and state */
    uint64_t began;        /* a source may set it, by clock_now, for a sample that is not of this moment */
    bool is_duration;      /* likewise; as in struct timed_amount */
    struct trace trace;
};

/* What brought a thread into the handler. */
struct interruption {
    const siginfo_t *info;     /* NULL if the context is known to be where the sample was taken */
    const ucontext_t *context; /* NULL is a loss */
    uint64_t overdue;          /* how long the thread has run since the signal was sent, at least */
};

/* Each function that begins a capture is false if there is to be no sample; otherwise capture_end must
 * follow. Either the thread is filtered out, or there is no room and `count` samples are recorded as lost. */

/* For a thread of this process. `thread` is the JVM's object for it, or 0. A tid of 0 is the calling
 * thread. The trace is left empty. */
bool capture_thread(struct capture *capture, struct recorder *recorder, unsigned event, uintptr_t thread,
                    int32_t tid, uint64_t count);

/* For the calling thread, with the event, thread and labels of an earlier sample. False, and no loss, if that
 * is of another recording. */
bool capture_same_thread(struct capture *capture, struct recorder *recorder, sample_handle earlier);

/* Reads the thread's labels again. capture_thread has done so once. */
void capture_labels(struct capture *capture, uintptr_t thread, int32_t tid);

/* For an interval, whatever the filter. The thread is optional. */
bool capture_interval(struct capture *capture, struct recorder *recorder, unsigned event,
                      const struct identity *thread_or_null);

/* The same as capture_thread for a virtual thread that is not mounted. It leaves the labels to the caller. */
bool capture_unmounted(struct capture *capture, struct recorder *recorder, unsigned event,
                       const struct identity *identity, uint64_t count);

/* Takes the calling thread's whole stack, or a marker if the signal has waited behind its mask. */
bool capture_interrupted(struct capture *capture, struct recorder *recorder, unsigned event,
                         struct interruption interruption, uint64_t count);

/* Takes the Java frames of a thread that stays in the JVM meanwhile. */
bool capture_java(struct capture *capture, struct recorder *recorder, unsigned event, uintptr_t thread,
                  int32_t tid);

/* Makes the trace the sample's stack. capture_interrupted and capture_java do that themselves. */
void capture_keep_trace(struct capture *capture);

/* A leaf for a class. The name is spelled as the JVM does; a size of 0 means that it is not known. */
raw_frame capture_class(const struct capture *capture, const char *name, size_t size, bool outside_tlab);
raw_frame capture_klass(const struct capture *capture, uintptr_t klass, bool outside_tlab);

/* A leaf that becomes the name of an interval. */
raw_frame capture_name(const struct capture *capture, const char *name);

void capture_set_holder(struct capture *capture, sample_handle thread);

/* Counts the stack, with `leaves` on top of it, leaf first. May be called several times. */
sample_handle capture_count(struct capture *capture, const raw_frame *leaves, size_t leaf_count,
                            uint64_t count, uint64_t value);

/* The same with a time of the source's own, or none. */
sample_handle capture_count_as(struct capture *capture, const raw_frame *leaves, size_t leaf_count,
                               struct timed_amount amount);

void capture_end(struct capture *capture);

/* capture_interrupted, capture_count and capture_end in one. */
void recorder_sample(struct recorder *recorder, unsigned event, struct interruption interruption,
                     uint64_t count, uint64_t value);

/* Adds to an earlier sample, as store_count does. False if the handle is no longer good. */
bool recorder_repeat(struct recorder *recorder, sample_handle sample, struct timed_amount amount);

sample_handle recorder_note_thread(struct recorder *recorder, const struct identity *identity);

/* The same without opening a file. Its name stays unknown until recorder_note_thread is called for it. */
sample_handle recorder_note_unnamed_thread(struct recorder *recorder, int32_t tid);

void recorder_lose(struct recorder *recorder, unsigned event, uint64_t count);
