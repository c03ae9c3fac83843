/* A run from its start to its end: the thread that tends it, and what it hands over on the way. */
#pragma once
#include "agent/feed.h"
#include "agent/schedule.h"
#include "base/watcher.h"

struct run {
    struct request *owner;   /* NULL when no run is on */
    struct watcher *watcher; /* NULL also while it is suspended */
    uint64_t started;
    struct schedule schedule;
    struct feed *feed;
    uint64_t feed_due; /* when to flush the feed next; 0 if there is none, or the CLI says when */
    char trouble[64];  /* why the file could not be written, as the system says it; empty if it could */
    unsigned long profiles_lost; /* to that */
};

enum departure { STAYING, LEAVING_BY_EXEC, LEAVING_FOR_GOOD };

/* All that the library knows. The lock is over the fields that are not atomic. */
struct agent {
    pthread_mutex_t lock;
    _Atomic pid_t process; /* that last began a run; in a child that shares or copied our memory, another */
    struct java java;
    bool shutting_down;
    struct session *session;
    struct run run;

    /* From a fork until the child begins its own run */
    struct request *inherited;
    struct recording *parents_recording;
    struct error untold; /* news of a run that has no log, for the next command; or empty */

    /* A thread that cannot take the lock sets `departure` and rings. The watcher then suspends the run, hands
     * over the profile and resets `watcher_clock`. */
    _Atomic enum departure departure;
    sem_t bell;
    _Atomic clockid_t watcher_clock; /* 0 if there is no watcher */
};

/* These need the lock. Those that give a run leave it to the caller to dispose of. */

/* Keeps the request if it succeeds. The earlier data is given up only once the new run is under way. */
bool run_begin(struct agent *agent, struct request *request, struct error *error);
struct run run_end(struct agent *agent, bool owner_gets_profile);

/* Leaves no thread, timer or event of ours, once the result is disposed of, but keeps the run. */
struct run run_suspend(struct agent *agent);
void run_continue(struct agent *agent);

/* Starts the engines anew around `change`, which may alter what we know of the JVM. */
bool run_pause_for(struct agent *agent, bool (*change)(struct java *java, struct error *error),
                   struct error *error);

bool run_deliver(struct session *data, struct request *request, struct error *error);

/* Call without the lock, which the watcher may be waiting for. */
void run_dispose_of(struct run ended);
