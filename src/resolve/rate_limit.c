#include "resolve/rate_limit.h"

#include "sigsafe/chance.h"

/* The values are laid end to end and cut into equal parts. A part goes to the sample at a random place in it:
 * the same place in each would fall in step with a program that repeats itself. */
bool rate_limit_thin(held_samples *held, uint64_t allowed) {
    uint64_t count = 0, total = 0;
    for (uint32_t i = 0; i < held->count; i++) {
        count += held->items[i].amount.count;
        total += held->items[i].amount.value;
    }
    if (count <= allowed)
        return false;
    uint32_t kept = 0, next = 0;
    struct held_sample present = {0};
    uint64_t passed = 0; /* the values of the samples before `next` */
    for (uint64_t start = 0, size; start < total; start += size, allowed--) {
        size = (total - start - 1) / allowed + 1;
        const uint64_t place = start + chance_below(size);
        const bool is_new = passed <= place;
        for (; passed <= place; passed += present.amount.value)
            present = held->items[next++];
        if (is_new)
            held->items[kept++] = (struct held_sample){present.entry, {.time = present.amount.time}};
        struct timed_amount *chosen = &held->items[kept - 1].amount;
        chosen->count += !chosen->count || chosen->count < present.amount.count;
        chosen->value += size;
    }
    held->count = kept;
    return true;
}
