#include "jvm/threads.h"

enum { MAX_THREADS = 1 << 20 };

static struct known_class thread_class = {.name = "java/lang/Thread"},
                          virtual_class = {.name = "java/lang/VirtualThread"};
static struct known_field name_field = {&thread_class, "name", 0}, id_field = {&thread_class, "tid", 0},
                          native_part = {&thread_class, "eetop", 0},
                          park_blocker = {&thread_class, "parkBlocker", 0};

/* The result is garbage if the thread is not a JavaThread. */
static uintptr_t unchecked_object(struct reading *reading, uintptr_t thread) {
    const struct layout *layout = &reading->vm->layout;
    const struct vm_field field =
        layout->thread_mounted_object.width ? layout->thread_mounted_object : layout->thread_object;
    return thread ? heap_held(reading, thread, field) : 0;
}

uintptr_t thread_running_object(struct reading *reading, uintptr_t thread) {
    const struct hotspot *vm = reading->vm;
    const uintptr_t object = unchecked_object(reading, thread);
    return object_long(vm, object, &native_part) == thread || object_is(vm, object, &virtual_class) ? object
                                                                                                    : 0;
}

/* JDK 21 makes the carrier the current thread at times when a virtual thread's frames are on it: around each
 * yield, and to wake another or set a timer. The continuation's task still knows the virtual thread. */
static uintptr_t carried_object(const struct hotspot *vm, uintptr_t carrier) {
    static struct known_class continuation_class = {.name = "jdk/internal/vm/Continuation"},
                              task_class = {.name = "java/lang/VirtualThread$VThreadContinuation$1"};
    static struct known_field continuation = {&thread_class, "cont", 0},
                              task = {&continuation_class, "target", 0},
                              owner = {&task_class, "val$vthread", 0};
    struct reading reading = {.vm = vm};
    const uintptr_t running = object_reference(&reading, carrier, &continuation),
                    carried = object_reference(&reading, object_reference(&reading, running, &task), &owner);
    return reading.doubtful ? 0 : carried; /* nothing makes ZGC heal these references */
}

/* Since JDK 24 the id is outside the heap too, where no collector can hide it. The handles tell a JavaThread
 * from the JVM's other threads. An old copy of a Thread object has the right id. */
uint64_t thread_running_id(const struct hotspot *vm, uintptr_t thread) {
    const struct layout *layout = &vm->layout;
    if (!layout->thread_owner_id.width) {
        const uintptr_t running = thread_running_object(&(struct reading){.vm = vm}, thread),
                        carried = object_is(vm, running, &virtual_class) ? 0 : carried_object(vm, running);
        return object_long(vm, carried ? carried : running, &id_field);
    }
    const uintptr_t own = field_word(thread, layout->thread_object),
                    mounted = field_word(thread, layout->thread_mounted_object);
    return own && mounted && peek64(own) && peek64(mounted) ? field_word(thread, layout->thread_owner_id) : 0;
}

struct identity identify_object(struct reading *reading, uintptr_t object, char *name) {
    const struct hotspot *vm = reading->vm;
    const uintptr_t thread = object_long(vm, object, &native_part);
    struct identity identity = {.tid = thread ? hotspot_thread_id(vm, thread) : 0,
                                .is_virtual = object_is(vm, object, &virtual_class),
                                .java_id = object_long(vm, object, &id_field)};
    if (!heap_is_sure(reading))
        return (struct identity){.is_virtual = identity.is_virtual,
                                 .java_id = identity.is_virtual ? identity.java_id : 0};
    /* A thread that attaches again has its new name before its new id, so the new name could be recorded for
     * its old id. */
    if (identity.java_id &&
        string_read(reading, object_reference(reading, object, &name_field), name, THREAD_NAME_BYTES) &&
        heap_is_sure(reading))
        identity.name = name;
    return identity;
}

struct identity identify_thread(const struct hotspot *vm, uintptr_t thread, int32_t tid, char *name) {
    struct identity identity = {0};
    if (thread) {
        struct reading reading = heap_begin(vm);
        identity = identify_object(&reading, thread_running_object(&reading, thread), name);
    }
    identity.tid = tid;
    return identity;
}

/* A String does not change, and no other takes its address before the next collection. */
uint64_t thread_fingerprint(const struct hotspot *vm, uintptr_t thread) {
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    const uintptr_t object = unchecked_object(&(struct reading){.vm = vm}, thread),
                    name_at = object + name_field.offset;
    if (!object || !id_field.offset || name_at == object)
        return 0;
    const uint64_t name = vm->heap.narrow_references ? peek32(name_at) : peek64(name_at);
    return ((peek64(object + id_field.offset) * odd + name) * odd + heap_collections(vm)) * odd;
}

uintptr_t thread_park_blocker(struct reading *reading, uintptr_t object) {
    return object_reference(reading, object, &park_blocker);
}

bool thread_carries_virtual(const struct hotspot *vm, uintptr_t thread) {
    return object_is(vm, thread_running_object(&(struct reading){.vm = vm}, thread), &virtual_class);
}

/* The JVM loads the class at its start, and initialises it on first use. */
bool threads_include_virtual(const struct hotspot *vm) {
    struct thread_cursor cursor = threads_begin(vm);
    for (uintptr_t thread; !thread_class.klass && (thread = threads_next(&cursor)) != 0;)
        thread_running_object(&(struct reading){.vm = vm}, thread);
    const uintptr_t base = klass_child(&vm->layout, thread_class.klass, "java/lang/BaseVirtualThread");
    const uintptr_t klass = klass_child(&vm->layout, base, virtual_class.name);
    return klass && peek8(klass + vm->layout.class_state.place) == vm->layout.class_initialised;
}

uint64_t thread_allocated_bytes(const struct hotspot *vm, uintptr_t thread) {
    const struct layout *layout = &vm->layout;
    const uintptr_t tlab = thread + layout->thread_tlab.place;
    return field_word(thread, layout->thread_allocated) + field_word(tlab, layout->tlab_top) -
           field_word(tlab, layout->tlab_start);
}

/* Up to JDK 12 it is a linked list, and after that an array with the newest last. */
struct thread_cursor threads_begin(const struct hotspot *vm) {
    const struct layout *layout = &vm->layout;
    if (!layout->threads.width)
        return (struct thread_cursor){.vm = vm};
    const uintptr_t list = field_word(0, layout->threads);
    if (layout->thread_next.width)
        return (struct thread_cursor){vm, list, MAX_THREADS};
    return (struct thread_cursor){vm, field_word(list, layout->list_threads),
                                  (uint32_t)field_signed(list, layout->list_length) % MAX_THREADS};
}

uintptr_t threads_next(struct thread_cursor *cursor) {
    const struct vm_field link = cursor->vm->layout.thread_next;
    if (!cursor->left || !cursor->next)
        return 0;
    cursor->left--;
    if (!link.width)
        return peek64(cursor->next + cursor->left * sizeof(uintptr_t));
    const uintptr_t thread = cursor->next;
    cursor->next = field_word(thread, link);
    return thread;
}

uintptr_t threads_find(const struct hotspot *vm, int32_t tid) {
    if (!hotspot_is_present(vm))
        return 0;
    struct thread_cursor cursor = threads_begin(vm);
    uintptr_t thread;
    while ((thread = threads_next(&cursor)) != 0 && hotspot_thread_id(vm, thread) != tid)
        continue;
    return thread;
}
