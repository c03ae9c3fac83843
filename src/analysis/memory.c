#include "analysis/memory.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/writer.h"
#include "profile/call_path.h"
#include "profile/growing.h"

#include <stdio.h>
#include <stdlib.h>

enum { FRAMES_PER_PLACE = 3 };

/* In a quarter of the run, less than this share of all that is held, or than so many bytes, is not worth a
 * line. */
#define LEAST_GROWTH 0.002
enum { LEAST_BYTES = 16 << 10 };

static bool is_application_java(const struct calltree *tree, uint32_t call) {
    const uint32_t caption = tree->calls.items[call].caption;
    const char *name = calltree_name(tree, caption);
    return kind_is_java(tree->captions.items[caption].kind) && !owner_is_of_jdk(name);
}

/* By the application's Java method that is nearest the leaf, or else by the leaf's caller. */
static void write_place(const struct calltree *tree, uint32_t leaf, struct writer *out) {
    const struct call *calls = tree->calls.items;
    uint32_t call = leaf;
    while (call && !is_application_java(tree, call))
        call = calls[call].parent;
    if (!call)
        call = ends_with(calltree_name(tree, calls[leaf].caption), "_hook") && calls[leaf].parent
                   ? calls[leaf].parent
                   : leaf;
    for (unsigned i = 0; call && i < FRAMES_PER_PLACE; i++, call = calls[call].parent)
        writer_printf(out, "%s%.120s", i ? " < " : "", calltree_name(tree, calls[call].caption));
}

struct gain {
    uint64_t steady, in_last_half;
};

static bool add_up_places(const struct calltree *tree, struct strings *places, struct gain *sums) {
    for (uint32_t call = 1; call < tree->calls.count; call++) {
        if (!tree->calls.items[call].value)
            continue;
        struct writer text = {0};
        write_place(tree, call, &text);
        char *place = writer_take_text(&text);
        if (!place)
            return false;
        struct gain *sum = &sums[strings_add(places, place)];
        sum->steady += tree->calls.items[call].value;
        sum->in_last_half += tree->calls.items[call].count;
        free(place);
    }
    return !places->out_of_memory;
}

bool growing_places_find(struct growing_places *found, const struct profile *profile, uint32_t event) {
    *found = (struct growing_places){0};
    for (uint32_t i = 0; i < profile->samples.count; i++)
        found->held += profile->samples.items[i].event == event ? profile->samples.items[i].value : 0;
    struct calltree tree;
    struct strings places = {0};
    struct gain *sums = growing_build(&tree, profile, event, &(struct report_settings){.style.dotted = true})
                            ? calloc(tree.calls.count + 1UL, sizeof *sums)
                            : NULL;
    const bool complete = sums && add_up_places(&tree, &places, sums);
    while (complete && found->count < MOST_GROWING_PLACES) {
        uint32_t best = 0;
        for (uint32_t i = 1; i < strings_end(&places); i++)
            best = sums[i].steady > sums[best].steady ? i : best;
        if ((double)sums[best].steady <= LEAST_GROWTH * (double)found->held ||
            sums[best].steady < LEAST_BYTES || !profile->times.duration)
            break;
        struct growing_place *place = &found->items[found->count++];
        snprintf(place->text, sizeof place->text, "%s", strings_get(&places, best));
        place->steady = sums[best].steady;
        place->bytes_per_second =
            2 * (double)sums[best].in_last_half * SECOND / (double)profile->times.duration;
        sums[best].steady = 0;
    }
    free(sums);
    strings_clear(&places);
    calltree_clear(&tree);
    return complete;
}

static bool is_of_rss(const struct profile *profile, const struct series_point *point) {
    return starts_with(profile_text(profile, point->name), SERIES_RSS);
}

/* False at the end. */
static bool next_size(const struct profile *profile, uint32_t *at, struct resident_size *size) {
    const struct series_point *points = profile->series.items;
    while (*at < profile->series.count && !is_of_rss(profile, &points[*at]))
        ++*at;
    if (*at == profile->series.count)
        return false;
    for (*size = (struct resident_size){.points = &points[*at]};
         *at < profile->series.count && is_of_rss(profile, &points[*at]) &&
         points[*at].labels == size->points->labels &&
         (!size->count || points[*at].name != size->points->name);
         ++*at, size->count++)
        size->bytes = saturated_sum(size->bytes, points[*at].value);
    return true;
}

struct resident_sizes resident_sizes_find(const struct profile *profile) {
    struct resident_sizes found = {0};
    struct resident_size size;
    for (uint32_t at = 0; next_size(profile, &at, &size);)
        found.peak = size.bytes > found.peak.bytes ? size : found.peak;
    if (!found.peak.points)
        return found;
    const uint32_t labels = found.peak.points->labels;
    found.first = found.last = found.peak;
    for (uint32_t at = 0; next_size(profile, &at, &size);) {
        const bool is_same = size.points->labels == labels;
        found.has_others |= !is_same;
        found.first = is_same && size.points->time < found.first.points->time ? size : found.first;
        found.last = is_same && size.points->time >= found.last.points->time ? size : found.last;
    }
    for (uint32_t i = 0; i < profile->series.count; i++) {
        const struct series_point *point = &profile->series.items[i];
        if (point->labels == labels && strcmp(profile_text(profile, point->name), SERIES_MEMORY_LIMIT) == 0)
            found.limit = point->value;
    }
    return found;
}
