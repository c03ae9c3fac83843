/* The data of one or more runs, in the form that handlers write. It outlives them. */
#pragma once
#include "jvm/walk.h"
#include "native/symbol_cache.h"
#include "source/user_events.h"

struct recording {
    uint32_t serial; /* differs from that of every other recording, and from 0 */
    struct store *store;
    struct modules *modules;
    struct symbol_cache *symbols; /* not for handlers */
    struct walker walker;
    struct user_log *user_log; /* not for handlers */
};

/* The caller owns the result, if not NULL; `vm` must outlive it. Needs the peek guard. */
struct recording *recording_new(const struct hotspot *vm, size_t max_bytes);
void recording_free(struct recording *recording_or_null);
