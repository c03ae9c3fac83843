#include "converter/classify.h"

#include "base/text.h"

#include <stdlib.h>

/* A frame with one of these prefixes decides the category of all its callees, unless one of them has such a
 * prefix too. */
static const struct {
    const char *prefix, *category;
} rules[] = {
    {"CompileBroker::compiler_thread_loop", "jit"},
    {"VMThread::run", "vm"},
    {"WatcherThread::run", "vm"},
    {"ConcurrentGCThread::run", "gc"},
    {"WorkerThread::run", "gc"},
    {"GangWorker::loop", "gc"},
    {"GangWorker::run", "gc"},
    {"GCTaskThread::run", "gc"},
    {"VM_G1", "gc"},
    {"VM_Gen", "gc"},
    {"VM_Parallel", "gc"},
    {"VM_Serial", "gc"},
    {"VM_Z", "gc"},
    {"VM_Shenandoah", "gc"},
    {"<clinit>", "class_init"},
    {"loadClass", "class_load"},
    {"SystemDictionary::load_instance_class", "class_load"},
    {"Verifier::verify", "class_verify"},
    {"LinkResolver::", "class_resolve"},
    {"linkCallSite", "lambda_init"},
    {"vtable ", "vtable_stubs"},
    {"itable stub", "vtable_stubs"},
    {"I2C/C2I adapters", "c2i_adapter"},
};

struct verdict {
    const char *category;
    bool is_inherited;
};

static struct verdict judge(const struct profile *profile, const struct frame *frame,
                            struct verdict of_caller) {
    static const char *const by_kind[KIND_COUNT] = {[KIND_INTERPRETED] = "interpreter",
                                                    [KIND_C1] = "c1_comp",
                                                    [KIND_COMPILED] = "c2_comp",
                                                    [KIND_JAVA] = "java",
                                                    [KIND_NATIVE] = "native"};
    const char *name = profile_text(profile, frame->name);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (*name == *rules[i].prefix && starts_with(name, rules[i].prefix))
            return (struct verdict){rules[i].category, true};
    if (of_caller.is_inherited)
        return of_caller;
    if (starts_with(file_name_of(profile_text(profile, frame->owner)), "libjvm.") || frame->kind == KIND_CPP)
        return (struct verdict){"vm", false};
    return by_kind[frame->kind] ? (struct verdict){by_kind[frame->kind], false} : of_caller;
}

void classify_samples(struct merger *merger) {
    struct profile *profile = merger->profile;
    struct verdict *verdicts = calloc(profile->stacks.count, sizeof *verdicts);
    profile->out_of_memory |= !verdicts;
    if (!verdicts)
        return;
    verdicts[0].category = "unknown";
    for (uint32_t i = 1; i < profile->stacks.count; i++)
        verdicts[i] = judge(profile, &profile->frames.items[profile->stacks.items[i].frame],
                            verdicts[profile->stacks.items[i].caller]);
    const uint32_t key = merge_text(merger, "category");
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        struct sample *sample = &profile->samples.items[i];
        sample->labels =
            merge_label(merger, (struct label){sample->labels, key,
                                               merge_text(merger, verdicts[sample->stack].category)});
    }
    free(verdicts);
}
