/* Finds the processes that a command line selects. */
#pragma once
#include "base/proc.h"
#include "cli/arguments.h"

struct selector {
    const struct arguments *arguments;
    pid_list named;
    uid_t uid;
};

/* Lists the processes that are named, those that match both --uid and --cgroup, and with --children their
 * descendants. On success there is at least one, and none is listed twice. The caller frees the list and
 * clears the selector, also on failure. */
bool select_processes(struct selector *selector, const struct arguments *arguments, pid_list *pids,
                      struct error *error);
void selector_clear(struct selector *selector);

/* Repeats the selection. To stay cheap, it leaves the call of select_is_program to the caller. */
bool select_again(struct selector *selector, pid_list *pids, struct error *error);

/* False for a kernel thread, and for a process that has ended. */
bool select_is_program(pid_t pid);

/* The roots come first. sonde itself is left out. */
bool select_with_descendants(const pid_list *roots, pid_list *pids, struct error *error);
