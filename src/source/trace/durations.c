/* Each name has a directory for each stripe, and each directory has a row of counters for each power of two.
 * Both are allocated when they are first needed. */
#include "source/trace/durations.h"

#include "sigsafe/table.h"

#include <pthread.h>
#include <string.h>

enum { ROW_BITS = 6, ROW_COUNTERS = 1 << ROW_BITS, ROWS = 46, ARENA_BYTES = 64 << 20 };

struct directory {
    _Atomic uint32_t rows[OUTCOME_UNFINISHED][ROWS];
};

struct row {
    _Atomic uint32_t counts[ROW_COUNTERS];
};

struct timed_name *_Atomic timed_names[MAX_TIMED_NAMES];
static _Atomic uint32_t numbers_taken;
static struct arena arena;
static struct table texts = {.arena = &arena};

/* It follows its text in the table. */
struct entry {
    char end_of_text;
    struct timed_name *_Atomic name;
};

static void reserve(void) {
    arena_init(&arena, ARENA_BYTES);
}

static struct key key_of(enum event_id event, const char *text, uint64_t threshold) {
    return (struct key){threshold << 8 | event, text, strlen(text)};
}

struct timed_name *timed_name_if_any(enum event_id event, const char *text, uint64_t threshold) {
    const struct key key = key_of(event, text, threshold);
    const uint32_t id = numbers_taken ? table_find(&texts, &key) : 0;
    return id ? ((struct entry *)table_value(&texts, id))->name : NULL;
}

/* Of two threads that make the same name, one leaves a number unused. */
struct timed_name *timed_name_for(enum event_id event, const char *text, uint64_t threshold) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, reserve);
    const struct key key = key_of(event, text, threshold);
    const uint32_t id = arena.base ? table_intern(&texts, &key, NULL, sizeof(struct entry)) : 0;
    struct entry *entry = id ? table_value(&texts, id) : NULL;
    if (!entry || entry->name || numbers_taken >= MAX_TIMED_NAMES - 1)
        return entry ? entry->name : NULL;
    const uint32_t block = arena_take(&arena, sizeof(struct timed_name)), number = ++numbers_taken;
    if (!block || number >= MAX_TIMED_NAMES)
        return NULL;
    struct timed_name *name = arena_block(&arena, block), *earlier = NULL;
    *name = (struct timed_name){table_key(&texts, id).bytes, threshold, event, .number = number};
    timed_names[number] = name;
    return atomic_compare_exchange_strong(&entry->name, &earlier, name) ? name : earlier;
}

__attribute__((noinline)) static uint32_t make_block(_Atomic uint32_t *link, size_t size) {
    const uint32_t made = arena_take(&arena, size);
    uint32_t earlier = 0;
    return atomic_compare_exchange_strong(link, &earlier, made) ? made : earlier;
}

/* NULL when there is no room. */
static void *block_at(_Atomic uint32_t *link, size_t size) {
    uint32_t id = atomic_load_explicit(link, memory_order_acquire);
    id = id ? id : make_block(link, size);
    return id ? arena_block(&arena, id) : NULL;
}

/* Row 0 counts the durations below 64 ns one by one, and row n those from 32 << n on, in 64 steps. */
bool durations_add(struct timed_name *name, unsigned stripe, enum call_outcome outcome,
                   uint64_t nanoseconds) {
    const uint64_t longest = (UINT64_C(1) << (ROWS + ROW_BITS - 1)) - 1,
                   duration = nanoseconds < longest ? nanoseconds : longest;
    const unsigned power = duration < ROW_COUNTERS ? 0 : 64U - ROW_BITS - (unsigned)__builtin_clzll(duration);
    struct directory *directory = block_at(&name->stripes[stripe % DURATION_STRIPES], sizeof *directory);
    struct row *row = directory ? block_at(&directory->rows[outcome][power], sizeof *row) : NULL;
    if (row)
        atomic_fetch_add_explicit(&row->counts[(duration >> (power ? power - 1 : 0)) % ROW_COUNTERS], 1,
                                  memory_order_relaxed);
    return row != NULL;
}

static uint64_t middle_of(unsigned power, uint64_t step) {
    return power ? (2 * (ROW_COUNTERS + step) + 1) << (power - 1) >> 1 : step;
}

static void drain_directory(const struct timed_name *name, const struct directory *directory,
                            duration_visitor *visit, void *context) {
    for (enum call_outcome outcome = 0; outcome < OUTCOME_UNFINISHED; outcome++) {
        for (unsigned power = 0; power < ROWS; power++) {
            const uint32_t id = directory->rows[outcome][power];
            struct row *row = id ? arena_block(&arena, id) : NULL;
            for (unsigned step = 0; row && step < ROW_COUNTERS; step++)
                if (row->counts[step])
                    visit(name, outcome, middle_of(power, step), atomic_exchange(&row->counts[step], 0),
                          context);
        }
    }
}

void durations_drain(duration_visitor *visit, void *context) {
    for (uint32_t number = 1; number <= numbers_taken && number < MAX_TIMED_NAMES; number++) {
        const struct timed_name *name = timed_names[number];
        for (unsigned stripe = 0; name && stripe < DURATION_STRIPES; stripe++)
            if (name->stripes[stripe])
                drain_directory(name, arena_block(&arena, name->stripes[stripe]), visit, context);
    }
}
