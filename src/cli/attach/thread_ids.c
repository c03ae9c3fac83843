#include "cli/attach/thread_ids.h"

#include "base/proc.h"
#include "source/thread_filter.h"

#include <stdlib.h>

void thread_ids_check_filter(const struct process *process, const struct options *options) {
    const struct thread_filter *filter = &options->sampling.filter;
    pid_list threads = {0};
    if (filter->range_count && process->inner_pid != process->pid)
        proc_list_ids(proc_path(process->pid, "task").text, &threads);
    pid_t meant = 0;
    bool matches = false;
    for (uint32_t i = 0; i < threads.count && !matches; i++) {
        matches = filter_has_id(filter, proc_inner_id(process->pid, threads.items[i]));
        meant = filter_has_id(filter, threads.items[i]) ? threads.items[i] : meant;
    }
    free(threads.items);
    if (meant && !matches)
        log_line(
            &(struct log){stderr, options->log_level}, LOG_WARN,
            "--filter takes the ids that threads have in the target's PID namespace. There, thread %d is %d",
            meant, proc_inner_id(process->pid, meant));
}
