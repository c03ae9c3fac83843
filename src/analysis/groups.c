#include "analysis/groups.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct duration_text text_of_amount(double value, uint64_t unit) {
    const uint64_t whole = value < (double)INT64_MAX ? (uint64_t)(2 * value + 1) / 2 : INT64_MAX;
    struct duration_text number;
    snprintf(number.text, sizeof number.text, "%" PRIu64, whole);
    return unit == UNIT_NANOSECONDS ? text_of_duration(whole)
           : unit == UNIT_BYTES     ? text_of_bytes(whole)
                                    : number;
}

struct group *groups_add(struct groups *groups, uint32_t name, uint32_t detail, struct amount amount) {
    const struct group key = {name, .detail = detail};
    const uint32_t row = ROW_INTERN_BY(&groups->index, &groups->list, &key, offsetof(struct group, amount));
    struct group *group = groups->index.out_of_memory ? &groups->dummy : &groups->list.items[row];
    amount_add(&group->amount, amount);
    return group;
}

void group_add_member(struct groups *groups, struct group *group, uint32_t member) {
    if (group == &groups->dummy)
        return;
    const uint64_t key = (uint64_t)(group - groups->list.items) << 32 | member;
    if (idmap_get(&groups->members, key, &(uint32_t){0}))
        return;
    groups->out_of_memory |= !idmap_put(&groups->members, key, 0);
    group->members++;
}

static int heaviest_first(const void *left, const void *right, void *names) {
    const struct group *a = left, *b = right;
    if (a->amount.value != b->amount.value)
        return a->amount.value < b->amount.value ? 1 : -1;
    if (!names)
        return a->name != b->name ? (a->name > b->name) - (a->name < b->name)
                                  : (a->detail > b->detail) - (a->detail < b->detail);
    return a->name != b->name ? strcmp(strings_get(names, a->name), strings_get(names, b->name))
                              : strcmp(strings_get(names, a->detail), strings_get(names, b->detail));
}

bool groups_sort(struct groups *groups, const struct strings *names_or_null) {
    groups->out_of_memory |= !row_index_clear(&groups->index);
    if (groups->list.count)
        qsort_r(groups->list.items, groups->list.count, sizeof *groups->list.items, heaviest_first,
                (void *)names_or_null);
    return !groups->out_of_memory;
}

void groups_clear(struct groups *groups) {
    ARRAY_FREE(&groups->list);
    row_index_clear(&groups->index);
    idmap_clear(&groups->members);
}
