#include "source/stack_cache.h"

#include "base/clock.h"
#include "sigsafe/random.h"

#define LIFETIME (20 * MILLISECOND)

enum { THREADS = 64, SETS = 64, WAYS = 4 };

struct cached_stack {
    struct stack_top top;
    sample_handle sample;
    uint32_t count;
    uint32_t offsets[MOST_RETURN_SLOTS]; /* from the sp */
    uintptr_t words[MOST_RETURN_SLOTS];
};

struct cached_thread {
    _Alignas(64) atomic_flag taken;
    clockid_t owner; /* the id of its CPU clock, which we get without a system call */
    uint64_t since;
    sample_handle latest;
    uint8_t added[SETS];
    struct cached_stack stacks[SETS][WAYS];
};

struct stack_cache {
    struct cached_thread threads[THREADS];
};

struct stack_cache *stack_cache_new(void) {
    return pages_reserve(sizeof(struct stack_cache));
}

void stack_cache_free(struct stack_cache *cache_or_null) {
    pages_release(cache_or_null, sizeof *cache_or_null);
}

struct cached_thread *stack_cache_enter(struct stack_cache *cache_or_null, uint64_t now) {
    clockid_t owner;
    if (!cache_or_null || pthread_getcpuclockid(pthread_self(), &owner) != 0)
        return NULL;
    struct cached_thread *thread = &cache_or_null->threads[((uint32_t)owner >> 3) % THREADS];
    if (atomic_flag_test_and_set_explicit(&thread->taken, memory_order_acquire))
        return NULL;
    if (thread->owner != owner || now - thread->since > LIFETIME) {
        thread->owner = owner;
        thread->since = now;
        thread->latest = 0;
        memset(thread->added, 0, sizeof thread->added);
    }
    return thread;
}

void stack_cache_leave(struct cached_thread *thread_or_null) {
    if (thread_or_null)
        atomic_flag_clear_explicit(&thread_or_null->taken, memory_order_release);
}

static size_t set_of(const struct stack_top *top) {
    return random_at(top->sp + top->caller) % SETS;
}

/* From the top down: as long as the return addresses agree, the next frame is there to be read. */
static bool is_on_stack(const struct cached_stack *stack, const struct stack_top *top) {
    if (stack->top.sp != top->sp || stack->top.caller != top->caller || stack->top.leaf != top->leaf)
        return false;
    for (uint32_t i = 0; i < stack->count; i++)
        if (peek64(top->sp + stack->offsets[i]) != stack->words[i])
            return false;
    return true;
}

sample_handle stack_cache_find(struct cached_thread *thread, const struct stack_top *top) {
    const size_t set = set_of(top);
    for (unsigned way = 0; way < WAYS && way < thread->added[set]; way++)
        if (is_on_stack(&thread->stacks[set][way], top))
            return thread->stacks[set][way].sample;
    return 0;
}

sample_handle stack_cache_latest(const struct cached_thread *thread) {
    return thread->latest;
}

void stack_cache_add(struct cached_thread *thread, const struct stack_top *top, sample_handle sample,
                     const uintptr_t *slots, uint32_t count) {
    thread->latest = sample;
    for (uint32_t i = 0; i < count; i++)
        if (slots[i] - top->sp > UINT32_MAX)
            return;
    if (!count)
        return;
    const size_t set = set_of(top);
    struct cached_stack *stack = &thread->stacks[set][thread->added[set] % WAYS];
    thread->added[set] = thread->added[set] + 1 < 2 * WAYS ? (uint8_t)(thread->added[set] + 1) : WAYS;
    stack->top = *top;
    stack->sample = sample;
    stack->count = count;
    for (uint32_t i = 0; i < count; i++) {
        stack->offsets[i] = (uint32_t)(slots[i] - top->sp);
        stack->words[i] = peek64(slots[i]);
    }
}
