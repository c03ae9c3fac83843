/* An agent that grades the rule for coarse code. With DebugNonSafepoints on, an nmethod has both kinds of
 * record. At each sample of the main thread, the rule gets those of the safepoints alone, and its answer is
 * held against all of them. The counts are printed at exit. */
#include "jvm/coarse_code.h"
#include "jvm/java.h"
#include "native/registers.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { MAX_RECORD_BYTES = 1 << 22, PERIOD_NS = 373000 };

static struct java java;
static struct vm_field map_offset, map_list;
static uintptr_t map_set_size, map_pair_size;
static long misplaced, compiled, wrong, wrong_at_exit, wrong_with_defaults, wrong_by_nearest, inlined, kept;

/* JDK 8 has a list of pointers, and later ones have pairs after the set. */
static int32_t safepoint_offset(uintptr_t nmethod, uintptr_t index) {
    const uintptr_t maps = field_word(nmethod, java.vm.layout.blob_oop_maps);
    return (int32_t)field_signed(map_pair_size ? maps + map_set_size + index * map_pair_size
                                               : peek64(field_word(maps, map_list) + index * sizeof maps),
                                 map_offset);
}

static struct records at_safepoints(const struct records *all, uintptr_t nmethod) {
    static char copy[MAX_RECORD_BYTES];
    const uintptr_t size = all->layout->pc_desc_size,
                    safepoints = records_at_safepoints(all->layout, nmethod);
    struct records chosen = {all->layout, (uintptr_t)copy, 0};
    for (uint32_t i = 0, map = 0; i < all->count; i++) {
        while (map < safepoints && safepoint_offset(nmethod, map) < record_offset(all, i))
            map++;
        if (!record_scope(all, i) ||
            (map < safepoints && safepoint_offset(nmethod, map) == record_offset(all, i)))
            peek_copy(copy + chosen.count++ * size, all->first + i * size, size);
    }
    return chosen;
}

/* The inlined methods, innermost first. */
struct chain {
    uintptr_t methods[MAX_INLINE_DEPTH];
    unsigned depth;
};

static struct chain chain_of(uintptr_t nmethod, uint32_t scope) {
    struct chain chain = {.depth = 0};
    for (struct scope read; scope && (read = scope_read(&java.vm.layout, nmethod, scope)).caller;
         scope = read.caller)
        chain.methods[chain.depth++] = read.method;
    return chain;
}

static bool is_within(uintptr_t nmethod, uint32_t answer, uint32_t truth) {
    const struct chain part = chain_of(nmethod, answer), whole = chain_of(nmethod, truth);
    for (unsigned i = 1; i <= part.depth; i++)
        if (i > whole.depth || part.methods[part.depth - i] != whole.methods[whole.depth - i])
            return false;
    return true;
}

static void on_sample(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info;
    const struct layout *layout = &java.vm.layout;
    const uintptr_t pc = context_register(context, DWARF_PC);
    struct blob blob;
    if (!blob_find(&java.vm, pc, &blob) || blob.kind != BLOB_NMETHOD)
        return;
    if (jvm_may_misplace_records(layout) && records_are_misplaced(&java.vm, &blob)) {
        misplaced++; /* there is no right answer to hold against */
        return;
    }
    compiled++;
    if (pc < blob_frame_complete(&java.vm, &blob))
        return;
    const int32_t offset = (int32_t)(pc - blob.code) + 1;
    const struct records all = records_of(layout, blob.address), few = at_safepoints(&all, blob.address);
    const uint32_t answer = coarse_scope(&java.vm, &blob, &few, offset).scope;
    uint32_t record = records_find(&all, offset);
    wrong_with_defaults += !is_within(blob.address, answer, record_scope(&all, record));
    record = record_that_counts(&all, &blob, record);
    while (record_scope(&all, record) && scope_is_default(layout, blob.address, record_scope(&all, record)))
        record = record_that_counts(&all, &blob, record + 1);
    const uint32_t truth = record_scope(&all, record);
    wrong_by_nearest += !is_within(blob.address, record_scope(&few, records_find(&few, offset)), truth);
    inlined += chain_of(blob.address, truth).depth;
    if (is_within(blob.address, answer, truth))
        kept += chain_of(blob.address, answer).depth;
    else
        wrong++;
    /* Instructions with no record of their own count for the next, which may be that of the method's exit. */
    wrong_at_exit += !is_within(blob.address, answer, truth) && truth &&
                     !chain_of(blob.address, truth).depth && scope_read(layout, blob.address, truth).bci < 0;
}

static void JNICALL on_start(jvmtiEnv *tool, JNIEnv *jni, jthread thread) {
    (void)tool, (void)jni, (void)thread;
    struct error error;
    struct vmstructs tables;
    peek_guard_acquire();
    if (!hotspot_inspect(&java.vm, java.library, &error) || !vmstructs_open(&tables, java.library))
        return;
    map_set_size = vmstructs_size(&tables, "ImmutableOopMapSet");
    map_pair_size = vmstructs_size(&tables, "ImmutableOopMapPair");
    map_offset = vmstructs_field(&tables, map_pair_size ? "ImmutableOopMapPair" : "OopMap", "_pc_offset");
    map_list = vmstructs_field(&tables, "OopMapSet", "_om_data");
    sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = on_sample, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    event._sigev_un._tid = gettid();
    timer_t timer;
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) == 0)
        timer_settime(timer, 0, &(struct itimerspec){{0, PERIOD_NS}, {0, PERIOD_NS}}, NULL);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *machine, char *options, void *reserved) {
    (void)options, (void)reserved;
    struct error error;
    jvmtiEnv *tool = java_locate(&java, machine, &error)
                         ? java_new_tool(&java, &(jvmtiEventCallbacks){.VMInit = on_start})
                         : NULL;
    if (!tool)
        return JNI_ERR;
    hotspot_request_precise_scopes(java.library);
    return (jint)(*tool)->SetEventNotificationMode(tool, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *machine) {
    (void)machine;
    printf("fact compiled %ld\nfact wrong %ld\nfact wrong_at_exit %ld\nfact wrong_with_defaults %ld\nfact "
           "wrong_by_nearest %ld\n"
           "fact inlined %ld\nfact kept %ld\n",
           compiled, wrong, wrong_at_exit, wrong_with_defaults, wrong_by_nearest, inlined, kept);
    printf("fact misplaced %ld\n", misplaced);
    fflush(stdout);
}
