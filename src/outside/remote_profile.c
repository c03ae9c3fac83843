#include "outside/remote_process.h"
#include "outside/wall.h"

#include <stdio.h>
#include <string.h>

/* Events that exclude the kernel miss its time, but the process's clocks count it. */
static void add_kernel_time(struct profile *profile, uint64_t count, uint64_t period) {
    if (!count)
        return;
    const uint32_t frame =
        PROFILE_ADD(profile, frames,
                    (struct frame){.kind = KIND_KERNEL, .name = strings_add(&profile->strings, "[kernel]")});
    const uint32_t stack = PROFILE_ADD(profile, stacks, (struct stack){0, frame});
    profile->out_of_memory |= !ARRAY_PUSH(
        &profile->samples,
        (struct sample){.event = EVENT_CPU, .stack = stack, .count = count, .value = count * period});
}

static void add_notes(struct profile *profile, const struct remote_process *process, bool kernel_is_hidden) {
    char note[512];
    if (process->counters)
        profile_add_note(profile, process->counters->note);
    if (kernel_is_hidden)
        profile_add_note(profile,
                         process->settings->filter.active
                             ? "Time in the kernel is left out (sysctl kernel.perf_event_paranoid=1 shows it)"
                             : "Time in the kernel is under [kernel], with no callers (sysctl "
                               "kernel.perf_event_paranoid=1 shows them)");
    profile_add_note(profile, process->rss_error.text);
    if (process->settings->events[EVENT_RSS].is_wanted)
        profile_add_note(
            profile, "From outside, rss has no stacks. For those, launch the program with: sonde -- COMMAND");
    if (process->hides_blocked_threads)
        profile_add_note(profile, "Blocked threads could not be read, and count as running. That needs root, "
                                  "or sysctl kernel.yama.ptrace_scope=0");
    snprintf(note, sizeof note,
             "%u threads of process %d were not sampled: sonde is at its limit of descriptors",
             process->unwatched, process->pid);
    if (process->unwatched)
        profile_add_note(profile, note);
    if (process->has_nameless_code)
        profile_add_note(profile, jit_names_warning(&process->space.jit));
    snprintf(note, sizeof note, "Stacks end at %s, which could not be read", process->space.unreadable);
    if (*process->space.unreadable)
        profile_add_note(profile, note);
}

static struct run_description describe(const struct remote_process *process, const struct ring_plan *plan) {
    const struct sampling_settings *settings = process->settings;
    const uint64_t wall_interval = settings->events[EVENT_WALL].interval;
    struct run_description run = {.settings = settings, .pid = process->pid, .facts = process->facts};
    if (settings->engine)
        describe_event(&run, EVENT_CPU, "perf_events from outside", settings->interval, plan->period.asked);
    if (settings->events[EVENT_WALL].is_wanted)
        describe_event(&run, EVENT_WALL, "wall_clock from outside", wall_interval,
                       ticker_period(wall_interval));
    if (settings->events[EVENT_RSS].is_wanted)
        describe_event(&run, EVENT_RSS, "pagemap from outside", 0, 0);
    describe_perf_events(&run, &settings->perf);
    return run;
}

struct profile *remote_take_profile(struct remote_process *process, const struct ring_plan *plan) {
    const struct sampling_settings *settings = process->settings;
    struct segment *segment = process->segment;
    for (uint32_t i = 0; i < process->threads.count; i++)
        outside_wall_count_without_stack(process, &process->threads.items[i]);
    segment_drain(segment, settings);
    /* Its CPU clock ended with the process, and may never have been read. */
    if (process->is_forked && (process->has_ended || !process->threads.count) &&
        process->latest.cpu < process->sampled_time)
        process->latest.cpu = process->sampled_time;
    segment_advance_clocks(segment, process->latest);
    const struct run_description run = describe(process, plan);
    const uint64_t system_time = segment->used.system, period = plan->period.asked;
    struct profile *profile = profile_new();
    if (!profile || !segment_fill_profile(segment, &run, profile)) {
        profile_free(profile);
        return NULL;
    }
    segment_empty(segment);
    const bool kernel_is_hidden = settings->engine && plan->user_only && !settings->user_only;
    if (kernel_is_hidden && !settings->filter.active) {
        add_kernel_time(profile, system_time / period, period);
        segment->used.system = system_time % period;
    }
    add_notes(profile, process, kernel_is_hidden);
    return profile;
}
