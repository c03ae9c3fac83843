#include "source/signals.h"

#include "base/array.h"
#include "native/imports.h"
#include "native/registers.h"
#include "sigsafe/chain.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_LISTENERS = 5,
    RECENT_BITS = 9,
    /* Our own frames, and the kernel's frame for a guarded load that faults. */
    STACK_NEEDED = 12 * 1024,
};

static struct chain chains[NSIG];
static signal_listener *_Atomic listeners[MAX_LISTENERS];
static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
static sigset_t faults, listened;

/* Where the latest signals were handled: a digest of the place, with the signal in its low byte. */
static _Atomic uint64_t recent_places[1 << RECENT_BITS];

static uint64_t place_of(const ucontext_t *context) {
    const uint64_t both = context_register(context, DWARF_SP) ^ context_register(context, DWARF_PC) << 16;
    return both * UINT64_C(0x9e3779b97f4a7c15) & ~(uint64_t)UINT8_MAX;
}

static _Atomic uint64_t *recent_place_at(const ucontext_t *context) {
    return &recent_places[place_of(context) >> (64 - RECENT_BITS)];
}

int signals_last_here(const ucontext_t *context) {
    const uint64_t signal = *recent_place_at(context) ^ place_of(context);
    return signal <= UINT8_MAX ? (int)signal : 0;
}

static bool has_stack_room(const ucontext_t *context) {
    const uintptr_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)context->uc_stack.ss_sp;
    return room >= context->uc_stack.ss_size || room >= STACK_NEEDED;
}

/* Linux treats a perf event's SIGTRAP as a fault. It delivers one ahead of a real fault, even if it is
 * blocked, and then the fault as if our handler had caused it, which no one can recover from. So SIGTRAP's
 * handler begins with faults blocked, and returns at once if one is waiting. The sample stays in the ring for
 * the next signal. */
static bool has_overtaken_fault(const ucontext_t *context) {
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(fault_signals); i++)
        if (sigismember(&pending, fault_signals[i]) && !sigismember(&context->uc_sigmask, fault_signals[i]))
            return true;
    return false;
}

static bool offer(int signal, const siginfo_t *info, const ucontext_t *context) {
    if (signal == SIGTRAP && has_overtaken_fault(context))
        return true;
    /* We may have interrupted the JVM's own fault handler, and a fault while faults are blocked is fatal.
     * The kernel restores the mask on return. */
    if (signal == SIGTRAP || sigismember(&context->uc_sigmask, SIGSEGV) ||
        sigismember(&context->uc_sigmask, SIGBUS))
        pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
    const ucontext_t *walkable = has_stack_room(context) ? context : NULL;
    signal_listener *listener;
    for (unsigned i = 0; i < MAX_LISTENERS && (listener = listeners[i]) != NULL; i++)
        if (listener(signal, info, walkable))
            return true;
    return false;
}

static void sampling_on_signal(int signal, siginfo_t *info, void *context) {
    const int saved_errno = errno;
    /* Another library's handler may call this one with no arguments. */
    const bool ours = info && context && offer(signal, info, context);
    errno = saved_errno;
    if (ours)
        atomic_store_explicit(recent_place_at(context), place_of(context) | (unsigned)signal,
                              memory_order_relaxed);
    else
        chain_forward(&chains[signal], signal, info, context);
}

/* Signals that neither the JVM nor a shell gives a meaning to. NIO uses SIGRTMAX - 2. */
static bool is_unused_signal(int signal) {
    static const int unused[] = {SIGPROF, SIGVTALRM, SIGALRM, SIGUSR1, SIGSTKFLT,
                                 SIGPWR,  SIGIO,     SIGURG,  SIGTRAP};
    for (size_t i = 0; i < COUNT_OF(unused); i++)
        if (signal == unused[i])
            return true;
    return signal >= SIGRTMIN && signal <= SIGRTMAX && signal != SIGRTMAX - 2;
}

/* Go's stacks are too small for a handler, so Go puts its handlers, including that of SIGURG, on the
 * alternate stack, and we follow it. In other programs, the alternate stack is more likely to be too
 * small. */
static int stack_choice(int signal) {
    struct sigaction own, urgent;
    chain_sigaction(signal, NULL, &own);
    chain_sigaction(SIGURG, NULL, &urgent);
    return (own.sa_flags | urgent.sa_flags) & SA_ONSTACK;
}

/* sigfillset leaves out the signal that cancels a thread. */
static void block_all(sigset_t *mask) {
    memset(mask, UINT8_MAX, sizeof *mask);
}

/* No other handler may cut a sample short, or the sample's buffer might never be released. */
struct sigaction signals_action(void (*handler)(int, siginfo_t *, void *)) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_RESTART};
    block_all(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(fault_signals); i++) {
        sigaddset(&faults, fault_signals[i]);
        sigdelset(&action.sa_mask, fault_signals[i]);
    }
    return action;
}

bool signals_check(int signal, struct error *error) {
    return is_unused_signal(signal) ||
           fail(error, "Signal %d has another job in a JVM; choose one such as %d or %d", signal, SIGPROF,
                SIGVTALRM);
}

bool signals_listen(int signal, signal_listener *listener, struct error *error) {
    if (!signals_check(signal, error))
        return false;
    unsigned slot = 0;
    while (slot < MAX_LISTENERS - 1 && listeners[slot] && listeners[slot] != listener)
        slot++;
    listeners[slot] = listener;
    sigaddset(&listened, signal);

    struct sigaction action = signals_action(sampling_on_signal);
    action.sa_flags |= stack_choice(signal);
    if (signal == SIGTRAP)
        block_all(&action.sa_mask);
    return chain_install(&chains[signal], signal, &action) ||
           fail_errno(error, "Cannot handle signal %d", signal);
}

void signals_exclude_ours(sigset_t *awaited) {
    if (sigismember(awaited, SIGPROF) && sigismember(awaited, SIGVTALRM))
        for (int signal = 1; signal < NSIG; signal++)
            if (sigismember(&listened, signal) == 1)
                sigdelset(awaited, signal);
}

void signals_unblock_ours(void) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    signals_exclude_ours(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
}

void signals_drain(void) {
    while (syscall(SYS_rt_sigtimedwait, &listened, NULL, &(struct timespec){0, 0}, (NSIG - 1) / CHAR_BIT) >
           0) {
    }
}

void signals_report_takeover(int signal, char *note, size_t capacity) {
    struct sigaction current;
    if (chain_sigaction(signal, NULL, &current) == 0 && current.sa_sigaction != sampling_on_signal)
        snprintf(note, capacity,
                 "Another handler has taken signal %d. Unless it passes ours on, samples are missing; "
                 "choose another with --signal",
                 signal);
}

static int install_behind_ours(int signal, const struct sigaction *action, struct sigaction *old) {
    return chain_exchange(signal, action, old) ? 0 : sigaction(signal, action, old);
}

void signals_stay_in_front_of_jvm(const struct hotspot *vm, bool on) {
    const uintptr_t real = (uintptr_t)sigaction, ours = (uintptr_t)install_behind_ours;
    if (hotspot_is_present(vm))
        imports_redirect_within(vm->address_in_libjvm, "sigaction", on ? real : ours, on ? ours : real);
}
