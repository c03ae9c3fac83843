#include "source/alloc/heap_sampler.h"

#include "source/alloc/sampler_switch.h"
#include "source/alloc/survivors.h"
#include "source/alloc/weight.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_EXACT_RELEASE = 25, RUN_BITS = 12 };

struct sampler {
    struct source source;
    const struct java *java;
    struct recorder *recorder;
    struct survivors *survivors; /* NULL unless they are wanted */
    uintptr_t run;
};

static const jvmtiCapabilities capability = {.can_generate_sampled_object_alloc_events = 1};
static struct gate gate;
static jvmtiEnv *tool;
static pthread_key_t
    account_key; /* to the bytes that a thread's samples have accounted for, above the run's number */

static uint64_t weigh(const struct sampler *sampler, uintptr_t thread, uint64_t size) {
    const struct hotspot *vm = &sampler->java->vm;
    const uint64_t interval = sampler->source.info.interval, plain = weight_of_sample(size, interval);
    if (vm->layout.release >= FIRST_EXACT_RELEASE)
        return plain;
    const uintptr_t account = (uintptr_t)pthread_getspecific(account_key);
    const uint64_t allocated = thread_allocated_bytes(vm, thread);
    const uint64_t accounted =
        account % (1 << RUN_BITS) == sampler->run ? account >> RUN_BITS : allocated - plain;
    const uint64_t weight = weight_with_debt(
        size, interval, (int64_t)((allocated - accounted - plain) << RUN_BITS) / (1 << RUN_BITS));
    pthread_setspecific(account_key, (void *)((accounted + weight) << RUN_BITS | sampler->run));
    return weight;
}

static raw_frame class_frame(const struct capture *capture, const char *signature) {
    const size_t size = signature ? strlen(signature) : 0;
    const bool is_instance = size > 2 && *signature == 'L';
    return capture_class(capture, signature + is_instance, is_instance ? size - 2 : size, false);
}

static void take(const struct sampler *sampler, JNIEnv *jni, jobject object, const char *signature,
                 uint64_t size) {
    const uintptr_t thread = hotspot_current_thread(&sampler->java->vm);
    const uint64_t weight = weigh(sampler, thread, size);
    const bool with_alloc = sampler->recorder->settings.with_alloc;
    struct capture capture;
    if (!capture_java(&capture, sampler->recorder, with_alloc ? EVENT_ALLOC : EVENT_LIVE, thread, 0))
        return;
    const raw_frame leaf = class_frame(&capture, signature);
    if (with_alloc)
        capture_count(&capture, &leaf, 1, 1, weight);
    capture.key.event = EVENT_LIVE;
    const receipt if_live = sampler->survivors ? capture_count(&capture, &leaf, 1, 0, 0) : 0;
    capture_end(&capture);
    if (if_live)
        survivors_add(sampler->survivors, jni, object, if_live, weight);
}

static void JNICALL on_sample(jvmtiEnv *source, JNIEnv *jni, jthread thread, jobject object, jclass type,
                              jlong size) {
    (void)thread;
    char *signature = NULL;
    (*source)->GetClassSignature(source, type, &signature, NULL);
    const struct sampler *sampler = gate_enter(&gate);
    if (sampler) {
        take(sampler, jni, object, signature, (uint64_t)size);
        gate_leave(&gate);
    }
    (*source)->Deallocate(source, (unsigned char *)signature);
}

static void settle(struct source *source) {
    const struct sampler *sampler = (struct sampler *)source;
    const struct java_visit visit = java_enter(sampler->java);
    survivors_count(sampler->survivors, visit.jni, source->info.shortfall, sizeof source->info.shortfall);
    java_leave(sampler->java, visit);
}

static bool stop(struct source *source) {
    struct sampler *sampler = (struct sampler *)source;
    const struct java *java = sampler->java;
    const struct java_visit visit = java_enter(java);
    if (visit.jni) {
        sampler_switch_off(tool);
        (*tool)->RelinquishCapabilities(tool, &capability);
    }
    const bool unused = gate_replace(&gate, NULL);
    if (unused) {
        survivors_free(sampler->survivors, visit.jni);
        free(sampler);
    }
    java_leave(java, visit);
    return unused;
}

static bool acquire_tool(const struct java *java, struct error *error) {
    if (!tool && pthread_key_create(&account_key, NULL) == 0)
        tool = java_new_tool(java, &(jvmtiEventCallbacks){.SampledObjectAlloc = on_sample});
    if (!tool)
        return fail(error, "This JVM has no JVMTI, which allocation sampling needs; try --tlab");
    return (*tool)->AddCapabilities(tool, &capability) == JVMTI_ERROR_NONE ||
           fail(error, "Another agent has the JVM's one allocation sampler; stop it, or use --tlab");
}

struct source *heap_sampler_start(const struct java *java, struct recorder *recorder,
                                  const struct source_info *info, struct error *error) {
    static uintptr_t runs;
    struct sampler *sampler = malloc(sizeof *sampler);
    struct survivors *survivors = recorder->settings.with_live ? survivors_new(recorder) : NULL;
    const bool allocated = sampler && (survivors || !recorder->settings.with_live);
    if (!allocated)
        fail_memory(error);
    if (!allocated || !acquire_tool(java, error)) {
        survivors_free(survivors, NULL);
        free(sampler);
        return NULL;
    }
    *sampler = (struct sampler){{*info, NULL, survivors ? settle : NULL, stop},
                                java,
                                recorder,
                                survivors,
                                runs++ % ((1 << RUN_BITS) - 1) + 1};
    gate_open(&gate, sampler);
    const jvmtiError refusal = (*tool)->SetHeapSamplingInterval(tool, (jint)info->interval);
    if (refusal)
        fail(error, "The JVM refuses the interval for allocations, with JVMTI error %d", refusal);
    else if (sampler_switch_on(java, tool, error))
        return &sampler->source;
    stop(&sampler->source);
    return NULL;
}
