#include "source/alloc/countdown.h"

#include "jvm/layout.h"
#include "jvm/sampling_tool.h"

enum { FIRST_RELEASE = 11, MOST_THREADS_WITH_BIASED_LOCKS = 100 };

/* It is the first field of Thread::_heap_sampler, which follows _allocated_bytes. */
static uintptr_t count_of(const struct hotspot *vm, uintptr_t thread) {
    return thread + vm->layout.thread_allocated.place + sizeof(uint64_t);
}

/* Each thread draws its first count at random, around 512 KB. A pointer, a flag or a total that a vendor had
 * put there would not look so. */
static bool threads_have_counts(const struct hotspot *vm) {
    enum { LEAST = 2, MOST = 64 << 20 };
    unsigned threads = 0, fitting = 0;
    struct thread_cursor cursor = threads_begin(vm);
    for (uintptr_t thread; (thread = threads_next(&cursor)) != 0; threads++)
        fitting += peek64(count_of(vm, thread)) - LEAST < MOST;
    return fitting > threads * 3 / 4;
}

/* No table says where the count is, so it is never written in a JDK that we do not know. */
bool countdown_find(const struct java *java) {
    static bool found;
    const struct layout *layout = &java->vm.layout;
    found = found ||
            (layout->release >= FIRST_RELEASE && layout_is_known(layout) && threads_have_counts(&java->vm));
    return found;
}

uint64_t countdown_room_in_tlab(const struct hotspot *vm, uintptr_t thread) {
    const uintptr_t tlab = thread + vm->layout.thread_tlab.place, end = field_word(tlab, vm->layout.tlab_end),
                    top = field_word(tlab, vm->layout.tlab_top);
    return top && end > top ? end - top : 0;
}

/* The sampler lowers the end of a TLAB as we do, and keeps the true one apart; JDK 11 forgets to after an
 * object outside. A collector may be moving or retiring the TLAB, and changes the top first. */
void countdown_set(const struct hotspot *vm, uintptr_t thread, uint64_t bytes) {
    const uintptr_t count = count_of(vm, thread), tlab = thread + vm->layout.thread_tlab.place;
    poke_swap(count, peek64(count), bytes);
    const uintptr_t end = field_word(tlab, vm->layout.tlab_end), top = field_word(tlab, vm->layout.tlab_top);
    if (top && end > top + bytes)
        poke_swap(tlab + vm->layout.tlab_end.place, end, top + bytes / sizeof top * sizeof top);
}

struct task {
    const struct hotspot *vm;
    bool is_done;
};

static jint JNICALL on_root(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag,
                            jlong referrer_class_tag, jlong size, jlong *tag,
                            jlong *referrer_tag, // NOLINT: JVMTI's type
                            jint length, void *context) {
    (void)kind, (void)info, (void)class_tag, (void)referrer_class_tag, (void)size, (void)tag,
        (void)referrer_tag, (void)length;
    struct task *task = context;
    struct thread_cursor cursor = threads_begin(task->vm);
    for (uintptr_t thread; (thread = threads_next(&cursor)) != 0;)
        countdown_set(task->vm, thread, 0);
    task->is_done = true;
    return JVMTI_VISIT_ABORT;
}

static bool tag_threads(jvmtiEnv *tool, JNIEnv *jni) {
    jint count = 0, tagged = 0;
    jthread *threads = NULL;
    (*tool)->GetAllThreads(tool, &count, &threads);
    for (jint i = 0; i < count; i++) {
        tagged += (*tool)->SetTag(tool, threads[i], 1) == JVMTI_ERROR_NONE;
        (*jni)->DeleteLocalRef(jni, threads[i]);
    }
    (*tool)->Deallocate(tool, (unsigned char *)threads);
    return count && tagged == count;
}

/* A thread that allocated meanwhile would pass the new end, and run on over the heap. A walk of the heap is
 * the one way to be called at a safepoint. It begins with the threads, and we end it at the first. Asking
 * only for tagged objects keeps the JVM from undoing escape analysis. */
bool countdown_expire_all(const struct java *java, JNIEnv *jni) {
    const struct layout *layout = &java->vm.layout;
    if (flag_is_on(layout, "UseBiasedLocking", false) &&
        field_unsigned(0, layout->thread_count) > MOST_THREADS_WITH_BIASED_LOCKS)
        return false; /* the JVM would first walk every stack, for some milliseconds */
    jvmtiEnv *tool = jni ? java_new_sampling_tool(java, &(jvmtiEventCallbacks){0}) : NULL;
    if (!tool)
        return false;
    struct task task = {&java->vm, false};
    if ((*tool)->AddCapabilities(tool, &(jvmtiCapabilities){.can_tag_objects = 1}) == JVMTI_ERROR_NONE &&
        tag_threads(tool, jni))
        (*tool)->FollowReferences(tool, JVMTI_HEAP_FILTER_UNTAGGED, NULL, NULL,
                                  &(jvmtiHeapCallbacks){.heap_reference_callback = on_root}, &task);
    (*tool)->DisposeEnvironment(tool);
    return task.is_done;
}
