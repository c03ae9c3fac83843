#include "options/schedule.h"

#include "base/clock.h"
#include "base/local_time.h"

static uint64_t until_time_of_day(uint64_t seconds_past_midnight) {
    const uint64_t now = clock_read(CLOCK_REALTIME);
    uint64_t then = 0;
    for (int days = 0; days < 3 && then <= now; days++)
        then = (uint64_t)local_time_of_day((time_t)(now / SECOND), days, (int)seconds_past_midnight) * SECOND;
    return then - now;
}

static uint64_t first_after(uint64_t start, struct when when) {
    if (!when_is_set(when))
        return UINT64_MAX;
    if (!when.of_day)
        return start + when_span(when);
    /* Our clock is read last, since a loop that came early would come twice. */
    const uint64_t wait = until_time_of_day(when.seconds);
    return clock_now() + wait;
}

struct schedule schedule_new(struct when timeout, struct when loop) {
    const uint64_t now = clock_now();
    return (struct schedule){first_after(now, timeout), first_after(now, loop), loop};
}

void schedule_count_loops_from(struct schedule *schedule, uint64_t start) {
    const uint64_t now = clock_now(), span = when_span(schedule->loop);
    if (span && !schedule->loop.of_day && start <= now)
        schedule->next_loop = now + span - (now - start) % span;
}

enum due schedule_take_due(struct schedule *schedule, uint64_t now) {
    if (now >= schedule->end)
        return DUE_END;
    if (now < schedule->next_loop)
        return DUE_NOTHING;
    while (schedule->next_loop <= now)
        schedule->next_loop = first_after(schedule->next_loop, schedule->loop);
    return DUE_LOOP;
}

uint64_t schedule_next(const struct schedule *schedule, uint64_t latest) {
    const uint64_t due = schedule->end < schedule->next_loop ? schedule->end : schedule->next_loop;
    return due < latest ? due : latest;
}
