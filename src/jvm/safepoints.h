/* Tells whether the JVM is at a safepoint, and who keeps it waiting. Needs the peek guard. */
#pragma once
#include "jvm/threads.h"
#include "native/modules.h"

/* The address of the JVM's count, which rises as a safepoint begins and as it ends; or 0. Not signal-safe. */
uintptr_t safepoints_find_counter(const struct hotspot *vm, struct modules *modules);

/* From JDK 13 on, the count is odd while the JVM waits for the threads. In earlier releases, it becomes odd
 * only once they have stopped. */
static inline bool safepoint_count_is_waiting(const struct hotspot *vm, uint32_t count) {
    return count % 2 == (vm->layout.release >= 13);
}

/* Whether it runs Java code or the JVM's own, so that a safepoint must wait for it. Signal-safe. */
static inline bool thread_delays_safepoint(const struct hotspot *vm, uintptr_t thread) {
    const intptr_t state = field_signed(thread, vm->layout.thread_state);
    return state == vm->layout.state_java || state == vm->layout.state_vm;
}
