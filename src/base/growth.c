#include "base/growth.h"

#include <stdlib.h>

enum { MOST_STEPS = 32 };

static int by_site_and_time(const void *left, const void *right) {
    const struct holding *a = left, *b = right;
    return a->site != b->site ? (a->site > b->site) - (a->site < b->site)
                              : (a->time > b->time) - (a->time < b->time);
}

/* Joins the steps that fall in one slice of the run. The slices double in length as the run goes on. */
static bool add_step(holding_list *steps, struct holding step, uint64_t start, unsigned slice_bits) {
    if (!steps->count)
        return ARRAY_PUSH(steps, step);
    struct holding *last = &steps->items[steps->count - 1];
    if (last->site != step.site || !last->time ||
        (last->time - start) >> slice_bits != (step.time - start) >> slice_bits)
        return ARRAY_PUSH(steps, step);
    last->value += step.value;
    last->time += (uint64_t)((double)(step.time - last->time) * (double)step.value / (double)last->value);
    return true;
}

bool growth_note(struct growth *growth, holding_list *held, uint64_t now) {
    if (held->count)
        qsort(held->items, held->count, sizeof *held->items, by_site_and_time);
    now = now > growth->latest ? now : growth->latest;
    const uint64_t time = growth->start ? now - (now - growth->latest) / 2 : 0;
    growth->start = growth->start ? growth->start : now;
    growth->latest = now;
    unsigned slice_bits = 0;
    while ((now - growth->start) >> slice_bits >= MOST_STEPS)
        slice_bits++;
    const holding_list old = growth->steps;
    growth->steps = (holding_list){0};
    bool complete = true;
    for (uint32_t next = 0, at = 0; next < held->count;) {
        const uint32_t site = held->items[next].site;
        uint64_t left = 0;
        while (next < held->count && held->items[next].site == site)
            left += held->items[next++].value;
        for (; at < old.count && old.items[at].site <= site; at++) {
            struct holding step = old.items[at];
            step.value = step.site != site ? 0 : step.value < left ? step.value : left;
            left -= step.value;
            complete &= !step.value || add_step(&growth->steps, step, growth->start, slice_bits);
        }
        complete &= !left || add_step(&growth->steps, (struct holding){site, .time = time, .value = left},
                                      growth->start, slice_bits);
    }
    free(old.items);
    return complete;
}

/* Every part needs at least one sample, so a part that is too small is joined with the next. */
bool growth_date(const struct growth *growth, const holding_list *held, holding_list *dated) {
    const struct holding *steps = growth->steps.items;
    bool complete = true;
    uint64_t used = 0; /* of the step `at` */
    for (uint32_t i = 0, at = 0; i < held->count; i++) {
        struct holding rest = held->items[i];
        for (; at < growth->steps.count && steps[at].site < rest.site; at++)
            used = 0;
        for (uint64_t part = 0; at < growth->steps.count && steps[at].site == rest.site; at++, used = 0) {
            rest.time = steps[at].time;
            if (steps[at].value - used >= rest.value - part) {
                used += rest.value - part;
                break;
            }
            part += steps[at].value - used;
            const uint64_t count = (uint64_t)((double)rest.count * (double)part / (double)rest.value + 0.5);
            if (!count || count >= rest.count)
                continue;
            complete &= ARRAY_PUSH(dated, (struct holding){rest.site, rest.id, rest.time, count, part});
            rest.count -= count;
            rest.value -= part;
            part = 0;
        }
        complete &= ARRAY_PUSH(dated, rest);
    }
    return complete;
}

void growth_clear(struct growth *growth) {
    free(growth->steps.items);
    *growth = (struct growth){0};
}
