/* Samples another thread from outside, which is possible while it is off the processor. Needs the peek guard.
 */
#pragma once
#include "base/descriptor.h"
#include "source/recorder.h"
#include "source/wall/thread_events.h"

struct wall_thread {
    int32_t tid;
    uintptr_t java_thread; /* or 0 */
    uint64_t cpu_time;     /* when it was last probed */
    uintptr_t waited_at;   /* where its Java frames ended when it was last seen blocked */
    int32_t waited_in;     /* and its state in the JVM then */
    uint32_t pause_count;  /* plus one, if its state depends on that; else 0 */
    struct switch_log switches;
    struct watched_descriptor view; /* from proc_open_view, if it has an inode */
};

enum sighting {
    SEEN_NOTHING, /* it is filtered out, or `count` samples were lost */
    SEEN_BLOCKED, /* the sample holds for as long as the thread's CPU time stands still */
    SEEN_WOKEN,   /* it waits for a processor, and the sample says where */
    SEEN_RUNNING, /* there is no sample */
};

/* The sample is made, but nothing is counted in it. */
enum sighting probe(struct recorder *recorder, enum event_id event, struct wall_thread *ids, uint64_t count,
                    sample_handle *sample);
