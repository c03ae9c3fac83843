/* Sums of samples under a pair of names. */
#pragma once
#include "base/hash_table.h"
#include "base/text.h"
#include "profile/profile.h"

struct amount {
    double value;
    double variance; /* of the value, if the samples are independent */
    uint64_t count;
};

static inline struct amount amount_of(const struct sample *sample) {
    const double value = (double)sample->value;
    return (struct amount){value, value * value / (double)(sample->count ? sample->count : 1), sample->count};
}

static inline void amount_add(struct amount *sum, struct amount more) {
    *sum = (struct amount){sum->value + more.value, sum->variance + more.variance,
                           saturated_sum(sum->count, more.count)};
}

static inline double share_of(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

/* As "1.20 s", "3.0 MB", or a bare number. */
struct duration_text text_of_amount(double value, uint64_t unit);

struct group {
    uint32_t name, detail; /* the caller's numbers, mostly strings */
    struct amount amount;
    double self;      /* for the caller's use, such as self time */
    uint32_t members; /* for the caller's use, such as a count of threads */
};

/* Zero-initialised is empty. */
struct groups {
    ARRAY(struct group) list;
    struct row_index index;
    struct idmap members;
    struct group dummy; /* what groups_add returns once memory has run out */
    bool out_of_memory;
};

/* The result is borrowed until the next addition. A failure is remembered. */
struct group *groups_add(struct groups *groups, uint32_t name, uint32_t detail, struct amount amount);

/* Counts the member if it is new to the group. */
void group_add_member(struct groups *groups, struct group *group, uint32_t member);

/* Puts the heaviest first. Ties go by the texts in `names_or_null`, or else by number. Afterwards, no more
 * may be added. False if an addition failed. */
bool groups_sort(struct groups *groups, const struct strings *names_or_null);
void groups_clear(struct groups *groups);
