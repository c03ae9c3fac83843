#include "outside/wall.h"

#include "base/clock.h"
#include "base/proc.h"
#include "source/thread_states.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { STACK_BYTES = 256 << 10, PIECE_BYTES = 4096 };

/* The nanoseconds that it has run, and how often. 0 if the kernel does not say. */
static uint64_t progress_of(pid_t pid, pid_t tid) {
    char *text = read_whole_file(proc_thread_path(pid, tid, "schedstat").text, NULL), *rest;
    const uint64_t run = text ? strtoull(text, &rest, 10) : 0;
    const char *turns = run ? strrchr(rest, ' ') : NULL;
    const uint64_t progress = turns ? run + strtoull(turns, NULL, 10) : 0;
    free(text);
    return progress;
}

/* In pieces, since a transfer stops at the first one that is not all there. */
static struct stack_memory copy_stack(pid_t tid, uintptr_t sp, void *copy) {
    struct iovec pieces[STACK_BYTES / PIECE_BYTES];
    const uintptr_t low = sp / PIECE_BYTES * PIECE_BYTES;
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        pieces[i] = (struct iovec){(void *)(low + i * PIECE_BYTES), PIECE_BYTES};
    const ssize_t size =
        process_vm_readv(tid, &(struct iovec){copy, STACK_BYTES}, 1, pieces, COUNT_OF(pieces), 0);
    return (struct stack_memory){sp, low + (size > 0 ? (size_t)size : 0), (uintptr_t)copy - low};
}

/* 0 if it is running. */
static receipt look_at(struct outside_subject *subject, struct subject_thread *thread,
                       struct capture *capture) {
    static uint64_t copy[STACK_BYTES / sizeof(uint64_t)];
    const struct kernel_view view = proc_view_thread(subject->pid, thread->tid);
    subject->hides_blocked_threads |= view.status == VIEW_HIDDEN && errno != ENOENT && errno != ESRCH;
    if (view.status != VIEW_BLOCKED || !view.sp)
        return 0;
    const struct stack_memory stack = copy_stack(thread->tid, view.sp, copy);
    if (progress_of(subject->pid, thread->tid) != thread->progress)
        return 0;
    struct registers registers;
    registers_from_frame(&registers, view.pc, view.sp, 0);
    registers.interrupted = true;
    subject_walk(subject, capture, registers, &stack, stack.high - view.sp > STACK_BYTES - PIECE_BYTES);
    capture->key.state = (uint16_t)state_from_call(view.call);
    return capture_count(capture, NULL, 0, 0, 0);
}

void outside_wall_tick(struct outside_subject *subject, struct span span) {
    for (uint32_t i = 0; i < subject->threads.count; i++) {
        struct subject_thread *thread = &subject->threads.items[i];
        struct capture capture;
        if (!subject_capture(subject, &capture, EVENT_WALL, thread))
            continue;
        const uint64_t before = thread->progress;
        thread->progress = progress_of(subject->pid, thread->tid);
        if (!thread->blocked || !before || before != thread->progress)
            thread->blocked = look_at(subject, thread, &capture);
        capture_end(&capture);
        if (thread->blocked)
            recorder_repeat(subject->recorder, thread->blocked,
                            (struct timed_amount){clock_now() - span.value, span.count, span.value});
        else
            thread->owed = (struct span){thread->owed.count + span.count, thread->owed.value + span.value};
        subject_keep_times(subject);
    }
}

void outside_wall_pay(struct subject_thread *thread, struct capture *capture) {
    capture->key.event = EVENT_WALL;
    capture->key.state = STATE_RUNNING;
    thread->running = capture_count(capture, NULL, 0, thread->owed.count, thread->owed.value);
    thread->owed = (struct span){0};
}

void outside_wall_write_off(struct outside_subject *subject, struct subject_thread *thread) {
    const struct span owed = thread->owed;
    struct capture capture;
    if (!owed.count ||
        recorder_repeat(subject->recorder, thread->running,
                        (struct timed_amount){clock_now() - owed.value, owed.count, owed.value})) {
        thread->owed = (struct span){0};
    } else if (subject_capture(subject, &capture, EVENT_WALL, thread)) {
        trace_push(&capture.trace, raw_marker(MARKER_NOT_SAMPLED));
        capture_keep_trace(&capture);
        outside_wall_pay(thread, &capture);
        capture_end(&capture);
    }
}
