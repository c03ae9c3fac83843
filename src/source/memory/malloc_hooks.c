#include "source/memory/malloc_hooks.h"

#include "base/clock.h"
#include "base/text.h"
#include "native/imports.h"
#include "source/memory/blocks.h"
#include "source/memory/tracker.h"

#include <stdio.h>

/* What a function's first three arguments mean. All are passed in registers, so one type serves every
 * function. */
enum shape {
    SIZE,
    COUNT_SIZE,
    ALIGNMENT_SIZE,
    RESULT_ALIGNMENT_SIZE,
    TEXT,
    TEXT_LIMIT,
    BLOCK_SIZE,
    BLOCK_COUNT_SIZE,
    BLOCK
};
typedef uintptr_t allocator_function(uintptr_t a, uintptr_t b, uintptr_t c);

/* A function that is built on another must have no hook, or its blocks would count twice. */
enum where {
    ANYWHERE,
    NOT_IN_MUSL,  /* where it calls one of the others */
    IN_ALLOCATOR, /* only where it is part of an allocator other than the C library's */
};

// clang-format off
#define NEW(X, name) X(name, SIZE, NEW, IN_ALLOCATOR)
#define DELETE(X, name) X(name, BLOCK, MALLOC, IN_ALLOCATOR)
#define PREFIXED(X, prefix) \
    X(prefix##malloc, SIZE, MALLOC, IN_ALLOCATOR) X(prefix##calloc, COUNT_SIZE, CALLOC, IN_ALLOCATOR) \
    X(prefix##realloc, BLOCK_SIZE, REALLOC, IN_ALLOCATOR) X(prefix##memalign, ALIGNMENT_SIZE, ALIGNED_ALLOC, IN_ALLOCATOR) \
    X(prefix##posix_memalign, RESULT_ALIGNMENT_SIZE, POSIX_MEMALIGN, IN_ALLOCATOR) NEW(X, prefix##new) DELETE(X, prefix##free)

/* X(name, shape, leaf, where) */
#define EACH_FUNCTION(X) \
    X(malloc, SIZE, MALLOC, ANYWHERE) X(free, BLOCK, MALLOC, ANYWHERE) X(realloc, BLOCK_SIZE, REALLOC, ANYWHERE) \
    X(aligned_alloc, ALIGNMENT_SIZE, ALIGNED_ALLOC, ANYWHERE) X(calloc, COUNT_SIZE, CALLOC, NOT_IN_MUSL) \
    X(posix_memalign, RESULT_ALIGNMENT_SIZE, POSIX_MEMALIGN, NOT_IN_MUSL) X(memalign, ALIGNMENT_SIZE, ALIGNED_ALLOC, NOT_IN_MUSL) \
    X(valloc, SIZE, ALIGNED_ALLOC, NOT_IN_MUSL) X(pvalloc, SIZE, ALIGNED_ALLOC, NOT_IN_MUSL) \
    X(free_sized, BLOCK, MALLOC, ANYWHERE) X(free_aligned_sized, BLOCK, MALLOC, ANYWHERE) \
    X(reallocarray, BLOCK_COUNT_SIZE, REALLOC, IN_ALLOCATOR) X(strdup, TEXT, MALLOC, IN_ALLOCATOR) X(strndup, TEXT_LIMIT, MALLOC, IN_ALLOCATOR) \
    NEW(X, _Znwm) NEW(X, _ZnwmRKSt9nothrow_t) NEW(X, _ZnwmSt11align_val_t) NEW(X, _ZnwmSt11align_val_tRKSt9nothrow_t) \
    NEW(X, _Znam) NEW(X, _ZnamRKSt9nothrow_t) NEW(X, _ZnamSt11align_val_t) NEW(X, _ZnamSt11align_val_tRKSt9nothrow_t) \
    DELETE(X, _ZdlPv) DELETE(X, _ZdlPvm) DELETE(X, _ZdlPvRKSt9nothrow_t) DELETE(X, _ZdlPvSt11align_val_t) \
    DELETE(X, _ZdlPvmSt11align_val_t) DELETE(X, _ZdlPvSt11align_val_tRKSt9nothrow_t) \
    DELETE(X, _ZdaPv) DELETE(X, _ZdaPvm) DELETE(X, _ZdaPvRKSt9nothrow_t) DELETE(X, _ZdaPvSt11align_val_t) \
    DELETE(X, _ZdaPvmSt11align_val_t) DELETE(X, _ZdaPvSt11align_val_tRKSt9nothrow_t) \
    X(mallocx, SIZE, MALLOC, IN_ALLOCATOR) X(rallocx, BLOCK_SIZE, REALLOC, IN_ALLOCATOR) DELETE(X, dallocx) DELETE(X, sdallocx) \
    PREFIXED(X, tc_) NEW(X, tc_newarray) DELETE(X, tc_free_sized) DELETE(X, tc_delete) DELETE(X, tc_deletearray) \
    PREFIXED(X, mi_) X(mi_zalloc, SIZE, CALLOC, IN_ALLOCATOR) X(mi_malloc_aligned, SIZE, ALIGNED_ALLOC, IN_ALLOCATOR) \
    X(mi_zalloc_aligned, SIZE, ALIGNED_ALLOC, IN_ALLOCATOR) X(mi_realloc_aligned, BLOCK_SIZE, REALLOC, IN_ALLOCATOR) \
    DELETE(X, mi_free_size) DELETE(X, mi_free_aligned) DELETE(X, mi_free_size_aligned)
// clang-format on

#define FUNCTION_ID(name, ...) ID_##name,
enum function_id { EACH_FUNCTION(FUNCTION_ID) FUNCTIONS };

static const struct function {
    const char *name;
    enum shape shape;
    enum marker leaf;
    enum where where;
} functions[FUNCTIONS] = {
#define FUNCTION_ROW(name, shape, leaf, where) {#name, shape, MARKER_##leaf, where},
    EACH_FUNCTION(FUNCTION_ROW)};

static allocator_function *real[FUNCTIONS];

/* A library that is opened late cannot count on fast thread-local variables. So a thread's countdown is one
 * of a pair in a table. Losing a countdown does no harm, since the exponential distribution of the gaps is
 * memoryless. */
enum { COUNTDOWN_BITS = 10 };
static struct countdown {
    _Alignas(64) _Atomic uintptr_t thread;
    _Atomic uint64_t left;
} countdowns[1 << COUNTDOWN_BITS];

#define LOAD(place) atomic_load_explicit(&(place), memory_order_relaxed)
#define STORE(place, value) atomic_store_explicit(&(place), value, memory_order_relaxed)

static inline size_t countdown_place(void) {
    return thread_pointer() * UINT64_C(0x9e3779b97f4a7c15) >> (64 - COUNTDOWN_BITS);
}

/* Takes the bytes off the countdown, if it is this thread's and has that many. */
static inline bool passes(struct countdown *countdown, size_t size) {
    const uint64_t left = LOAD(countdown->left);
    if (__builtin_expect(LOAD(countdown->thread) != thread_pointer() || size > left, false))
        return false;
    STORE(countdown->left, left - size);
    return true;
}

static bool is_sample(size_t size) {
    struct countdown *first = &countdowns[countdown_place()], *second = &countdowns[countdown_place() ^ 1];
    struct countdown *own = LOAD(second->thread) == thread_pointer() ? second : first;
    if (LOAD(own->thread) != thread_pointer()) {
        STORE(second->thread, LOAD(first->thread));
        STORE(second->left, LOAD(first->left));
        STORE(first->left, tracker_draw_gap());
        STORE(first->thread, thread_pointer());
    }
    if (passes(own, size))
        return false;
    STORE(own->left, tracker_draw_gap());
    return size != 0;
}

/* A product that overflows makes the call fail. */
static inline size_t size_asked(enum shape shape, uintptr_t a, uintptr_t b, uintptr_t c) {
    switch (shape) {
    case SIZE:
        return a;
    case COUNT_SIZE:
        return a * b;
    case ALIGNMENT_SIZE:
    case BLOCK_SIZE:
        return b;
    case RESULT_ALIGNMENT_SIZE:
        return c;
    case TEXT:
    case TEXT_LIMIT:
        return a ? strnlen((const char *)a, shape == TEXT ? PTRDIFF_MAX : b) + 1 : 0;
    case BLOCK_COUNT_SIZE:
        return b * c;
    default:
        return 0;
    }
}

/* Once a block is freed, another thread may get its address, so it leaves the table first. A realloc may
 * fail, so there it leaves afterwards, with the time from before. Nothing is held while the allocator runs,
 * which may throw. */
__attribute__((noinline)) static uintptr_t track(uintptr_t a, uintptr_t b, uintptr_t c, enum function_id id,
                                                 const void *caller) {
    const struct function *function = &functions[id];
    const bool is_programs = !is_own_code(caller);
    if (is_programs && function->shape == BLOCK)
        tracker_on_free(a, 0);
    if (!is_programs || function->shape == BLOCK)
        return real[id](a, b, c);
    const size_t size = size_asked(function->shape, a, b, c);
    const uint64_t before = function->shape >= BLOCK_SIZE && blocks_may_have(a) ? clock_now() : 0;
    const bool is_sampled = is_sample(size);
    const uintptr_t result = real[id](a, b, c);
    const uintptr_t block = function->shape != RESULT_ALIGNMENT_SIZE ? result
                            : (int)result == 0                       ? *(const uintptr_t *)a
                                                                     : 0;
    if (before && (block || !b || (function->shape == BLOCK_COUNT_SIZE && !c)))
        tracker_on_free(a, before);
    if (is_sampled && block)
        tracker_on_block(block, size, function->leaf, (uintptr_t)caller);
    return result;
}

#define DEFINE_HOOK(name, shape, ...)                                                                        \
    static uintptr_t on_##name(uintptr_t a, uintptr_t b, uintptr_t c) {                                      \
        if (__builtin_expect(((shape) < BLOCK_SIZE || !blocks_may_have(a)) &&                                \
                                 ((shape) == BLOCK ||                                                        \
                                  passes(&countdowns[countdown_place()], size_asked(shape, a, b, c))),       \
                             true))                                                                          \
            return real[ID_##name](a, b, c);                                                                 \
        return track(a, b, c, ID_##name, __builtin_return_address(0));                                       \
    }
// NOLINTBEGIN(bugprone-reserved-identifier,misc-redundant-expression): C++'s names, and constants for the
// shape
EACH_FUNCTION(DEFINE_HOOK)
// NOLINTEND(bugprone-reserved-identifier,misc-redundant-expression)

struct allocator allocator_find(void) {
    const struct definition usable_size = definition_of("malloc_usable_size");
    struct allocator found = {definition_of("malloc").module, definition_of("__errno_location").module, NULL};
    if (usable_size.module == found.module)
        found.usable_size = (__typeof__(found.usable_size))usable_size.address;
    return found;
}

static bool needs_hook(enum where where, uintptr_t module, const struct allocator *allocator) {
#ifdef __GLIBC__
    const bool has_musl = false;
#else
    const bool has_musl = true;
#endif
    if (where == IN_ALLOCATOR)
        return module == allocator->module && module != allocator->libc;
    return where == ANYWHERE || !has_musl || module != allocator->libc;
}

void malloc_hooks_add(const struct allocator *allocator, bool with_frees) {
#define FUNCTION_HOOK(name, ...) on_##name,
    static allocator_function *const hooks[FUNCTIONS] = {EACH_FUNCTION(FUNCTION_HOOK)};
    for (size_t i = 0; i < COUNT_OF(countdowns); i++)
        if (LOAD(countdowns[i].thread))
            STORE(countdowns[i].thread, 0);
    for (enum function_id id = 0; id < FUNCTIONS; id++) {
        const struct function *function = &functions[id];
        if ((function->where == IN_ALLOCATOR && allocator->module == allocator->libc) ||
            (function->shape == BLOCK && !with_frees))
            continue;
        const struct definition definition = definition_of(function->name);
        if (!definition.address || !needs_hook(function->where, definition.module, allocator))
            continue;
        real[id] = (allocator_function *)definition.address;
        import_hooks_add(
            (struct import_hook){function->name, definition, (uintptr_t)hooks[id], true, HOOKS_FOR_MEMORY});
    }
}

struct gaps {
    uintptr_t allocator;
    bool is_first, is_in_program;
    char unseen[64];
};

static bool has_hook(const char *name) {
    for (enum function_id id = 0; id < FUNCTIONS; id++)
        if (real[id] && strcmp(functions[id].name, name) == 0)
            return true;
    return false;
}

/* An allocator's own entry points, also of one that the program uses beside malloc. */
static void look_for_unseen(const struct import *import, void *context) {
    struct gaps *gaps = context;
    char name[sizeof gaps->unseen];
    peek_string(name, import->name, sizeof name);
    const bool is_of_allocator = starts_with(name, "mi_") || starts_with(name, "tc_") ||
                                 starts_with(name, "je_") || ends_with(name, "allocx");
    const bool allocates = (strstr(name, "alloc") || strstr(name, "_new")) &&
                           !list_has_word("nallocx sallocx xallocx", name) && !strstr(name, "size") &&
                           !strstr(name, "ctl") && !strstr(name, "stats") && !strstr(name, "heap_new");
    if (!import->is_defined && import->target && is_of_allocator && allocates && !has_hook(name))
        memcpy(gaps->unseen, name, sizeof name);
}

static int look_for_gaps(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    struct gaps *gaps = context;
    gaps->is_in_program |= gaps->is_first && loaded_module_holds(module, gaps->allocator);
    gaps->is_first = false;
    imports_each(module, look_for_unseen, gaps);
    return 0;
}

void malloc_hooks_explain_gaps(const struct allocator *allocator, char *note, size_t capacity) {
    struct gaps gaps = {allocator->module, .is_first = true};
    loader_each_module(look_for_gaps, &gaps);
    *note = '\0';
    if (gaps.is_in_program)
        snprintf(note, capacity,
                 "The allocator is linked into the program, so only its libraries' calls are seen. Blocks "
                 "that the program itself frees seem to be held");
    else if (*import_hooks_missed())
        snprintf(note, capacity,
                 "The native allocations of %s are not seen, since it uses an allocator of its own",
                 import_hooks_missed());
    else if (*gaps.unseen)
        snprintf(note, capacity, "Native allocations by %s are not seen", gaps.unseen);
}
