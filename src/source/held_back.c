#include "source/held_back.h"

#include "base/array.h"
#include "base/clock.h"
#include "native/registers.h"

#include <dlfcn.h>
#include <errno.h>

/* Longer than a page fault or the JVM's own handlers take. */
#define LONGEST_DELAY_OUTSIDE_CALLS (15 * MILLISECOND)

enum { WRAPPER_BYTES = 320 };

/* The C library's functions that set whatever mask they are given. */
static const char *const wrapper_names[] = {"pthread_sigmask", "sigprocmask", "syscall", "setcontext",
                                            "swapcontext"};
static uintptr_t wrappers[COUNT_OF(wrapper_names)], libc_low, libc_high;

void held_back_prepare(struct modules *modules) {
    if (wrappers[0])
        return;
    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        wrappers[i] = (uintptr_t)dlsym(RTLD_NEXT, wrapper_names[i]);
    char workspace[MODULE_HEAD_BYTES];
    const struct module *libc =
        modules_find(modules, (uintptr_t)dlsym(RTLD_NEXT, "sigisemptyset"), workspace);
    libc_low = libc ? libc->low : 0;
    libc_high = libc ? libc->high : 0;
}

static uint64_t signal_bit(int signal) {
    return UINT64_C(1) << (signal - 1);
}

/* A fault handler, as the JVM's, begins by unblocking the faults, with SIGTRAP among them. Only the fault
 * itself has taken time by then, and that is on this stack. */
static bool unblocks_only_faults(uint64_t mask) {
    return mask & signal_bit(SIGSEGV) && mask & signal_bit(SIGTRAP) && !(mask & signal_bit(SIGTERM));
}

/* The mask either names our signal, or has just become the thread's. */
static bool call_has_unblocked(const ucontext_t *context, int signal) {
    const uintptr_t given = mask_of_system_call(context);
    if (!given || context_register(context, DWARF_RESULT) != 0)
        return false;
    const uint64_t mask = peek64(given) & ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP));
    return mask & signal_bit(signal) ? !unblocks_only_faults(mask)
                                     : mask == peek64((uintptr_t)&context->uc_sigmask);
}

/* The C library blocks signals around steps of its own, as in pthread_create, raise and posix_spawn. The
 * function that unblocks them is then the one that took the time. */
static bool is_libc_at_work(uintptr_t pc) {
    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        if (pc - wrappers[i] < WRAPPER_BYTES)
            return false;
    return pc >= libc_low && pc < libc_high;
}

bool signal_was_held_back(const siginfo_t *info, const ucontext_t *context, uint64_t overdue) {
    /* A call such as ppoll has lifted the mask for as long as it waits. */
    if (sigismember(&context->uc_sigmask, info->si_signo) == 1)
        return true;
    /* One of the program's signal handlers has returned, either after a long time or into a call that it
     * interrupted. Among our own signals, only one from a descriptor can interrupt a call. */
    const uintptr_t pc = context_register(context, DWARF_PC);
    if (!follows_system_call(pc))
        return overdue > LONGEST_DELAY_OUTSIDE_CALLS;
    if (context_register(context, DWARF_RESULT) == (uintptr_t)-EINTR)
        return info->si_code != POLL_IN || overdue > LONGEST_DELAY_OUTSIDE_CALLS;
    return call_has_unblocked(context, info->si_signo) && !is_libc_at_work(pc);
}
