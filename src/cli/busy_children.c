#include "cli/busy_children.h"

#include "base/clock.h"
#include "cli/select.h"

#include <stdlib.h>

#define READING_PERIOD (250 * MILLISECOND)
#define LEAST_CPU_TIME (20 * MILLISECOND)

/* 0 if it is gone. */
static uint64_t cpu_time_of(pid_t pid) {
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) == 0 ? clock_read(clock) : 0;
}

void busy_children_watch(struct busy_children *watch, const pid_list *parents) {
    pid_list all = {0};
    struct error ignored;
    select_with_descendants(parents, &all, &ignored);
    watch->parents = parents->count;
    for (uint32_t i = 0; all.count > parents->count && i < all.count; i++) {
        const uint64_t used = cpu_time_of(all.items[i]);
        if (!ARRAY_PUSH(&watch->processes, (struct watched_process){all.items[i], used, used}))
            break;
    }
    free(all.items);
}

static void read_clocks(struct busy_children *watch) {
    for (uint32_t i = 0; i < watch->processes.count; i++) {
        struct watched_process *process = &watch->processes.items[i];
        const uint64_t used = process->pid ? cpu_time_of(process->pid) : 0;
        if (used < process->latest)
            process->pid = 0;
        else
            process->latest = used;
    }
    watch->next_reading = clock_now() + READING_PERIOD;
}

void busy_children_read(struct busy_children *watch) {
    if (clock_now() >= watch->next_reading)
        read_clocks(watch);
}

bool busy_children_found(struct busy_children *watch) {
    read_clocks(watch);
    uint64_t parents = 0, children = 0;
    for (uint32_t i = 0; i < watch->processes.count; i++)
        *(i < watch->parents ? &parents : &children) +=
            watch->processes.items[i].latest - watch->processes.items[i].first;
    return children >= LEAST_CPU_TIME && children > parents;
}

void busy_children_clear(struct busy_children *watch) {
    free(watch->processes.items);
}
