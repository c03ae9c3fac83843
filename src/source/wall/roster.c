#include "source/wall/roster.h"

#include "base/proc.h"

#include <stdlib.h>

static struct watched *add(struct roster *roster, pid_t tid) {
    const uint32_t index = roster->first_free ? roster->first_free - 1 : roster->slots_used;
    if (index == TOKEN_SLOTS || !idmap_put(&roster->slot_by_tid, (uint64_t)tid, index))
        return NULL;
    struct watched *watched = &roster->slots[index];
    roster->slots_used += !roster->first_free;
    roster->first_free = roster->first_free ? watched->next_free : 0;
    roster->count++;
    *watched = (struct watched){.subject.tid = tid};
    return watched;
}

void roster_remove(struct roster *roster, struct watched *watched) {
    idmap_remove(&roster->slot_by_tid, (uint64_t)watched->subject.tid);
    watched->subject.tid = 0;
    watched->next_free = roster->first_free;
    roster->first_free = (uint32_t)(watched - roster->slots) + 1;
    roster->count--;
}

static void match_all(struct roster *roster, const struct hotspot *vm) {
    struct thread_cursor cursor = threads_begin(vm);
    uint32_t index;
    for (uintptr_t thread; (thread = threads_next(&cursor)) != 0;)
        if (idmap_get(&roster->slot_by_tid, (uint64_t)hotspot_thread_id(vm, thread), &index))
            roster->slots[index].subject.java_thread = thread;
}

/* Whatever joins the list becomes its newest. */
void roster_match_java_threads(struct roster *roster, const struct hotspot *vm) {
    struct thread_cursor cursor = threads_begin(vm);
    const uintptr_t newest = threads_next(&cursor);
    if (!newest)
        return;
    const uint64_t digest =
        newest ^ (uint64_t)hotspot_thread_id(vm, newest) << 40 ^ field_unsigned(0, vm->layout.thread_count);
    if (digest != roster->java_threads_seen)
        match_all(roster, vm);
    roster->java_threads_seen = digest;
}

bool roster_update(struct roster *roster, const struct hotspot *vm, void (*on_new)(struct watched *, void *),
                   void *context) {
    if (roster->count && proc_count_own_threads() == roster->count)
        return true;
    pid_list threads = {0};
    const bool listed = proc_list_own_threads(&threads);
    uint32_t added = 0, index;
    for (uint32_t i = 0; i < threads.count; i++)
        if (!idmap_get(&roster->slot_by_tid, (uint64_t)threads.items[i], &index) &&
            add(roster, threads.items[i]))
            threads.items[added++] = threads.items[i];
    if (added)
        match_all(roster, vm);
    for (uint32_t i = 0; i < added; i++)
        if (idmap_get(&roster->slot_by_tid, (uint64_t)threads.items[i], &index))
            on_new(&roster->slots[index], context);
    free(threads.items);
    return listed;
}
