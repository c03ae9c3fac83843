#include "cli/launch/agentless_children.h"

#include "base/proc.h"
#include "cli/collect/collector.h"
#include "cli/launch/child.h"
#include "cli/target/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Any other verdict identifies the program that the process was running when it was checked. */
enum { NOT_OURS, LACKED_AGENT_ONCE, FIRST_PROGRAM };

static uint32_t program_of(pid_t pid) {
    return process_program(pid) + FIRST_PROGRAM;
}

/* A process that is exiting has no mappings at all, and does not count. */
static bool lacks_agent(pid_t pid, const char *agent_name) {
    struct maps maps;
    const bool is_closed_to_us = !maps_open(&maps, pid) && errno == EACCES;
    bool has_any = false, has_agent = false;
    for (struct mapping mapping; !has_agent && maps_next(&maps, &mapping); has_any = true)
        has_agent = strstr(mapping.path, agent_name) != NULL;
    maps_close(&maps);
    return is_closed_to_us || (has_any && !has_agent);
}

/* Its agent cannot reach our socket, and gives up. */
static bool is_in_other_network(pid_t pid) {
    return proc_compare_with_ours(pid, "ns/net") == PROC_DIFFERS;
}

static uint32_t judge(const struct agentless_children *agentless, pid_t pid, const char *agent_name,
                      const struct collector *outside_or_null, pid_list *found) {
    uint32_t before = UINT32_MAX;
    if (idmap_get(&agentless->verdicts, (uint64_t)pid, &before) ? before == NOT_OURS
                                                                : !is_our_descendant(pid))
        return NOT_OURS;
    const uint32_t program = program_of(pid);
    if (program == before || (outside_or_null && outside_has(from_outside_sampler(outside_or_null), pid)) ||
        !(lacks_agent(pid, agent_name) || is_in_other_network(pid)))
        return program;
    return before == LACKED_AGENT_ONCE && ARRAY_PUSH(found, pid) ? program : LACKED_AGENT_ONCE;
}

void agentless_children_find(struct agentless_children *agentless, const char *agent_name,
                             const struct collector *outside_or_null, pid_list *found) {
    pid_list all = {0};
    struct idmap verdicts = {0};
    proc_list_ids("/proc", &all);
    for (uint32_t i = 0; i < all.count; i++)
        idmap_put(&verdicts, (uint64_t)all.items[i],
                  judge(agentless, all.items[i], agent_name, outside_or_null, found));
    free(all.items);
    agentless_children_clear(agentless);
    agentless->verdicts = verdicts;
}

void agentless_children_leave_out(struct agentless_children *agentless, pid_t pid) {
    idmap_put(&agentless->verdicts, (uint64_t)pid, NOT_OURS);
}

void agentless_children_clear(struct agentless_children *agentless) {
    idmap_clear(&agentless->verdicts);
}
