#include "outside/remote_process.h"

#include "base/clock.h"
#include "base/proc.h"
#include "native/debug_frame.h"
#include "outside/jit_walk.h"
#include "source/environment/facts.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const struct hotspot no_jvm;

/* The kernel's ids for the CPU clocks of a process. The first two move on the scheduler's tick. */
enum { CLOCK_OF_ALL_TICKS, CLOCK_OF_USER_TICKS, CLOCK_OF_RUN_TIME };

static uint64_t read_process_clock(pid_t pid, uint32_t kind) {
    return clock_read((clockid_t)(~(uint32_t)pid << 3 | kind));
}

void remote_read_clocks(struct remote_process *process) {
    const uint64_t all = read_process_clock(process->pid, CLOCK_OF_ALL_TICKS),
                   user = read_process_clock(process->pid, CLOCK_OF_USER_TICKS),
                   cpu = read_process_clock(process->pid, CLOCK_OF_RUN_TIME);
    struct process_clocks *latest = &process->latest;
    latest->wall = clock_now();
    process->has_ended |= cpu < latest->cpu || (!cpu && process->is_forked && !proc_parent(process->pid));
    if (cpu < latest->cpu)
        return;
    latest->cpu = cpu;
    /* Ticks give only the proportion, as they do in the kernel's own figures. */
    if (all >= user && all > process->at_last_tick.all && all - user >= process->at_last_tick.kernel) {
        const double share =
            (double)(all - user - process->at_last_tick.kernel) / (double)(all - process->at_last_tick.all);
        latest->system += (uint64_t)(share * (double)(cpu - process->at_last_tick.cpu));
        process->at_last_tick = (struct tick_times){all, all - user, cpu};
    }
}

static struct remote_process *allocate(pid_t pid, const struct sampling_settings *settings) {
    struct remote_process *process = malloc(sizeof *process);
    struct segment *segment = segment_new();
    if (!process || !segment) {
        free(process);
        segment_free(segment);
        return NULL;
    }
    *process = (struct remote_process){.pid = pid,
                                       .settings = settings,
                                       .clock_index = period_first_index(),
                                       .rss.pid = pid,
                                       .gauges.pid = pid,
                                       .segment = segment,
                                       .is_nested = proc_inner_id(pid, pid) != pid};
    return process;
}

struct remote_process *remote_new(pid_t pid, const struct sampling_settings *settings) {
    struct remote_process *process = allocate(pid, settings);
    if (!process)
        return NULL;
    proc_read_name(pid, pid, process->name);
    space_init(&process->space, pid);
    remote_read_clocks(process);
    segment_start_clocks(process->segment, process->latest);
    if ((process->events = event_set_new()) != NULL)
        return process;
    remote_free(process);
    return NULL;
}

struct remote_process *remote_new_forked(pid_t pid, struct remote_process *parent, pid_t parent_tid,
                                         uint64_t time) {
    struct remote_process *process = allocate(pid, parent->settings);
    if (!process)
        return NULL;
    const struct remote_thread *forker = remote_thread(parent, parent_tid);
    memcpy(process->name, forker ? forker->name : parent->name, sizeof process->name);
    memcpy(process->cgroup, parent->cgroup, sizeof process->cgroup);
    process->is_forked = true;
    process->events = parent->events;
    process->events->users++;
    space_init_forked(&process->space, pid, &parent->space);
    process->latest.wall = time;
    process->segment->start = process->segment->epoch + time;
    segment_start_clocks(process->segment, process->latest);
    if (parent->counters && (process->counters = malloc(sizeof *process->counters)) != NULL)
        *process->counters = *parent->counters;
    for (uint32_t i = 0; process->counters && i < process->counters->settings.count; i++)
        process->counters->indexes[i] = period_first_index();
    if ((process->counters || !parent->counters) && remote_add_thread(process, pid, process->name))
        return process;
    remote_free(process);
    return NULL;
}

void remote_read_facts(struct remote_process *process) {
    if (!*process->facts.command) {
        process_facts_read(&process->facts, process->pid);
        cgroup_name_read(process->pid, process->cgroup);
    }
    if (process->awaits_exec)
        *process->facts.command = '\0';
}

/* A process that is gone keeps its last reading. */
void remote_update_rss(struct remote_process *process, bool now) {
    if (!process->settings->events[EVENT_RSS].is_wanted || process->awaits_exec || process->has_ended ||
        (!now && clock_now() < process->rss.due) || !remote_recorder(process))
        return;
    struct error *error = &process->rss_error;
    if (rss_update(&process->rss, process->segment->recording, error) || proc_living_thread(process->pid) < 0)
        *error = (struct error){0};
}

void remote_read_environment(struct remote_process *process) {
    const struct sampling_settings *settings = process->settings;
    if (process->awaits_exec || clock_now() < process->gauges.due || !remote_recorder(process))
        return;
    struct recording *recording = process->segment->recording;
    gauges_read(&process->gauges, recording);
    if (settings->with_environment && !recording->facts.count)
        facts_gather(recording, settings->jfr_omissions);
    if (settings->process_interval && clock_now() >= process->processes.due)
        processes_list(&process->processes, recording, settings->process_interval);
}

static void release_thread(struct remote_thread *thread) {
    switch_log_close(&thread->switches);
    free(thread->counts);
}

void remote_free(struct remote_process *process_or_null) {
    struct remote_process *process = process_or_null;
    if (!process)
        return;
    event_set_release(process->events);
    for (uint32_t i = 0; process->threads.items && i < process->threads.count; i++)
        release_thread(&process->threads.items[i]);
    free(process->threads.items);
    free(process->counters);
    idmap_clear(&process->thread_by_tid);
    rss_clear(&process->rss);
    gauge_reader_clear(&process->gauges);
    idmap_clear(&process->processes.cpu_ticks);
    space_clear(&process->space);
    recorder_free(process->recorder);
    segment_free(process->segment);
    free(process);
}

pid_t remote_own_id(const struct remote_process *process, pid_t tid) {
    return process->is_nested ? proc_inner_id(process->pid, tid) : tid;
}

struct remote_thread *remote_thread(const struct remote_process *process, pid_t tid) {
    uint32_t index;
    return idmap_get(&process->thread_by_tid, (uint64_t)tid, &index) ? &process->threads.items[index] : NULL;
}

struct remote_thread *remote_add_thread(struct remote_process *process, pid_t tid, const char *name) {
    struct remote_thread thread = {.tid = tid, .own_id = remote_own_id(process, tid)};
    snprintf(thread.name, sizeof thread.name, "%s", name);
    uint32_t index;
    if (!idmap_get(&process->thread_by_tid, (uint64_t)tid, &index) && ARRAY_PUSH(&process->threads, thread) &&
        !idmap_put(&process->thread_by_tid, (uint64_t)tid, process->threads.count - 1))
        process->threads.count--;
    return remote_thread(process, tid);
}

void remote_remove_thread(struct remote_process *process, pid_t tid) {
    struct remote_thread *thread = remote_thread(process, tid);
    if (!thread)
        return;
    release_thread(thread);
    *thread = process->threads.items[--process->threads.count];
    idmap_put(&process->thread_by_tid, (uint64_t)thread->tid, (uint32_t)(thread - process->threads.items));
    idmap_remove(&process->thread_by_tid, (uint64_t)tid);
}

struct recorder *remote_recorder(struct remote_process *process) {
    const struct sampling_settings *settings = process->settings;
    if (!process->recorder &&
        segment_reserve(process->segment, &no_jvm, settings->timed, settings->memory_limit)) {
        process->segment->recording->walker.native.foreign = &process->space.code;
        process->space.modules = process->segment->recording->modules;
        process->recorder = recorder_new(settings, process->segment->recording);
    }
    return process->recorder;
}

void remote_renew(struct remote_process *process) {
    enum { LARGE_BYTES = 16 << 20 };
    const struct arena *arena =
        process->segment->recording ? &process->segment->recording->store->arena : NULL;
    if (!arena || arena_bytes_used(arena) < (arena->size / 4 < LARGE_BYTES ? arena->size / 4 : LARGE_BYTES))
        return;
    for (uint32_t i = 0; i < process->threads.count; i++)
        process->threads.items[i].blocked = 0;
    space_forget_copies(&process->space);
    recorder_free(process->recorder);
    recording_free(process->segment->recording);
    process->recorder = NULL;
    process->segment->recording = NULL;
}

bool remote_capture(struct remote_process *process, struct capture *capture, unsigned event,
                    const struct remote_thread *thread) {
    struct recorder *recorder = remote_recorder(process);
    if (!recorder || !capture_unmounted(capture, recorder, event,
                                        &(struct identity){.tid = thread->own_id, .name = thread->name}, 1))
        return false;
    if (process->settings->by_policy)
        capture->key.policy = (uint16_t)((sched_getscheduler(thread->tid) & ~SCHED_RESET_ON_FORK) + 1);
    return true;
}

/* Unwinds again if the CFI that the walk lacked can be loaded from a file. */
static enum unwind_end unwind(const struct unwinder *unwinder, const struct stack_memory *stack,
                              struct registers *registers, struct trace *trace) {
    const struct registers top = *registers;
    const struct trace empty = *trace;
    for (;;) {
        const enum unwind_end end = unwind_native(unwinder, stack, registers, trace);
        if (!debug_frames_load(unwinder->modules))
            return end;
        *registers = top;
        *trace = empty;
    }
}

/* A stack may pass between native and generated code any number of times. */
static bool walk_to_root(struct remote_process *process, const struct stack_memory *stack,
                         struct registers *registers, struct trace *trace) {
    const struct recording *recording = process->segment->recording;
    const struct jit_walk walk = {&process->space, recording->store, stack, &process->has_nameless_code};
    enum unwind_end end;
    while ((end = unwind(&recording->walker.native, stack, registers, trace)) == UNWIND_GENERATED)
        if (!jit_walk(&walk, registers, trace))
            return trace->overrun;
    return end == UNWIND_ROOT;
}

void remote_walk(struct remote_process *process, struct capture *capture, struct registers registers,
                 const struct stack_memory *stack, bool goes_on) {
    const enum native_frames frames = process->segment->recording->walker.native.frames;
    struct trace *trace = &capture->trace;
    if (frames == NATIVE_HIDDEN) {
        trace_push(trace, raw_marker(MARKER_NO_JAVA_FRAME));
    } else if (!walk_to_root(process, stack, &registers, trace)) {
        const bool by_frame_pointer = frames == NATIVE_BY_FRAME_POINTER ||
                                      code_is_generated(&process->space.code, registers.value[DWARF_PC]);
        const bool is_cut =
            goes_on && (registers.value[DWARF_SP] >= stack->high ||
                        (by_frame_pointer && registers.value[DWARF_FP] + sizeof(uintptr_t) >= stack->high));
        const raw_frame marker = raw_marker(is_cut ? MARKER_BREAK_COPY : MARKER_UNKNOWN);
        if (!trace->depth || trace->frames[trace->depth - 1] != marker)
            trace_push(trace, marker);
    }
    capture_keep_trace(capture);
}
