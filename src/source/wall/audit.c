#include "source/wall/audit.h"

#include "base/clock.h"

#include <unistd.h>

enum { TICKS_TO_BE_QUIET = 8, SMALLEST_CROWD = 100, MOST_MISSES = 5 };

/* Our own time between two calls varies by this much, which is less than a thread needs to wake and block. */
#define TOLERANCE (2 * MICROSECOND)

bool audit_is_quiet(const struct hotspot *vm, const struct watched *watched) {
    const struct subject *subject = &watched->subject;
    if (watched->still_ticks < TICKS_TO_BE_QUIET || !subject->java_thread || !subject->waited_at)
        return false;
    return field_signed(subject->java_thread, vm->layout.thread_state) == subject->waited_in &&
           field_word(subject->java_thread + vm->layout.thread_anchor.place, vm->layout.anchor_sp) ==
               subject->waited_at;
}

static uint64_t read_rest(const struct roster *roster) {
    const pid_t own = gettid();
    uint64_t known = 0;
    for (const struct watched *watched = roster->slots; watched < roster->slots + roster->slots_used;
         watched++) {
        const struct subject *subject = &watched->subject;
        if (subject->tid && subject->tid != own)
            known += watched->seen == SEEN_BLOCKED ? subject->cpu_time
                                                   : clock_read(thread_cpu_clock(subject->tid));
    }
    clock_read(CLOCK_THREAD_CPUTIME_ID); /* the first call is slow by a varying amount */
    known += clock_read(CLOCK_THREAD_CPUTIME_ID);
    return clock_read(CLOCK_PROCESS_CPUTIME_ID) - known;
}

/* The kernel too goes over all the threads, though four times as fast, so failures make us try less often. */
bool audit_passes(struct audit *audit, const struct roster *roster, uint32_t quiet_count) {
    audit->has_failed = false;
    if (quiet_count < SMALLEST_CROWD || quiet_count < roster->count / 2)
        return false;
    if (audit->ticks_to_skip) {
        audit->ticks_to_skip--;
        return false;
    }
    const uint64_t rest = read_rest(roster);
    if (rest - audit->rest + TOLERANCE <= 2 * TOLERANCE) {
        audit->misses = 0;
        return true;
    }
    audit->rest = rest;
    audit->has_failed = true;
    audit->misses += audit->misses < MOST_MISSES;
    audit->ticks_to_skip = audit->misses > 2 ? 1U << (audit->misses - 2) : 0;
    return false;
}
