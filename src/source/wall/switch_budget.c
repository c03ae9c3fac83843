#include "source/wall/switch_budget.h"

#include "base/clock.h"

#define CHECK_PERIOD (50 * MILLISECOND)
#define RETRY_AFTER (20 * SECOND)

/* One switch is allowed in this time, for each processor that the process keeps busy, and for one at least.
 * That comes to about 1% of their time. A period below SHORTEST_CHEAP_PERIOD asks for more detail at more
 * cost, and gets more switches in proportion. */
#define TIME_PER_SWITCH (300 * MICROSECOND)
#define SHORTEST_CHEAP_PERIOD (10 * MILLISECOND)

static uint64_t switches_since_check(const struct watched *watched) {
    const uint64_t switches = switch_log_count(&watched->ids.switches);
    return switches > watched->switches_at_check ? switches - watched->switches_at_check : 0;
}

void switch_budget_check(struct switch_budget *budget, struct thread_list *list, uint64_t period,
                         void (*close_events)(struct watched *watched, void *context), void *context) {
    const uint64_t now = clock_now(), passed = now - budget->checked_at;
    if (passed < CHECK_PERIOD)
        return;
    struct watched *const end = list->slots + list->slots_used;
    const uint64_t time_per_switch =
        period < SHORTEST_CHEAP_PERIOD ? TIME_PER_SWITCH * period / SHORTEST_CHEAP_PERIOD : TIME_PER_SWITCH;
    uint64_t switches = 0, threads = 0;
    for (const struct watched *watched = list->slots; watched < end; watched++) {
        const uint64_t own = switches_since_check(watched);
        switches += own;
        threads += own != 0;
    }
    /* Reading the process's clock visits every thread, so it is read only while it may matter. */
    const uint64_t cpu_time = switches > passed / time_per_switch ? clock_read(CLOCK_PROCESS_CPUTIME_ID) : 0,
                   used = cpu_time - budget->cpu_time;
    const bool is_over = cpu_time && budget->cpu_time && switches > used / time_per_switch;
    *budget = (struct switch_budget){now, cpu_time};
    for (struct watched *watched = list->slots; watched < end; watched++) {
        if (is_over && 2 * threads * switches_since_check(watched) >= switches) {
            close_events(watched, context);
            watched->events_due = now + RETRY_AFTER;
        } else if (watched->events_due && now >= watched->events_due) {
            watched->events_due = watched->has_run = false;
        }
        watched->switches_at_check = switch_log_count(&watched->ids.switches);
    }
}
