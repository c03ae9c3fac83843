/* Decides whether a program that this process starts will have the agent, and handles those that will not.
 * Unless stated otherwise, each function is signal-safe and safe after vfork. */
#pragma once
#include "sink/launcher.h"

#include <stddef.h>
#include <sys/types.h>

enum fit {
    FIT_MISSING, /* a search of PATH tries many files that are not there */
    FIT_TAKES_AGENT,
    FIT_IGNORES_AGENT, /* it is static, or has another environment */
    FIT_REJECTS_AGENT, /* its loader would complain, or a seccomp filter end it */
};

/* Call from the constructor if the library is preloaded under this name. Makes a relative name absolute in
 * the environment, and returns the result. */
const char *next_program_prepare(const char *library);

/* Call from the constructor, in a process of a launched command. */
void next_program_set_launcher(const struct launcher *launcher);

/* `searches` is as for execvp. Keeps errno, like the next two. */
enum fit next_program_fit(const char *path_or_null, bool searches, char *const environment[]);

/* Asks a launching CLI to sample the next program from outside, if that is needed. The pid is that of the
 * child, or 0 for this process after its exec. */
void next_program_announce(enum fit fit, pid_t child);

/* Asks the same for the current program, whose run has ended because of a seccomp filter. */
void next_program_announce_filter(void);

/* For a shell that the C library starts. Not signal-safe. */
void next_program_prepare_own_environment(void);

/* Copies an environment without this library in LD_PRELOAD. `room` must have environment_copy_size bytes. */
size_t environment_copy_size(char *const environment[]);
char *const *environment_without_agent(char *const environment[], void *room);
