/* Reads the label table for a sample. Signal-safe; needs the peek guard. */
#pragma once
#include "jvm/threads.h"
#include "sigsafe/store.h"

/* Returns the set of labels in force on a thread of this process. With `is_sample`, it also tells the thread
 * that it has been sampled. `thread` is the JVM's object for it, or 0. A tid of 0 is the calling thread. */
uint32_t read_thread_labels(struct store *store, const struct hotspot *vm, uintptr_t thread, int32_t tid,
                            bool is_sample);

/* Sets the origin of the sample times that threads are told, so that they match a JFR file's ticks. */
void set_sample_time_origin(uint64_t origin);

/* Like read_thread_labels, for a virtual thread that is not mounted. */
uint32_t read_virtual_labels(struct store *store, uint64_t java_id);

/* Whether any virtual thread has ever had a label. */
bool any_virtual_has_labels(void);

/* A sentence for the profile if labels were dropped, or else "". Static. */
const char *dropped_labels_note(void);
