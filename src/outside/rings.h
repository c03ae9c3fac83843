/* Perf events on other processes' threads, and what they report, in order of time. There is one ring for each
 * processor, since only then do new threads inherit an event. */
#pragma once
#include "base/array.h"
#include "outside/perf_records.h"

#include <sys/types.h>

struct rings;

/* The events that were opened for one process. Closing them also ends the copies that its descendants have
 * inherited, so those share the set. */
struct event_set {
    ARRAY(int) descriptors;
    uint64_t first_id, last_id; /* the kernel counts up, and we fill one set at a time */
    uint32_t users;
};

/* Returns a set with one user, or NULL. The last user to release it closes the events. */
struct event_set *event_set_new(void);
void event_set_release(struct event_set *set_or_null);

/* Whether one of the set's events wrote the record. A process that has both its own events and inherited ones
 * is reported twice. */
static inline bool event_set_wrote(const struct event_set *set, const struct perf_record *record) {
    return record->id >= set->first_id && record->id <= set->last_id;
}

/* The caller owns the result, if not NULL. Adds the rings to `epoll`, which wakes when one is a quarter full.
 * The plan may change, as in records_choose_clock. */
struct rings *rings_new(struct ring_plan *plan, int epoll, struct error *error);
void rings_free(struct rings *rings_or_null);

enum { WATCH_SAMPLES = 1, WATCH_FROM_EXEC = 2 };

/* Watches a thread and those that it starts, for as long as the set lasts. Without WATCH_SAMPLES the clock
 * brings only the other records. Sets errno on failure, and adds nothing. */
bool rings_watch(struct rings *rings, pid_t tid, unsigned how, const struct perf_settings *counters_or_null,
                 struct event_set *set);

/* If this is not called in time, as during an attach, a thread moves the records to a backlog. */
void rings_drain(struct rings *rings, void (*take)(const struct perf_record *record, void *context),
                 void *context);
