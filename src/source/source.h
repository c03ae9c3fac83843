/* What decides when a sample is taken. Every engine sits behind this interface. */
#pragma once
#include "base/error.h"
#include "source/recorder.h"

enum { EVENT_CPU };

/* What really runs, which may be less than was asked for. */
struct source_info {
    const char *engine; /* static */
    uint64_t interval;
    char choice[256];    /* why it is not the first choice, or empty */
    char shortfall[256]; /* what it could not cover so far, or empty */
};

struct source {
    struct source_info info;

    /* Upkeep, about ten times a second, always on one thread of ours. May be NULL. */
    void (*tend)(struct source *source);

    /* Ends sampling and frees the source. False if a handler is stuck in it, so that the recorder and the
     * recording must be leaked. */
    bool (*stop)(struct source *source);
};
