#include "converter/leaks.h"

#include "base/growth.h"
#include "profile/block_frees.h"

#include <stdlib.h>

enum { GROWTH_NOTES = 32 };

/* Until the end, each block that was freed also has a sample of this event, at the time of its free. */
static uint32_t freed_event(struct merger *merger) {
    return merge_event(merger,
                       (struct event){.name = merge_text(merger, "freed blocks"), .unit = UNIT_BYTES});
}

struct matching {
    struct profile *profile;
    uint32_t freed;
};

static void add_freed(struct sample ended, void *context) {
    const struct matching *matching = context;
    ended.event = matching->freed;
    PROFILE_ADD(matching->profile, samples, ended);
}

void leaks_match(struct merger *merger, uint32_t first_free, uint64_t start, uint64_t end) {
    enum { MOST_TIMES = 1024 };
    struct profile *profile = merger->profile;
    if (!profile->samples.count)
        return;
    profile->out_of_memory |= !block_frees_match(profile, first_free, start, end, add_freed,
                                                 &(struct matching){profile, freed_event(merger)});
    merger_set_grain(merger, merger->grain ? merger->grain : profile->times.duration / MOST_TIMES);
}

static int by_time(const void *left, const void *right) {
    const struct sample *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

/* The sums for one site. Stacks with the same names share the row of the first of them. */
struct site {
    uint32_t first;
    int64_t unmatched; /* blocks with no address and no free */
    int64_t level;
};

/* Ignores lines and tiers, so that a pool which is refilled from another line, or by compiled code, does not
 * seem to grow. */
static struct site *find_sites(const struct profile *profile) {
    struct site *sites = calloc(profile->stacks.count, sizeof *sites);
    struct name {
        uint32_t caller, owner, name, row;
    };
    ARRAY(struct name) names = {0};
    struct row_index index = {0};
    for (uint32_t i = 1; sites && i < profile->stacks.count && !index.out_of_memory; i++) {
        const struct frame *frame = &profile->frames.items[profile->stacks.items[i].frame];
        const struct name name = {sites[profile->stacks.items[i].caller].first, frame->owner, frame->name, i};
        const uint32_t known = ROW_INTERN_BY(&index, &names, &name, offsetof(struct name, row));
        sites[i].first = frame->kind == KIND_STUB || !names.items ? name.caller : names.items[known].row;
    }
    free(names.items);
    if (row_index_clear(&index))
        return sites;
    free(sites);
    return NULL;
}

/* Replays the samples, to learn how much each site has held over time. If the profiler itself has matched
 * some of a site's blocks, the times of their frees are lost, and only the remaining blocks can be used. */
static bool note_growth(const struct profile *profile, uint32_t freed, struct growth *growth,
                        struct site *sites) {
    holding_list held = {0};
    bool complete = growth_note(growth, &held, profile->times.start);
    for (uint32_t note = 1, next = 0; complete && note <= GROWTH_NOTES; note++) {
        const uint64_t now =
            profile->times.start + (times_end(profile->times) - profile->times.start) / GROWTH_NOTES * note;
        for (; next < profile->samples.count &&
               (profile->samples.items[next].time <= now || note == GROWTH_NOTES);
             next++) {
            const struct sample *sample = &profile->samples.items[next];
            struct site *site = &sites[sites[sample->stack].first];
            if (sample->address || !site->unmatched)
                site->level += sample->event == freed ? -(int64_t)sample->value : (int64_t)sample->value;
        }
        held.count = 0;
        for (uint32_t site = 0; site < profile->stacks.count; site++)
            complete &= sites[site].level <= 0 ||
                        ARRAY_PUSH(&held, (struct holding){site, .value = (uint64_t)sites[site].level});
        complete &= growth_note(growth, &held, now);
    }
    free(held.items);
    return complete;
}

static int by_site(const void *left, const void *right) {
    const struct holding *a = left, *b = right;
    return a->site != b->site ? (a->site > b->site) - (a->site < b->site) : (a->id > b->id) - (a->id < b->id);
}

/* The samples are in order of time. Each row's id is that of its sample. */
static bool list_survivors(const struct profile *profile, uint32_t freed, uint64_t last_allocation,
                           holding_list *dated) {
    struct site *sites = find_sites(profile);
    holding_list held = {0};
    bool complete = sites != NULL;
    for (uint32_t i = 0; complete && i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        if (!sample->address)
            sites[sites[sample->stack].first].unmatched +=
                sample->event == freed ? -(int64_t)sample->count : (int64_t)sample->count;
        else if (sample->time <= last_allocation)
            complete = ARRAY_PUSH(&held, (struct holding){sites[sample->stack].first, i, sample->time,
                                                          sample->count, sample->value});
    }
    if (held.count)
        qsort(held.items, held.count, sizeof *held.items, by_site);
    struct growth growth = {0};
    complete = complete && note_growth(profile, freed, &growth, sites) && growth_date(&growth, &held, dated);
    growth_clear(&growth);
    free(held.items);
    free(sites);
    return complete;
}

static bool has_addresses(const struct profile *profile) {
    for (uint32_t i = 0; i < profile->samples.count; i++)
        if (profile->samples.items[i].address)
            return true;
    return profile->frees.count;
}

bool leaks_find(struct merger *merger, uint64_t last_allocation, struct error *error) {
    struct profile *profile = merger->profile;
    if (!profile->samples.count)
        return true;
    if (!has_addresses(profile))
        return fail(error, "--leak needs the frees of the blocks, and the input has none. Record to JFR, "
                           "without --nofree or --ratelimit");
    leaks_match(merger, 0, 0, UINT64_MAX);
    merger_clear(merger);
    qsort(profile->samples.items, profile->samples.count, sizeof *profile->samples.items, by_time);
    holding_list dated = {0};
    bool complete =
        !profile->out_of_memory && list_survivors(profile, freed_event(merger), last_allocation, &dated);
    struct sample *all = profile->samples.items;
    profile->samples.items = NULL;
    profile->samples.count = profile->samples.capacity = profile->frees.count = 0;
    for (uint32_t i = 0; complete && i < dated.count; i++) {
        struct sample sample = all[dated.items[i].id];
        sample.time = dated.items[i].time;
        sample.count = dated.items[i].count;
        sample.value = dated.items[i].value;
        complete = ARRAY_PUSH(&profile->samples, sample);
    }
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (profile_event_id(profile, i) == EVENT_NATIVEMEM)
            profile->events.items[i].name = merge_text(merger, event_types[EVENT_NATIVELIVE].name);
    free(all);
    free(dated.items);
    return complete || fail_memory(error);
}
