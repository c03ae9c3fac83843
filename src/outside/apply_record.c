#include "base/text.h"
#include "outside/events.h"
#include "outside/remote_process.h"
#include "outside/wall.h"

#include <stdio.h>

/* Without a CPU engine, the clock event only serves the wall clock and the other records, so its losses are
 * charged to the first counter. */
static unsigned event_of(const struct sampling_settings *settings, const struct perf_record *record) {
    if (record->event)
        return EVENT_PERF + record->event - 1;
    return settings->engine || !settings->perf.count ? EVENT_CPU : EVENT_PERF;
}

static bool take_sample(struct remote_process *process, struct remote_thread *thread,
                        const struct perf_record *record, struct period period) {
    const struct sampling_settings *settings = process->settings;
    const bool is_counted = (record->event || settings->engine) &&
                            (settings->target_cpu < 0 || (uint32_t)settings->target_cpu == record->cpu);
    const bool is_for_wall = settings->events[EVENT_WALL].is_wanted && !record->event;
    struct capture capture;
    process->sampled_time += record->event ? 0 : period.real;
    if (!(is_counted || is_for_wall) ||
        !remote_capture(process, &capture, event_of(process->settings, record), thread))
        return false;
    capture.began = record->time;
    capture.key.cpu = settings->by_cpu ? (uint16_t)(record->cpu + 1) : 0;
    remote_walk(process, &capture, record->sample.registers, &record->sample.stack,
                record->sample.stack_goes_on);
    raw_frame *kernel = (raw_frame *)capture.trace.workspace;
    size_t depth = 0;
    for (uint64_t i = 0; i < record->sample.kernel_depth; i++)
        depth = raw_add_kernel_frame(kernel, depth, record->sample.kernel[i]);
    outside_label_registers(&capture, &record->sample.registers);
    if (record->event) {
        outside_events_count(process, thread, record, &capture, depth);
    } else if (is_counted) {
        const uint64_t count = period_take(period, &process->clock_index, 1);
        capture_count(&capture, kernel, depth, count, count * period.asked);
    }
    capture.key.labels = 0;
    if (is_for_wall)
        outside_wall_assign_stack(process, thread, &capture, period.real);
    capture_end(&capture);
    segment_drain(process->segment, process->settings);
    return is_counted;
}

static void rename_thread(struct remote_process *process, const struct perf_record *record) {
    struct remote_thread *thread = remote_add_thread(process, record->tid, record->name);
    if (thread)
        snprintf(thread->name, sizeof thread->name, "%s", record->name);
    if (record->tid == process->pid)
        snprintf(process->name, sizeof process->name, "%s", record->name);
}

bool remote_apply_record(const struct perf_record *record, struct remote_process *process,
                         struct period period, const char *agent_name_or_null) {
    struct remote_thread *thread =
        remote_thread(process, record->kind == RECORD_THREAD ? record->parent_tid : record->tid);
    switch (record->kind) {
    case RECORD_SAMPLE:
        return (thread || (thread = remote_add_thread(process, record->tid, process->name)) != NULL) &&
               take_sample(process, thread, record, period);
    case RECORD_MAPPING:
        space_add(&process->space, &record->mapping);
        process->is_left =
            agent_name_or_null && strcmp(file_name_of(record->mapping.path), agent_name_or_null) == 0;
        break;
    case RECORD_FORK:
        break;
    case RECORD_THREAD:
        remote_add_thread(process, record->tid, thread ? thread->name : process->name);
        break;
    case RECORD_THREAD_END:
        if (thread)
            outside_wall_count_without_stack(process, thread);
        remote_remove_thread(process, record->tid);
        break;
    case RECORD_EXEC:
        process->awaits_exec = false;
        *process->facts.command = '\0';
        space_begin_program(&process->space, record->time);
        while (process->threads.count)
            remote_remove_thread(process, process->threads.items[0].tid);
        rename_thread(process, record);
        break;
    case RECORD_NAME:
        rename_thread(process, record);
        break;
    case RECORD_LOSS:
        if (remote_recorder(process))
            recorder_lose(process->recorder, event_of(process->settings, record), record->lost);
    }
    return false;
}
