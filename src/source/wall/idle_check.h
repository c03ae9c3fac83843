/* Shows with one system call that none of many idle threads has run, which would otherwise take a call
 * for each. The process's CPU time is that of its threads, plus a rest from those that have ended. While that
 * rest seems the same, the clocks that we did not read have stood still. Needs the peek guard. */
#pragma once
#include "source/wall/thread_list.h"

/* Zero-initialised to begin with. */
struct idle_check {
    uint64_t rest;
    bool has_failed; /* in this tick, so `rest` holds what the quiet ones have done */
    unsigned misses, ticks_to_skip;
};

/* It has been blocked for some ticks, and the JVM shows it where it was. That catches a thread that has just
 * woken, whose time the kernel has yet to book. */
bool idle_check_is_quiet(const struct hotspot *vm, const struct watched *watched);

/* Call it once those that are not marked quiet have been looked at. If it fails, look at the quiet ones, and
 * tell idle_check_explain how far each clock had moved. */
bool idle_check_passes(struct idle_check *idle_check, const struct thread_list *list, uint32_t quiet_count);

static inline void idle_check_explain(struct idle_check *idle_check, uint64_t cpu_time) {
    idle_check->rest -= idle_check->has_failed ? cpu_time : 0;
}
