/* Reads HotSpot's JavaThreads, and the Thread objects behind them. Signal-safe; needs the peek guard. */
#pragma once
#include "jvm/heap.h"

enum { THREAD_NAME_BYTES = 2048 }; /* a longer name is cut */

/* Whom a sample belongs to. */
struct identity {
    int32_t tid; /* a virtual thread has its carrier's, or 0 */
    bool is_virtual;
    uint64_t java_id; /* 0 if unknown; that of a virtual thread without `name` may be from an old copy */
    const char *name; /* NULL if it cannot be read for sure */
};

/* Identifies the thread, or the virtual thread that is mounted on it. `thread` may be 0, or not a JavaThread.
 * `name` must have THREAD_NAME_BYTES. */
struct identity identify_thread(const struct hotspot *vm, uintptr_t thread, int32_t tid, char *name);

/* Like identify_thread, from a Thread object. For any other object, the result has no id and is not
 * virtual. */
struct identity identify_object(struct reading *reading, uintptr_t object, char *name);

/* A number whose high bits change when identify_thread's answer does, and which is far cheaper. 0 if none. */
uint64_t thread_fingerprint(const struct hotspot *vm, uintptr_t thread);

/* The Thread object of whoever runs on it now, or 0. */
uintptr_t thread_running_object(struct reading *reading, uintptr_t thread);

/* The Java id of whoever runs on it now, or 0. */
uint64_t thread_running_id(const struct hotspot *vm, uintptr_t thread);

/* Returns the Thread object's parkBlocker, or 0. */
uintptr_t thread_park_blocker(struct reading *reading, uintptr_t object);

bool thread_carries_virtual(const struct hotspot *vm, uintptr_t thread);

/* Whether the application has made a virtual thread yet. */
bool threads_include_virtual(const struct hotspot *vm);

/* Whether the thread is inside the JVM, and waits there or is about to. */
static inline bool thread_waits_in_jvm(const struct hotspot *vm, uintptr_t thread) {
    return thread && field_signed(thread, vm->layout.thread_state) == vm->layout.state_blocked;
}

static inline bool thread_stack_holds(const struct hotspot *vm, uintptr_t thread, uintptr_t address) {
    return field_word(thread, vm->layout.thread_stack_base) - address <=
           field_word(thread, vm->layout.thread_stack_size);
}

/* Where its Java frames end, or 0 while it runs Java code, or has none, or is no JavaThread. */
static inline uintptr_t thread_anchor_sp(const struct hotspot *vm, uintptr_t thread) {
    const uintptr_t sp =
        thread ? field_word(thread + vm->layout.thread_anchor.place, vm->layout.anchor_sp) : 0;
    return sp && thread_stack_holds(vm, thread, sp) ? sp : 0;
}

/* The bytes that the thread has allocated, by the JVM's own count. */
uint64_t thread_allocated_bytes(const struct hotspot *vm, uintptr_t thread);

/* Iterates over the JVM's threads, newest first, without a lock. So any thread that it returns may already
 * have been freed. */
struct thread_cursor {
    const struct hotspot *vm;
    uintptr_t next;
    uint32_t left;
};

struct thread_cursor threads_begin(const struct hotspot *vm);

/* 0 at the end. */
uintptr_t threads_next(struct thread_cursor *cursor);

/* The JavaThread with the kernel's id, or 0. It searches the whole list. */
uintptr_t threads_find(const struct hotspot *vm, int32_t tid);
