/* Shows with one system call that none of a crowd of quiet threads has run, which would otherwise take a call
 * for each. The process's CPU time is that of its threads, plus a rest from those that have ended. While that
 * rest seems the same, the clocks that we did not read have stood still. Needs the peek guard. */
#pragma once
#include "source/wall/roster.h"

/* Zero-initialised to begin with. */
struct audit {
    uint64_t rest;
    bool has_failed; /* in this tick, so `rest` holds what the quiet ones have done */
    unsigned misses, ticks_to_skip;
};

/* It has been blocked for some ticks, and the JVM shows it where it was. That catches a thread that has just
 * woken, whose time the kernel has yet to book. */
bool audit_is_quiet(const struct hotspot *vm, const struct watched *watched);

/* Call it once those that are not marked quiet have been looked at. If it fails, look at the quiet ones, and
 * tell audit_explain how far each clock had moved. */
bool audit_passes(struct audit *audit, const struct roster *roster, uint32_t quiet_count);

static inline void audit_explain(struct audit *audit, uint64_t cpu_time) {
    audit->rest -= audit->has_failed ? cpu_time : 0;
}
