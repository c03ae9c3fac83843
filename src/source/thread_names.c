#include "source/thread_names.h"

#include "base/array.h"
#include "sigsafe/store.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { OS_NAME_BYTES = 16 };

/* With its NUL, so that it can be matched where it lies. */
static uint32_t store_thread_name(struct store *store, const char *name) {
    return name && *name ? store_name(store, name, strlen(name) + 1) : 0;
}

static void read_os_name(int32_t tid, char name[OS_NAME_BYTES]) {
    if (tid == gettid()) {
        prctl(PR_GET_NAME, name);
        return;
    }
    static const char folder[] = "/proc/self/task/";
    char path[] = "/proc/self/task/4294967295/comm", *start = path + sizeof path - sizeof "/comm";
    for (; tid > 0; tid /= 10)
        *--start = (char)('0' + tid % 10);
    start = memcpy(start - (sizeof folder - 1), folder, sizeof folder - 1);
    const long fd = syscall(SYS_openat, AT_FDCWD, start, O_RDONLY | O_CLOEXEC);
    const long size = fd >= 0 ? syscall(SYS_read, fd, name, OS_NAME_BYTES) : 0;
    name[size > 0 ? size - 1 : 0] = '\0';
    if (fd >= 0)
        syscall(SYS_close, fd);
}

static void keep(_Atomic uint32_t *field, uint32_t name) {
    if (name)
        *field = name;
}

/* A collector that runs alongside the program can hide a name for long, so the last one seen is kept. */
static uint32_t note_virtual(struct store *store, const struct identity *thread) {
    _Atomic uint64_t *slot = &store->virtual_by_id[thread->java_id % COUNT_OF(store->virtual_by_id)];
    const uint64_t seen = atomic_load(slot), tag = thread->java_id << 32;
    if (!thread->name)
        return tag && seen >> 32 == tag >> 32
                   ? (uint32_t)seen
                   : thread_record_virtual(store, store_thread_name(store, "name unknown,"));
    const uint32_t id = thread_record_virtual(store, store_thread_name(store, thread->name));
    if (seen != (tag | id))
        atomic_store(slot, tag | id);
    return id;
}

uint32_t thread_names_note(struct store *store, const struct identity *thread) {
    if (thread->is_virtual)
        return note_virtual(store, thread);
    const uint32_t name = store_thread_name(store, thread->name);
    const uint32_t id = thread_record_intern(store, thread->tid, thread->java_id);
    if (!id)
        return 0;
    struct thread_record *record = thread_record_at(store, id);
    const uint32_t earlier_name = record->java_name;
    keep(&record->java_name, name);
    if (name && earlier_name && name != earlier_name)
        store->renames++;
    if (!record->java_name) {
        char os_name[OS_NAME_BYTES] = "";
        read_os_name(thread->tid, os_name);
        keep(&record->os_name, store_thread_name(store, os_name));
    }
    return id;
}

/* 0 if the thread has no fingerprint. */
static uint64_t cache_tag(const struct store *store, const struct hotspot *vm, uintptr_t thread) {
    const uint64_t fingerprint = thread_fingerprint(vm, thread), odd = UINT64_C(0x9e3779b97f4a7c15);
    return fingerprint ? ((fingerprint + thread) * odd + store->renames) * odd >> ARENA_ID_BITS : 0;
}

uint32_t thread_names_note_running(struct store *store, const struct hotspot *vm, uintptr_t thread,
                                   int32_t tid, char *workspace) {
    const uint64_t spread = thread * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    _Atomic uint64_t *last = &store->last_on_thread[spread % COUNT_OF(store->last_on_thread)];
    const uint64_t tag = cache_tag(store, vm, thread), seen = atomic_load(last);
    if (tag && seen >> ARENA_ID_BITS == tag)
        return (uint32_t)(seen % (1U << ARENA_ID_BITS));
    const struct identity identity = identify_thread(vm, thread, tid ? tid : gettid(), workspace);
    const uint32_t record = thread_names_note(store, &identity);
    /* If this is not the calling thread, it may have ended, and a new thread may have its address. */
    if (identity.name && hotspot_thread_id(vm, thread) == identity.tid && tag == cache_tag(store, vm, thread))
        atomic_store(last, tag << ARENA_ID_BITS | record);
    return record;
}

static void note_any(const struct identity *thread, void *store) {
    thread_names_note(store, thread);
}

static void note_known(const struct identity *thread, void *store) {
    if (thread_record_find(store, thread->tid, thread->java_id))
        thread_names_note(store, thread);
}

void thread_names_refresh(const struct java *java, struct store *store, bool all) {
    java_visit_threads(java, all ? note_any : note_known, store);
}
