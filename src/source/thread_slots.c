#include "source/thread_slots.h"

#include "base/clock.h"
#include "base/hash_table.h"
#include "base/proc.h"
#include "base/watcher.h"
#include "sigsafe/arena.h"
#include "sigsafe/gate.h"
#include "source/thread_hook.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_DESCRIPTOR = 1 << 20,
    SCAN_REST_FACTOR = 500, /* scans take at most this share of one core */
};

struct slot {
    _Atomic uint64_t token;   /* 0 while free */
    _Atomic uint32_t engines; /* a bit for each that has opened it */
    union {
        pid_t tid;
        uint32_t next_free; /* plus one */
    };
};

/* Never unmapped, since a late signal may look at it. All zeros between runs. */
static struct {
    struct thread_engine *engines[THREAD_ENGINE_KINDS];
    uint32_t served[THREAD_ENGINE_KINDS];
    struct idmap slot_by_tid;
    uint32_t used, first_free; /* the second plus one */
    uint64_t descriptor_limit, descriptors_held;
    uint64_t next_scan;
    struct slot slots[TOKEN_SLOTS];
    struct {
        _Atomic uint32_t slot; /* plus one */
    } by_descriptor[MAX_DESCRIPTOR];
} * _Atomic table;

static struct gate gates[THREAD_ENGINE_KINDS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* protects the table */
static _Atomic pid_t running_process;
static uint64_t serial;
static _Atomic pid_t paused_tid;                 /* gets no perf events; see thread_slots_pause_caller */
static signal_listener *_Atomic shared_listener; /* see thread_slots_share_signals */

bool thread_slots_can_afford(uint32_t descriptors) {
    return table->descriptors_held + descriptors <= table->descriptor_limit / 10;
}

bool thread_slots_hold(int fd, uint32_t slot) {
    if (!thread_slots_can_afford(1) || (uint64_t)fd >= table->descriptor_limit / 2)
        return false;
    table->descriptors_held++;
    table->by_descriptor[fd].slot = slot + 1;
    return true;
}

void thread_slots_release(uint32_t descriptors) {
    table->descriptors_held -= descriptors;
}

static bool has_opened(const struct thread_engine *engine_or_null, uint32_t index) {
    return engine_or_null && table->slots[index].engines >> engine_or_null->kind & 1;
}

static void free_if_unused(uint32_t index) {
    struct slot *slot = &table->slots[index];
    if (!slot->token || slot->engines)
        return;
    slot->token = 0;
    idmap_remove(&table->slot_by_tid, (uint64_t)slot->tid);
    slot->next_free = table->first_free;
    table->first_free = index + 1;
}

static bool find_or_make_slot(pid_t tid, uint32_t *index) {
    if (idmap_get(&table->slot_by_tid, (uint64_t)tid, index))
        return true;
    *index = table->first_free ? table->first_free - 1 : table->used;
    if (*index == TOKEN_SLOTS || !idmap_put(&table->slot_by_tid, (uint64_t)tid, *index))
        return false;
    struct slot *slot = &table->slots[*index];
    table->used += !table->first_free;
    table->first_free = table->first_free ? slot->next_free : 0;
    slot->tid = tid;
    slot->token = token_make(TOKEN_OF_CPU, ++serial, *index);
    return true;
}

/* Returns a bit for each engine that could not open the slot. */
static unsigned add_thread(pid_t tid) {
    uint32_t index;
    if (!find_or_make_slot(tid, &index))
        return ~0U;
    struct slot *slot = &table->slots[index];
    const unsigned skipped_engines = tid == paused_tid ? 1U << THREAD_ENGINE_EVENTS : 0;
    for (unsigned kind = 0; kind < THREAD_ENGINE_KINDS; kind++) {
        struct thread_engine *engine = table->engines[kind];
        if (engine && !has_opened(engine, index) && !(skipped_engines >> kind & 1) &&
            engine->open(engine, index, tid, slot->token)) {
            slot->engines |= 1U << kind;
            table->served[kind]++;
            engine->enable(engine, index);
        }
    }
    const unsigned missing = ~slot->engines & ~skipped_engines;
    free_if_unused(index);
    return missing;
}

static void close_slot(struct thread_engine *engine_or_null, uint32_t index) {
    if (!has_opened(engine_or_null, index))
        return;
    table->slots[index].engines &= ~(1U << engine_or_null->kind);
    table->served[engine_or_null->kind]--;
    engine_or_null->close(engine_or_null, index, false);
    free_if_unused(index);
}

static bool has_no_engine(void) {
    return !table->engines[THREAD_ENGINE_CPU] && !table->engines[THREAD_ENGINE_EVENTS];
}

static void change_own_slot(bool wanted) {
    if (getpid() != running_process) /* a forked child has our memory, but not our clocks */
        return;
    const int saved_errno = errno;
    const pid_t tid = gettid();
    int cancellation; /* close is a cancellation point, and the lock would stay held */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    pthread_mutex_lock(&lock);
    uint32_t index;
    if (idmap_get(&table->slot_by_tid, (uint64_t)tid, &index))
        for (unsigned kind = THREAD_ENGINE_KINDS; kind-- > 0;)
            close_slot(table->engines[kind], index);
    if (wanted && !has_no_engine())
        add_thread(tid);
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancellation, NULL);
    errno = saved_errno;
}

static void on_thread_start(void) {
    change_own_slot(true);
}

static void on_thread_end(void) {
    change_own_slot(false);
}

static bool thread_exists(pid_t tid) {
    return syscall(SYS_tgkill, running_process, tid, 0) == 0;
}

/* Returns the smallest number of threads that any engine serves. */
static uint32_t inspect_slots(void) {
    uint32_t fewest = UINT32_MAX;
    for (uint32_t index = 0, end = 1; index < end; index++) {
        pthread_mutex_lock(&lock);
        end = table->used;
        const bool has_ended = table->slots[index].token && !thread_exists(table->slots[index].tid);
        fewest = UINT32_MAX;
        for (unsigned kind = 0; kind < THREAD_ENGINE_KINDS; kind++) {
            struct thread_engine *engine = table->engines[kind];
            if (has_opened(engine, index) &&
                (has_ended || (engine->inspect && !engine->inspect(engine, index))))
                close_slot(engine, index);
            if (engine && table->served[kind] < fewest)
                fewest = table->served[kind];
        }
        pthread_mutex_unlock(&lock);
    }
    return fewest;
}

/* Catches the threads that the hook does not. The lock is taken per thread, so that new ones never wait long.
 */
static bool scan(void) {
    /* A listing takes a descriptor, which the application could close under us. */
    const uint32_t known = inspect_slots() + watcher_thread_count();
    if (known && known == proc_count_own_threads())
        return true;
    pid_list threads = {0};
    const bool listed = proc_list_own_threads(&threads);
    uint32_t missed[THREAD_ENGINE_KINDS] = {0};
    for (uint32_t i = 0; i < threads.count; i++) {
        const pid_t tid = threads.items[i];
        pthread_mutex_lock(&lock);
        const unsigned missing = !watcher_has_thread(tid) && thread_exists(tid) ? add_thread(tid) : 0;
        for (unsigned kind = 0; kind < THREAD_ENGINE_KINDS; kind++) {
            struct thread_engine *engine = table->engines[kind];
            if (engine && missing >> kind & 1 && thread_exists(tid) &&
                ++missed[kind] > engine->threads_missed)
                engine->threads_missed = missed[kind];
        }
        pthread_mutex_unlock(&lock);
    }
    free(threads.items);
    return listed;
}

void thread_slots_maintain(const struct thread_engine *engine) {
    thread_slots_restore_caller();
    if (engine->kind != THREAD_ENGINE_CPU && table->engines[THREAD_ENGINE_CPU]) /* once is enough */
        return;
    /* A new library may have started threads already. */
    if (thread_hook_refresh() || clock_now() >= table->next_scan) {
        const uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
        scan();
        table->next_scan = clock_now() + (clock_read(CLOCK_THREAD_CPUTIME_ID) - before) * SCAN_REST_FACTOR;
    }
}

void thread_slots_pause_caller(void) {
    paused_tid = gettid();
    if (getpid() != running_process)
        return;
    pthread_mutex_lock(&lock);
    uint32_t index;
    if (idmap_get(&table->slot_by_tid, (uint64_t)paused_tid, &index))
        close_slot(table->engines[THREAD_ENGINE_EVENTS], index);
    pthread_mutex_unlock(&lock);
}

void thread_slots_restore_caller(void) {
    const pid_t tid = atomic_exchange(&paused_tid, 0);
    if (!tid || getpid() != running_process || watcher_has_thread(tid))
        return;
    pthread_mutex_lock(&lock);
    if (table->engines[THREAD_ENGINE_EVENTS] && thread_exists(tid))
        add_thread(tid);
    pthread_mutex_unlock(&lock);
}

uint64_t thread_slots_token(pid_t tid) {
    if (getpid() != running_process)
        return 0;
    pthread_mutex_lock(&lock);
    uint32_t index;
    const uint64_t token =
        idmap_get(&table->slot_by_tid, (uint64_t)tid, &index) ? table->slots[index].token : 0;
    pthread_mutex_unlock(&lock);
    return token;
}

void thread_slots_share_signals(signal_listener *listener) {
    shared_listener = listener;
}

/* 0 if the signal carries none. */
static uint64_t token_in(int signal, const siginfo_t *info) {
    if (info->si_code == SI_TIMER)
        return (uintptr_t)info->si_value.sival_ptr;
    if (signal == SIGTRAP)
        return token_of_trap(info);
    const uint32_t held = info->si_code == POLL_IN && (unsigned)info->si_fd < MAX_DESCRIPTOR
                              ? table->by_descriptor[info->si_fd].slot
                              : 0;
    return held && table->slots[held - 1].tid == gettid() ? table->slots[held - 1].token : 0;
}

/* The counters go first, so that they can distinguish earlier events from those that the clock's sample
 * causes. */
static bool thread_slots_on_signal(int signal, const siginfo_t *info, const ucontext_t *context) {
    const uint64_t token = token_in(signal, info);
    const uint32_t index = token % TOKEN_SLOTS;
    bool ours = info->si_code != POLL_IN && token_is_of(TOKEN_OF_CPU, token);
    for (unsigned kind = THREAD_ENGINE_KINDS; token && kind-- > 0;) {
        struct thread_engine *engine = gates[kind].state ? gate_enter(&gates[kind]) : NULL;
        if (!engine)
            continue;
        if (table->slots[index].token == token && has_opened(engine, index) && signal == engine->signal) {
            engine->take(engine, index, info, context);
            ours = true;
        }
        gate_leave(&gates[kind]);
    }
    if (ours && signal == SIGTRAP && shared_listener)
        shared_listener(signal, info, context);
    return ours;
}

static void empty_table(void) {
    madvise(table, sizeof *table, MADV_DONTNEED);
}

/* A forked child has its parent's descriptors and memory, but not the threads. */
static void drop_inherited(void) {
    pthread_mutex_init(&lock, NULL);
    for (unsigned kind = 0; kind < THREAD_ENGINE_KINDS; kind++) {
        gates[kind].state = NULL;
        gates[kind].inside = 0;
        for (uint32_t index = 0; index < table->used; index++)
            if (has_opened(table->engines[kind], index))
                table->engines[kind]->close(table->engines[kind], index, true);
    }
    empty_table();
}

/* Returns false if a handler is stuck in the engine. */
static bool close_all_slots(struct thread_engine *engine) {
    pthread_mutex_lock(&lock);
    table->engines[engine->kind] = NULL;
    for (uint32_t index = 0; index < table->used; index++)
        if (has_opened(engine, index))
            engine->silence(engine, index);
    pthread_mutex_unlock(&lock);
    const bool unused = gate_replace(&gates[engine->kind], NULL);
    for (uint32_t index = 0, end = 1; index < end; index++) {
        pthread_mutex_lock(&lock);
        end = table->used;
        if (unused)
            close_slot(engine, index);
        else
            table->slots[index].engines &= ~(1U << engine->kind);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

void thread_slots_close_clocks(void) {
    if (getpid() == running_process && table->engines[THREAD_ENGINE_CPU])
        close_all_slots(table->engines[THREAD_ENGINE_CPU]);
}

bool thread_slots_leave(struct thread_engine *engine) {
    const bool unused = close_all_slots(engine);
    if (has_no_engine()) {
        thread_hook_remove();
        pthread_mutex_lock(&lock);
        idmap_clear(&table->slot_by_tid);
        empty_table();
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

bool thread_slots_join(struct thread_engine *engine, bool has_jvm, struct error *error) {
    if (!atomic_load(&table))
        table = pages_reserve(sizeof *table);
    if (!atomic_load(&table))
        return fail_memory(error);
    if (running_process != getpid())
        drop_inherited();
    /* When real-time signals pile up, the kernel sends SIGIO in their place, which is fatal by default. */
    if (!signals_listen(engine->signal, thread_slots_on_signal, error) ||
        (engine->signal >= SIGRTMIN && !signals_listen(SIGIO, thread_slots_on_signal, error)))
        return false;
    struct rlimit limit = {0, 0};
    getrlimit(RLIMIT_NOFILE, &limit);
    gate_open(&gates[engine->kind], engine);
    running_process = getpid();
    pthread_mutex_lock(&lock);
    const bool is_first = has_no_engine();
    table->descriptor_limit = limit.rlim_cur < MAX_DESCRIPTOR ? limit.rlim_cur : MAX_DESCRIPTOR;
    table->engines[engine->kind] = engine;
    if (!has_jvm) /* a native program may be alone, and in a container with no /proc */
        add_thread(gettid());
    pthread_mutex_unlock(&lock);
    if (is_first)
        thread_hook_install(on_thread_start, on_thread_end);
    if (!scan() && has_jvm)
        fail_errno(error, "Cannot list this process's threads in /proc/self/task");
    else if (!table->served[engine->kind] && !(paused_tid && engine->kind == THREAD_ENGINE_EVENTS))
        fail(error, "No thread can be sampled: " SLOT_LIMITS);
    else
        return true;
    thread_slots_leave(engine);
    return false;
}
