#include "jvm/sampling_tool.h"
#include "source/alloc/alloc.h"
#include "source/alloc/countdown.h"
#include "source/alloc/survivors.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_EXACT_RELEASE = 25, RUN_BITS = 12, LONGEST_GAP = 32, MOST_CHECKS_PER_INTERVAL = 8 };

struct sampler {
    struct source source;
    const struct java *java;
    struct recorder *recorder;
    struct survivors *survivors; /* NULL unless they are wanted */
    uintptr_t run;
    bool sees_first_objects; /* each thread's first report is of its first object, and is no sample */
};

static const jvmtiCapabilities capability = {.can_generate_sampled_object_alloc_events = 1};
static struct gate gate;
static jvmtiEnv *tool;
/* To where the thread's next point lies in its stream of bytes, above the run's number. */
static pthread_key_t point_key;

/* Before JDK 25, the JVM forgets what a thread has put in its TLAB when it places an object outside, and so
 * samples too few large objects. There we choose the points ourselves, and have it report more objects than
 * we sample. An object goes outside only if it is larger than the room in the TLAB. So with a countdown of
 * half that room, each is reported. */
static uint64_t bytes_to_next_check(uint64_t to_point, uint64_t room, uint64_t interval) {
    const uint64_t least = interval / MOST_CHECKS_PER_INTERVAL, most = room / 2 > least ? room / 2 : least;
    return room && to_point > most ? most : to_point;
}

/* The JVM's count is read while a collector may be retiring the TLAB, so a point may seem to have been
 * passed, or be out of reach. Then the count is not trusted. */
static bool is_sample(const struct sampler *sampler, uintptr_t thread, uint64_t size) {
    const struct hotspot *vm = &sampler->java->vm;
    const uint64_t interval = sampler->source.info.interval;
    const uintptr_t kept = (uintptr_t)pthread_getspecific(point_key);
    const bool is_first = kept % (1 << RUN_BITS) != sampler->run,
               picks_points = sampler->sees_first_objects && vm->layout.release < FIRST_EXACT_RELEASE;
    if (sampler->sees_first_objects && !picks_points)
        countdown_set(vm, thread, weight_draw_gap(interval));
    if (!is_first && !picks_points)
        return true;
    const uint64_t end = thread_allocated_bytes(vm, thread);
    uint64_t point = is_first ? end - size + (sampler->sees_first_objects ? weight_draw_gap(interval) : 0)
                              : kept >> RUN_BITS;
    if (point > end + LONGEST_GAP * interval)
        point = end + weight_draw_gap(interval);
    const bool is_hit = point < end;
    if (is_hit)
        point = (point + size < end ? point + size : end) + weight_draw_gap(interval);
    pthread_setspecific(point_key, (void *)(point << RUN_BITS | sampler->run));
    if (picks_points)
        countdown_set(vm, thread,
                      bytes_to_next_check(point >= end ? point - end : interval / MOST_CHECKS_PER_INTERVAL,
                                          countdown_room_in_tlab(vm, thread), interval));
    return is_hit;
}

static raw_frame class_frame(const struct capture *capture, const char *signature) {
    const size_t size = signature ? strlen(signature) : 0;
    const bool is_instance = size > 2 && *signature == 'L';
    return capture_class(capture, signature + is_instance, is_instance ? size - 2 : size, false);
}

static void take(const struct sampler *sampler, JNIEnv *jni, jobject object, const char *signature,
                 uint64_t size) {
    const uintptr_t thread = hotspot_current_thread(&sampler->java->vm);
    const uint64_t weight = weight_of_sample(size, sampler->source.info.interval);
    const bool with_alloc = sampler->recorder->settings.events[EVENT_ALLOC].is_wanted;
    struct capture capture;
    if (!capture_java(&capture, sampler->recorder, with_alloc ? EVENT_ALLOC : EVENT_LIVE, thread, 0))
        return;
    const raw_frame leaf = class_frame(&capture, signature);
    if (with_alloc)
        capture_count(&capture, &leaf, 1, 1, weight);
    capture.key.event = EVENT_LIVE;
    const sample_handle if_live = sampler->survivors ? capture_count(&capture, &leaf, 1, 0, 0) : 0;
    capture_end(&capture);
    if (if_live)
        survivors_add(sampler->survivors, jni, object, if_live, weight);
}

static void JNICALL on_sample(jvmtiEnv *source, JNIEnv *jni, jthread thread, jobject object, jclass type,
                              jlong size) {
    (void)thread;
    const struct sampler *sampler = gate_enter(&gate);
    const bool is_wanted =
        sampler && is_sample(sampler, hotspot_current_thread(&sampler->java->vm), (uint64_t)size);
    if (sampler)
        gate_leave(&gate);
    if (!is_wanted)
        return;
    char *signature = NULL; /* the call can wait for a safepoint, so it is made outside the gate */
    (*source)->GetClassSignature(source, type, &signature, NULL);
    if ((sampler = gate_enter(&gate)) != NULL) {
        take(sampler, jni, object, signature, (uint64_t)size);
        gate_leave(&gate);
    }
    (*source)->Deallocate(source, (unsigned char *)signature);
}

static void JNICALL on_thread_start(jvmtiEnv *source, JNIEnv *jni, jthread thread) {
    (void)source, (void)jni, (void)thread;
    const struct sampler *sampler = gate_enter(&gate);
    if (!sampler)
        return;
    pthread_setspecific(point_key, NULL); /* a native thread may attach again, and then has a new count */
    countdown_set(&sampler->java->vm, hotspot_current_thread(&sampler->java->vm), 0);
    gate_leave(&gate);
}

static void begin_with_first_objects(struct sampler *sampler) {
    const struct jni_scope scope = java_enter(sampler->java);
    if (sampler->sees_first_objects &&
        ((*tool)->SetEventNotificationMode(tool, JVMTI_ENABLE, JVMTI_EVENT_THREAD_START, NULL) !=
             JVMTI_ERROR_NONE ||
         !countdown_expire_all(sampler->java, scope.jni)))
        snprintf(sampler->source.info.choice, sizeof sampler->source.info.choice,
                 "Threads that were running already are sampled only from their next TLAB or collection on");
    java_leave(sampler->java, scope);
}

static void flush(struct source *source) {
    const struct sampler *sampler = (struct sampler *)source;
    const struct jni_scope scope = java_enter_without_heap(sampler->java);
    survivors_count(sampler->survivors, scope.jni, source->info.shortfall, sizeof source->info.shortfall);
    java_leave(sampler->java, scope);
}

static bool stop(struct source *source) {
    struct sampler *sampler = (struct sampler *)source;
    const struct java *java = sampler->java;
    const struct jni_scope scope = java_enter_without_heap(java);
    if (scope.jni) {
        (*tool)->SetEventNotificationMode(tool, JVMTI_DISABLE, JVMTI_EVENT_THREAD_START, NULL);
        sampler_switch_off(tool);
        (*tool)->RelinquishCapabilities(tool, &capability);
    }
    const bool unused = gate_replace(&gate, NULL);
    if (unused) {
        survivors_free(sampler->survivors, scope.jni);
        free(sampler);
    }
    java_leave(java, scope);
    return unused;
}

static bool acquire_tool(const struct java *java, struct error *error) {
    if (!tool && pthread_key_create(&point_key, NULL) == 0)
        tool = java_new_sampling_tool(
            java, &(jvmtiEventCallbacks){.SampledObjectAlloc = on_sample, .ThreadStart = on_thread_start});
    if (!tool)
        return fail(error, "This JVM has no JVMTI, which allocation sampling needs; try --tlab");
    return (*tool)->AddCapabilities(tool, &capability) == JVMTI_ERROR_NONE ||
           fail(error, "Another agent has the JVM's one allocation sampler; stop it, or use --tlab");
}

struct source *heap_sampler_start(const struct java *java, struct recorder *recorder,
                                  const struct source_info *info, struct error *error) {
    static uintptr_t runs;
    struct sampler *sampler = malloc(sizeof *sampler);
    struct survivors *survivors =
        recorder->settings.events[EVENT_LIVE].is_wanted ? survivors_new(recorder) : NULL;
    const bool allocated = sampler && (survivors || !recorder->settings.events[EVENT_LIVE].is_wanted);
    if (!allocated)
        fail_memory(error);
    if (!allocated || !acquire_tool(java, error)) {
        survivors_free(survivors, NULL);
        free(sampler);
        return NULL;
    }
    *sampler = (struct sampler){{*info, .flush = survivors ? flush : NULL, stop},
                                java,
                                recorder,
                                survivors,
                                runs++ % ((1 << RUN_BITS) - 1) + 1,
                                countdown_find(java)};
    gate_open(&gate, sampler);
    const jvmtiError refusal = (*tool)->SetHeapSamplingInterval(tool, (jint)info->interval);
    if (refusal)
        fail(error, "The JVM refuses the interval for allocations, with JVMTI error %d", refusal);
    if (!refusal && sampler_switch_on(java, tool, error)) {
        begin_with_first_objects(sampler);
        return &sampler->source;
    }
    stop(&sampler->source);
    return NULL;
}
