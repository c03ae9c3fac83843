/* What the engines have recorded: the store of samples, and the other data of a run. */
#pragma once
#include "base/gauges.h"
#include "base/growth.h"
#include "base/hash_table.h"
#include "base/process_sample.h"
#include "jvm/walk.h"
#include "native/symbol_cache.h"
#include "sigsafe/store.h"
#include "source/user_events.h"

enum { SERIAL_BITS = 28 };

/* The allocation of a native block, or with no entry its free. */
struct block_event {
    uint32_t entry;
    uint64_t address, time, value;
};

struct byte_reading {
    const char *name; /* static */
    uint64_t time, value;
};

/* The gauges at one time. Those that are times or loads count nanoseconds since some earlier moment. */
struct gauge_reading {
    uint64_t time, values[GAUGES];
    uint32_t known; /* a bit for each */
    uint32_t processors;
    bool is_first; /* the time since the reading before it was not part of the run */
};

/* Its key and its value are in the store's names. */
struct stored_fact {
    uint32_t key, value;
};

/* How many calls or spans of one name took about so long. */
struct duration_tally {
    const char *name; /* it lasts as long as the process */
    enum event_id event;
    enum call_outcome outcome;
    uint64_t duration, count;
};

struct unfinished_call {
    const char *name; /* it lasts as long as the process */
    enum event_id event;
    uint32_t entry; /* 0 if it is only counted */
    struct timed_amount amount;
    uint64_t token; /* of its open call */
};

/* The data of one or more runs, in the form that handlers write. It outlives them. */
struct recording {
    uint32_t serial; /* differs from that of every other recording, and from 0 */
    struct store *store;
    struct modules *modules;
    struct symbol_cache *symbols; /* not for handlers */
    struct walker walker;
    struct user_log *user_log; /* not for handlers */

    /* Only the engines' `maintain` and `flush` write these. Their times are by clock_now. */
    holding_list snapshots[EVENT_PERF];     /* each id is an entry of the store, or 0 */
    ARRAY(struct block_event) block_events; /* until they are drained */
    ARRAY(struct byte_reading) series;
    ARRAY(struct gauge_reading) readings;
    ARRAY(struct process_sample) processes; /* their texts are in the store's names */
    ARRAY(struct stored_fact) facts;
    struct bytes jdk_recording; /* whole chunks of JFR */
    ARRAY(struct duration_tally) durations;
    struct row_index duration_index;
    ARRAY(struct unfinished_call) unfinished; /* each flush replaces those of the present run */
    struct idmap sites;                       /* a cache, by stack; see memory/site.h */
};

/* The caller owns the result, if not NULL; `vm` must outlive it. Needs the peek guard. */
struct recording *recording_new(const struct hotspot *vm, size_t max_bytes);
void recording_free(struct recording *recording_or_null);

static inline const struct sample_key *recording_key(const struct recording *recording, uint32_t entry) {
    return table_key(&recording->store->samples, entry).bytes;
}
