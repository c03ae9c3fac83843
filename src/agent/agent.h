/* All that the library knows, and the run that is on. */
#pragma once
#include "agent/feed.h"
#include "agent/schedule.h"
#include "base/fair_lock.h"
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

/* The lock is over the fields that are not atomic. */
struct agent {
    struct fair_lock lock;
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
