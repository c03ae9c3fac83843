/* Picks the threads that the user asked for. Signal-safe. */
#pragma once
#include "base/settings.h"
#include "jvm/threads.h"
#include "sigsafe/store.h"

bool filter_has_id(const struct thread_filter *filter, int32_t tid);

/* Adds a thread to every filter, or takes it out again, until filter_forget_chosen. */
void filter_choose(int32_t tid, bool wanted);
void filter_forget_chosen(void);

/* If the identity has no name, this uses the name in the thread's record, which may be 0. */
bool filter_has_name(const struct thread_filter *filter, const struct identity *thread,
                     const struct store *store, uint32_t record);
