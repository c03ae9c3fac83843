/* Which lock a thread waits for, and who has it. Needs the peek guard. */
#pragma once
#include "jvm/threads.h"

struct contention {
    struct reading reading;
    uintptr_t monitor;       /* the JVM's, or 0 for a lock of java.util.concurrent */
    uintptr_t object, klass; /* both 0 if the object has just moved */
};

/* Each is false if the wait is not for a lock, as an idle pool's is not. */

/* `thread` is a JavaThread that waits in the JVM. */
bool contention_of_thread(const struct hotspot *vm, uintptr_t thread, struct contention *contention);

/* `object` is a virtual thread that is not mounted. */
bool contention_of_unmounted(const struct hotspot *vm, uintptr_t object, bool on_monitor,
                             struct contention *contention);

/* It has no id and is not virtual if there is no holder, or several, or it cannot be found. */
struct identity contention_holder(struct contention *contention, char *name);
