/* Copies a store's entries, or derives new ones from them, for memory that is tracked after it was sampled.
 * Not signal-safe, but handlers may run meanwhile. Each function returns 0 when the store is full. */
#pragma once
#include "base/hash_table.h"
#include "source/recorder.h"

/* Set the first two, and zero the rest. Clear the map in the end. */
struct entry_copier {
    const struct recording *from;
    struct recording *to;
    struct idmap copies;
};

/* The same sample in the other recording. A handle of any recording but `from` is given back as it is. */
sample_handle copy_sample(struct entry_copier *copier, sample_handle sample);

/* The same entry with a note, such as "[malloc]", as its root frame. */
uint32_t entry_under_note(struct recording *recording, uint32_t entry, const char *note);

/* An entry whose whole stack is one note, or two. */
uint32_t entry_of_notes(struct recording *recording, unsigned event, const char *root,
                        const char *leaf_or_null);
