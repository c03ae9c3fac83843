#include "source/recorder.h"

#include "base/clock.h"
#include "jvm/frame_options.h"
#include "source/held_back.h"
#include "source/perf_registers.h"
#include "source/read_labels.h"
#include "source/thread_names.h"
#include "source/trace/call_labels.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* More than there are processors, since a thread can be preempted while it holds one. */
enum { EXTRA_BUFFERS = 64, CACHE_LINE = 64 };

struct capture_buffer {
    atomic_flag taken;
    _Alignas(CACHE_LINE) char workspace[TRACE_WORKSPACE_BYTES];
    raw_frame frames[];
};

static void configure(struct walker *walker, const struct sampling_settings *settings) {
    static const enum native_frames by_cstack[] = {[CSTACK_CFI] = NATIVE_BY_CFI,
                                                   [CSTACK_FRAME_POINTER] = NATIVE_BY_FRAME_POINTER,
                                                   [CSTACK_LIBUNWIND] = NATIVE_BY_LIBUNWIND,
                                                   [CSTACK_NONE] = NATIVE_HIDDEN};
    walker->native.frames = by_cstack[settings->cstack];
    walker->native.generated_low = walker->vm->code_low;
    walker->native.generated_high = walker->vm->code_high;
    walker->is_mixed = settings->is_mixed;
    walker->with_receivers = settings->features & FEATURE_VTABLE;
    walker->with_addresses = settings->features & FEATURE_PCADDR;
    memset(walker->compilers, 0, sizeof walker->compilers);
    if (settings->features & FEATURE_COMPTASK && hotspot_is_present(walker->vm)) {
        peek_guard_acquire();
        find_compilers(walker);
        peek_guard_release();
    }
}

struct recorder *recorder_new(const struct sampling_settings *settings, struct recording *recording) {
    struct recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder)
        return NULL;
    recorder->settings = *settings;
    recorder->vm = recording->walker.vm;
    recorder->buffer_count = (size_t)sysconf(_SC_NPROCESSORS_CONF) + EXTRA_BUFFERS;
    const size_t frame_bytes = (settings->max_depth + 2UL) * sizeof(raw_frame); /* and a marker at each end */
    recorder->buffer_bytes = sizeof(struct capture_buffer) + (frame_bytes / CACHE_LINE + 1) * CACHE_LINE;
    recorder->buffers = pages_reserve(recorder->buffer_count * recorder->buffer_bytes);
    if (!recorder->buffers) {
        free(recorder);
        return NULL;
    }
    held_back_prepare(recording->modules);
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

static bool open_capture(struct capture *capture, struct recorder *recorder, unsigned event, uint64_t count) {
    struct recording *recording = gate_enter(&recorder->recording);
    if (!recording)
        return false;
    struct capture_buffer *buffer = take_buffer(recorder, (unsigned)sched_getcpu());
    if (!buffer) {
        store_lose(recording->store, event, count);
        gate_leave(&recorder->recording);
        return false;
    }
    *capture = (struct capture){.recorder = recorder,
                                .recording = recording,
                                .buffer = buffer,
                                .key.event = (uint16_t)event,
                                .trace = {.frames = buffer->frames,
                                          .capacity = recorder->settings.max_depth,
                                          .workspace = buffer->workspace}};
    return true;
}

static bool keeps_thread(const struct capture *capture) {
    const struct sampling_settings *settings = &capture->recorder->settings;
    const struct arena *arena = &capture->recording->store->arena;
    return settings->by_thread && (!settings->threads_optional || arena_bytes_used(arena) < arena->size / 2);
}

static void set_thread(struct capture *capture, uint32_t record) {
    capture->key.thread = record;
    if (!record)
        capture->key.stack = STACK_OVERFLOW;
}

/* Ends the capture if the thread is not wanted. */
static bool assign_thread(struct capture *capture, const struct identity *identity) {
    const struct sampling_settings *settings = &capture->recorder->settings;
    struct store *store = capture->recording->store;
    const bool by_name = *settings->filter.names && !filter_has_id(&settings->filter, identity->tid);
    uint32_t record = by_name && !identity->name ? thread_names_note(store, identity) : 0;
    if (by_name ? !filter_has_name(&settings->filter, identity, store, record)
                : !filter_has_id(&settings->filter, identity->tid)) {
        capture_end(capture);
        return false;
    }
    if (keeps_thread(capture))
        set_thread(capture, record ? record : thread_names_note(store, identity));
    return true;
}

/* A span is no sample of its thread, and brings its own ids. */
void capture_labels(struct capture *capture, uintptr_t thread, int32_t tid) {
    const struct recorder *recorder = capture->recorder;
    struct store *store = capture->recording->store;
    const bool is_sample = capture->key.event != EVENT_SPAN;
    capture->key.labels = read_thread_labels(store, recorder->vm, thread, tid, is_sample);
    if (is_sample)
        capture->key.labels = add_thread_call_labels(store, capture->key.labels, recorder->vm, thread, tid,
                                                     recorder->settings.with_ids);
}

/* As in async-profiler, native memory and native locks are sampled at all times. The wall clock checks the
 * window itself, at each tick. */
static bool is_limited_to_windows(unsigned event) {
    return event >= EVENT_PERF ||
           EVENT_BIT(event) & (EVENT_BIT(EVENT_CPU) | EVENT_BIT(EVENT_ALLOC) | EVENT_BIT(EVENT_LIVE) |
                               EVENT_BIT(EVENT_LOCK) | EVENT_BIT(EVENT_CALLS) | EVENT_BIT(EVENT_TRACE));
}

bool capture_interval(struct capture *capture, struct recorder *recorder, unsigned event,
                      const struct identity *thread_or_null) {
    if (!open_capture(capture, recorder, event, 0))
        return false;
    capture->is_duration = true;
    if (thread_or_null)
        capture->key.thread = thread_names_note(capture->recording->store, thread_or_null);
    return true;
}

raw_frame capture_name(const struct capture *capture, const char *name) {
    return raw_make(RAW_MARKER, store_name(capture->recording->store, name, strlen(name) + 1), MARKER_NOTE);
}

bool capture_thread(struct capture *capture, struct recorder *recorder, unsigned event, uintptr_t thread,
                    int32_t tid, uint64_t count) {
    const struct sampling_settings *settings = &recorder->settings;
    if ((is_limited_to_windows(event) && !recorder_is_in_window(recorder)) ||
        !open_capture(capture, recorder, event, count))
        return false;
    if (settings->by_cpu && !tid)
        capture->key.cpu = (uint16_t)(sched_getcpu() + 1);
    if (settings->by_policy)
        capture->key.policy = (uint16_t)((sched_getscheduler(tid) & ~SCHED_RESET_ON_FORK) + 1);
    if (settings->filter.active) {
        const struct identity identity =
            identify_thread(recorder->vm, thread, tid ? tid : gettid(), capture->trace.workspace);
        if (!assign_thread(capture, &identity))
            return false;
    } else if (keeps_thread(capture)) {
        set_thread(capture, thread_names_note_running(capture->recording->store, recorder->vm, thread, tid,
                                                      capture->trace.workspace));
    }
    capture_labels(capture, thread, tid);
    return true;
}

bool capture_unmounted(struct capture *capture, struct recorder *recorder, unsigned event,
                       const struct identity *identity, uint64_t count) {
    return (event == EVENT_SPAN || recorder_is_in_window(recorder)) &&
           open_capture(capture, recorder, event, count) && assign_thread(capture, identity);
}

void capture_keep_trace(struct capture *capture) {
    struct trace *trace = &capture->trace;
    if (trace->overrun) {
        trace->frames[capture->recorder->settings.cut_depth] = raw_marker(MARKER_TRUNCATED);
        trace->depth = capture->recorder->settings.cut_depth + 1;
    }
    capture->key.stack =
        store_stack(capture->recording->store, capture->key.stack, trace->frames, trace->depth);
}

bool capture_interrupted(struct capture *capture, struct recorder *recorder, unsigned event,
                         struct interruption interruption, uint64_t count) {
    const ucontext_t *context = interruption.context;
    const int wanted_cpu = recorder->settings.target_cpu;
    if ((event == EVENT_CPU || event >= EVENT_PERF) && wanted_cpu >= 0 && sched_getcpu() != wanted_cpu)
        return false;
    if (!context) {
        recorder_lose(recorder, event, count);
        return false;
    }
    const uintptr_t thread = hotspot_current_thread(recorder->vm);
    if (!capture_thread(capture, recorder, event, thread, 0, count))
        return false;
    if (interruption.info && signal_was_held_back(interruption.info, context, interruption.overdue)) {
        capture->key.labels = 0;
        trace_push(&capture->trace, raw_marker(MARKER_NOT_SAMPLED));
        capture_keep_trace(capture);
        return true;
    }
    const struct perf_settings *perf = &recorder->settings.perf;
    for (uint32_t i = 0; event == EVENT_CPU && i < perf->register_count; i++)
        label_register(capture, perf->registers[i], register_in_context(context, perf->registers[i]));
    struct registers registers;
    registers_from_context(&registers, context);
    const uint64_t began = recorder->settings.features & FEATURE_STATS ? clock_now() : 0;
    walk_stack(&capture->recording->walker, thread, &registers, &capture->trace);
    if (began) {
        capture->recording->store->walk_time += clock_now() - began;
        capture->recording->store->timed_walks++;
    }
    capture_keep_trace(capture);
    return true;
}

bool capture_java(struct capture *capture, struct recorder *recorder, unsigned event, uintptr_t thread,
                  int32_t tid) {
    if (!capture_thread(capture, recorder, event, thread, tid, 1))
        return false;
    walk_java_frames(&capture->recording->walker, thread, &capture->trace);
    capture_keep_trace(capture);
    return true;
}

raw_frame capture_class(const struct capture *capture, const char *name, size_t size, bool outside_tlab) {
    return raw_make(RAW_CLASS, size ? store_name(capture->recording->store, name, size) : 0, outside_tlab);
}

raw_frame capture_klass(const struct capture *capture, uintptr_t klass, bool outside_tlab) {
    char *name = capture->trace.workspace;
    return capture_class(capture, name, klass_name(&capture->recorder->vm->layout, klass, name),
                         outside_tlab);
}

/* A handle is the recording's serial number, the event, and a block of the store. */
enum { EVENT_BITS = 64 - SERIAL_BITS - ARENA_ID_BITS };
_Static_assert(EVENT_COUNT <= 1 << EVENT_BITS, "a handle has room for the event");

static sample_handle make_handle(const struct recording *recording, unsigned event, uint32_t block) {
    return ((uint64_t)recording->serial << EVENT_BITS | event) << ARENA_ID_BITS | block;
}

uint32_t recorder_serial(struct recorder *recorder) {
    const struct recording *recording = gate_enter(&recorder->recording);
    if (!recording)
        return 0;
    const uint32_t serial = recording->serial;
    gate_leave(&recorder->recording);
    return serial;
}

static unsigned event_of(sample_handle given) {
    return (given >> ARENA_ID_BITS) % (1U << EVENT_BITS);
}

sample_handle handle_moved(sample_handle given, const struct recording *recording, uint32_t entry) {
    return make_handle(recording, event_of(given), entry);
}

bool capture_same_thread(struct capture *capture, struct recorder *recorder, sample_handle earlier) {
    if (!handle_entry(earlier) || !open_capture(capture, recorder, event_of(earlier), 0))
        return false;
    if (!handle_is_of(earlier, capture->recording->serial)) {
        capture_end(capture);
        return false;
    }
    capture->key = *recording_key(capture->recording, handle_entry(earlier));
    capture->key.stack = STACK_EMPTY;
    return true;
}

void capture_set_holder(struct capture *capture, sample_handle thread) {
    capture->key.holder = handle_is_of(thread, capture->recording->serial) ? handle_entry(thread) : 0;
}

sample_handle capture_count_as(struct capture *capture, const raw_frame *leaves, size_t leaf_count,
                               struct timed_amount amount) {
    struct store *store = capture->recording->store;
    struct sample_key key = capture->key;
    key.stack = store_stack(store, key.stack, leaves, leaf_count);
    const uint32_t entry = store_sample(store, &key);
    store_count(store, key.event, entry, amount);
    return make_handle(capture->recording, key.event, entry);
}

sample_handle capture_count(struct capture *capture, const raw_frame *leaves, size_t leaf_count,
                            uint64_t count, uint64_t value) {
    return capture_count_as(
        capture, leaves, leaf_count,
        (struct timed_amount){.time = capture->began || !(count || value) ? capture->began : clock_now(),
                              count,
                              value,
                              capture->is_duration});
}

void capture_end(struct capture *capture) {
    atomic_flag_clear_explicit(&capture->buffer->taken, memory_order_release);
    gate_leave(&capture->recorder->recording);
}

void recorder_sample(struct recorder *recorder, unsigned event, struct interruption interruption,
                     uint64_t count, uint64_t value) {
    struct capture capture;
    if (!capture_interrupted(&capture, recorder, event, interruption, count))
        return;
    capture_count(&capture, NULL, 0, count, value);
    capture_end(&capture);
}

bool recorder_repeat(struct recorder *recorder, sample_handle sample, struct timed_amount amount) {
    const struct recording *recording = gate_enter(&recorder->recording);
    if (!recording)
        return false;
    const bool good = handle_is_of(sample, recording->serial);
    if (good)
        store_count(recording->store, event_of(sample), handle_entry(sample), amount);
    gate_leave(&recorder->recording);
    return good;
}

sample_handle recorder_note_thread(struct recorder *recorder, const struct identity *identity) {
    const struct recording *recording =
        identity->tid || identity->is_virtual ? gate_enter(&recorder->recording) : NULL;
    if (!recording)
        return 0;
    const sample_handle noted = make_handle(recording, 0, thread_names_note(recording->store, identity));
    gate_leave(&recorder->recording);
    return noted;
}

sample_handle recorder_note_unnamed_thread(struct recorder *recorder, int32_t tid) {
    const struct recording *recording = tid ? gate_enter(&recorder->recording) : NULL;
    if (!recording)
        return 0;
    const sample_handle noted = make_handle(recording, 0, thread_record_intern(recording->store, tid, 0));
    gate_leave(&recorder->recording);
    return noted;
}

void recorder_lose(struct recorder *recorder, unsigned event, uint64_t count) {
    const struct recording *recording = gate_enter(&recorder->recording);
    if (!recording)
        return;
    store_lose(recording->store, event, count);
    gate_leave(&recorder->recording);
}
