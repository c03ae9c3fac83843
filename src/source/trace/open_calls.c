#include "source/trace/open_calls.h"

#include "base/ticks.h"

#include <string.h>
#include <unistd.h>

struct open_calls *_Atomic open_calls;

void caller_give_back(struct caller *caller, uint32_t count) {
    struct open_calls *all = open_calls;
    pthread_mutex_lock(&all->lock);
    for (; count > 0; count--) {
        const uint32_t record = caller->spares[--caller->spare_count];
        if (all->spare_count < MAX_OPEN_CALLS)
            all->spares[all->spare_count++] = record;
    }
    pthread_mutex_unlock(&all->lock);
}

bool caller_refill(struct caller *caller) {
    struct open_calls *all = open_calls;
    pthread_mutex_lock(&all->lock);
    while (caller->spare_count < SPARE_CALLS / 4 && (all->spare_count || all->used < MAX_OPEN_CALLS))
        caller->spares[caller->spare_count++] =
            all->spare_count ? all->spares[--all->spare_count] : all->used++;
    all->refused += !caller->spare_count;
    pthread_mutex_unlock(&all->lock);
    return caller->spare_count != 0;
}

static void release_activity(struct label_slot *activity) {
    activity->span = activity->last_sample = 0;
    label_table_release(activity);
}

static void end_caller(void *own) {
    struct caller *caller = own;
    caller_give_back(caller, caller->spare_count);
    if (caller->activity)
        release_activity(caller->activity);
    pthread_mutex_lock(&open_calls->lock);
    caller->next_free = open_calls->free_caller;
    open_calls->free_caller = caller;
    pthread_mutex_unlock(&open_calls->lock);
}

/* The child's one thread has a new id, and keeps its spans. Another thread may have been changing the spares.
 */
static void on_fork_in_child(void) {
    struct open_calls *all = open_calls;
    pthread_mutex_init(&all->lock, NULL);
    all->spare_count = 0;
    all->free_caller = NULL;
    struct caller *caller = pthread_getspecific(all->own_caller);
    if (!caller)
        return;
    const uint64_t span = caller->activity ? caller->activity->span : 0;
    if (caller->activity)
        release_activity(caller->activity);
    *caller = (struct caller){.tid = gettid()};
    if (span && activity_of_caller(caller))
        caller->activity->span = span;
    for (struct open_call *call = open_call_of(span); call; call = open_call_of(call->outer)) {
        call->tid = caller->tid;
        call->cpu_before = 0;
    }
}

static void reserve(void) {
    struct open_calls *all = pages_reserve(sizeof *all);
    if (!all || pthread_key_create(&all->own_caller, end_caller) != 0) {
        pages_release(all, sizeof *all);
        return;
    }
    pthread_mutex_init(&all->lock, NULL);
    ticks_init();
    open_calls = all;
    pthread_atfork(NULL, NULL, on_fork_in_child);
}

bool open_calls_prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, reserve);
    return open_calls != NULL;
}

struct caller *caller_new(void) {
    static _Atomic uint32_t made;
    if (!open_calls_prepare())
        return NULL;
    struct open_calls *all = open_calls;
    pthread_mutex_lock(&all->lock);
    struct caller *caller = all->free_caller;
    if (caller)
        all->free_caller = caller->next_free;
    else if (all->callers_used < MAX_CALLERS)
        caller = &all->callers[all->callers_used++];
    pthread_mutex_unlock(&all->lock);
    if (!caller)
        return NULL;
    *caller = (struct caller){gettid(), .stripe = made++};
    if (pthread_setspecific(open_calls->own_caller, caller) == 0)
        return caller;
    end_caller(caller);
    return NULL;
}

bool open_call_read(uint64_t token, struct open_call *copy) {
    const struct open_call *call = open_call_of(token);
    if (!call)
        return false;
    memcpy(copy, call, sizeof *copy);
    atomic_thread_fence(memory_order_acquire);
    return call->token == token;
}

struct label_slot *activity_of_caller(struct caller *caller) {
    if (!caller->activity && (caller->activity = activity_find(0, caller->tid)) != NULL)
        caller->activity->span = 0; /* of a thread of our parent's */
    if (!caller->activity)
        caller->activity = label_table_claim(&open_calls->activities, (uint64_t)caller->tid);
    return caller->activity;
}

struct label_slot *activity_find(uint64_t virtual_id, int32_t tid) {
    return label_table_find(&open_calls->activities, virtual_id ? virtual_owner(virtual_id) : (uint64_t)tid);
}

struct label_slot *activity_enter(uint64_t virtual_id, uint64_t now) {
    struct label_table *table = &open_calls->activities;
    struct label_slot *activity = activity_find(virtual_id, 0);
    if (!table->has_virtual)
        table->has_virtual = true;
    if (!activity && (activity = label_table_claim(table, virtual_owner(virtual_id))) != NULL)
        atomic_store_explicit(&activity->since, now, memory_order_relaxed);
    if (activity)
        activity->open_calls++;
    return activity;
}

void activity_leave(uint64_t virtual_id) {
    struct label_slot *activity = activity_find(virtual_id, 0);
    if (activity && --activity->open_calls == 0)
        release_activity(activity);
}
