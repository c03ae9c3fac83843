/* A collection is one run of the CLI over one or more processes. This serves its collectors until the time is
 * over, and merges their profiles. */
#pragma once
#include "cli/collect/collector.h"
#include "cli/push/push.h"
#include "options/schedule.h"

/* For as long as there is something to sample. */
#define UNTIL_THE_END UINT64_MAX

/* What an action does while its collection runs. Each may be NULL. */
struct collection_hooks {
    void (*each_round)(void *context);     /* about twenty times a second; it may add collectors */
    void (*before_profile)(void *context); /* the last moment for a note, in each period or in the whole */
    /* For a loop. Takes each period's profile, which is NULL if memory ran out. */
    void (*save_period)(struct profile *profile_or_null, void *context);
    void *context;
};

struct collection {
    ARRAY(struct collector *) collectors; /* owned; NULL where one has ended */
    struct merged_profile merged;
    struct collection_hooks hooks;
    uint64_t duration;     /* in nanoseconds, or UNTIL_THE_END */
    bool is_silent;        /* standard error belongs to a launched command for now */
    bool awaits_processes; /* more may come, so it goes on while there is none */
    pid_t data_holder;     /* afterwards: the one process that still has the data, or 0 */
    int epoll;
    uint64_t ended_samples;

    struct push *push;  /* NULL unless the profiles go to a server, one for each period */
    struct when period; /* of the push or the loop, if there is one */
    struct schedule schedule;
    uint64_t delivery_due; /* of the period that has ended, or UINT64_MAX */
};

/* Call this first. Starts the push if the options ask for one. Borrows the options. */
bool collection_prepare(struct collection *collection, const struct options *options, struct error *error);

/* Takes ownership of the collector, also on failure. NULL is a failure whose cause is in `error` already. */
bool collection_add(struct collection *collection, struct collector *collector_or_null, struct error *error);

/* Sets `profile`, for the caller to free, unless it pushes or loops. A push fails if a period was dropped. If
 * one of several processes fails, the profile only gets a note. */
bool collection_run(struct collection *collection, struct profile **profile, struct error *error);

void collection_clear(struct collection *collection);
