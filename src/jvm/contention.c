#include "jvm/contention.h"

#include "base/array.h"
#include "base/clock.h"

#include <stdatomic.h>

enum { SEARCH_REST_FACTOR = 20 };

/* The object's mark word points back to its monitor, which lets us detect a stale address. That is not so
 * where the mark must hold the class. */
static void read_monitor(struct contention *contention, uintptr_t monitor) {
    const struct hotspot *vm = contention->reading.vm;
    struct reading reading = contention->reading;
    const uintptr_t object = heap_held(&reading, monitor, vm->layout.monitor_object),
                    mark = object ? peek64(object) : 0;
    const bool confirmed =
        (mark & (uintptr_t)vm->layout.mark_lock_mask) == (uintptr_t)vm->layout.mark_has_monitor &&
        (mark - (uintptr_t)vm->layout.mark_has_monitor == monitor || heap_is_sure(&reading));
    contention->monitor = monitor;
    contention->object = confirmed ? object : 0;
    contention->klass = object_class(vm, contention->object);
}

static bool read_blocker(struct contention *contention, uintptr_t thread_object) {
    static const char *const locks[] = {"java/util/concurrent/locks/Reentrant",
                                        "java/util/concurrent/locks/StampedLock",
                                        "java/util/concurrent/Semaphore"};
    const struct hotspot *vm = contention->reading.vm;
    contention->object = thread_park_blocker(&contention->reading, thread_object);
    contention->klass = object_class(vm, contention->object);
    for (size_t i = 0; contention->klass && i < COUNT_OF(locks); i++)
        if (klass_name_starts_with(&vm->layout, contention->klass, locks[i]))
            return true;
    return false;
}

bool contention_of_thread(const struct hotspot *vm, uintptr_t thread, struct contention *contention) {
    if (!thread_waits_in_jvm(vm, thread) || !thread_anchor_sp(vm, thread))
        return false;
    *contention = (struct contention){.reading = heap_begin(vm)};
    const uintptr_t monitor = field_word(thread, vm->layout.thread_pending_monitor);
    if (monitor)
        read_monitor(contention, monitor);
    return monitor || read_blocker(contention, thread_running_object(&contention->reading, thread));
}

/* No table describes an ObjectWaiter, so its monitor counts only if the word before leads back to the thread.
 */
bool contention_of_unmounted(const struct hotspot *vm, uintptr_t object, bool on_monitor,
                             struct contention *contention) {
    enum { WAITER_THREAD = 24, WAITER_MONITOR = 32 };
    static struct known_class virtual_class = {.name = "java/lang/VirtualThread"};
    static struct known_field waiter_field = {&virtual_class, "objectWaiter", 0};
    *contention = (struct contention){.reading = heap_begin(vm)};
    if (!on_monitor)
        return read_blocker(contention, object);
    const uintptr_t waiter = object_long(vm, object, &waiter_field);
    if (waiter && heap_root(&(struct reading){.vm = vm}, peek64(waiter + WAITER_THREAD)) == object)
        read_monitor(contention, peek64(waiter + WAITER_MONITOR));
    return true;
}

static bool has_on_lock_stack(const struct hotspot *vm, uintptr_t thread, uintptr_t object) {
    const uintptr_t stack = thread + vm->layout.thread_lock_stack.place,
                    base = stack + vm->layout.lock_stack_base.place;
    const uintptr_t top = thread + field_unsigned(stack, vm->layout.lock_stack_top);
    for (uintptr_t slot = base; object && slot < top && slot < stack + vm->layout.lock_stack_size;
         slot += sizeof slot)
        if (peek64(slot) == object)
            return true;
    return false;
}

/* An owner is a JavaThread or an address in its stack, and since JDK 24 a Java thread's id. An anonymous one
 * is whoever has the object on its lock stack. */
static bool owns(const struct contention *contention, uintptr_t owner, uintptr_t thread) {
    const struct hotspot *vm = contention->reading.vm;
    const struct layout *layout = &vm->layout;
    if (owner == (uintptr_t)layout->owner_anonymous && layout->thread_lock_stack.width)
        return has_on_lock_stack(vm, thread, contention->object) ||
               (layout->monitor_stack_locker.width &&
                thread_stack_holds(vm, thread,
                                   field_word(contention->monitor, layout->monitor_stack_locker)));
    if (layout->thread_owner_id.width)
        return field_word(thread, layout->thread_owner_id) == owner;
    return owner == thread || thread_stack_holds(vm, thread, owner);
}

/* The search delays the waiting thread. So with very many threads it skips most of them, but never the recent
 * owners. */
static uintptr_t find_owner(const struct contention *contention, uintptr_t owner, bool *searched) {
    static _Atomic uintptr_t recent[16];
    static _Atomic unsigned found_so_far;
    static _Atomic uint64_t next_search;
    const struct hotspot *vm = contention->reading.vm;
    uintptr_t thread;
    for (size_t i = 0; i < COUNT_OF(recent) && (thread = recent[i]) != 0; i++)
        if (owns(contention, owner, thread) && thread_running_object(&(struct reading){.vm = vm}, thread))
            return thread;
    const uint64_t begun = clock_now();
    if (!(*searched = begun >= next_search))
        return 0;
    const uint64_t cpu_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct thread_cursor cursor = threads_begin(vm);
    while ((thread = threads_next(&cursor)) != 0 && !owns(contention, owner, thread)) {
    }
    next_search = begun + (clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * SEARCH_REST_FACTOR;
    if (thread)
        recent[found_so_far++ % COUNT_OF(recent)] = thread;
    return thread;
}

struct identity contention_holder(struct contention *contention, char *name) {
    static struct known_class synchroniser = {.name =
                                                  "java/util/concurrent/locks/AbstractOwnableSynchronizer"};
    static struct known_field exclusive_owner = {&synchroniser, "exclusiveOwnerThread", 0};
    struct reading *reading = &contention->reading;
    const struct hotspot *vm = reading->vm;
    if (!contention->monitor)
        return identify_object(reading, object_reference(reading, contention->object, &exclusive_owner),
                               name);
    const uintptr_t owner = field_word(contention->monitor, vm->layout.monitor_owner);
    const bool is_thread = owner > (uintptr_t)vm->layout.owner_deflater;
    bool searched = false;
    const uintptr_t thread = is_thread || owner == (uintptr_t)vm->layout.owner_anonymous
                                 ? find_owner(contention, owner, &searched)
                                 : 0;
    if (thread)
        return identify_thread(vm, thread, hotspot_thread_id(vm, thread), name);
    /* If no platform thread runs the thread with that id, and the id still owns the monitor, the owner is an
     * unmounted virtual thread. */
    return (struct identity){.is_virtual =
                                 searched && vm->layout.thread_owner_id.width && is_thread &&
                                 field_word(contention->monitor, vm->layout.monitor_owner) == owner &&
                                 threads_include_virtual(vm)};
}
