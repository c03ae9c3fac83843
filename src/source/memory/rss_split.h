/* Attributes resident pages to kinds of memory and to stacks. Private to rss.c. */
#pragma once
#include "source/memory/resident.h"
#include "source/recorder.h"

struct rss_split {
    uint64_t sizes[MEMORY_KINDS]; /* of all the pages */
    holding_list growth;          /* of the new ones, by the store's entries; the caller frees it */
};

/* `read_at` is when the reading of the pages began, or 0 if there are no hooks to ask. False when memory runs
 * out. */
bool rss_split(struct rss_split *split, const struct resident *resident, const page_run_list *new_pages,
               struct recording *recording, uint64_t read_at);
