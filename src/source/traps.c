#include "source/traps.h"

#include "base/array.h"
#include "sigsafe/chain.h"
#include "source/signals.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>

static struct chain chain;
static trap_listener *_Atomic listeners[2];
static uintptr_t writable[2];

static void traps_on_signal(int signal, siginfo_t *info, void *context) {
    const uintptr_t pc = context && info && info->si_code > 0 ? (uintptr_t)context_pc(context) : 0;
    const int saved_errno = errno;
    bool is_ours = false;
    for (size_t i = 0; pc && !is_ours && i < COUNT_OF(listeners) && listeners[i]; i++)
        is_ours = listeners[i](pc, context);
    errno = saved_errno;
    if (!is_ours)
        chain_forward(&chain, signal, info, context);
}

bool traps_listen(trap_listener *listener) {
    const struct sigaction action = signals_action(traps_on_signal);
    listeners[listeners[0] && listeners[0] != listener] = listener;
    return chain_install(&chain, SIGILL, &action);
}

static uintptr_t page_of(uintptr_t site) {
    return site & -getauxval(AT_PAGESZ);
}

static bool protect(uintptr_t site, bool is_writable) {
    return mprotect((void *)page_of(site), getauxval(AT_PAGESZ),
                    PROT_READ | PROT_EXEC | (is_writable ? PROT_WRITE : 0)) == 0;
}

bool traps_keep_writable(uintptr_t first, uintptr_t second) {
    for (size_t i = 0; i < COUNT_OF(writable); i++)
        if (writable[i])
            protect(writable[i], false);
    writable[0] = first;
    writable[1] = second;
    return (!first || protect(first, true)) && (!second || protect(second, true));
}

bool trap_replace(uintptr_t site, trap_code code) {
    if (!protect(site, true))
        return false;
    trap_write(site, code);
    protect(site, page_of(site) == page_of(writable[0]) || page_of(site) == page_of(writable[1]));
    return true;
}
