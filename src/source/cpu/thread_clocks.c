#include "source/cpu/thread_clocks.h"

#include "base/clock.h"
#include "base/idmap.h"
#include "base/proc.h"
#include "base/watcher.h"
#include "source/signals.h"
#include "source/thread_hook.h"
#include "source/token.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_DESCRIPTOR = 1 << 20,
    TRAP_FROM_PERF = 6,
    SCAN_REST_FACTOR = 500, /* scans take at most this share of one core */
};
#define SHORTEST_FIRST_PERIOD (20 * MICROSECOND)

struct slot {
    _Atomic uint64_t token; /* 0 while free */
    pid_t tid;
    bool is_perf;
    union {
        struct perf_clock perf;
        struct timer_clock timer;
        uint32_t next_free; /* plus one */
    };
};

struct clocks {
    struct source source;
    struct clock_plan plan;
    struct recorder *recorder;
    struct idmap slot_by_tid;
    uint32_t slots_used, first_free; /* the second plus one */
    uint64_t descriptor_limit, descriptors_held;
    timer_debt debt;
    uint64_t next_scan;
    uint32_t without_perf, without_clock, closed_by_application;
    uint32_t count;
    struct slot slots[TOKEN_SLOTS];
    _Atomic uint32_t slot_by_descriptor[MAX_DESCRIPTOR];
};

static struct gate gate;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* over all but a slot's clock, once enabled */
static struct clocks *running;
static _Atomic pid_t running_process;
static uint64_t serial;

/* A thread that always began a whole period from its first sample would go unseen if short. Steps of the
 * golden ratio spread the first periods more evenly than chance does. */
static uint64_t first_period(uint64_t period) {
    const double fraction =
        (double)(serial * UINT64_C(0x9e3779b97f4a7c15) >> 11) / (double)(UINT64_C(1) << 53);
    const uint64_t first = (uint64_t)(fraction * (double)period);
    return first < SHORTEST_FIRST_PERIOD ? SHORTEST_FIRST_PERIOD : first;
}

/* We take at most a tenth of the descriptors, and none once half of them are in use. */
static bool open_perf(struct clocks *clocks, struct slot *slot, uint64_t token) {
    const struct perf_plan *plan = &clocks->plan.perf;
    errno = EMFILE;
    if (clocks->descriptors_held >= clocks->descriptor_limit / 10 ||
        !perf_clock_open(&slot->perf, plan, slot->tid, first_period(plan->period), token))
        return false;
    if ((uint64_t)slot->perf.fd >= clocks->descriptor_limit / 2) {
        perf_clock_close(&slot->perf, plan);
        errno = EMFILE;
        return false;
    }
    clocks->descriptors_held++;
    clocks->slot_by_descriptor[slot->perf.fd] = token % TOKEN_SLOTS;
    return true;
}

static void release_slot(struct clocks *clocks, uint32_t index) {
    idmap_remove(&clocks->slot_by_tid, (uint64_t)clocks->slots[index].tid);
    clocks->slots[index].next_free = clocks->first_free;
    clocks->first_free = index + 1;
}

static bool add_clock(struct clocks *clocks, pid_t tid) {
    if (!clocks->first_free && clocks->slots_used == TOKEN_SLOTS)
        return false;
    const uint32_t index = clocks->first_free ? clocks->first_free - 1 : clocks->slots_used++;
    struct slot *slot = &clocks->slots[index];
    clocks->first_free = clocks->first_free ? slot->next_free : 0;
    slot->tid = tid;
    const uint64_t token = token_make(TOKEN_OF_CPU, ++serial, index);
    const struct timer_plan *timer = &clocks->plan.timer;
    const bool listed = idmap_put(&clocks->slot_by_tid, (uint64_t)tid, index);
    slot->is_perf = listed && clocks->plan.with_perf && open_perf(clocks, slot, token);
    if (!slot->is_perf &&
        !(listed && clocks->plan.with_timers &&
          timer_clock_open(&slot->timer, timer, &clocks->debt, tid, first_period(timer->period), token))) {
        release_slot(clocks, index);
        return false;
    }
    slot->token = token;
    clocks->count++;
    if (slot->is_perf)
        perf_clock_enable(&slot->perf);
    else
        timer_clock_enable(&slot->timer, timer);
    clocks->without_perf += clocks->plan.with_perf && !slot->is_perf;
    return true;
}

/* No handler may be using the slot: its thread is the caller or has ended, or the gate is closed. */
static void remove_clock(struct clocks *clocks, uint32_t index) {
    struct slot *slot = &clocks->slots[index];
    slot->token = 0;
    clocks->count--;
    recorder_lose(clocks->recorder, EVENT_CPU,
                  slot->is_perf ? perf_clock_close(&slot->perf, &clocks->plan.perf)
                                : timer_clock_close(&slot->timer, &clocks->plan.timer));
    clocks->descriptors_held -= slot->is_perf;
    release_slot(clocks, index);
}

static void change_own_clock(bool wanted) {
    if (getpid() != running_process) /* a forked child has our memory, but not our clocks */
        return;
    const int saved_errno = errno;
    const pid_t tid = gettid();
    pthread_mutex_lock(&lock);
    uint32_t index;
    if (running && idmap_get(&running->slot_by_tid, (uint64_t)tid, &index))
        remove_clock(running, index);
    if (running && wanted)
        add_clock(running, tid);
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
}

static void on_thread_start(void) {
    change_own_clock(true);
}

static void on_thread_end(void) {
    change_own_clock(false);
}

static bool thread_exists(pid_t tid) {
    return syscall(SYS_tgkill, running_process, tid, 0) == 0;
}

/* Catches the threads that the hook does not. The lock is taken per thread, so that new ones never wait long.
 */
static bool scan(struct clocks *clocks) {
    for (uint32_t index = 0, end = 1; index < end; index++) {
        pthread_mutex_lock(&lock);
        end = clocks->slots_used;
        struct slot *slot = &clocks->slots[index];
        const bool was_closed = slot->token && slot->is_perf && !slot->perf.ring;
        clocks->closed_by_application += was_closed;
        if (was_closed || (slot->token && !thread_exists(slot->tid)))
            remove_clock(clocks, index);
        else if (slot->token && slot->is_perf)
            perf_clock_settle(&slot->perf, &clocks->plan.perf);
        pthread_mutex_unlock(&lock);
    }
    /* A listing takes a descriptor, which the application could close under us. */
    pthread_mutex_lock(&lock);
    const uint32_t known = clocks->count + watcher_thread_count();
    pthread_mutex_unlock(&lock);
    if (known && known == proc_count_own_threads())
        return true;
    pid_list threads = {0};
    const bool listed = proc_list_ids(proc_path(PROC_SELF, "task").text, &threads);
    uint32_t without_clock = 0;
    for (uint32_t i = 0, index; i < threads.count; i++) {
        const pid_t tid = threads.items[i];
        pthread_mutex_lock(&lock);
        if (!watcher_has_thread(tid) && !idmap_get(&clocks->slot_by_tid, (uint64_t)tid, &index) &&
            thread_exists(tid))
            without_clock += !add_clock(clocks, tid) && thread_exists(tid);
        pthread_mutex_unlock(&lock);
    }
    free(threads.items);
    if (without_clock > clocks->without_clock)
        clocks->without_clock = without_clock;
    return listed;
}

static void describe_shortfall(struct clocks *clocks) {
    struct source_info *info = &clocks->source.info;
    pthread_mutex_lock(&lock);
    if (clocks->without_clock)
        snprintf(info->shortfall, sizeof info->shortfall,
                 "%u threads were not sampled: the process is at its limit of descriptors, "
                 "locked memory or pending signals",
                 clocks->without_clock);
    else if (clocks->closed_by_application)
        snprintf(info->shortfall, sizeof info->shortfall,
                 "The program closed sonde's descriptors, so %u threads went unsampled for about 0.1 s",
                 clocks->closed_by_application);
    else if (clocks->without_perf)
        snprintf(info->shortfall, sizeof info->shortfall,
                 "%u threads were sampled by timers, without kernel frames, "
                 "to spare descriptors or locked memory",
                 clocks->without_perf);
    pthread_mutex_unlock(&lock);
}

static void tend(struct source *source) {
    struct clocks *clocks = (struct clocks *)source;
    /* A new library may have started threads already. */
    if (thread_hook_refresh() || clock_now() >= clocks->next_scan) {
        const uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
        scan(clocks);
        clocks->next_scan = clock_now() + (clock_read(CLOCK_THREAD_CPUTIME_ID) - before) * SCAN_REST_FACTOR;
    }
    describe_shortfall(clocks);
    signals_report_takeover(clocks->plan.timer.signal, source->info.shortfall, sizeof source->info.shortfall);
}

static bool stop(struct source *source) {
    struct clocks *clocks = (struct clocks *)source;
    thread_hook_remove();
    pthread_mutex_lock(&lock);
    running = NULL;
    pthread_mutex_unlock(&lock);
    /* Silenced first, so that what is left in a ring afterwards is a true loss. */
    for (uint32_t index = 0; index < clocks->slots_used; index++)
        if (clocks->slots[index].token && clocks->slots[index].is_perf)
            perf_clock_disable(&clocks->slots[index].perf);
    if (!gate_replace(&gate, NULL))
        return false;
    for (uint32_t index = 0; index < clocks->slots_used; index++)
        if (clocks->slots[index].token)
            remove_clock(clocks, index);
    recorder_lose(clocks->recorder, EVENT_CPU, timer_debt_lost(clocks->debt, &clocks->plan.timer));
    idmap_clear(&clocks->slot_by_tid);
    pages_release(clocks, sizeof *clocks);
    return true;
}

/* 0 if the signal carries none. */
static uint64_t token_in(int signal, const siginfo_t *info, const struct clocks *clocks) {
    if (info->si_code == SI_TIMER)
        return (uintptr_t)info->si_value.sival_ptr;
    if (signal == SIGTRAP) /* si_perf_data, which the C library does not declare, follows si_addr */
        return info->si_code == TRAP_FROM_PERF ? ((const uint64_t *)&info->si_addr)[1] : 0;
    if (!clocks || signal != clocks->plan.perf.signal || info->si_code != POLL_IN ||
        (unsigned)info->si_fd >= MAX_DESCRIPTOR)
        return 0;
    const struct slot *slot = &clocks->slots[clocks->slot_by_descriptor[info->si_fd]];
    const uint64_t token = slot->token;
    return token && slot->is_perf && slot->perf.fd == info->si_fd && slot->tid == gettid() ? token : 0;
}

static bool thread_clocks_on_signal(int signal, const siginfo_t *info, const ucontext_t *context) {
    struct clocks *clocks = gate_enter(&gate);
    const uint64_t token = token_in(signal, info, clocks);
    if (!clocks)
        return token_is_of(TOKEN_OF_CPU, token);
    struct slot *slot = &clocks->slots[token % TOKEN_SLOTS];
    if (token && slot->token == token) {
        if (slot->is_perf)
            perf_clock_take(&slot->perf, &clocks->plan.perf, clocks->recorder, context);
        else
            timer_clock_take(&slot->timer, &clocks->plan.timer, clocks->recorder, info, context);
    }
    gate_leave(&gate);
    return token_is_of(TOKEN_OF_CPU, token);
}

static bool listen_for(const struct clock_plan *plan, struct error *error) {
    /* When real-time signals pile up, the kernel sends SIGIO in their place, which is fatal by default. */
    const bool may_pile_up = plan->with_perf && plan->perf.signal >= SIGRTMIN;
    return signals_listen(plan->timer.signal, thread_clocks_on_signal, error) &&
           (!may_pile_up || signals_listen(SIGIO, thread_clocks_on_signal, error));
}

/* A forked child has its parent's descriptors and memory, but not the rings, the timers or the threads. */
static void drop_inherited(void) {
    pthread_mutex_init(&lock, NULL);
    for (uint32_t index = 0; running && index < running->slots_used; index++) {
        struct slot *slot = &running->slots[index];
        if (slot->token && slot->is_perf) {
            slot->perf.ring = NULL;
            perf_clock_close(&slot->perf, &running->plan.perf);
        }
    }
    pages_release(running, sizeof *running);
    running = NULL;
}

struct source *thread_clocks_start(const struct clock_plan *plan, struct recorder *recorder,
                                   struct error *error) {
    if (running_process != getpid())
        drop_inherited();
    if (!listen_for(plan, error))
        return NULL;
    struct clocks *clocks = pages_reserve(sizeof *clocks);
    if (!clocks) {
        fail_memory(error);
        return NULL;
    }
    struct rlimit limit = {0, 0};
    getrlimit(RLIMIT_NOFILE, &limit);
    clocks->source = (struct source){.tend = tend, .stop = stop};
    clocks->plan = *plan;
    clocks->recorder = recorder;
    clocks->descriptor_limit = limit.rlim_cur < MAX_DESCRIPTOR ? limit.rlim_cur : MAX_DESCRIPTOR;
    gate_open(&gate, clocks);
    running_process = getpid();
    pthread_mutex_lock(&lock);
    running = clocks;
    pthread_mutex_unlock(&lock);
    thread_hook_install(on_thread_start, on_thread_end);
    /* A native program may be alone, and in a container with no /proc. */
    const bool has_jvm = hotspot_is_present(recorder->vm);
    if (!has_jvm)
        on_thread_start();
    if ((!scan(clocks) && has_jvm) || !clocks->slots_used) {
        fail_errno(error, "Cannot list this process's threads in /proc/self/task");
        stop(&clocks->source);
        return NULL;
    }
    describe_shortfall(clocks);
    return &clocks->source;
}
