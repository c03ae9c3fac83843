/* A hook first tries the lock, and does nothing more if it gets it. The stack is walked before the wait, so
 * that the lock is never held for longer. */
#include "source/lock/native_hooks.h"

#include "base/proc.h"
#include "native/import_hooks.h"
#include "sigsafe/random.h"
#include "source/caller.h"
#include "source/lock/holder_wakeup.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

enum kind { MUTEX, READ, WRITE, KINDS };
enum limit { UNTIMED, TIMED, CLOCKED, LIMITS };
enum { NOT_TRIED = -1 };

typedef int plain_function(void *lock), timed_function(void *lock, const struct timespec *until),
    clocked_function(void *lock, clockid_t clock, const struct timespec *until);

static const char *const names[KINDS][LIMITS] = {
    {"pthread_mutex_lock", "pthread_mutex_timedlock", "pthread_mutex_clocklock"},
    {"pthread_rwlock_rdlock", "pthread_rwlock_timedrdlock", "pthread_rwlock_clockrdlock"},
    {"pthread_rwlock_wrlock", "pthread_rwlock_timedwrlock", "pthread_rwlock_clockwrlock"}};
static uintptr_t real[KINDS][LIMITS], libc;

struct gate native_lock_gate;
_Atomic int32_t unnamed_holders[UNNAMED_HOLDERS];

struct attempt {
    enum kind kind;
    enum limit limit;
    void *lock;
    clockid_t clock;
    const struct timespec *until;
};

/* musl's plain mutexes do not say. */
static uintptr_t owner_of(const struct attempt *attempt) {
#ifdef __GLIBC__
    enum { WRITER_AT = 24 }; /* glibc has renamed the field, but not moved it */
    return (uintptr_t)attempt->lock +
           (attempt->kind == MUTEX ? offsetof(pthread_mutex_t, __data.__owner) : WRITER_AT);
#else
    (void)attempt;
    return 0;
#endif
}

/* 0 if it is not wanted, or there is no run. */
static sample_handle sample_caller(const struct attempt *attempt) {
    gate_give_way(&native_lock_gate);
    struct recorder *recorder = gate_enter(&native_lock_gate);
    if (!recorder)
        return 0;
    sample_handle sample = 0;
    if (gate_enter(&recorder->recording)) {
        const uintptr_t owner = owner_of(attempt);
        const int32_t holder = owner ? *(const volatile int32_t *)owner : 0;
        const bool is_known = holder > 0 && holder < THREAD_IDS;
        if (is_known && unnamed_holders[holder % UNNAMED_HOLDERS] != holder)
            unnamed_holders[holder % UNNAMED_HOLDERS] = holder;
        sample = caller_sample(&(struct hooked_call){
            recorder, NULL, EVENT_NATIVELOCK, MARKER_MUTEX + attempt->kind, .libc = libc,
            .holder = is_known ? recorder_note_unnamed_thread(recorder, holder) : 0});
        gate_leave(&recorder->recording);
    }
    gate_leave(&native_lock_gate);
    return sample;
}

bool native_wait_count(struct recorder *recorder, sample_handle sample, uint64_t from, uint64_t to) {
    return recorder_repeat(recorder, sample, (struct timed_amount){from, 1, to - from, .is_duration = true});
}

/* A short wait is sampled, and then weighs a whole interval. */
static void count_end(sample_handle sample, uint64_t from, bool has_parts) {
    const uint64_t now = clock_now();
    gate_give_way(&native_lock_gate);
    struct recorder *recorder = gate_enter(&native_lock_gate);
    if (!recorder)
        return;
    const uint64_t time = now > from ? now - from : 0,
                   weight = random_thin(time,
                                        has_parts ? 0 : recorder->settings.events[EVENT_NATIVELOCK].interval);
    if (weight && !recorder_repeat(recorder, sample,
                                   (struct timed_amount){from, 1, weight, .is_duration = weight == time}))
        recorder_lose(recorder, EVENT_NATIVELOCK, 1);
    gate_leave(&native_lock_gate);
}

static int call_real(const struct attempt *attempt) {
    const uintptr_t function = real[attempt->kind][attempt->limit];
    return attempt->limit == UNTIMED ? ((plain_function *)function)(attempt->lock)
           : attempt->limit == TIMED
               ? ((timed_function *)function)(attempt->lock, attempt->until)
               : ((clocked_function *)function)(attempt->lock, attempt->clock, attempt->until);
}

__attribute__((noinline)) static int wait_for_native_lock(enum kind kind, enum limit limit, void *lock,
                                                          clockid_t clock, const struct timespec *until) {
    const struct attempt attempt = {kind, limit, lock, clock, until};
    const int saved_errno = errno;
    uint64_t from = clock_now();
    sample_handle sample = native_lock_gate.state ? sample_caller(&attempt) : 0;
    struct native_wait *wait = sample ? native_wait_claim(gettid()) : NULL;
    if (wait) {
        wait->sample = sample;
        wait->owner = owner_of(&attempt);
        wait->has_parts = false;
        wait->counted_until = from;
        holder_wakeup_send();
    }
    const int result = call_real(&attempt);
    bool has_parts = false;
    if (wait) {
        from = atomic_exchange(&wait->counted_until, 0);
        sample = wait->sample;
        has_parts = wait->has_parts;
        native_wait_release(wait);
    }
    if (sample && from && (result == 0 || result == ETIMEDOUT || result == EOWNERDEAD))
        count_end(sample, from, has_parts);
    errno = saved_errno;
    return result;
}

/* glibc's trylock leaves an unrecoverable robust mutex locked, so the next call would wait forever. So we
 * only read the state of such a mutex. */
static inline int try_mutex(pthread_mutex_t *mutex) {
#ifdef __GLIBC__
    enum { ROBUST = 16, OWNER_BITS = (1 << 30) - 1 };
    if (mutex->__data.__kind & ROBUST)
        return *(const volatile int *)&mutex->__data.__lock & OWNER_BITS ? EBUSY : NOT_TRIED;
#endif
    return pthread_mutex_trylock(mutex);
}

__attribute__((noinline)) static int finish_lock(int tried, enum kind kind, enum limit limit, void *lock,
                                                 clockid_t clock, const struct timespec *until) {
    if (tried == NOT_TRIED)
        return call_real(&(struct attempt){kind, limit, lock, clock, until});
    return tried == EBUSY ? wait_for_native_lock(kind, limit, lock, clock, until) : tried;
}

/* Any answer but EBUSY is the one that the real function would give. */
#define HOOKS(name, kind, try)                                                                               \
    static int name(void *lock) {                                                                            \
        const int result = try(lock);                                                                        \
        return result ? finish_lock(result, kind, UNTIMED, lock, 0, NULL) : 0;                               \
    }                                                                                                        \
    static int name##_timed(void *lock, const struct timespec *until) {                                      \
        const int result = try(lock);                                                                        \
        return result ? finish_lock(result, kind, TIMED, lock, 0, until) : 0;                                \
    }                                                                                                        \
    static int name##_clocked(void *lock, clockid_t clock, const struct timespec *until) {                   \
        const int result = try(lock);                                                                        \
        return result ? finish_lock(result, kind, CLOCKED, lock, clock, until) : 0;                          \
    }

HOOKS(on_mutex, MUTEX, try_mutex)
HOOKS(on_read_lock, READ, pthread_rwlock_tryrdlock)
HOOKS(on_write_lock, WRITE, pthread_rwlock_trywrlock)

void native_hooks_install(void) {
    const uintptr_t hooks[KINDS][LIMITS] = {
        {(uintptr_t)on_mutex, (uintptr_t)on_mutex_timed, (uintptr_t)on_mutex_clocked},
        {(uintptr_t)on_read_lock, (uintptr_t)on_read_lock_timed, (uintptr_t)on_read_lock_clocked},
        {(uintptr_t)on_write_lock, (uintptr_t)on_write_lock_timed, (uintptr_t)on_write_lock_clocked}};
    libc = definition_of("getpid").module;
    for (enum kind kind = 0; kind < KINDS; kind++) {
        for (enum limit limit = 0; limit < LIMITS; limit++) {
            const struct definition definition = definition_of(names[kind][limit]);
            real[kind][limit] = definition.address;
            import_hooks_add((struct import_hook){names[kind][limit], definition, hooks[kind][limit], false,
                                                  HOOKS_FOR_LOCKS});
        }
    }
    import_hooks_install(0);
}

enum marker native_hook_at(uintptr_t address) {
    Dl_info symbol;
    for (enum kind kind = 0; kind < KINDS && dladdr((const void *)address, &symbol) && symbol.dli_saddr;
         kind++)
        for (enum limit limit = 0; limit < LIMITS; limit++)
            if ((uintptr_t)symbol.dli_saddr == real[kind][limit])
                return MARKER_MUTEX + kind;
    return MARKER_UNKNOWN;
}
