/* The traced calls and the spans that have begun and not ended, where any thread can read them. They outlive
 * runs. A record belongs to no thread, so a virtual thread can end on one carrier what it began on another.
 */
#pragma once
#include "sigsafe/label_table.h"
#include "source/trace/durations.h"

enum { OPEN_CALL_BITS = 18, MAX_OPEN_CALLS = 1 << OPEN_CALL_BITS, SPARE_CALLS = 16, MAX_CALLERS = 1 << 17 };

/* A span inherits them from the one around it. The two ids are in the byte order of W3C's trace context. */
struct span_ids {
    uint8_t trace[16], span[8];
    uint64_t handed_from;
};

struct open_call {
    _Alignas(64) _Atomic uint64_t token; /* while it is open: above 0, and different for each use */
    uint64_t start;                      /* in ticks */
    uint64_t cpu_before;                 /* of its thread; 0 if unknown */
    struct timed_name *name;             /* NULL for work that another thread has handed over */
    uint64_t virtual_id;                 /* 0 on a platform thread */
    int32_t tid;
    uint32_t uses;
    uint64_t outer; /* the token of the span that it hides, or of the traced call that it is within */
    uint32_t run;   /* of a traced call */
    _Atomic uint32_t recorded_use; /* equals `uses` from just before its end is recorded */

    /* Of a span */
    uint64_t inner;       /* the token of the latest span that has hidden it */
    uint64_t scope;       /* of its label */
    uint64_t last_sample; /* of its thread, as it began */
    _Atomic uint64_t handed_as;
    struct span_ids ids;
};

/* A platform thread's or a carrier's own state. */
struct caller {
    _Alignas(64) int32_t tid;
    uint32_t stripe;
    bool is_rewriting;       /* so its calls are ours, and not the program's */
    uint64_t innermost_call; /* its token */
    uint64_t cpu_time, cpu_read_at;
    struct label_slot *activity;
    struct caller *next_free;
    uint32_t spare_count, spares[SPARE_CALLS];
};

/* An activity is a thread's slot in a table like that of the labels. It has the token of the innermost
 * `span`, and the time of the `last_sample` by clock_now. A virtual thread has one only while it has
 * `open_calls`, which it has had `since` that tick. */
struct open_calls {
    struct open_call records[MAX_OPEN_CALLS];
    struct caller callers[MAX_CALLERS];
    _Atomic uint32_t used;
    _Atomic bool names_all_virtual;    /* there are spans that we learn of only at their end */
    _Atomic uint64_t refused;          /* for lack of a record */
    _Atomic uint64_t closed_elsewhere; /* spans, by another thread than their own */
    pthread_key_t own_caller;
    pthread_mutex_t lock; /* protects the spares and the callers */
    uint32_t spare_count, spares[MAX_OPEN_CALLS];
    struct label_table activities;
    struct caller *free_caller;
    uint32_t callers_used;
};

/* NULL until open_calls_prepare has succeeded. */
extern struct open_calls *_Atomic open_calls;
bool open_calls_prepare(void);

struct caller *caller_new(void);
bool caller_refill(struct caller *caller);
void caller_give_back(struct caller *caller, uint32_t count);

/* NULL when memory runs out. */
static inline struct caller *own_caller(void) {
    struct caller *caller = open_calls ? pthread_getspecific(open_calls->own_caller) : NULL;
    return caller ? caller : caller_new();
}

/* The caller fills the record, and then calls open_call_publish. NULL if there is none left. */
static inline struct open_call *open_call_take(struct caller *caller) {
    return caller->spare_count || caller_refill(caller)
               ? &open_calls->records[caller->spares[--caller->spare_count]]
               : NULL;
}

static inline uint64_t open_call_publish(struct open_call *call) {
    const uint64_t token =
        (++call->uses + UINT64_C(1)) << OPEN_CALL_BITS | (uint64_t)(call - open_calls->records);
    atomic_store_explicit(&call->token, token, memory_order_release);
    return token;
}

/* NULL if the token is of no open call. Signal-safe. */
static inline struct open_call *open_call_of(uint64_t token) {
    struct open_call *call = token && open_calls ? &open_calls->records[token % MAX_OPEN_CALLS] : NULL;
    return call && atomic_load_explicit(&call->token, memory_order_acquire) == token ? call : NULL;
}

static inline void open_call_release(struct caller *caller, struct open_call *call) {
    atomic_store_explicit(&call->token, 0, memory_order_release);
    if (caller->spare_count == SPARE_CALLS)
        caller_give_back(caller, SPARE_CALLS / 2);
    caller->spares[caller->spare_count++] = (uint32_t)(call - open_calls->records);
}

/* Copies a record that its thread may be closing. False if it is not open. Signal-safe. */
bool open_call_read(uint64_t token, struct open_call *copy);

/* Of the calling platform thread. NULL if there is no room. */
struct label_slot *activity_of_caller(struct caller *caller);

/* Of the virtual thread, or with an id of 0 of that platform thread. NULL if it has none. Signal-safe. */
struct label_slot *activity_find(uint64_t virtual_id, int32_t tid);

/* Counts one more open call of a virtual thread. NULL if there is no room. */
struct label_slot *activity_enter(uint64_t virtual_id, uint64_t now);
void activity_leave(uint64_t virtual_id);
