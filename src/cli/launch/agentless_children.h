/* Finds the descendants of a launched command that have no agent: static programs, and those that were given
 * another environment or network namespace. */
#pragma once
#include "base/hash_table.h"
#include "base/proc.h"
#include "cli/collect/collector.h"

/* Zero-initialised knows no process yet. */
struct agentless_children {
    struct idmap verdicts;
};

/* Appends each such process once. It qualifies if, in two calls in a row, it has no mapped file of that name,
 * is in another network namespace, or is a fork of a process that is sampled from outside. */
void agentless_children_find(struct agentless_children *agentless, const char *agent_name,
                             const struct collector *outside_or_null, pid_list *found);
void agentless_children_leave_out(struct agentless_children *agentless, pid_t pid);
void agentless_children_clear(struct agentless_children *agentless);
