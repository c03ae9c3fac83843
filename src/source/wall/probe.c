#include "source/wall/probe.h"

#include "base/clock.h"
#include "base/proc.h"
#include "source/pause/pauses.h"
#include "source/thread_states.h"

/* A thread that wakes during the walk gets another look. */
enum { TRIES = 3 };

static enum thread_state why_blocked(const struct capture *capture, uintptr_t thread,
                                     const struct kernel_view *view) {
    const struct hotspot *vm = capture->recorder->vm;
    if (!thread_waits_in_jvm(vm, thread))
        return view->status == VIEW_BLOCKED
                   ? state_from_call(view->call)
                   : state_from_native_method(capture->recording->store, &capture->trace);
    if (field_word(thread, vm->layout.thread_pending_monitor))
        return STATE_MONITOR;
    return state_from_frames(capture->recording->store, &capture->trace);
}

/* For a thread that waits in the JVM for no known reason. One that has stopped a moment before the count rose
 * belongs to that pause too. One that has been waiting for longer does not. */
static enum thread_state state_at_pause(struct wall_thread *ids, uint32_t count, bool stood_still) {
    const bool is_recent = !stood_still || (ids->pause_count && (count | 1) == ((ids->pause_count - 1) | 1));
    ids->pause_count = is_recent ? count + 1 : 0;
    return is_recent && count % 2 ? STATE_PAUSE : STATE_OTHER;
}

/* Fills the trace, unless the thread is running. A thread that waits for a processor is still where it slept
 * or was preempted. A signal would find it further on, and blame other code for the delay. */
static enum sighting look(struct capture *capture, struct wall_thread *ids, bool stood_still) {
    const struct hotspot *vm = capture->recorder->vm;
    struct walker *walker = &capture->recording->walker;
    const uintptr_t thread = ids->java_thread;
    const uint32_t count = pause_count();
    const struct kernel_view view = ids->view.inode ? proc_read_view(ids->view.fd, PROC_SELF, ids->tid)
                                                    : proc_view_thread(PROC_SELF, ids->tid);
    const uintptr_t anchor = thread_anchor_sp(vm, thread);
    const bool at_wait =
        thread_waits_in_jvm(vm, thread) || (anchor && (anchor == ids->waited_at || stood_still));
    struct registers registers;
    if (view.status == VIEW_RUNNING && switch_log_read(&ids->switches, &registers)) {
        walk_stack(walker, thread, &registers, &capture->trace);
    } else if (view.status == VIEW_BLOCKED) {
        registers_from_frame(&registers, view.pc, view.sp, 0);
        registers.interrupted = true;
        walk_stack(walker, thread, &registers, &capture->trace);
    } else if (at_wait || (view.status == VIEW_HIDDEN && stood_still)) {
        walk_java_frames(walker, thread, &capture->trace);
    } else {
        return SEEN_RUNNING;
    }
    if (view.status == VIEW_RUNNING)
        return SEEN_WOKEN;
    capture->key.state = (uint16_t)why_blocked(capture, thread, &view);
    if (capture->key.state == STATE_OTHER && anchor && thread_waits_in_jvm(vm, thread))
        capture->key.state = (uint16_t)state_at_pause(ids, count, stood_still);
    else
        ids->pause_count = 0;
    ids->waited_at = anchor;
    ids->waited_in = anchor ? (int32_t)field_signed(thread, vm->layout.thread_state) : 0;
    return SEEN_BLOCKED;
}

/* The JVM's own pauses stop a carrier too, but would stop it without the virtual thread. */
static bool is_pinned(const struct capture *capture, uintptr_t thread) {
    const struct hotspot *vm = capture->recorder->vm;
    return thread_carries_virtual(vm, thread) && capture->key.state != STATE_PAUSE &&
           (capture->key.state != STATE_OTHER || !thread_waits_in_jvm(vm, thread));
}

enum sighting probe(struct recorder *recorder, enum event_id event, struct wall_thread *ids, uint64_t count,
                    sample_handle *sample) {
    const clockid_t clock = thread_cpu_clock(ids->tid);
    uint64_t before = clock_read(clock);
    const bool stood_still = before == ids->cpu_time;
    ids->cpu_time = before;
    if (ids->java_thread && hotspot_thread_id(recorder->vm, ids->java_thread) != ids->tid)
        ids->java_thread = 0;
    struct capture capture;
    if (!capture_thread(&capture, recorder, event, ids->java_thread, ids->tid, count))
        return SEEN_NOTHING;
    enum sighting seen = SEEN_RUNNING;
    for (unsigned tries = 0; tries < TRIES; tries++, before = ids->cpu_time) {
        capture.trace.depth = capture.trace.overrun = 0;
        if (tries)
            capture_labels(&capture, ids->java_thread, ids->tid);
        seen = look(&capture, ids, stood_still && !tries);
        if (seen == SEEN_RUNNING || (ids->cpu_time = clock_read(clock)) == before)
            break;
        seen = SEEN_RUNNING;
    }
    if (seen == SEEN_BLOCKED && is_pinned(&capture, ids->java_thread))
        trace_push(&capture.trace, raw_marker(MARKER_PINNED));
    if (seen != SEEN_BLOCKED)
        capture.key.state = STATE_RUNNING;
    if (seen != SEEN_RUNNING) {
        capture_keep_trace(&capture);
        *sample = capture_count(&capture, NULL, 0, 0, 0);
    }
    capture_end(&capture);
    return seen;
}
