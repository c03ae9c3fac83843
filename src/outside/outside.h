/* Samples processes that have no agent. Nothing is put into them, and they get no signal: the kernel copies
 * the top of a thread's stack, and we walk that. */
#pragma once
#include "base/error.h"
#include "base/settings.h"
#include "profile/profile.h"

#include <sys/types.h>

struct modules;
struct outside;

/* Gets each process's profile, and owns it. It is NULL if memory ran out. */
struct outside_sink {
    void (*take)(struct profile *profile, pid_t pid, const char *name, const struct modules *modules_or_null,
                 void *context);
    void *context;
};

/* The caller owns the result, if not NULL. A process that maps a file named `agent_name`, unless that is
 * NULL, is left to its agent from then on. */
struct outside *outside_new(const struct sampling_settings *settings, const char *agent_name_or_null,
                            struct error *error);
void outside_free(struct outside *outside_or_null);

/* `from_exec` is for a child that waits to call it. */
bool outside_add(struct outside *outside, pid_t pid, bool from_exec, struct error *error);
bool outside_has(const struct outside *outside, pid_t pid);

/* When this can be read, and several times a second, call outside_work. */
int outside_descriptor(const struct outside *outside);

/* Hands over the profiles of processes that have ended. False if none is left. */
bool outside_work(struct outside *outside, struct outside_sink sink);

/* Hands over all that is there, and goes on with nothing. */
void outside_hand_over(struct outside *outside, struct outside_sink sink);

uint64_t outside_samples(const struct outside *outside);
