/* A three-way radix quicksort of the runs by their frames, which adds a row whenever it advances by one. */
#include "resolve/stack_rows.h"

#include <stdlib.h>

/* Set in a stack's number while that is a place in `waiting`, and not a row. */
#define WAITS (UINT32_C(1) << 31)

/* A stack that has no row yet, or the caller of one. Place 0 is not used, so 0 ends a list. */
struct waiting {
    uint32_t stack;
    uint32_t first_callee, next_sibling;
    uint32_t row;
};

/* A caller whose row was there already. */
struct base {
    uint32_t place, row;
};

struct run {
    raw_frame frame;            /* the outermost that has no row */
    const raw_frame *at, *leaf; /* where that one is, and the last of them */
    uint32_t place;
};

/* The runs from `first` to the next group, or to the end, all stand on this row. */
struct group {
    uint32_t first, row;
};

struct stack_rows {
    struct raw_names *names;
    const struct table *stacks;
    struct profile *profile;
    struct entry_map numbers;
    ARRAY(struct waiting) waiting;
    ARRAY(struct base) bases;
    ARRAY(struct run) runs;
    ARRAY(struct group) groups;
};

struct stack_rows *stack_rows_new(struct raw_names *names) {
    const struct store *store = names->recording->store;
    struct stack_rows *rows = malloc(sizeof *rows);
    if (!rows)
        return NULL;
    *rows = (struct stack_rows){
        .names = names, .stacks = &store->stacks, .profile = names->profile, .numbers = entry_map_new(store)};
    if (rows->numbers.numbers && ARRAY_PUSH(&rows->waiting, (struct waiting){0}))
        return rows;
    stack_rows_free(rows);
    return NULL;
}

void stack_rows_free(struct stack_rows *rows_or_null) {
    struct stack_rows *rows = rows_or_null;
    if (!rows)
        return;
    entry_map_free(rows->numbers);
    ARRAY_FREE(&rows->waiting);
    ARRAY_FREE(&rows->bases);
    ARRAY_FREE(&rows->runs);
    ARRAY_FREE(&rows->groups);
    free(rows);
}

static void link_callee(struct stack_rows *rows, uint32_t caller, uint32_t callee) {
    struct waiting *waiting = rows->waiting.items;
    waiting[callee].next_sibling = waiting[caller].first_callee;
    waiting[caller].first_callee = callee;
}

void stack_rows_want(struct stack_rows *rows, uint32_t stack) {
    for (uint32_t callee = 0; !rows->profile->out_of_memory;
         stack = (uint32_t)table_key(rows->stacks, stack).number) {
        uint32_t *number = entry_map_at(rows->numbers, stack);
        const bool is_known = *number || stack == STACK_EMPTY;
        if (is_known && !callee)
            return;
        if (!(*number & WAITS)) {
            const uint32_t place = rows->waiting.count;
            if (!ARRAY_PUSH(&rows->waiting, (struct waiting){.stack = stack}) ||
                (is_known && !ARRAY_PUSH(&rows->bases, (struct base){place, *number}))) {
                rows->profile->out_of_memory = true;
                return;
            }
            *number = WAITS | place;
        }
        if (callee)
            link_callee(rows, *number & ~WAITS, callee);
        if (is_known)
            return;
        callee = *number & ~WAITS;
    }
}

/* Gives the stack its row, and lets the runs that stand on it join the last group. */
static void finish(struct stack_rows *rows, uint32_t place, uint32_t row) {
    struct waiting *waiting = rows->waiting.items;
    for (uint32_t at = waiting[place].first_callee; at; at = waiting[at].next_sibling) {
        const struct key key = table_key(rows->stacks, waiting[at].stack);
        const raw_frame *leaf = key.bytes, *outermost = leaf + key.size / sizeof *leaf - 1;
        rows->profile->out_of_memory |=
            !ARRAY_PUSH(&rows->runs, (struct run){*outermost, outermost, leaf, at});
    }
    waiting[place].row = row;
}

static void add_group(struct stack_rows *rows, uint32_t first, uint32_t end, uint32_t row) {
    if (first < end)
        rows->profile->out_of_memory |= !ARRAY_PUSH(&rows->groups, (struct group){first, row});
}

/* Moves the runs whose frame is in the range to the end, and returns the first of them. Branch-free. */
static uint32_t put_last(struct run *runs, uint32_t first, uint32_t end, raw_frame low, raw_frame high) {
    for (uint32_t i = first; i < end; i++) {
        const struct run run = runs[i];
        runs[i] = runs[first];
        runs[first] = run;
        first += run.frame - low > high - low;
    }
    return first;
}

static void divide_last_group(struct stack_rows *rows) {
    const struct group group = rows->groups.items[--rows->groups.count];
    const uint32_t end = rows->runs.count;
    const raw_frame pivot = rows->runs.items[(group.first + end) / 2].frame;
    const uint32_t equal = put_last(rows->runs.items, group.first, end, pivot, pivot),
                   lower = put_last(rows->runs.items, group.first, equal, 0, pivot);
    add_group(rows, group.first, lower, group.row);
    add_group(rows, lower, equal, group.row);
    const struct stack stack = {group.row, raw_names_frame(rows->names, pivot)};
    const uint32_t row = PROFILE_ADD(rows->profile, stacks, stack);
    for (uint32_t i = end; i-- > equal;) {
        struct run *run = &rows->runs.items[i];
        const uint32_t place = run->place;
        if (run->at != run->leaf) {
            run->frame = *--run->at;
        } else {
            *run = rows->runs.items[--rows->runs.count];
            finish(rows, place, row);
        }
    }
    add_group(rows, equal, rows->runs.count, row);
}

void stack_rows_build(struct stack_rows *rows) {
    for (uint32_t i = 0; i < rows->bases.count && !rows->profile->out_of_memory; i++) {
        const struct base base = rows->bases.items[i];
        finish(rows, base.place, base.row);
        add_group(rows, 0, rows->runs.count, base.row);
        while (rows->groups.count && !rows->profile->out_of_memory)
            divide_last_group(rows);
    }
    /* This is done last, in the order of the store, which avoids a cache miss for each stack. */
    for (uint32_t i = 1; i < rows->waiting.count; i++)
        *entry_map_at(rows->numbers, rows->waiting.items[i].stack) = rows->waiting.items[i].row;
    rows->bases.count = 0;
    rows->waiting.count = 1;
}

uint32_t stack_rows_get(const struct stack_rows *rows, uint32_t stack) {
    return rows->profile->out_of_memory ? 0 : *entry_map_at(rows->numbers, stack);
}
