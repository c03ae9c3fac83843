#include "source/lock/waits.h"

#include "source/lock/holder_wakeup.h"

/* With a single list, its mutex would be the most contended lock in the process. The lists outlive a run,
 * since a wait can. */
enum { LISTS = 64 };
static struct list {
    _Alignas(64) pthread_mutex_t lock; /* all zeros is unlocked */
    struct lock_wait *first;
} lists[LISTS];

static struct list *lock_list(int32_t key) {
    struct list *list = &lists[(uint32_t)key % LISTS];
    pthread_mutex_lock(&list->lock);
    return list;
}

void waits_add(struct lock_wait *wait) {
    struct list *list = lock_list(wait->tid);
    wait->next = list->first;
    wait->link = &list->first;
    if (wait->next)
        wait->next->link = &wait->next;
    list->first = wait;
    pthread_mutex_unlock(&list->lock);
    holder_wakeup_send();
}

void waits_remove(struct lock_wait *wait) {
    struct list *list = lock_list(wait->tid);
    *wait->link = wait->next;
    if (wait->next)
        wait->next->link = wait->link;
    pthread_mutex_unlock(&list->lock);
}

bool waits_include(int32_t tid) {
    struct list *list = lock_list(tid);
    const struct lock_wait *wait = list->first;
    while (wait && wait->tid != tid)
        wait = wait->next;
    pthread_mutex_unlock(&list->lock);
    return wait != NULL;
}

void waits_each(void (*visit)(struct lock_wait *wait, void *context), void *context) {
    for (int32_t i = 0; i < LISTS; i++) {
        struct list *list = lock_list(i);
        for (struct lock_wait *wait = list->first; wait; wait = wait->next)
            visit(wait, context);
        pthread_mutex_unlock(&list->lock);
    }
}
