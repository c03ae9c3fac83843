/* Keeps the records of sampled threads, with their names. Needs the peek guard. */
#pragma once
#include "jvm/java.h"
#include "sigsafe/store.h"
#include "source/thread_filter.h"

/* The thread's record, or 0 when the store is full. It keeps an earlier name if there is none now.
 * Signal-safe. */
uint32_t thread_names_note(struct store *store, const struct identity *thread);

/* Like thread_names_note, for the thread that identify_thread finds. A tid of 0 is the calling thread. */
uint32_t thread_names_note_running(struct store *store, const struct hotspot *vm, uintptr_t thread,
                                   int32_t tid, char *workspace);

/* Asks the JVM for the present names of the threads that have records, or of all. Not signal-safe. */
void thread_names_refresh(const struct java *java, struct store *store, bool all);
