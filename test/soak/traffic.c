/* A native program that checks its own results, and prints the same whatever a profiler does. It uses memory,
 * locks and a library, starts children in two ways, and ends with status 42 or by SIGTERM.
 *   traffic MILLISECONDS return | _exit | exec | signal */
#include "traffic.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

enum { STATUS = 42, CHILD_STATUS = 7 };

static void report(const char *step, const char *wrong_or_null) {
    printf("%s: %s\n", step, wrong_or_null ? wrong_or_null : "right");
    fflush(stdout);
}

static int64_t millis_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

__attribute__((noinline)) static const char *work(long millis) {
    const int64_t end = millis_now() + millis;
    const char *wrong = contend_for_locks();
    for (uint64_t seed = 0; !wrong && (seed == 0 || millis_now() < end); seed++)
        if (!(wrong = allocate_blocks(seed)))
            wrong = map_pages(seed);
    return wrong;
}

static const char *use_library(void) {
    void *plugin = dlopen("libplugin.so", RTLD_NOW);
    void (*const plugin_work)(void) = plugin ? (void (*)(void))dlsym(plugin, "plugin_work") : NULL;
    if (!plugin_work)
        return "a library's function";
    plugin_work();
    return dlclose(plugin) == 0 ? NULL : "dlclose's success";
}

static const char *wait_for(pid_t child) {
    int status;
    const bool is_right = child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) &&
                          WEXITSTATUS(status) == CHILD_STATUS;
    return is_right ? NULL : "a child's status";
}

static const char *fork_child(long millis) {
    const pid_t child = fork();
    if (child == 0)
        exit(work(millis) ? 1 : CHILD_STATUS);
    return wait_for(child);
}

static const char *spawn_child(char *self) {
    pid_t child = -1;
    posix_spawn(&child, self, NULL, NULL, (char *[]){self, "0", "child", NULL}, environ);
    return wait_for(child);
}

/* A failed call must not make the agent close a descriptor that it never got. */
static const char *check_streams(void) {
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            return "a standard stream";
    return NULL;
}

int main(int count, char **words) {
    if (count != 3)
        return 2;
    const long millis = strtol(words[1], NULL, 10);
    const char *ending = words[2];
    if (strcmp(ending, "child") == 0 || strcmp(ending, "replaced") == 0)
        return allocate_blocks(0) ? 1 : *ending == 'c' ? CHILD_STATUS : STATUS;
    report("work", work(millis));
    report("library", use_library());
    report("fork", fork_child(millis));
    report("spawn", spawn_child(words[0]));
    report("streams", check_streams());
    if (strcmp(ending, "_exit") == 0)
        _exit(STATUS);
    if (strcmp(ending, "exec") == 0)
        return execl(words[0], words[0], "0", "replaced", NULL);
    if (strcmp(ending, "signal") == 0)
        return raise(SIGTERM);
    return STATUS;
}
