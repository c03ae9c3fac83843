#include "resolve/timeline.h"

#include <stdlib.h>

enum { FEWEST_ROWS = 1 << 12, MOST_ROWS = 1 << 21, MEMORY_PER_ROW = 1 << 10 };

struct timeline *timeline_new(bool timed, uint64_t memory_limit) {
    const uint64_t rows = memory_limit / MEMORY_PER_ROW;
    struct timeline *timeline = calloc(1, sizeof *timeline);
    if (timeline)
        timeline->merger = (struct merger){.profile = &timeline->rows,
                                           .grain = timed ? 0 : GRAIN_UNTIMED,
                                           .sample_limit = rows < FEWEST_ROWS ? FEWEST_ROWS
                                                           : rows > MOST_ROWS ? MOST_ROWS
                                                                              : (uint32_t)rows};
    return timeline;
}

void timeline_free(struct timeline *timeline_or_null) {
    if (timeline_or_null)
        timeline_empty(timeline_or_null);
    free(timeline_or_null);
}

bool timeline_add(struct timeline *timeline, uint32_t entry, struct timed_amount amount) {
    merge_times(&timeline->merger, (struct profile_times){.start = amount.time});
    merge_sample(
        &timeline->merger,
        (struct sample){.stack = entry, .time = amount.time, .count = amount.count, .value = amount.value});
    const bool added = !timeline->rows.out_of_memory;
    timeline->rows.out_of_memory = timeline->merger.samples.out_of_memory = false;
    return added;
}

void timeline_empty(struct timeline *timeline) {
    merger_clear(&timeline->merger);
    ARRAY_FREE(&timeline->rows.samples);
    timeline->rows = (struct profile){0};
    timeline->merger.grain = timeline->merger.grain == GRAIN_UNTIMED ? GRAIN_UNTIMED : 0;
}
