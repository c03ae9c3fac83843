#include "source/crash_report.h"

#include "native/imports.h"
#include "sigsafe/chain.h"

static int install_behind_ours(int signal, const struct sigaction *action, struct sigaction *old) {
    return chain_exchange(signal, action, old) ? 0 : sigaction(signal, action, old);
}

void crash_report_shield(const struct hotspot *vm, bool on) {
    const uintptr_t real = (uintptr_t)sigaction, ours = (uintptr_t)install_behind_ours;
    if (hotspot_is_present(vm))
        imports_redirect_within(vm->address_in_libjvm, "sigaction", on ? real : ours, on ? ours : real);
}
