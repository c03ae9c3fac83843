/* The pieces that the agent sends during a run, kept in case the process dies. */
#pragma once
#include "profile/window.h"

/* Zero-initialised is empty. */
struct partial_profile {
    struct merger merger;
    uint64_t table_bytes;                    /* all but the samples and intervals, whose number is bounded */
    struct profile *earlier[EARLIER_SLICES]; /* of a window, newest first; any may be NULL */
};

void partial_profile_add(struct partial_profile *partial, const char *bytes, size_t size);

/* What follows is of a window's next slice. */
void partial_profile_begin_slice(struct partial_profile *partial);

/* Empties it. The caller owns the result, which is NULL if nothing of use has come. A window of 0 is all. */
struct profile *partial_profile_take(struct partial_profile *partial, uint64_t window);

static inline bool partial_profile_is_empty(const struct partial_profile *partial) {
    return !partial->merger.profile && !partial->earlier[0];
}

void partial_profile_clear(struct partial_profile *partial);
