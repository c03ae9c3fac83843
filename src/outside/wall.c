#include "outside/wall.h"

#include "base/clock.h"
#include "base/proc.h"
#include "source/thread_states.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { STACK_BYTES = 256 << 10, PIECE_BYTES = 4096 };

/* A number that changes when the thread runs: its run time plus its count of time slices. 0 if unknown. */
static uint64_t progress_of(pid_t pid, pid_t tid) {
    char *text = read_whole_file(proc_thread_path(pid, tid, "schedstat").text, NULL), *rest;
    const uint64_t run = text ? strtoull(text, &rest, 10) : 0;
    const char *slices = run ? strrchr(rest, ' ') : NULL;
    const uint64_t progress = slices ? run + strtoull(slices, NULL, 10) : 0;
    free(text);
    return progress;
}

/* Copies in pieces, since process_vm_readv stops at the first piece that is not fully mapped. */
static struct stack_memory copy_stack(pid_t tid, uintptr_t sp, void *copy) {
    struct iovec pieces[STACK_BYTES / PIECE_BYTES];
    const uintptr_t low = sp / PIECE_BYTES * PIECE_BYTES;
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        pieces[i] = (struct iovec){(void *)(low + i * PIECE_BYTES), PIECE_BYTES};
    const ssize_t size =
        process_vm_readv(tid, &(struct iovec){copy, STACK_BYTES}, 1, pieces, COUNT_OF(pieces), 0);
    return (struct stack_memory){sp, low + (size > 0 ? (size_t)size : 0), (uintptr_t)copy - low};
}

static uint64_t wall_period(const struct remote_process *process) {
    return ticker_period(process->settings->events[EVENT_WALL].interval);
}

/* 0 if it is on a processor. Sets `blocked` if the sample holds until the thread runs. */
static sample_handle look_at(struct remote_process *process, struct remote_thread *thread,
                             struct capture *capture) {
    static uint64_t copy[STACK_BYTES / sizeof(uint64_t)];
    const struct kernel_view view = proc_view_thread(process->pid, thread->tid);
    const uint64_t position = switch_log_position(&thread->switches);
    process->hides_blocked_threads |= view.status == VIEW_HIDDEN && errno != ENOENT && errno != ESRCH;
    thread->blocked = 0;
    struct registers registers;
    registers_from_frame(&registers, view.pc, view.sp, 0);
    registers.interrupted = true;
    if (view.status == VIEW_RUNNING ? !switch_log_read(&thread->switches, &registers) : !view.sp)
        return 0;
    const uintptr_t sp = registers.value[DWARF_SP];
    const struct stack_memory stack = copy_stack(thread->tid, sp, copy);
    struct last_stop *last = &thread->last_stops[view.status == VIEW_BLOCKED];
    capture->key.state = view.status == VIEW_RUNNING ? STATE_RUNNING : (uint16_t)state_from_call(view.call);
    /* If the thread ran during the copy, often because we were preempted, the copy cannot be trusted. */
    if (position ? switch_log_position(&thread->switches) != position
                 : progress_of(process->pid, thread->tid) != thread->progress)
        return last->sp == sp && last->pc == registers.value[DWARF_PC] &&
                       handle_is_of(last->sample, capture->recording->serial)
                   ? last->sample
                   : capture_count(capture, &(raw_frame){raw_marker(MARKER_NOT_SAMPLED)}, 1, 0, 0);
    remote_walk(process, capture, registers, &stack, stack.high - sp > STACK_BYTES - PIECE_BYTES);
    *last = (struct last_stop){registers.value[DWARF_PC], sp, capture_count(capture, NULL, 0, 0, 0)};
    thread->blocked = view.status == VIEW_BLOCKED ? last->sample : 0;
    return last->sample;
}

static void count_running(const struct remote_process *process, struct capture *capture, uint64_t count) {
    capture->key.event = EVENT_WALL;
    capture->key.state = STATE_RUNNING;
    if (count)
        capture_count(capture, NULL, 0, count, count * wall_period(process));
}

static void count_without_stack(struct remote_process *process, struct remote_thread *thread,
                                uint64_t places_kept) {
    const uint64_t count = pending_samples_trim(&thread->pending, places_kept);
    struct capture capture;
    if (!count || !remote_capture(process, &capture, EVENT_WALL, thread))
        return;
    trace_push(&capture.trace, raw_marker(MARKER_NOT_SAMPLED));
    capture_keep_trace(&capture);
    count_running(process, &capture, count);
    capture_end(&capture);
}

/* The record of a thread's end may have been lost. */
static bool has_ended(pid_t pid, pid_t tid) {
    return syscall(SYS_tgkill, pid, tid, 0) != 0 && errno == ESRCH;
}

void outside_wall_tick(struct remote_process *process, const struct ticker *ticker, uint64_t count,
                       uint64_t gap) {
    for (uint32_t i = 0; i < process->threads.count; i++) {
        struct remote_thread *thread = &process->threads.items[i];
        const uint64_t before = thread->progress, progress = progress_of(process->pid, thread->tid);
        struct capture capture;
        if ((!progress && has_ended(process->pid, thread->tid)) ||
            !remote_capture(process, &capture, EVENT_WALL, thread))
            continue;
        thread->progress = progress;
        const bool has_moved = !before || before != thread->progress;
        const sample_handle sample =
            thread->blocked && !has_moved ? thread->blocked : look_at(process, thread, &capture);
        capture_end(&capture);
        const uint64_t cpu_used = before && thread->progress > before ? thread->progress - before : 0,
                       missed = unseen_work_claim(&thread->unseen, ticker, count, cpu_used, !thread->blocked),
                       running = sample ? missed : count, time = (count - running) * ticker->period;
        recorder_repeat(process->recorder, sample,
                        (struct timed_amount){.time = clock_now() - time, count - running, time});
        if (running) {
            if (!thread->has_run)
                switch_log_open(&thread->switches, thread->tid);
            thread->has_run = true;
            pending_samples_add(&thread->pending, running, has_moved);
            count_without_stack(process, thread, pending_samples_limits(gap, wall_period(process)).waiting);
        }
        segment_drain(process->segment, process->settings);
    }
}

void outside_wall_assign_stack(const struct remote_process *process, struct remote_thread *thread,
                               struct capture *capture, uint64_t gap) {
    count_running(
        process, capture,
        pending_samples_take(&thread->pending, pending_samples_limits(gap, wall_period(process)).per_stack));
}

void outside_wall_count_without_stack(struct remote_process *process, struct remote_thread *thread) {
    count_without_stack(process, thread, 0);
}
