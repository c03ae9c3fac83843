#include "source/recorder.h"

#include "sigsafe/thread_record.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* More than there are processors, since a thread can be preempted while it holds one. */
enum { SPARE_BUFFERS = 64, CACHE_LINE = 64, OS_NAME_BYTES = 16 };

struct capture_buffer {
    atomic_flag taken;
    _Alignas(CACHE_LINE) char workspace[TRACE_WORKSPACE_BYTES];
    raw_frame frames[];
};

static void configure(struct walker *walker, const struct sampling_settings *settings) {
    static const enum native_frames by_cstack[] = {[CSTACK_CFI] = NATIVE_BY_CFI,
                                                   [CSTACK_FRAME_POINTER] = NATIVE_BY_FRAME_POINTER,
                                                   [CSTACK_NONE] = NATIVE_HIDDEN};
    walker->native.frames = by_cstack[settings->cstack];
    walker->with_launcher = settings->with_launcher;
}

struct recorder *recorder_new(const struct sampling_settings *settings, struct recording *recording) {
    struct recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder)
        return NULL;
    recorder->settings = *settings;
    recorder->buffer_count = (size_t)sysconf(_SC_NPROCESSORS_CONF) + SPARE_BUFFERS;
    const size_t frame_bytes = (settings->max_depth + 1UL) * sizeof(raw_frame); /* and a marker */
    recorder->buffer_bytes = sizeof(struct capture_buffer) + (frame_bytes / CACHE_LINE + 1) * CACHE_LINE;
    recorder->buffers = pages_reserve(recorder->buffer_count * recorder->buffer_bytes);
    if (!recorder->buffers) {
        free(recorder);
        return NULL;
    }
    recorder_switch(recorder, recording);
    return recorder;
}

bool recorder_switch(struct recorder *recorder, struct recording *next) {
    configure(&next->walker, &recorder->settings);
    return gate_replace(&recorder->recording, next);
}

void recorder_free(struct recorder *recorder_or_null) {
    if (recorder_or_null)
        pages_release(recorder_or_null->buffers,
                      recorder_or_null->buffer_count * recorder_or_null->buffer_bytes);
    free(recorder_or_null);
}

static struct capture_buffer *take_buffer(const struct recorder *recorder, unsigned cpu) {
    for (size_t i = 0; i < recorder->buffer_count; i++) {
        struct capture_buffer *buffer =
            (void *)(recorder->buffers + (cpu + i) % recorder->buffer_count * recorder->buffer_bytes);
        if (!atomic_flag_test_and_set_explicit(&buffer->taken, memory_order_acquire))
            return buffer;
    }
    return NULL;
}

/* The JVM's own threads have no other name than the kernel's, and may be gone by the dump. */
static uint32_t note_thread(struct store *store) {
    const uint32_t id = thread_record_intern(store, gettid());
    char name[OS_NAME_BYTES] = "";
    prctl(PR_GET_NAME, name);
    const uint32_t stored = id ? store_name(store, name, strlen(name)) : 0;
    if (stored)
        ((struct thread_record *)arena_block(&store->arena, id))->os_name = stored;
    return id;
}

static void walk_from(struct capture *capture, const ucontext_t *context) {
    const struct sampling_settings *settings = &capture->recorder->settings;
    struct walker *walker = &capture->recording->walker;
    struct trace *trace = &capture->trace;
    *trace = (struct trace){.frames = capture->buffer->frames,
                            .capacity = settings->max_depth,
                            .workspace = capture->buffer->workspace};
    struct registers registers;
    registers_from_context(&registers, context);
    walk_stack(walker, (uintptr_t)pthread_getspecific(walker->vm->thread_key), &registers, trace);
    if (trace->overrun) {
        trace->frames[settings->cut_depth] = raw_marker(MARKER_TRUNCATED);
        trace->depth = settings->cut_depth + 1;
    }
    capture->key.stack = store_stack(walker->store, STACK_EMPTY, trace->frames, trace->depth);
}

bool capture_begin(struct capture *capture, struct recorder *recorder, unsigned event,
                   const ucontext_t *context, uint64_t count) {
    const struct sampling_settings *settings = &recorder->settings;
    const int cpu = sched_getcpu();
    if (settings->target_cpu >= 0 && cpu != settings->target_cpu)
        return false;
    struct recording *recording = gate_enter(&recorder->recording);
    if (!recording)
        return false;
    *capture = (struct capture){.recorder = recorder, .recording = recording, .key.event = (uint16_t)event};
    struct store *store = recording->store;
    capture->buffer = context ? take_buffer(recorder, (unsigned)cpu) : NULL;
    if (!capture->buffer) {
        store_lose(store, event, count);
        gate_leave(&recorder->recording);
        return false;
    }
    walk_from(capture, context);
    if (settings->by_cpu)
        capture->key.cpu = (uint16_t)(cpu + 1);
    if (settings->by_policy)
        capture->key.policy = (uint32_t)(sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) + 1;
    if (settings->by_thread && !(capture->key.thread = note_thread(store)))
        capture->key.stack = STACK_OVERFLOW;
    return true;
}

void capture_count(struct capture *capture, const raw_frame *leaves, size_t leaf_count, uint64_t count,
                   uint64_t value) {
    struct sample_key key = capture->key;
    key.stack = store_stack(capture->recording->store, key.stack, leaves, leaf_count);
    store_count(capture->recording->store, &key, count, value);
}

void capture_end(struct capture *capture) {
    atomic_flag_clear_explicit(&capture->buffer->taken, memory_order_release);
    gate_leave(&capture->recorder->recording);
}

void recorder_sample(struct recorder *recorder, unsigned event, const ucontext_t *context, uint64_t count,
                     uint64_t value) {
    struct capture capture;
    if (!capture_begin(&capture, recorder, event, context, count))
        return;
    capture_count(&capture, NULL, 0, count, value);
    capture_end(&capture);
}

void recorder_lose(struct recorder *recorder, unsigned event, uint64_t count) {
    const struct recording *recording = gate_enter(&recorder->recording);
    if (!recording)
        return;
    store_lose(recording->store, event, count);
    gate_leave(&recorder->recording);
}
