/* Intercepts the functions that start other programs. A sampling signal that fell due during exec would kill
 * the new program. */
#include "agent/control.h"
#include "agent/interpose/libc.h"
#include "agent/lifetime.h"
#include "agent/next_program.h"
#include "sigsafe/chain.h"

#include <alloca.h>
#include <errno.h>
#include <stdarg.h>
#include <sys/syscall.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier): the C
 * library's */

/* Valid until the calling function returns. */
#define ENVIRONMENT_FOR(fit, environment)                                                                    \
    ((fit) == FIT_REJECTS_AGENT                                                                              \
         ? environment_without_agent(environment, alloca(environment_copy_size(environment)))                \
         : (environment))

struct exec_call {
    enum { BY_PATH, BY_NAME, BY_DESCRIPTOR, IN_FOLDER } kind;
    const char *path; /* NULL for a descriptor */
    char *const *words;
    int fd, flags;
};

static int pass_on(const struct exec_call *call, char *const environment[]) {
    switch (call->kind) {
    case BY_PATH:
        return next()->execve(call->path, call->words, environment);
    case BY_NAME:
        return next()->execvpe(call->path, call->words, environment);
    case BY_DESCRIPTOR:
        return next()->fexecve(call->fd, call->words, environment);
    default:
        return (int)next()->syscall(SYS_execveat, call->fd, call->path, call->words, environment,
                                    call->flags);
    }
}

static int exec_program(struct exec_call call, char *const environment[]) {
    const enum fit fit =
        next_program_fit(call.kind == IN_FOLDER ? NULL : call.path, call.kind == BY_NAME, environment);
    char *const *fitting = ENVIRONMENT_FOR(fit, environment);
    if (fit == FIT_MISSING || the_agent.is_confined)
        return pass_on(&call, fitting);
    const bool had_left =
        lifetime_leave(&the_agent, fit == FIT_TAKES_AGENT ? LEAVING_FOR_NEXT_AGENT : LEAVING_BY_EXEC);
    lifetime_await_death(&the_agent);
    next_program_announce(fit, 0);
    chain_before_exec();
    const int result = pass_on(&call, fitting), cause = errno;
    chain_after_exec();
    if (had_left)
        lifetime_return(&the_agent);
    errno = cause;
    return result;
}

EXPORTED int execve(const char *path, char *const words[], char *const environment[]) {
    return exec_program((struct exec_call){BY_PATH, path, .words = words}, environment);
}

EXPORTED int execvpe(const char *name, char *const words[], char *const environment[]) {
    return exec_program((struct exec_call){BY_NAME, name, .words = words}, environment);
}

EXPORTED int fexecve(int fd, char *const words[], char *const environment[]) {
    return exec_program((struct exec_call){BY_DESCRIPTOR, .words = words, .fd = fd}, environment);
}

EXPORTED int execveat(int folder, const char *path, char *const words[], char *const environment[],
                      int flags) {
    return exec_program((struct exec_call){IN_FOLDER, path, words, folder, flags}, environment);
}

EXPORTED int execv(const char *path, char *const words[]) {
    return execve(path, words, environ);
}

EXPORTED int execvp(const char *name, char *const words[]) {
    return execvpe(name, words, environ);
}

static int exec_listed(__typeof__(execve) *exec, const char *path, const char *first, va_list *rest,
                       bool lists_environment) {
    va_list counted;
    va_copy(counted, *rest);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **words = alloca(count * sizeof *words);
    words[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        words[i] = va_arg(*rest, char *);
    return exec(path, words, lists_environment ? va_arg(*rest, char **) : environ);
}

#define DEFINE_LISTED_EXEC(name, exec, lists_environment)                                                    \
    EXPORTED int name(const char *path, const char *first, ...) {                                            \
        va_list rest;                                                                                        \
        va_start(rest, first);                                                                               \
        const int result = exec_listed(exec, path, first, &rest, lists_environment);                         \
        va_end(rest);                                                                                        \
        return result;                                                                                       \
    }

DEFINE_LISTED_EXEC(execl, execve, false)
DEFINE_LISTED_EXEC(execle, execve, true)
DEFINE_LISTED_EXEC(execlp, execvpe, false)

/* These reach the C library's exec by a private name. */

#define DEFINE_SPAWN(name, searches)                                                                         \
    EXPORTED int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,               \
                      const posix_spawnattr_t *attributes, char *const words[], char *const environment[]) { \
        const enum fit fit = next_program_fit(path, searches, environment);                                  \
        pid_t own, *child = pid ? pid : &own;                                                                \
        const int result =                                                                                   \
            next()->name(child, path, actions, attributes, words, ENVIRONMENT_FOR(fit, environment));        \
        if (result == 0)                                                                                     \
            next_program_announce(fit, *child);                                                              \
        return result;                                                                                       \
    }

DEFINE_SPAWN(posix_spawn, false)
DEFINE_SPAWN(posix_spawnp, true)

EXPORTED int system(const char *command) {
    next_program_prepare_own_environment();
    return next()->system(command);
}

EXPORTED FILE *popen(const char *command, const char *mode) {
    next_program_prepare_own_environment();
    return next()->popen(command, mode);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier) */
