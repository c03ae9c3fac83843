#include "cli/select.h"

#include "base/hash_table.h"
#include "cli/target/find.h"
#include "cli/target/process.h"

#include <fts.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool find_user(const char *name, uid_t *uid, struct error *error) {
    char *rest;
    const unsigned long number = strtoul(name, &rest, 10);
    const struct passwd *user = *rest ? getpwnam(name) : NULL;
    *uid = user ? user->pw_uid : (uid_t)number;
    return user || (!*rest && number == *uid) || fail(error, "No such user: %s", name);
}

static bool add_members(const char *folder, pid_list *pids) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/cgroup.procs", folder);
    char *text = read_whole_file(path, NULL);
    bool added = text != NULL;
    for (char *at = text; added && *at && at[1];)
        added = ARRAY_PUSH(pids, (pid_t)strtol(at, &at, 10));
    free(text);
    return added;
}

/* The cgroup is given by its folder, or by its name in /proc/PID/cgroup. The cgroups below it are
 * included. */
static bool list_cgroup(const char *given, pid_list *pids, struct error *error) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", given);
    if (!add_members(folder, pids)) {
        snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s", given);
        if (!add_members(folder, pids))
            return fail_errno(error, "Cannot list the processes of cgroup %s", given);
    }
    FTS *tree = fts_open((char *[]){folder, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; tree && (entry = fts_read(tree)) != NULL;)
        if (entry->fts_info == FTS_D && entry->fts_level > 0)
            add_members(entry->fts_path, pids);
    return (tree && fts_close(tree) == 0) || fail_memory(error);
}

/* The folder of a process belongs to its effective user, also if it is not dumpable. */
static bool belongs_to(pid_t pid, uid_t uid) {
    struct stat folder;
    return stat(proc_path(pid, "").text, &folder) == 0 && folder.st_uid == uid;
}

static bool add_once(pid_list *pids, struct idmap *seen, pid_t pid, struct error *error) {
    uint32_t index;
    return idmap_get(seen, (uint64_t)pid, &index) ||
           (idmap_put(seen, (uint64_t)pid, 0) && ARRAY_PUSH(pids, pid)) || fail_memory(error);
}

static bool list_all(pid_list *pids, struct error *error) {
    return proc_list_ids("/proc", pids) || fail_errno(error, "Cannot list the processes in /proc");
}

/* A cgroup lists the processes of another PID namespace as 0. */
static bool add_matching(const struct selector *selector, pid_list *pids, struct idmap *seen,
                         struct error *error) {
    const struct arguments *arguments = selector->arguments;
    const pid_t own = getpid();
    pid_list all = {0};
    bool added = arguments->cgroup ? list_cgroup(arguments->cgroup, &all, error) : list_all(&all, error);
    for (uint32_t i = 0; added && i < all.count; i++)
        if (all.items[i] > 0 && all.items[i] != own &&
            (!arguments->user || belongs_to(all.items[i], selector->uid)))
            added = add_once(pids, seen, all.items[i], error);
    free(all.items);
    return added;
}

/* A parent mostly has the lower id, so few passes are needed. */
static bool add_descendants(pid_list *pids, struct idmap *seen, struct error *error) {
    pid_list all = {0}, parents = {0};
    bool added = list_all(&all, error);
    for (uint32_t i = 0; added && i < all.count; i++)
        added = ARRAY_PUSH(&parents, all.items[i] == getpid() ? 0 : proc_parent(all.items[i])) ||
                fail_memory(error);
    for (uint32_t before = 0, index; added && pids->count > before;) {
        before = pids->count;
        for (uint32_t i = 0; added && i < parents.count; i++)
            if (idmap_get(seen, (uint64_t)parents.items[i], &index))
                added = add_once(pids, seen, all.items[i], error);
    }
    free(all.items);
    free(parents.items);
    return added;
}

static bool add_all_once(pid_list *pids, struct idmap *seen, const pid_list *more, struct error *error) {
    bool added = true;
    for (uint32_t i = 0; added && i < more->count; i++)
        added = add_once(pids, seen, more->items[i], error);
    return added;
}

bool select_with_descendants(const pid_list *roots, pid_list *pids, struct error *error) {
    struct idmap seen = {0};
    const bool listed = add_all_once(pids, &seen, roots, error) && add_descendants(pids, &seen, error);
    idmap_clear(&seen);
    return listed;
}

static bool list_candidates(const struct selector *selector, pid_list *pids, struct error *error) {
    const struct arguments *arguments = selector->arguments;
    struct idmap seen = {0};
    const bool listed = add_all_once(pids, &seen, &selector->named, error) &&
                        (!arguments_select(arguments) || add_matching(selector, pids, &seen, error)) &&
                        (!arguments->with_children || add_descendants(pids, &seen, error));
    idmap_clear(&seen);
    return listed;
}

/* The id of a process that has ended may be reused. */
bool select_again(struct selector *selector, pid_list *pids, struct error *error) {
    pid_list *named = &selector->named;
    for (uint32_t i = named->count; i-- > 0;)
        if (process_has_ended(named->items[i]))
            named->items[i] = named->items[--named->count];
    return list_candidates(selector, pids, error);
}

bool select_is_program(pid_t pid) {
    return proc_living_thread(pid) > 0;
}

bool select_processes(struct selector *selector, const struct arguments *arguments, pid_list *pids,
                      struct error *error) {
    *selector = (struct selector){.arguments = arguments};
    struct idmap seen = {0};
    bool found = true;
    pid_t pid;
    for (uint32_t i = 0; found && i < arguments->targets.count; i++)
        found = find_target(arguments->targets.items[i], &pid, error) &&
                add_once(&selector->named, &seen, pid, error);
    idmap_clear(&seen);
    found = found && (!arguments->user || find_user(arguments->user, &selector->uid, error)) &&
            list_candidates(selector, pids, error);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < pids->count; i++)
        if (i < selector->named.count || select_is_program(pids->items[i]))
            pids->items[kept++] = pids->items[i];
    pids->count = kept;
    return found && (pids->count || fail(error, "No process matches"));
}

void selector_clear(struct selector *selector) {
    free(selector->named.items);
}
