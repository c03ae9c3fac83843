/* Gives every thread, present or future, a slot, and lets engines keep a clock or counters in it. Signals
 * that are pending together arrive as one, so each goes to all the engines in the thread's slot. */
#pragma once
#include "base/error.h"
#include "sigsafe/peek.h"
#include "source/signals.h"

#include <signal.h>
#include <stdint.h>
#include <sys/types.h>
#include <ucontext.h>

/* What a timer's or perf event's signal carries: a mark that differs between engines and between copies of
 * this library, a serial number that exposes a late signal from a closed clock, and a slot. Signal-safe. */
enum { TOKEN_SLOT_BITS = 18, TOKEN_SERIAL_BITS = 21, TOKEN_SLOTS = 1 << TOKEN_SLOT_BITS };
enum token_owner { TOKEN_OF_CPU, TOKEN_OF_WALL };

static inline uint64_t token_make(enum token_owner owner, uint64_t serial, uint32_t slot) {
    const uint64_t mark = ((uintptr_t)&own_code_begin >> 12 | UINT64_C(1) << 23) << 1 | owner;
    return (mark << TOKEN_SERIAL_BITS | serial % (1 << TOKEN_SERIAL_BITS)) << TOKEN_SLOT_BITS | slot;
}

static inline bool token_is_of(enum token_owner owner, uint64_t token) {
    return (token ^ token_make(owner, 0, 0)) >> (TOKEN_SERIAL_BITS + TOKEN_SLOT_BITS) == 0;
}

/* Returns the token of a perf event's SIGTRAP, or 0. It is in si_perf_data, which follows si_addr but which
 * the C library does not declare. */
static inline uint64_t token_of_trap(const siginfo_t *info) {
    enum { TRAP_FROM_PERF = 6 };
    return info->si_signo == SIGTRAP && info->si_code == TRAP_FROM_PERF
               ? ((const uint64_t *)&info->si_addr)[1]
               : 0;
}

enum thread_engine_kind { THREAD_ENGINE_CPU, THREAD_ENGINE_EVENTS, THREAD_ENGINE_KINDS };

/* All but the last function run under one lock. */
struct thread_engine {
    enum thread_engine_kind kind;
    int signal;

    /* Prepares a slot, but sends no signal before `enable`. The token is for its signals to carry. */
    bool (*open)(struct thread_engine *engine, uint32_t slot, pid_t tid, uint64_t token);
    void (*enable)(struct thread_engine *engine, uint32_t slot);

    /* Called now and then, from another thread. Return false to have the slot closed and opened again. May be
     * NULL. */
    bool (*inspect)(struct thread_engine *engine, uint32_t slot);

    /* Stops the slot's signals. Called before the last close, so that what is then left in a ring is really
     * lost. */
    void (*silence)(struct thread_engine *engine, uint32_t slot);

    /* No handler is using the slot. A forked child has inherited its descriptors, but no rings or timers. */
    void (*close)(struct thread_engine *engine, uint32_t slot, bool inherited);

    /* In the handler, on the slot's own thread. The signal may have been meant for another engine. */
    void (*take)(struct thread_engine *engine, uint32_t slot, const siginfo_t *info,
                 const ucontext_t *context);

    _Atomic uint32_t threads_missed; /* the most that had no slot at one time */
};

/* The caller serialises these six. They need the peek guard, until the engine has left. */
bool thread_slots_join(struct thread_engine *engine, bool has_jvm, struct error *error);
void thread_slots_maintain(const struct thread_engine *engine);

/* Keeps the perf events off the calling thread while it does our own work, until thread_slots_restore_caller
 * or the next thread_slots_maintain. Also between runs. */
void thread_slots_pause_caller(void);
void thread_slots_restore_caller(void);

/* False if a thread is stuck in `take`, so that the engine must be leaked. */
bool thread_slots_leave(struct thread_engine *engine);

/* For a process that is about to end with no stop: what the CPU clocks hold counts as lost. Frees no memory.
 */
void thread_slots_close_clocks(void);

/* For another perf event on the thread to carry, since its signal may merge with the engines'. 0 if the
 * thread has no slot. Any thread. */
uint64_t thread_slots_token(pid_t tid);

/* Registers that event's listener, which is then also called for the engines' signals. */
void thread_slots_share_signals(signal_listener *listener);

/* The rest are for `open` and `close`. We take at most a tenth of the descriptors, and none once half of them
 * are in use. A signal that names a held descriptor leads to its slot. */
bool thread_slots_can_afford(uint32_t descriptors);
bool thread_slots_hold(int fd, uint32_t slot);
void thread_slots_release(uint32_t descriptors);

/* Why `open` fails. */
#define SLOT_LIMITS "the process is at its limit of descriptors, locked memory or pending signals"
