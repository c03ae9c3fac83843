#include "base/event_types.h"

#include "base/clock.h"

#include <string.h>

const struct event_type event_types[EVENT_PERF + 1] = {
    [EVENT_CPU] = {"cpu", "CPU profile", UNIT_NANOSECONDS, .default_interval = 10 * MILLISECOND,
                   .jfr_type = "jdk.ExecutionSample", .pushed = {"process_cpu", .period = "cpu"}},
    [EVENT_WALL] =
        {"wall", "Wall-clock profile", UNIT_NANOSECONDS, .default_interval = 50 * MILLISECOND,
         .jfr_type = "profiler.WallClockSample", .pushed.period = "wall",
         .when_empty =
             "There is no wall sample. No thread was watched for a whole interval; try a shorter one"},
    [EVENT_ALLOC] = {"alloc", "Allocation profile", UNIT_BYTES, .needs_jvm = true,
                     .jfr_type = "jdk.ObjectAllocationInNewTLAB", .pprof_name = "alloc_space",
                     .pushed = {"memory", "alloc_space", .period = "space"},
                     .when_empty = "Too little was allocated to be sampled; try a lower --alloc"},
    /* The part of `alloc` that was still reachable at the end. */
    [EVENT_LIVE] = {"live", "Live object profile", UNIT_BYTES, .needs_jvm = true, .is_snapshot = true,
                    .jfr_type = "profiler.LiveObject", .pprof_name = "inuse_space",
                    .pushed = {"memory", "inuse_space", .period = "space"},
                    .when_empty = "No object that was sampled during the run is still alive"},
    [EVENT_LOCK] = {"lock", "Lock profile", UNIT_NANOSECONDS, .default_interval = 10 * MICROSECOND,
                    .needs_jvm = true, .has_duration = true, .jfr_type = "jdk.JavaMonitorEnter",
                    .pprof_name = "delay", .pushed = {"mutex", "delay", "contentions", .counts_each = true},
                    .when_empty = "No lock was contended"},
    [EVENT_NATIVEMEM] = {"nativemem", "Malloc/free profile", UNIT_BYTES, .jfr_type = "profiler.Malloc",
                         .pprof_name = "malloc", .pushed.column = "alloc_space",
                         .when_empty =
                             "Too little native memory was allocated to be sampled; try a lower --nativemem"},
    /* The part of `nativemem` that has not been freed. */
    [EVENT_NATIVELIVE] = {"nativelive", "Native memory still held", UNIT_BYTES, .is_snapshot = true,
                          .shows_growth = true, .pushed = {"nativemem", .column = "inuse_space"},
                          .when_empty = "No native block that was sampled during the run is still held"},
    [EVENT_RSS] = {"rss", "Growth of resident memory", UNIT_BYTES, .is_snapshot = true, .shows_growth = true,
                   .default_interval = 128 << 10, .pushed.column = "inuse_space",
                   .when_empty =
                       "No memory became resident, or only a little in a process that ended at once"},
    [EVENT_NATIVELOCK] = {"nativelock", "Native lock profile", UNIT_NANOSECONDS,
                          .default_interval = 10 * MICROSECOND, .has_duration = true,
                          .jfr_type = "profiler.NativeLock", .pprof_name = "locks",
                          .pushed = {"block", "delay", "contentions", .counts_each = true},
                          .when_empty = "No native lock was contended"},
    [EVENT_CALLS] = {"calls", "Java method profile", UNIT_EVENTS, .needs_jvm = true, .default_interval = 1,
                     .jfr_type = "jdk.ExecutionSample", .when_empty = "No call of the method was counted"},
    [EVENT_TRACE] = {"trace", "Method trace", UNIT_NANOSECONDS, .needs_jvm = true,
                     .jfr_type = "jdk.MethodTrace", .pushed = {.column = "duration", .counts_each = true},
                     .when_empty = "No traced call lasted as long as its threshold"},
    [EVENT_SPAN] = {"span", "Profile", .unit = UNIT_NANOSECONDS},
    [EVENT_GC] = {"gc", "Profile", .unit = UNIT_NANOSECONDS},
    [EVENT_SAFEPOINT] = {"safepoint", "Profile", .unit = UNIT_NANOSECONDS},
    [EVENT_TTSP] = {"ttsp", "Profile", .unit = UNIT_NANOSECONDS},
    [EVENT_WINDOW] = {"window", "Profile", .unit = UNIT_NANOSECONDS},
    [EVENT_HOLDER] = {"holder", "Profile", .unit = UNIT_NANOSECONDS},
    [EVENT_PERF] = {"", "Profile", .unit = UNIT_EVENTS, .pushed.kind = "perf"},
};

enum event_id event_named(const char *name) {
    enum event_id event = 0;
    while (event < EVENT_PERF && strcmp(event_types[event].name, name) != 0)
        event++;
    return event;
}
