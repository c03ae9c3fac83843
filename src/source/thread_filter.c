#include "source/thread_filter.h"

#include "base/proc.h"
#include "base/text.h"
#include "sigsafe/store.h"

/* A bit for each id that the kernel can give. A page of the bitmap costs no memory until a bit in it is
 * set. */
static _Atomic uint8_t chosen[THREAD_IDS / 8];
static _Atomic bool any_chosen;

void filter_choose(int32_t tid, bool wanted) {
    if (tid <= 0 || tid >= THREAD_IDS)
        return;
    any_chosen = true;
    if (wanted)
        chosen[tid / 8] |= (uint8_t)(1U << tid % 8);
    else
        chosen[tid / 8] &= (uint8_t) ~(1U << tid % 8);
}

void filter_forget_chosen(void) {
    for (size_t i = 0; any_chosen && i < COUNT_OF(chosen); i++)
        if (chosen[i])
            chosen[i] = 0;
    any_chosen = false;
}

bool filter_has_id(const struct thread_filter *filter, int32_t tid) {
    if (any_chosen && tid > 0 && tid < THREAD_IDS && chosen[tid / 8] >> tid % 8 & 1)
        return true;
    for (const struct id_range *range = filter->ranges; range < filter->ranges + filter->range_count; range++)
        if (tid >= range->first && tid <= range->last)
            return true;
    return !filter->active;
}

bool filter_has_name(const struct thread_filter *filter, const struct identity *thread,
                     const struct store *store, uint32_t record) {
    const char *name = thread->name;
    if (!name && record) {
        const struct thread_record *known = thread_record_at(store, record);
        const uint32_t stored = known->java_name ? known->java_name : known->os_name;
        name = stored ? table_key(&store->names, stored).bytes : NULL;
    }
    for (const char *pattern = filter->names; name && *pattern; pattern += strlen(pattern) + 1)
        if (pattern_fits(pattern, name))
            return true;
    return false;
}
