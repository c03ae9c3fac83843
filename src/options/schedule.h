/* When a run ends by itself, and when it begins a new profile. Times are those of clock_now. */
#pragma once
#include "options/options.h"

struct schedule {
    uint64_t end, next_loop; /* UINT64_MAX for never */
    struct when loop;
};

enum due { DUE_NOTHING, DUE_LOOP, DUE_END };

struct schedule schedule_new(struct when timeout, struct when loop);

/* Moves the next loop to where it would be if the schedule had been made at that earlier time. */
void schedule_count_loops_from(struct schedule *schedule, uint64_t start);

/* A loop that is due is moved on to its next time. */
enum due schedule_take_due(struct schedule *schedule, uint64_t now);

/* The next time that something is due, but no later than `latest`. */
uint64_t schedule_next(const struct schedule *schedule, uint64_t latest);
