/* The agent's global state, and the current run. */
#pragma once
#include "agent/feed.h"
#include "agent/incidents.h"
#include "agent/request.h"
#include "base/fair_lock.h"
#include "base/watcher.h"
#include "options/schedule.h"

#include <unistd.h>

struct run {
    struct request *owner;   /* NULL when no run is on */
    struct watcher *watcher; /* NULL also while it is suspended */
    uint64_t started;
    struct schedule schedule;
    struct feed *feed;
    struct incidents incidents;
    bool asked_for_precise_scopes; /* the JVM had them off */
    bool awaits_feed;              /* the watcher must still create the feed */
    uint64_t feed_due;             /* when to flush the feed next; 0 if there is none, or the CLI says when */
    uint64_t checkpoint_due;
    uint64_t checkpoint_bytes;   /* the memory that was held at the last checkpoint */
    int write_error;             /* the code of the error that keeps the file from being written, or 0 */
    unsigned long profiles_lost; /* because of that error */
    int window_error;            /* like write_error, for the file that a killed process leaves */
    struct error failure;        /* why the latest file is not there; no error if it is */
};

/* Whether the program is about to end, and how. */
enum departure {
    STAYING,
    LEAVING_BY_EXEC,
    LEAVING_FOR_NEXT_AGENT, /* by an exec of a program that has the agent too */
    LEAVING_FOR_GOOD
};

/* The lock protects the fields that are not atomic. */
struct agent {
    struct fair_lock lock;
    _Atomic pid_t process; /* the one that last began a run; not ours in a vfork child */
    struct java java;
    bool shutting_down;
    struct session *session;
    struct run run;

    /* The parent's request, from a fork until the child begins its own run */
    struct request *inherited;
    struct recording *parents_recording;
    struct error pending_warning; /* from a run that has no log, for the next command; or empty */

    /* A thread that cannot take the lock sets `departure` and wakes the watcher. The watcher then suspends
     * the run, delivers the profile and resets `watcher_clock`. */
    _Atomic enum departure departure;
    sem_t wakeup;
    _Atomic clockid_t watcher_clock; /* 0 if there is no watcher */

    _Atomic bool is_dying;    /* a signal will end the process once the profile is saved */
    _Atomic bool is_confined; /* by a seccomp filter that may forbid any system call of ours */
};

/* Makes no system call unless a run has begun here or in an ancestor. */
static inline bool agent_is_in_this_process(const struct agent *agent) {
    return agent->process && !agent->is_confined && agent->process == getpid();
}
