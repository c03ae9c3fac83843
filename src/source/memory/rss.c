#include "source/memory/rss.h"

#include "base/cgroup.h"
#include "base/clock.h"
#include "source/memory/rss_split.h"

#include <stdlib.h>

#define SHORTEST_REST (200 * MILLISECOND)

/* Updates take at most this share of one core. A point of the series comes each second, or as rarely as keeps
 * their number in the low thousands. */
enum { REST_FACTOR = 100, POINTS_PER_AGE = 256 };

/* Splits the runs of pages into those that `earlier` covers, which become the new `earlier`, and the rest. */
static bool find_new_pages(page_run_list *earlier, const page_run_list *now, page_run_list *new_pages) {
    page_run_list kept = {0};
    bool complete = true;
    for (uint32_t i = 0, at = 0; i < now->count; i++) {
        for (struct page_run rest = now->items[i], part; rest.low < rest.high; rest.low = part.high) {
            while (at < earlier->count && earlier->items[at].high <= rest.low)
                at++;
            const bool is_earlier = at < earlier->count && earlier->items[at].low <= rest.low;
            const uintptr_t end = is_earlier            ? earlier->items[at].high
                                  : at < earlier->count ? earlier->items[at].low
                                                        : UINTPTR_MAX;
            part = (struct page_run){rest.low, end < rest.high ? end : rest.high, rest.area, false};
            complete &= is_earlier ? ARRAY_PUSH(&kept, part) : ARRAY_PUSH(new_pages, part);
        }
    }
    free(complete ? earlier->items : kept.items);
    if (complete)
        *earlier = kept;
    return complete;
}

static uint64_t total_of(const struct byte_reading *points) {
    uint64_t total = 0;
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++)
        total += points[kind].value;
    return total;
}

/* The series always ends with the latest points. Each update replaces those, until it is time to add more.
 * The points at the peak are kept. */
static bool add_to_series(struct rss *rss, struct recording *recording, const uint64_t sizes[MEMORY_KINDS],
                          uint64_t now) {
    static const char *const names[MEMORY_KINDS] = {
        SERIES_RSS "malloc",    SERIES_RSS "mmap",       SERIES_RSS "mapped files",  SERIES_RSS "Java heap",
        SERIES_RSS "metaspace", SERIES_RSS "code cache", SERIES_RSS "thread stacks", SERIES_RSS "other"};
    const struct byte_reading *points = recording->series.items;
    uint32_t latest = recording->series.count;
    while (latest && points[latest - 1].time == points[recording->series.count - 1].time)
        latest--;
    const uint64_t by_age = (now - rss->started) / POINTS_PER_AGE;
    uint64_t total = 0;
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++)
        total += sizes[kind];
    const bool was_peak =
        latest && total_of(points + latest) >= rss->peak && total < rss->peak - rss->peak / 10;
    rss->peak = total > rss->peak ? total : rss->peak;
    if (latest && !was_peak &&
        points[latest].time - points[latest - 1].time < (by_age > SECOND ? by_age : SECOND))
        recording->series.count = latest;
    bool complete = true;
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++)
        complete &= ARRAY_PUSH(&recording->series, (struct byte_reading){names[kind], now, sizes[kind]});
    const uint64_t limit = cgroup_memory_limit(rss->pid);
    return complete &&
           (!limit || ARRAY_PUSH(&recording->series, (struct byte_reading){SERIES_MEMORY_LIMIT, now, limit}));
}

static bool update(struct rss *rss, struct recording *recording, struct resident *resident, uint64_t now) {
    if (!rss->started) {
        rss->started = now;
        for (uint32_t i = 0; i < resident->runs.count; i++)
            if (!ARRAY_PUSH(&rss->earlier, resident->runs.items[i]))
                return false;
    }
    if (rss->serial != recording->serial)
        growth_clear(&rss->growth);
    rss->serial = recording->serial;
    page_run_list new_pages = {0};
    struct rss_split split = {0};
    holding_list *snapshot = &recording->snapshots[EVENT_RSS];
    bool complete = find_new_pages(&rss->earlier, &resident->runs, &new_pages) &&
                    rss_split(&split, resident, &new_pages, recording, rss->has_hooks ? now : 0) &&
                    growth_note(&rss->growth, &split.growth, now);
    if (complete) {
        snapshot->count = 0;
        complete = growth_date(&rss->growth, &split.growth, snapshot) &&
                   add_to_series(rss, recording, split.sizes, now);
    }
    free(split.growth.items);
    free(new_pages.items);
    return complete;
}

bool rss_update(struct rss *rss, struct recording *recording, struct error *error) {
    const uint64_t now = clock_now(), cpu_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct resident resident;
    const bool done = resident_read(&resident, rss->pid, recording->walker.vm, error) &&
                      (update(rss, recording, &resident, now) || fail_memory(error));
    resident_clear(&resident);
    const uint64_t rest = (clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * REST_FACTOR;
    rss->due = now + (rest > SHORTEST_REST ? rest : SHORTEST_REST);
    return done;
}

void rss_clear(struct rss *rss) {
    free(rss->earlier.items);
    growth_clear(&rss->growth);
    *rss = (struct rss){rss->pid, .has_hooks = rss->has_hooks};
}
