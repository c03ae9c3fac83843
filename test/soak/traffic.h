/* Work for the hooks on memory and locks, which checks its own results. Each function returns NULL, or what
 * was wrong. Any number of threads may call them. */
#pragma once
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { SHARED_BLOCKS = 512, CONTENDERS = 3, TURNS = 20 };
enum { ALIGNMENT = 128 }; /* mimalloc 2.0.9 gets larger ones wrong by itself */

struct block {
    size_t size;
    unsigned char bytes[]; /* each is the size's lowest byte */
};

static inline uint64_t next_random(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return *state >> 33;
}

static inline bool all_are(const unsigned char *bytes, size_t count, unsigned char value) {
    return count == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, count - 1) == 0);
}

/* Takes the old block, which may be NULL. */
static inline const char *replace_block(struct block **block, size_t size, uint64_t way) {
    const size_t whole = sizeof **block + size, old_size = *block ? (*block)->size : 0;
    void *made = NULL;
    if (way > 1)
        free(*block);
    if (way <= 1)
        made = realloc(*block, whole);
    else if (way == 2)
        made = calloc(1, whole);
    else if (way == 3)
        made = posix_memalign(&made, ALIGNMENT, whole) == 0 ? made : NULL;
    else
        made = malloc(whole);
    *block = made;
    if (!made)
        return "an allocation's success";
    if (way <= 1 && !all_are((*block)->bytes, old_size < size ? old_size : size, (unsigned char)old_size))
        return "the bytes that realloc kept";
    if (way == 2 && !all_are(made, whole, 0))
        return "calloc's zeros";
    if (way == 3 && (uintptr_t)made % ALIGNMENT)
        return "an alignment";
    (*block)->size = size;
    memset((*block)->bytes, (unsigned char)size, size);
    return NULL;
}

/* Blocks stay in a shared table, so they outlive runs and are freed by other threads. */
static inline const char *allocate_blocks(uint64_t seed) {
    static struct block *_Atomic shared[SHARED_BLOCKS];
    for (int i = 0; i < 300; i++) {
        struct block *_Atomic *slot = &shared[next_random(&seed) % SHARED_BLOCKS];
        struct block *block = atomic_exchange(slot, NULL);
        if (block && !all_are(block->bytes, block->size, (unsigned char)block->size))
            return "a block's bytes";
        const size_t size = next_random(&seed) % (i % 100 ? 2000 : 300000);
        const char *wrong = replace_block(&block, size, next_random(&seed) % 6);
        free(wrong ? block : atomic_exchange(slot, block));
        if (wrong)
            return wrong;
    }
    return NULL;
}

static inline const char *map_pages(uint64_t seed) {
    const size_t size = (1 + next_random(&seed) % 64) * (size_t)getpagesize();
    unsigned char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return "mmap's success";
    memset(pages, 7, size);
    pages = mremap(pages, size, 2 * size, MREMAP_MAYMOVE);
    if (pages == MAP_FAILED || !all_are(pages, size, 7) || !all_are(pages + size, size, 0))
        return "the bytes that mremap kept";
    return munmap(pages, 2 * size) == 0 ? NULL : "munmap's success";
}

struct contest {
    pthread_mutex_t mutex;
    pthread_rwlock_t rwlock;
    volatile int under_mutex, under_rwlock;
    _Atomic int mistakes;
};

static inline void add_slowly(volatile int *count) {
    const int seen = *count;
    sched_yield();
    *count = seen + 1;
}

static inline void *contend(void *argument) {
    struct contest *contest = argument;
    const struct timespec far = {.tv_sec = time(NULL) + 100000};
    for (int turn = 0; turn < TURNS; turn++) {
        errno = EDOM;
        contest->mistakes += 0 != (turn % 2 ? pthread_mutex_lock(&contest->mutex)
                                            : pthread_mutex_timedlock(&contest->mutex, &far));
        contest->mistakes += errno != EDOM;
        contest->mistakes += pthread_mutex_lock(&contest->mutex) != EDEADLK;
        add_slowly(&contest->under_mutex);
        if (turn == 0)
            nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        contest->mistakes += pthread_mutex_unlock(&contest->mutex) != 0;

        contest->mistakes += pthread_rwlock_wrlock(&contest->rwlock) != 0;
        add_slowly(&contest->under_rwlock);
        contest->mistakes += pthread_rwlock_unlock(&contest->rwlock) != 0;

        contest->mistakes += pthread_rwlock_rdlock(&contest->rwlock) != 0;
        const int seen = contest->under_rwlock;
        sched_yield();
        contest->mistakes += seen != contest->under_rwlock;
        contest->mistakes += pthread_rwlock_unlock(&contest->rwlock) != 0;
    }
    return NULL;
}

/* The locks are unmapped at once, so a late look at a holder would fault. */
static inline const char *contend_for_locks(void) {
    struct contest *contest =
        mmap(NULL, sizeof *contest, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (contest == MAP_FAILED)
        return "mmap's success";
    *contest = (struct contest){.mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP,
                                .rwlock = PTHREAD_RWLOCK_INITIALIZER};
    pthread_t threads[CONTENDERS - 1];
    for (size_t i = 0; i < CONTENDERS - 1; i++)
        if (pthread_create(&threads[i], NULL, contend, contest) != 0)
            return "pthread_create's success";
    contend(contest);
    for (size_t i = 0; i < CONTENDERS - 1; i++)
        pthread_join(threads[i], NULL);
    const bool adds_up =
        contest->under_mutex == CONTENDERS * TURNS && contest->under_rwlock == CONTENDERS * TURNS;
    const char *wrong = contest->mistakes ? "a lock's answer"
                        : adds_up         ? NULL
                                          : "a count under a native lock";
    munmap(contest, sizeof *contest);
    return wrong;
}
