/* --leak: the native blocks that a recording allocates and never frees. */
#pragma once
#include "base/error.h"
#include "profile/merge.h"

/* Adds up the blocks of one chunk that were freed in it, so that they no longer take a row each. Its frees
 * are those from `first_free` on. Failures set the profile's out_of_memory. */
void leaks_match(struct merger *merger, uint32_t first_free, uint64_t start, uint64_t end);

/* Call once all inputs are read. Keeps only the blocks that were not freed, as the event nativelive. Blocks
 * allocated after `last_allocation` are left out, since they may simply not have been freed yet. */
bool leaks_find(struct merger *merger, uint64_t last_allocation, struct error *error);
