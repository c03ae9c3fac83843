#include "jvm/fast_refill.h"
#include "native/symbols.h"
#include "sigsafe/random.h"
#include "source/alloc/alloc.h"
#include "source/alloc/tlab_accounts.h"
#include "source/traps.h"

#include <dlfcn.h>
#include <stdio.h>

enum { IN_NEW_TLAB, OUTSIDE_TLAB, SITES };
static uintptr_t sites[SITES];
static trap_code displaced[SITES];
static struct gate gate;
static struct trap {
    struct source source;
    struct recorder *recorder;
    struct tlab_accounts *accounts;
} running;

/* Both take the class first, and third the size of the TLAB or of the object. */
static void take(const struct trap *trap, const ucontext_t *context, bool outside) {
    const uintptr_t thread = hotspot_current_thread(trap->recorder->vm);
    const uint64_t weight = random_thin(
        tlab_accounts_weigh(trap->accounts, thread, context_register(context, DWARF_THIRD_ARGUMENT), outside),
        trap->source.info.interval);
    struct capture capture;
    if (!weight || !capture_java(&capture, trap->recorder, EVENT_ALLOC, thread, 0))
        return;
    capture_count(
        &capture,
        &(raw_frame){capture_klass(&capture, context_register(context, DWARF_FIRST_ARGUMENT), outside)}, 1, 1,
        weight);
    capture_end(&capture);
}

static bool tlab_trap_on_signal(uintptr_t pc, ucontext_t *context) {
    if (pc != sites[IN_NEW_TLAB] && pc != sites[OUTSIDE_TLAB])
        return false;
    const struct trap *trap = gate_enter(&gate);
    if (trap) {
        take(trap, context, pc == sites[OUTSIDE_TLAB]);
        gate_leave(&gate);
    }
    trap_resume(context, displaced[pc == sites[OUTSIDE_TLAB]]);
    return true;
}

static bool write_sites(bool trapping) {
    for (unsigned i = 0; i < SITES; i++)
        if (!trap_replace(sites[i], trapping ? TRAP_UNDEFINED : displaced[i]))
            return false;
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
        sites[i] = function ? trap_site(function) : 0;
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
    for (unsigned i = 0; i < SITES; i++) {
        const trap_code code = (trap_code)peek32(sites[i]);
        if (!trap_can_displace(code))
            return fail(error, "Cannot sample allocations by TLAB: AllocTracer does not begin as expected, "
                               "perhaps because another profiler has hooked it");
        displaced[i] = code;
    }
    if (fast_refill_hides_instances(vm) && !*info->choice)
        snprintf(info->choice, sizeof info->choice,
                 "%s are often under [not_sampled] in code that C2 has not compiled; -agentpath, "
                 "G1 or -XX:-FastTLABRefill avoids that",
                 fast_refill_hidden_objects);
    return true;
}

/* What is in a TLAB that has not been filled has no object to stand for it. */
static void count_rest(const struct trap *trap, uintptr_t thread) {
    const uint64_t weight =
        random_thin(tlab_accounts_take_rest(trap->accounts, thread), trap->source.info.interval);
    struct capture capture;
    if (!weight || !capture_thread(&capture, trap->recorder, EVENT_ALLOC, thread,
                                   hotspot_thread_id(trap->recorder->vm, thread), 1))
        return;
    capture_count(&capture, &(raw_frame){raw_marker(MARKER_NOT_SAMPLED)}, 1, 1, weight);
    capture_end(&capture);
}

static void flush(struct source *source) {
    const struct trap *trap = (struct trap *)source;
    struct thread_cursor cursor = threads_begin(trap->recorder->vm);
    for (uintptr_t thread; (thread = threads_next(&cursor)) != 0;)
        count_rest(trap, thread);
}

static void JNICALL on_thread_end(jvmtiEnv *tool, JNIEnv *jni, jthread thread) {
    (void)tool, (void)jni, (void)thread;
    const struct trap *trap = gate_enter(&gate);
    if (!trap)
        return;
    count_rest(trap, hotspot_current_thread(trap->recorder->vm));
    gate_leave(&gate);
}

/* For good. Not where there are virtual threads, which JVMTI would slow. */
static void watch_thread_ends(const struct java *java) {
    enum { FIRST_WITH_VIRTUAL_THREADS = 19 };
    static jvmtiEnv *tool;
    if (!tool && java->vm.layout.release < FIRST_WITH_VIRTUAL_THREADS &&
        (tool = java_new_tool(java, &(jvmtiEventCallbacks){.ThreadEnd = on_thread_end})) != NULL)
        (*tool)->SetEventNotificationMode(tool, JVMTI_ENABLE, JVMTI_EVENT_THREAD_END, NULL);
}

static bool stop(struct source *source) {
    (void)source;
    write_sites(false);
    fast_refill_allow_arrays(running.recorder->vm, true);
    if (!gate_replace(&gate, NULL))
        return false;
    tlab_accounts_free(running.accounts);
    return true;
}

struct source *tlab_trap_start(const struct java *java, struct recorder *recorder,
                               const struct source_info *info, struct error *error) {
    running = (struct trap){{.info = *info, .flush = flush, .stop = stop},
                            recorder,
                            tlab_accounts_new(java, recorder->settings.by_tlab ? 0 : info->interval)};
    if (!running.accounts) {
        fail_memory(error);
        return NULL;
    }
    watch_thread_ends(java);
    gate_open(&gate, &running);
    if (traps_listen(tlab_trap_on_signal) && write_sites(true)) {
        fast_refill_allow_arrays(recorder->vm, false);
        return &running.source;
    }
    fail_errno(error, "Cannot sample allocations: libjvm's code may not be changed here");
    stop(&running.source);
    return NULL;
}
