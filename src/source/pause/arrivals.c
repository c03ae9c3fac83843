/* While it waits for the threads, the VM thread sleeps or yields between its checks. We redirect those two
 * imports of libjvm, and check the threads at the same moments. */
#include "source/pause/arrivals.h"

#include "jvm/safepoints.h"
#include "native/imports.h"
#include "source/pause/pauses.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LATE = 64 };

/* The wait of one safepoint. Only the VM thread changes it. */
static struct {
    _Atomic uintptr_t late[MOST_LATE];
    _Atomic uint32_t late_count;
    _Atomic uint32_t count;         /* the JVM's */
    uint64_t first_seen, last_seen; /* the first is 0 if there is no wait to record */
    uintptr_t last_thread;
    bool has_operation, has_arrived;
    sample_handle place; /* with the last thread's stack, if it was seen to stop */
} wait;

static struct gate gate;
static const struct hotspot *_Atomic vm;

bool arrivals_are_awaited(void) {
    for (uint32_t i = 0; i < wait.late_count && pause_count() == wait.count; i++)
        if (thread_delays_safepoint(vm, wait.late[i]))
            return true;
    return false;
}

static bool capture_last(struct capture *capture, struct recorder *recorder) {
    char name[THREAD_NAME_BYTES];
    const int32_t tid = wait.last_thread ? hotspot_thread_id(vm, wait.last_thread) : 0;
    const struct identity thread =
        tid ? identify_thread(vm, wait.last_thread, tid, name) : (struct identity){0};
    return capture_interval(capture, recorder, EVENT_TTSP, tid ? &thread : NULL);
}

static void record(struct recorder *recorder, const char *operation, uint64_t start, uint64_t duration) {
    struct capture capture;
    if (duration && capture_last(&capture, recorder)) {
        if (handle_entry(wait.place) && handle_is_of(wait.place, capture.recording->serial))
            capture.key = *recording_key(capture.recording, handle_entry(wait.place));
        capture.began = start;
        capture_count(&capture, &(raw_frame){capture_name(&capture, operation)}, 1, 0, duration);
        capture_end(&capture);
    }
    wait.late_count = 0;
    wait.first_seen = wait.last_thread = wait.place = 0;
}

/* JDK 8 and 11 also stop the threads about once a second, for no operation. */
static void record_if_periodic(struct recorder *recorder) {
    if (wait.first_seen && !wait.has_operation)
        record(recorder, "no operation", wait.first_seen, wait.last_seen - wait.first_seen);
}

static void list_late_threads(void) {
    struct thread_cursor cursor = threads_begin(vm);
    uint32_t count = 0;
    wait.late_count = 0;
    for (uintptr_t thread; count < MOST_LATE && (thread = threads_next(&cursor)) != 0;)
        if (thread_delays_safepoint(vm, thread))
            wait.late[count++] = wait.last_thread = thread;
    wait.late_count = count;
}

/* The thread stays where it has stopped until the VM thread goes on, and we are running on the VM thread. */
static void take_last_stack(struct recorder *recorder) {
    struct capture capture;
    if (!wait.last_thread || !thread_anchor_sp(vm, wait.last_thread) || !capture_last(&capture, recorder))
        return;
    walk_java_frames(&capture.recording->walker, wait.last_thread, &capture.trace);
    capture_keep_trace(&capture);
    wait.place = capture_count(&capture, NULL, 0, 0, 0);
    capture_end(&capture);
}

static void look(struct recorder *recorder) {
    if (wait.count != pause_count()) {
        record_if_periodic(recorder);
        wait.count = pause_count();
        wait.first_seen = clock_now();
        wait.has_arrived = false;
        list_late_threads();
    }
    if (wait.has_arrived)
        return;
    wait.last_seen = clock_now();
    for (uint32_t i = 0; i < wait.late_count; i++)
        if (thread_delays_safepoint(vm, wait.late[i])) {
            wait.last_thread = wait.late[i];
            return;
        }
    if (wait.late_count == MOST_LATE)
        list_late_threads();
    wait.has_arrived = !arrivals_are_awaited();
    if (wait.has_arrived) {
        take_last_stack(recorder);
        record_if_periodic(recorder);
    }
}

static bool is_vm_thread(void) {
    static _Atomic uintptr_t known;
    const uintptr_t thread = hotspot_current_thread(vm);
    if (!known && thread && vm->layout.thread_name.width && !threads_find(vm, gettid()) &&
        peek_starts_with(field_word(thread, vm->layout.thread_name), "VM Thread"))
        known = thread;
    return thread && thread == known;
}

static void look_if_waiting(void) {
    struct recorder *recorder = safepoint_count_is_waiting(vm, pause_count()) ? gate_enter(&gate) : NULL;
    if (!recorder)
        return;
    const int saved_errno = errno;
    if (is_vm_thread())
        look(recorder);
    gate_leave(&gate);
    errno = saved_errno;
}

static int on_sleep(const struct timespec *time, struct timespec *left) {
    look_if_waiting();
    const int result = nanosleep(time, left);
    look_if_waiting();
    return result;
}

static int on_yield(void) {
    look_if_waiting();
    const int result = sched_yield();
    look_if_waiting();
    return result;
}

void arrivals_begin(void) {
    struct recorder *recorder = gate_enter(&gate);
    if (!recorder)
        return;
    record_if_periodic(recorder);
    record(recorder, "", 0, 0);
    wait.count = pause_count() - 1;
    wait.has_operation = true;
    gate_leave(&gate);
}

void arrivals_end(const char *operation_or_null, uint64_t start, uint64_t waited) {
    struct recorder *recorder = gate_enter(&gate);
    if (!recorder)
        return;
    record(recorder, operation_or_null, start,
           !operation_or_null           ? 0
           : waited || !wait.first_seen ? waited
                                        : wait.last_seen - start);
    wait.has_operation = false;
    wait.count = pause_count() - 1;
    gate_leave(&gate);
}

static void redirect(bool to_us) {
    imports_toggle_within(vm->address_in_libjvm, "nanosleep", (uintptr_t)nanosleep, (uintptr_t)on_sleep,
                          to_us);
    imports_toggle_within(vm->address_in_libjvm, "sched_yield", (uintptr_t)sched_yield, (uintptr_t)on_yield,
                          to_us);
}

void arrivals_start(struct recorder *recorder) {
    vm = recorder->vm;
    memset(&wait, 0, sizeof wait);
    wait.count = pause_count() - 1;
    gate_open(&gate, recorder);
    redirect(true);
}

bool arrivals_stop(void) {
    if (gate.state)
        redirect(false);
    return gate_replace(&gate, NULL);
}
