/* The one handler for the traps that sources put in other code, as native/trap.h describes. It stays
 * installed, since a thread may have hit a trap whose signal is not delivered yet. */
#pragma once
#include "native/trap.h"

#include <ucontext.h>

/* Returns whether the trap at that pc is its own. Its name ends in _on_signal, as in signals.h. */
typedef bool trap_listener(uintptr_t pc, ucontext_t *context);

/* Not signal-safe; the caller serialises. A listener is never removed. */
bool traps_listen(trap_listener *listener);

/* Writes at a site, and leaves its page as writable as it was. Sets errno on failure. Not signal-safe. */
bool trap_replace(uintptr_t site, trap_code code);

/* Makes the pages of these sites writable, in place of the earlier two. Either may be 0. Sets errno on
 * failure. Not signal-safe. */
bool traps_keep_writable(uintptr_t first, uintptr_t second);

/* For a site that is kept writable. Signal-safe. */
static inline void trap_write(uintptr_t site, trap_code code) {
    *(volatile trap_code *)site = code;
    __builtin___clear_cache((char *)site, (char *)site + sizeof code);
}
