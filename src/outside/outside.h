/* Samples processes that have no agent. Nothing is put into them, and they get no signal: the kernel copies
 * the top of a thread's stack, and we walk that. */
#pragma once
#include "base/error.h"
#include "base/proc.h"
#include "base/settings.h"
#include "profile/profile.h"

#include <sys/types.h>

struct modules;
struct outside;

/* The process that a profile belongs to. It is valid only during the call. */
struct outside_origin {
    pid_t pid;
    const char *name, *cgroup;
    const struct modules *modules; /* or NULL */
};

/* Gets each process's profile, and owns it. It is NULL if memory ran out. A child that was forked during the
 * run has a profile only if it has samples. */
struct outside_sink {
    void (*take)(struct profile *profile, const struct outside_origin *origin, void *context);
    void *context;
};

/* The caller owns the result, if not NULL. Each process brings the children that it forks. One that maps a
 * file named `agent_name` is left to its agent from then on. */
struct outside *outside_new(const struct sampling_settings *settings, const char *agent_name_or_null,
                            struct error *error);
void outside_free(struct outside *outside_or_null);

/* `from_exec` is for a child that is waiting to call exec. Adding a process twice is not an error. */
bool outside_add(struct outside *outside, pid_t pid, bool from_exec, struct error *error);
bool outside_has(const struct outside *outside, pid_t pid);

/* Stops sampling a process. What it has so far is handed over. */
void outside_leave(struct outside *outside, pid_t pid);

/* Appends the processes that came as the children of others. */
void outside_list_forked(const struct outside *outside, pid_list *pids);

/* Appends those that have been seen to load a JVM since the last call. */
void outside_list_new_jvms(struct outside *outside, pid_list *pids);

/* Call outside_work when this descriptor is readable, and several times a second. */
int outside_descriptor(const struct outside *outside);

/* Hands over the profiles of processes that have ended. False if none is left. */
bool outside_work(struct outside *outside, struct outside_sink sink);

/* Hands over all the profiles so far, and goes on sampling into empty ones. */
void outside_hand_over(struct outside *outside, struct outside_sink sink);

uint64_t outside_samples(const struct outside *outside);
