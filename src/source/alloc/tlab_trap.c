#include "source/alloc/tlab_trap.h"

#include "jvm/fast_refill.h"
#include "native/symbols.h"
#include "sigsafe/chain.h"
#include "sigsafe/chance.h"
#include "source/signals.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>

/* One byte takes the place of one instruction, so no thread can be in the middle of it. It raises SIGILL,
 * which the JVM keeps unblocked on all its threads. A breakpoint would kill one that has blocked SIGTRAP. */
enum { PUSH_FP = 0x55, UNDEFINED = 0xd6 };
#define BRANCH_TARGET_MARK UINT32_C(0xfa1e0ff3)

enum { IN_NEW_TLAB, OUTSIDE_TLAB, SITES };
static uintptr_t sites[SITES];
static struct chain chain;
static struct gate gate;
static struct trap {
    struct source source;
    struct recorder *recorder;
} running;

/* Both take the class first, and third the bytes that the event stands for. */
static void take(const struct trap *trap, const greg_t *registers, bool outside) {
    const uint64_t weight = chance_thin((uint64_t)registers[REG_RDX], trap->source.info.interval);
    struct capture capture;
    if (!weight ||
        !capture_java(&capture, trap->recorder, EVENT_ALLOC, hotspot_current_thread(trap->recorder->vm), 0))
        return;
    capture_count(&capture, &(raw_frame){capture_klass(&capture, (uintptr_t)registers[REG_RDI], outside)}, 1,
                  1, weight);
    capture_end(&capture);
}

static void tlab_trap_on_signal(int signal, siginfo_t *info, void *context) {
    greg_t *registers = context ? ((ucontext_t *)context)->uc_mcontext.gregs : NULL;
    const uintptr_t pc = registers && info && info->si_code > 0 ? (uintptr_t)registers[REG_RIP] : 0;
    if (!registers || (pc != sites[IN_NEW_TLAB] && pc != sites[OUTSIDE_TLAB])) {
        chain_forward(&chain, signal, info, context);
        return;
    }
    const int saved_errno = errno;
    const struct trap *trap = gate_enter(&gate);
    if (trap) {
        take(trap, registers, pc == sites[OUTSIDE_TLAB]);
        gate_leave(&gate);
    }
    errno = saved_errno;
    registers[REG_RSP] -= (greg_t)sizeof pc;
    *(greg_t *)registers[REG_RSP] = registers[REG_RBP];
    registers[REG_RIP]++;
}

static bool write_sites(uint8_t byte) {
    const size_t page_size = getauxval(AT_PAGESZ);
    for (unsigned i = 0; i < SITES; i++) {
        void *page = (void *)(sites[i] & -page_size);
        if (mprotect(page, page_size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
            return false;
        *(volatile uint8_t *)sites[i] = byte;
        mprotect(page, page_size, PROT_READ | PROT_EXEC);
    }
    return true;
}

static void find_sites(const struct hotspot *vm, const char *path) {
    static const char *const names[][SITES] = {
        {"_ZN11AllocTracer33send_allocation_in_new_tlab_eventE11KlassHandleP8HeapWord",
         "_ZN11AllocTracer34send_allocation_outside_tlab_eventE11KlassHandleP8HeapWord"},
        {"_ZN11AllocTracer27send_allocation_in_new_tlabEP5KlassP",
         "_ZN11AllocTracer28send_allocation_outside_tlabEP5KlassP"}};
    struct recording *scratch = recording_new(vm, 1 << 16);
    char workspace[MODULE_HEAD_BYTES];
    const struct module *libjvm =
        scratch ? modules_find(scratch->modules, vm->address_in_libjvm, workspace) : NULL;
    for (unsigned i = 0; libjvm && i < SITES; i++) {
        const uintptr_t function = symbols_find_function(libjvm, path, names[vm->layout.release > 8][i]);
        sites[i] =
            function && peek32(function) == BRANCH_TARGET_MARK ? function + sizeof(uint32_t) : function;
    }
    recording_free(scratch);
}

bool tlab_trap_check(const struct hotspot *vm, struct source_info *info, struct error *error) {
    Dl_info libjvm = {.dli_fname = ""};
    dladdr((const void *)vm->address_in_libjvm, &libjvm);
    if (!sites[IN_NEW_TLAB] || !sites[OUTSIDE_TLAB])
        find_sites(vm, libjvm.dli_fname);
    if (!sites[IN_NEW_TLAB] || !sites[OUTSIDE_TLAB])
        return fail(
            error,
            "Cannot sample allocations: %s lacks the symbols of AllocTracer. Install its debug symbols "
            "(openjdk-%u-dbg on Debian and Ubuntu, the -debuginfo package on Red Hat), or use a build that "
            "keeps them, such as Temurin or Zulu, of 8u262 or later",
            libjvm.dli_fname, vm->layout.release);
    if (peek8(sites[IN_NEW_TLAB]) != PUSH_FP || peek8(sites[OUTSIDE_TLAB]) != PUSH_FP)
        return fail(error, "Cannot sample allocations by TLAB: AllocTracer does not begin as expected, "
                           "perhaps because another profiler has hooked it");
    if (fast_refill_hides_instances(vm) && !*info->choice)
        snprintf(info->choice, sizeof info->choice,
                 "Objects other than arrays are undercounted in code that C2 has not compiled; -agentpath, "
                 "G1 or -XX:-FastTLABRefill avoids that");
    return true;
}

/* The handler stays, for a thread that has trapped and not yet been told. */
static bool stop(struct source *source) {
    (void)source;
    write_sites(PUSH_FP);
    fast_refill_allow_arrays(running.recorder->vm, true);
    return gate_replace(&gate, NULL);
}

struct source *tlab_trap_start(struct recorder *recorder, const struct source_info *info,
                               struct error *error) {
    const struct sigaction action = signals_action(tlab_trap_on_signal);
    running = (struct trap){{.info = *info, .stop = stop}, recorder};
    gate_open(&gate, &running);
    if (chain_install(&chain, SIGILL, &action) && write_sites(UNDEFINED)) {
        fast_refill_allow_arrays(recorder->vm, false);
        return &running.source;
    }
    fail_errno(error, "Cannot sample allocations: libjvm's code may not be changed here");
    stop(&running.source);
    return NULL;
}
