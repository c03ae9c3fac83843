#include "cli/launch/strays.h"

#include "base/maps.h"
#include "cli/launch/child.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Any other verdict is the program that the process was running when it was judged. */
enum { STRANGER, SUSPECT, FIRST_PROGRAM };

static uint32_t program_of(pid_t pid) {
    struct stat file;
    return stat(proc_path(pid, "exe").text, &file) == 0 ? (uint32_t)(file.st_ino % INT32_MAX) + FIRST_PROGRAM
                                                        : FIRST_PROGRAM;
}

/* One that is ending has no mappings at all. */
static bool lacks(pid_t pid, const char *agent_name) {
    struct maps maps;
    const bool is_closed_to_us = !maps_open(&maps, pid) && errno == EACCES;
    bool has_any = false, has_agent = false;
    for (struct mapping mapping; !has_agent && maps_next(&maps, &mapping); has_any = true)
        has_agent = strstr(mapping.path, agent_name) != NULL;
    maps_close(&maps);
    return is_closed_to_us || (has_any && !has_agent);
}

/* Its agent cannot reach our socket, and gives up. */
static bool is_cut_off(pid_t pid) {
    return proc_compare_with_ours(pid, "ns/net") == PROC_DIFFERS;
}

static uint32_t judge(const struct strays *strays, pid_t pid, const char *agent_name, pid_list *found) {
    uint32_t before = UINT32_MAX;
    if (idmap_get(&strays->verdicts, (uint64_t)pid, &before) ? before == STRANGER : !is_our_descendant(pid))
        return STRANGER;
    const uint32_t program = program_of(pid);
    if (program == before || !(lacks(pid, agent_name) || is_cut_off(pid)))
        return program;
    return before == SUSPECT && ARRAY_PUSH(found, pid) ? program : SUSPECT;
}

void strays_find(struct strays *strays, const char *agent_name, pid_list *found) {
    pid_list all = {0};
    struct idmap verdicts = {0};
    proc_list_ids("/proc", &all);
    for (uint32_t i = 0; i < all.count; i++)
        idmap_put(&verdicts, (uint64_t)all.items[i], judge(strays, all.items[i], agent_name, found));
    free(all.items);
    strays_clear(strays);
    strays->verdicts = verdicts;
}

void strays_clear(struct strays *strays) {
    idmap_clear(&strays->verdicts);
}
