#include "source/thread_states.h"

#include "base/array.h"
#include "base/text.h"

#include <sys/syscall.h>

/* A virtual thread parks about this many frames above the sleep or poll that caused it. */
enum { JAVA_FRAMES_TO_READ = 12 };

static enum thread_state state_in_method(const char *owner) {
    static const struct {
        const char *owner, *name_start;
        enum thread_state state;
    } methods[] = {
        {"java/lang/Thread", "sleep", STATE_SLEEP},
        {"java/lang/Object", "wait", STATE_WAIT},
        {"java/lang/ref/Reference", "waitForReferencePendingList", STATE_WAIT},
        {"sun/nio/ch/Poller", "poll", STATE_IO},
        {"java/lang/VirtualThread", "park", STATE_PARK},
        {"jdk/internal/misc/Unsafe", "park", STATE_PARK},
        {"sun/misc/Unsafe", "park", STATE_PARK},
    };
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (strcmp(owner, methods[i].owner) == 0 &&
            starts_with(owner + strlen(owner) + 1, methods[i].name_start))
            return methods[i].state;
    return STATE_OTHER;
}

/* NULL for a frame that is not Java's. */
static const char *owner_of(const struct store *store, raw_frame frame) {
    return raw_is_java(frame) && raw_id(frame) ? table_key(&store->names, raw_id(frame)).bytes : NULL;
}

enum thread_state state_from_frames(const struct store *store, const struct trace *trace) {
    enum thread_state found = STATE_OTHER;
    for (uint32_t i = 0, read = 0; i < trace->depth && read < JAVA_FRAMES_TO_READ; i++) {
        const char *owner = owner_of(store, trace->frames[i]);
        if (!owner)
            continue;
        read++;
        const enum thread_state state = state_in_method(owner);
        if (state == STATE_PARK)
            found = state;
        else if (state != STATE_OTHER)
            return state;
    }
    return found;
}

enum thread_state state_from_native_method(const struct store *store, const struct trace *trace) {
    static const char *const packages[] = {"java/io/", "java/net/", "sun/nio/ch/", "sun/nio/fs/"};
    const char *owner = NULL;
    for (uint32_t i = 0; i < trace->depth && !owner; i++)
        owner = owner_of(store, trace->frames[i]);
    for (size_t i = 0; owner && i < COUNT_OF(packages); i++)
        if (starts_with(owner, packages[i]))
            return STATE_IO;
    return STATE_OTHER;
}

enum thread_state state_from_call(long number) {
    switch (number) {
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
#ifdef SYS_pause /* newer ports do without these two */
    case SYS_pause:
#endif
        return STATE_SLEEP;
    case SYS_futex:
    case SYS_restart_syscall:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_rt_sigtimedwait:
    case SYS_rt_sigsuspend:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_clone:
    case SYS_clone3:
#ifdef SYS_vfork
    case SYS_vfork:
#endif
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_madvise:
        return STATE_OTHER;
    default:
        return STATE_IO;
    }
}
