#include "jvm/virtual_threads.h"

#include "base/array.h"

#include <stdlib.h>

/* Reads a ConcurrentHashMap.newKeySet() by JNI while others change it. A member may be missed. */

struct set_reader {
    JNIEnv *jni;
    jclass view_class;
    jfieldID map, table, hash, key, next, next_table, first;
};

#define MAP "java/util/concurrent/ConcurrentHashMap"
#define NODE "L" MAP "$Node;"

/* The hash of a bin's first node shows whether it is a special node, and not a member. */
enum { HASH_MOVED = -1, HASH_TREE = -2, MAX_CHAIN = 1 << 12, MAX_RESIZES = 4 };

static jfieldID map_field(JNIEnv *jni, const char *owner, const char *name, const char *type) {
    jclass found = (*jni)->FindClass(jni, owner);
    jfieldID field = java_field(jni, found, name, type);
    (*jni)->DeleteLocalRef(jni, found);
    return field;
}

/* False if this JDK's classes lack a field. After success, call set_reader_close. */
static bool set_reader_open(struct set_reader *reader, const struct java *java, JNIEnv *jni) {
    *reader = (struct set_reader){
        .jni = jni,
        .map = map_field(jni, MAP "$CollectionView", "map", "L" MAP ";"),
        .table = map_field(jni, MAP, "table", "[" NODE),
        .hash = map_field(jni, MAP "$Node", "hash", "I"),
        .key = map_field(jni, MAP "$Node", "key", "Ljava/lang/Object;"),
        .next = map_field(jni, MAP "$Node", "next", NODE),
        .next_table = map_field(jni, MAP "$ForwardingNode", "nextTable", "[" NODE),
        .first = map_field(jni, MAP "$TreeBin", "first", "L" MAP "$TreeNode;"),
    };
    if (!reader->map || !reader->table || !reader->hash || !reader->key || !reader->next ||
        !reader->next_table || !reader->first)
        return false;
    reader->view_class = java_loaded_class(java, jni, MAP "$KeySetView");
    return reader->view_class != NULL;
}

static void set_reader_close(const struct set_reader *reader) {
    (*reader->jni)->DeleteGlobalRef(reader->jni, reader->view_class);
}

/* A local reference to the set's array of bins, or NULL. */
static jobjectArray set_bins(const struct set_reader *reader, jobject set_or_null) {
    JNIEnv *jni = reader->jni;
    if (!set_or_null || !(*jni)->IsInstanceOf(jni, set_or_null, reader->view_class))
        return NULL;
    return java_follow(jni, (*jni)->GetObjectField(jni, set_or_null, reader->map), reader->table);
}

struct visitor {
    const struct set_reader *reader;
    void (*visit)(jobject member, void *context);
    void *context;
};

static void visit_bin(const struct visitor *visitor, jobjectArray bins, jsize index, unsigned resizes) {
    const struct set_reader *reader = visitor->reader;
    JNIEnv *jni = reader->jni;
    jobject node = (*jni)->GetObjectArrayElement(jni, bins, index);
    const jint hash = node ? (*jni)->GetIntField(jni, node, reader->hash) : 0;
    if (hash == HASH_MOVED && resizes < MAX_RESIZES) {
        node = java_follow(jni, node, reader->next_table);
        visit_bin(visitor, node, index, resizes + 1);
        visit_bin(visitor, node, index + (*jni)->GetArrayLength(jni, bins), resizes + 1);
    } else if (hash >= 0 || hash == HASH_TREE) {
        node = hash == HASH_TREE ? java_follow(jni, node, reader->first) : node;
        for (unsigned i = 0; node && i < MAX_CHAIN; i++, node = java_follow(jni, node, reader->next)) {
            jobject member = (*jni)->GetObjectField(jni, node, reader->key);
            if (member)
                visitor->visit(member, visitor->context);
            (*jni)->DeleteLocalRef(jni, member);
        }
    }
    if (node)
        (*jni)->DeleteLocalRef(jni, node);
}

/* Visits the members of every `stride`th bin. A member's reference is good only during the visit. */
static void set_visit(const struct set_reader *reader, jobjectArray bins, uint32_t first, uint32_t stride,
                      void (*visit)(jobject member, void *context), void *context) {
    const struct visitor visitor = {reader, visit, context};
    const int64_t count = (*reader->jni)->GetArrayLength(reader->jni, bins);
    for (int64_t index = first; index < count; index += stride)
        visit_bin(&visitor, bins, (jsize)index, 0);
}

#define SET "Ljava/util/Set;"

/* An application may have an executor for each request, so those are sampled too. */
enum { REGISTRY_BINS = 64, MAX_SETS = 256, EXTRA_REFERENCES = 32 };

/* A field that holds a set. Its class may be loaded at any time. */
struct holder {
    const char *owner, *name;
    bool is_static;
    jclass loaded;
    jfieldID field;
};

enum { ROOT, REGISTRY, PER_TASK, SHARED, HOLDERS };
static const struct holder holder_names[HOLDERS] = {
    [ROOT] = {"jdk/internal/vm/ThreadContainers$RootContainer$TrackingRootContainer", "VTHREADS", true, NULL,
              NULL},
    [REGISTRY] = {"jdk/internal/vm/ThreadContainers", "CONTAINER_REGISTRY", true, NULL, NULL},
    [PER_TASK] = {"java/util/concurrent/ThreadPerTaskExecutor", "threads", false, NULL, NULL},
    [SHARED] = {"jdk/internal/vm/SharedThreadContainer", "virtualThreads", false, NULL, NULL},
};

/* VirtualThread's constants differ between releases. In any other state, a thread with frames is ready to
 * run. */
static const char *const waiting_states[] = {"BLOCKED", "PARKED", "TIMED_PARKED", "WAIT", "TIMED_WAIT"};

struct virtual_threads {
    const struct java *java;
    JNIEnv *jni;
    struct set_reader sets;
    struct holder holders[HOLDERS];
    jclass thread_class;
    jfieldID state, carrier, continuation, tail, referent, blocker;
    jint states[COUNT_OF(waiting_states)];

    /* The state of one call of virtual_threads_sample */
    struct weighted_set {
        jobjectArray bins;
        uint64_t weight;
    } chosen[MAX_SETS];
    uint32_t chosen_count;
    uint64_t bin_count, weight;
    void (*visit)(const struct unmounted *, void *);
    void *context;
};

static jfieldID static_field(JNIEnv *jni, jclass owner, const char *name, const char *type) {
    jfieldID field = (*jni)->GetStaticFieldID(jni, owner, name, type);
    (*jni)->ExceptionClear(jni);
    return field;
}

static jfieldID field_of(const struct virtual_threads *threads, const char *owner, const char *name,
                         const char *type) {
    jclass loaded = java_loaded_class(threads->java, threads->jni, owner);
    jfieldID field = java_field(threads->jni, loaded, name, type);
    (*threads->jni)->DeleteGlobalRef(threads->jni, loaded);
    return field;
}

struct virtual_threads *virtual_threads_new(const struct java *java, JNIEnv *jni, struct error *error) {
    struct virtual_threads *threads = calloc(1, sizeof *threads);
    if (!threads) {
        fail_memory(error);
        return NULL;
    }
    threads->java = java;
    threads->jni = jni;
    for (unsigned i = 0; i < HOLDERS; i++)
        threads->holders[i] = holder_names[i];
    jclass thread_class = threads->thread_class = java_loaded_class(java, jni, "java/lang/VirtualThread");
    threads->state = java_field(jni, thread_class, "state", "I");
    threads->carrier = java_field(jni, thread_class, "carrierThread", "Ljava/lang/Thread;");
    threads->continuation = java_field(jni, thread_class, "cont", "Ljdk/internal/vm/Continuation;");
    threads->blocker = java_field(jni, thread_class, "parkBlocker", "Ljava/lang/Object;");
    threads->tail = field_of(threads, "jdk/internal/vm/Continuation", "tail", "Ljdk/internal/vm/StackChunk;");
    threads->referent = field_of(threads, "java/lang/ref/Reference", "referent", "Ljava/lang/Object;");
    if (!threads->state || !threads->carrier || !threads->continuation || !threads->blocker ||
        !threads->tail || !threads->referent || !set_reader_open(&threads->sets, java, jni)) {
        fail(error, "this JDK keeps them in a way that sonde does not know");
        virtual_threads_free(threads);
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(waiting_states); i++) {
        jfieldID constant = static_field(jni, thread_class, waiting_states[i], "I");
        threads->states[i] = constant ? (*jni)->GetStaticIntField(jni, thread_class, constant) : -1;
    }
    return threads;
}

void virtual_threads_free(struct virtual_threads *threads_or_null) {
    struct virtual_threads *threads = threads_or_null;
    if (threads && !threads->java->gone) {
        for (unsigned i = 0; i < HOLDERS; i++)
            (*threads->jni)->DeleteGlobalRef(threads->jni, threads->holders[i].loaded);
        (*threads->jni)->DeleteGlobalRef(threads->jni, threads->thread_class);
        if (threads->sets.view_class)
            set_reader_close(&threads->sets);
    }
    free(threads);
}

bool virtual_threads_all_tracked(const struct virtual_threads *threads) {
    return threads->holders[ROOT].field || !threads->holders[REGISTRY].field;
}

void virtual_threads_touch_blocker(const struct virtual_threads *threads, jobject thread) {
    JNIEnv *jni = threads->jni;
    if (threads->java->vm.heap.stale_mask)
        (*jni)->DeleteLocalRef(jni, (*jni)->GetObjectField(jni, thread, threads->blocker));
}

static void find_holders(struct virtual_threads *threads) {
    for (struct holder *holder = threads->holders; holder < threads->holders + HOLDERS; holder++)
        if (!holder->loaded &&
            (holder->loaded = java_loaded_class(threads->java, threads->jni, holder->owner)) != NULL)
            holder->field = (holder->is_static ? static_field : java_field)(threads->jni, holder->loaded,
                                                                            holder->name, SET);
}

/* `container` is NULL for a static field. */
static jobjectArray bins_in(const struct virtual_threads *threads, const struct holder *holder,
                            jobject container) {
    JNIEnv *jni = threads->jni;
    if (!holder->field || (container && !(*jni)->IsInstanceOf(jni, container, holder->loaded)))
        return NULL;
    jobject set = container ? (*jni)->GetObjectField(jni, container, holder->field)
                            : (*jni)->GetStaticObjectField(jni, holder->loaded, holder->field);
    jobjectArray bins = set_bins(&threads->sets, set);
    (*jni)->DeleteLocalRef(jni, set);
    return bins;
}

static void choose(struct virtual_threads *threads, jobjectArray bins_or_null) {
    if (bins_or_null && threads->chosen_count < MAX_SETS) {
        threads->chosen[threads->chosen_count++] = (struct weighted_set){bins_or_null, threads->weight};
        threads->bin_count += (uint64_t)(*threads->jni)->GetArrayLength(threads->jni, bins_or_null);
    }
}

static void choose_container(jobject reference, void *context) {
    struct virtual_threads *threads = context;
    jobject container = (*threads->jni)->GetObjectField(threads->jni, reference, threads->referent);
    for (unsigned i = PER_TASK; container && i <= SHARED; i++)
        choose(threads, bins_in(threads, &threads->holders[i], container));
    (*threads->jni)->DeleteLocalRef(threads->jni, container);
}

static void visit_if_unmounted(jobject thread, void *context) {
    const struct virtual_threads *threads = context;
    JNIEnv *jni = threads->jni;
    if (!(*jni)->IsInstanceOf(jni, thread, threads->thread_class))
        return;
    const jint state = (*jni)->GetIntField(jni, thread, threads->state);
    struct unmounted found = {.thread = thread, .activity = UNMOUNTED_READY, .weight = threads->weight};
    for (size_t i = 0; i < COUNT_OF(waiting_states); i++)
        if (state == threads->states[i])
            found.activity = i == 0 ? UNMOUNTED_ON_MONITOR : UNMOUNTED_WAITING;
    jobject carrier = (*jni)->GetObjectField(jni, thread, threads->carrier);
    if (!carrier)
        found.top_chunk =
            java_follow(jni, (*jni)->GetObjectField(jni, thread, threads->continuation), threads->tail);
    if (found.top_chunk)
        threads->visit(&found, threads->context);
    (*jni)->DeleteLocalRef(jni, carrier ? carrier : found.top_chunk);
}

static uint32_t stride_for(uint64_t bins, uint32_t budget) {
    return bins > budget ? (uint32_t)((bins + budget - 1) / budget) : 1;
}

void virtual_threads_sample(struct virtual_threads *threads, uint32_t budget, uint64_t turn,
                            void (*visit)(const struct unmounted *found, void *context), void *context) {
    JNIEnv *jni = threads->jni;
    if ((*jni)->PushLocalFrame(jni, MAX_SETS + EXTRA_REFERENCES) != JNI_OK) {
        (*jni)->ExceptionClear(jni);
        return;
    }
    find_holders(threads);
    threads->visit = visit;
    threads->context = context;
    threads->chosen_count = 0;
    threads->bin_count = 0;
    threads->weight = 1;
    choose(threads, bins_in(threads, &threads->holders[ROOT], NULL));
    jobjectArray registry = bins_in(threads, &threads->holders[REGISTRY], NULL);
    const uint32_t rounds =
        registry ? stride_for((uint64_t)(*jni)->GetArrayLength(jni, registry), REGISTRY_BINS) : 1;
    threads->weight = rounds;
    if (registry)
        set_visit(&threads->sets, registry, (uint32_t)(turn % rounds), rounds, choose_container, threads);
    const uint32_t stride = stride_for(threads->bin_count, budget);
    for (uint32_t i = 0; i < threads->chosen_count; i++) {
        const struct weighted_set *set = &threads->chosen[i];
        threads->weight = set->weight * stride;
        set_visit(&threads->sets, set->bins, (uint32_t)((turn / set->weight + i) % stride), stride,
                  visit_if_unmounted, threads);
    }
    (*jni)->PopLocalFrame(jni, NULL);
}
