/* Which lock a thread waits for, and who has it. Needs the peek guard. */
#pragma once
#include "jvm/threads.h"

struct contention {
    struct reading reading;
    uintptr_t monitor;       /* the JVM's, or 0 for a lock of java.util.concurrent */
    uintptr_t object, klass; /* both 0 if the object has just moved */
};

/* Each returns false if the thread is not waiting for a lock, as when it is idle in a pool. */

/* `thread` is a JavaThread that waits in the JVM. */
bool contention_of_thread(const struct hotspot *vm, uintptr_t thread, struct contention *contention);

/* `object` is a virtual thread that is not mounted. */
bool contention_of_unmounted(const struct hotspot *vm, uintptr_t object, bool on_monitor,
                             struct contention *contention);

/* If there is no holder, or several, or it cannot be found, the result has no id and is not virtual. */
struct identity contention_holder(struct contention *contention, char *name);
