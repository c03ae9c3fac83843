#include "agent/next_program.h"

#include "agent/control.h"
#include "base/executable.h"
#include "base/sanitizers.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define PRELOAD_PREFIX "LD_PRELOAD="
#define PRELOAD_SEPARATORS ": "

static const char *own_path; /* NULL unless the library is preloaded */
static struct launcher own_launcher;

/* Where the item is in the list, or NULL. */
static char **preload_item(char *const environment[]) {
    for (; environment && *environment; environment++)
        if (starts_with(*environment, PRELOAD_PREFIX))
            return (char **)environment;
    return NULL;
}

static bool is_word(const char *at, size_t size, const char *word) {
    return strlen(word) == size && strncmp(at, word, size) == 0;
}

/* The next entry of the list that names this library, by its path or for a search, or NULL. */
static const char *own_entry_from(const char *at) {
    for (size_t size; *(at += strspn(at, PRELOAD_SEPARATORS)); at += size) {
        size = strcspn(at, PRELOAD_SEPARATORS);
        if (is_word(at, size, own_path) || is_word(at, size, file_name_of(own_path)))
            return at;
    }
    return NULL;
}

static const char *own_entry(const char *item) {
    return own_entry_from(item + strlen(PRELOAD_PREFIX));
}

/* Replaces the first entry that names this library, and removes any later ones. */
static char *replace_own_entry(const char *item, const char *replacement, char *out) {
    char *end = out;
    for (const char *entry = own_entry(item); entry; entry = own_entry_from(item), replacement = "") {
        end = stpcpy(mempcpy(end, item, (size_t)(entry - item)), replacement);
        item = entry + strcspn(entry, PRELOAD_SEPARATORS);
    }
    stpcpy(end, item);
    return out;
}

/* In place, since a shell has a setenv of its own, and another thread may be reading. */
static void replace_in_own_environment(const char *replacement) {
    char **item = preload_item(environ);
    sanitizer_pause();
    char *room = item && own_entry(*item) ? malloc(strlen(*item) + strlen(replacement) + 1) : NULL;
    sanitizer_resume();
    if (room)
        *item = replace_own_entry(*item, replacement, room);
}

const char *next_program_prepare(const char *library) {
    own_path = library;
    char *absolute = *library != '/' ? realpath(library, NULL) : NULL;
    if (absolute && !strpbrk(absolute, PRELOAD_SEPARATORS)) {
        replace_in_own_environment(absolute);
        own_path = absolute;
    } else {
        free(absolute);
    }
    return own_path;
}

void next_program_set_launcher(const struct launcher *launcher) {
    own_launcher = *launcher;
}

/* access ignores our capabilities, which is right, because an exec takes them away. */
static bool library_is_usable(void) {
    return !the_agent.is_confined && access(own_path, R_OK) == 0;
}

static enum fit fit_of_file(const char *path_or_null, bool searches) {
    char found[PATH_MAX];
    if (path_or_null && searches)
        executable_find(path_or_null, found);
    const enum linkage linkage =
        path_or_null ? executable_linkage(searches ? found : path_or_null) : LINKAGE_UNKNOWN;
    return linkage == LINKAGE_UNKNOWN || linkage == OWN_LINKAGE ? FIT_TAKES_AGENT
           : linkage == LINKAGE_STATIC                          ? FIT_IGNORES_AGENT
                                                                : FIT_REJECTS_AGENT;
}

static enum fit fit_of_program(const char *path_or_null, bool searches, char *const environment[]) {
    if (!the_agent.is_confined && path_or_null && strchr(path_or_null, '/') &&
        access(path_or_null, F_OK) != 0 && errno == ENOENT)
        return FIT_MISSING;
    char *const *item = own_path ? preload_item(environment) : NULL;
    if (!item || !own_entry(*item))
        return FIT_IGNORES_AGENT;
    return library_is_usable() ? fit_of_file(path_or_null, searches) : FIT_REJECTS_AGENT;
}

enum fit next_program_fit(const char *path_or_null, bool searches, char *const environment[]) {
    const int saved_errno = errno;
    sanitizer_pause();
    const enum fit fit = fit_of_program(path_or_null, searches, environment);
    sanitizer_resume();
    errno = saved_errno;
    return fit;
}

static void ask_launcher(const struct outside_request *request) {
    const int saved_errno = errno;
    sanitizer_pause();
    if (*own_launcher.channel_name)
        launcher_request_outside(&own_launcher, request);
    sanitizer_resume();
    errno = saved_errno;
}

void next_program_announce(enum fit fit, pid_t child) {
    if ((fit == FIT_IGNORES_AGENT || fit == FIT_REJECTS_AGENT) && !the_agent.is_confined)
        ask_launcher(&(struct outside_request){.child = child, .from_exec = !child});
}

void next_program_announce_filter(void) {
    ask_launcher(&(struct outside_request){
        .reason = "once it had a seccomp filter that forbids the agent's system calls"});
}

void next_program_prepare_own_environment(void) {
    const int saved_errno = errno;
    if (own_path && !library_is_usable())
        replace_in_own_environment("");
    errno = saved_errno;
}

static size_t list_size(char *const environment[]) {
    size_t count = 1;
    while (environment[count - 1])
        count++;
    return count * sizeof *environment;
}

size_t environment_copy_size(char *const environment[]) {
    return list_size(environment) + strlen(*preload_item(environment)) + 1;
}

char *const *environment_without_agent(char *const environment[], void *room) {
    const size_t size = list_size(environment);
    char **item = preload_item(memcpy(room, environment, size));
    *item = replace_own_entry(*item, "", (char *)room + size);
    return room;
}
