/* The labels that tie a sample to the call or the span in which it was taken. Signal-safe; needs the peek
 * guard. */
#pragma once
#include "jvm/threads.h"
#include "sigsafe/store.h"
#include "source/trace/open_calls.h"

/* Each returns the set with the labels added, or unchanged if there are none. */

/* For a thread of this process. Also tells the thread that it has been sampled, which is all that it does
 * without `wants_ids`. `thread` is the JVM's object for it, or 0. A tid of 0 is the calling thread. */
uint32_t add_thread_call_labels(struct store *store, uint32_t set, const struct hotspot *vm, uintptr_t thread,
                                int32_t tid, bool wants_ids);

/* Likewise for a virtual thread that is not mounted. */
uint32_t add_virtual_call_labels(struct store *store, uint32_t set, uint64_t virtual_id, bool wants_ids);

/* For the span itself, or for a call that has only a virtual id. */
uint32_t add_own_labels(struct store *store, uint32_t set, const struct open_call *call, uint64_t age);

/* Whether a virtual thread may have such labels. */
static inline bool any_virtual_has_calls(void) {
    return open_calls && (open_calls->activities.has_virtual || open_calls->names_all_virtual);
}
