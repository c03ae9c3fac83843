/* Keeps the records of sampled threads, with their names, and picks the threads that the user asked for.
 * Needs the peek guard. */
#pragma once
#include "base/settings.h"
#include "jvm/java.h"
#include "sigsafe/store.h"

/* The thread's record, or 0 when the store is full. It keeps an earlier name if there is none now.
 * Signal-safe, like the next four. */
uint32_t thread_names_note(struct store *store, const struct identity *thread);

bool filter_has_id(const struct thread_filter *filter, int32_t tid);

/* Adds a thread to every filter, or takes it out again, until filter_forget_chosen. */
void filter_choose(int32_t tid, bool wanted);
void filter_forget_chosen(void);

/* By the name in the record, which may be 0, if the identity has none. */
bool filter_has_name(const struct thread_filter *filter, const struct identity *thread,
                     const struct store *store, uint32_t record);

/* Asks the JVM for the present names of the threads that have records, or of all. Not signal-safe. */
void thread_names_refresh(const struct java *java, struct store *store, bool all);
