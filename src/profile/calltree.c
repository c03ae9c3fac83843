#include "profile/calltree.h"

#include "base/hash_table.h"
#include "base/text.h"
#include "profile/frame_name.h"
#include "profile/pools.h"
#include "profile/selection.h"

#include <stdio.h>
#include <stdlib.h>

#define NO_CAPTION UINT32_MAX

/* Where a stack was last placed. It is placed again when it turns up under another root. */
struct placed {
    uint32_t root, call;
};

struct builder {
    struct calltree *tree;
    const struct profile *profile;
    const struct report_settings *settings;
    enum direction direction;
    uint32_t *frames, *threads, *holders, *labels; /* their captions */
    struct placed *placed;
    struct idmap caption_ids, call_ids;
    ARRAY(uint32_t) path;
    bool failed;
};

/* Frees the name. */
static uint32_t caption_for(struct builder *builder, char *name_or_null, uint32_t kind) {
    struct calltree *tree = builder->tree;
    builder->failed |= !name_or_null;
    if (!name_or_null)
        return 0;
    /* Clean the name before interning it, so that names which differ only in such characters become one. */
    text_make_one_field(name_or_null);
    const uint32_t name_id = strings_add(&tree->names, name_or_null);
    free(name_or_null);
    uint32_t id = tree->captions.count;
    if (!idmap_get(&builder->caption_ids, name_id, &id))
        builder->failed |= !ARRAY_PUSH(&tree->captions, (struct caption){name_id, kind}) ||
                           !idmap_put(&builder->caption_ids, name_id, id);
    return id;
}

static uint32_t frame_caption(struct builder *builder, const struct frame *frame) {
    const struct name_style *style = &builder->settings->style;
    char *name = frame_name(builder->profile, frame, style), *suffixed;
    if (!name || asprintf(&suffixed, "%s%s", name, frame_suffix(frame->kind, style)) < 0)
        suffixed = NULL;
    free(name);
    return caption_for(builder, suffixed, frame->kind);
}

static void make_captions(struct builder *builder) {
    const struct profile *profile = builder->profile;
    for (uint32_t i = 0; i < profile->frames.count; i++)
        builder->frames[i] = frame_caption(builder, &profile->frames.items[i]);
    for (uint32_t i = 1; i < profile->labels.count; i++) {
        const struct label *label = &profile->labels.items[i];
        builder->labels[i] =
            label_is_shown(profile, label, builder->settings)
                ? caption_for(builder, label_caption(profile, label, builder->settings), KIND_ROOT)
                : NO_CAPTION;
    }
    for (uint32_t i = 1; i < profile->threads.count; i++) {
        const struct thread *thread = &profile->threads.items[i];
        if (builder->settings->threads)
            builder->threads[i] =
                caption_for(builder, thread_caption(profile, thread, "", builder->settings), KIND_ROOT);
        if (builder->settings->holders)
            builder->holders[i] =
                caption_for(builder, thread_caption(profile, thread, HELD_BY, builder->settings), KIND_ROOT);
    }
}

/* Most calls have few children, and lie near them in memory. So the first few of the list are searched, and
 * only the others are hashed. */
static uint32_t child_of(struct builder *builder, uint32_t parent, uint32_t caption) {
    enum { MOST_SEARCHED = 4 };
    struct calltree *tree = builder->tree;
    uint32_t searched = 0, last = 0, next = tree->calls.items[parent].first_child;
    for (; next && searched < MOST_SEARCHED;
         last = next, next = tree->calls.items[last].next_sibling, searched++)
        if (tree->calls.items[next].caption == caption)
            return next;
    const uint64_t key = (uint64_t)parent << 32 | caption;
    uint32_t id = tree->calls.count;
    if (next && idmap_get(&builder->call_ids, key, &id))
        return id;
    builder->failed |=
        !ARRAY_PUSH(&tree->calls,
                    (struct call){.parent = parent, .next_sibling = next, .caption = caption}) ||
        (searched == MOST_SEARCHED && !idmap_put(&builder->call_ids, key, id));
    if (builder->failed)
        return 0;
    *(last ? &tree->calls.items[last].next_sibling : &tree->calls.items[parent].first_child) = id;
    return id;
}

static uint32_t place_roots(struct builder *builder, const struct sample *sample) {
    for (uint32_t label = sample->labels; label; label = builder->profile->labels.items[label].previous)
        if (builder->labels[label] != NO_CAPTION)
            builder->failed |= !ARRAY_PUSH(&builder->path, label);
    uint32_t call = 0;
    while (builder->path.count)
        call = child_of(builder, call, builder->labels[builder->path.items[--builder->path.count]]);
    if (sample->thread && builder->settings->threads)
        call = child_of(builder, call, builder->threads[sample->thread]);
    if (sample->holder && builder->settings->holders)
        call = child_of(builder, call, builder->holders[sample->holder]);
    return call;
}

static uint32_t place_stack(struct builder *builder, uint32_t root, uint32_t stack) {
    const struct stack *stacks = builder->profile->stacks.items;
    for (; stack && !(builder->placed[stack].call && builder->placed[stack].root == root);
         stack = stacks[stack].caller)
        builder->failed |= !ARRAY_PUSH(&builder->path, stack);
    uint32_t call = stack ? builder->placed[stack].call : root;
    while (builder->path.count) {
        stack = builder->path.items[--builder->path.count];
        call = child_of(builder, call, builder->frames[stacks[stack].frame]);
        builder->placed[stack] = (struct placed){root, call};
    }
    return call;
}

static uint32_t place_backwards(struct builder *builder, const struct sample *sample) {
    const struct profile *profile = builder->profile;
    uint32_t call = 0;
    for (uint32_t stack = sample->stack; stack; stack = profile->stacks.items[stack].caller)
        call = child_of(builder, call, builder->frames[profile->stacks.items[stack].frame]);
    if (sample->holder && builder->settings->holders)
        call = child_of(builder, call, builder->holders[sample->holder]);
    if (sample->thread && builder->settings->threads)
        call = child_of(builder, call, builder->threads[sample->thread]);
    for (uint32_t label = sample->labels; label; label = profile->labels.items[label].previous)
        if (builder->labels[label] != NO_CAPTION)
            call = child_of(builder, call, builder->labels[label]);
    return call;
}

static void add_sample(struct builder *builder, const struct sample *sample) {
    struct calltree *tree = builder->tree;
    const uint32_t leaf = builder->direction == FROM_LEAVES
                              ? place_backwards(builder, sample)
                              : place_stack(builder, place_roots(builder, sample), sample->stack);
    tree->calls.items[leaf].count += sample->count;
    tree->calls.items[leaf].value += sample->value;
    tree->count += sample->count;
    tree->value += sample->value;
}

/* In the order of their stacks, so that each is placed near the one before. */
static void add_samples(struct builder *builder, uint32_t event) {
    enum { AHEAD = 16 };
    const struct profile *profile = builder->profile;
    const struct sample *samples = profile->samples.items;
    struct known_matches known = {0};
    /* A counting sort. `ends` has the place in `order` for each stack's next sample. */
    uint32_t *ends = calloc(profile->stacks.count + 1UL + profile->samples.count, sizeof *ends),
             *order = ends ? ends + profile->stacks.count + 1 : NULL;
    builder->failed |= !ends || !known_matches_update(&known, profile, builder->settings, NULL);
    const uint32_t count = builder->failed ? 0 : profile->samples.count;
    for (uint32_t i = 0; i < count; i++)
        ends[samples[i].stack + 1]++;
    for (uint32_t stack = 1; count && stack < profile->stacks.count; stack++)
        ends[stack] += ends[stack - 1];
    for (uint32_t i = 0; i < count; i++)
        order[ends[samples[i].stack]++] = i;
    for (uint32_t i = 0; i < count && !builder->failed; i++) {
        const struct sample *sample = &samples[order[i]];
        __builtin_prefetch(&samples[order[i + AHEAD < count ? i + AHEAD : i]].count);
        __builtin_prefetch(&samples[order[i + AHEAD < count ? i + AHEAD : i]]);
        if (sample->event == event && sample_is_selected(sample, builder->settings, &known))
            add_sample(builder, sample);
    }
    free(ends);
    known_matches_clear(&known);
}

static int by_name(const void *left, const void *right, void *tree) {
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const int order = strcmp(calltree_name(tree, a), calltree_name(tree, b));
    return order ? order : (a > b) - (a < b);
}

static int by_number(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* `sorted` has room for a child of each caption. */
static void sort_children(struct call *calls, uint32_t parent, const uint32_t *ranks, uint64_t *sorted) {
    uint32_t count = 0, *link = &calls[parent].first_child;
    for (uint32_t call = *link; call; call = calls[call].next_sibling)
        sorted[count++] = (uint64_t)ranks[calls[call].caption] << 32 | call;
    if (count < 2)
        return;
    qsort(sorted, count, sizeof *sorted, by_number);
    for (uint32_t i = 0; i < count; link = &calls[*link].next_sibling)
        *link = (uint32_t)sorted[i++];
    *link = 0;
}

static bool sort_siblings(struct calltree *tree) {
    const uint32_t count = tree->captions.count;
    uint32_t *order = calloc(2 * (size_t)count + 1, sizeof *order);
    uint64_t *sorted = calloc(count + 1UL, sizeof *sorted);
    const bool has_room = order && sorted;
    if (has_room) {
        uint32_t *ranks = order + count;
        for (uint32_t i = 0; i < count; i++)
            order[i] = i;
        qsort_r(order, count, sizeof *order, by_name, tree);
        for (uint32_t i = 0; i < count; i++)
            ranks[order[i]] = i;
        for (uint32_t call = 0; call < tree->calls.count; call++)
            sort_children(tree->calls.items, call, ranks, sorted);
    }
    free(order);
    free(sorted);
    return has_room;
}

bool calltree_build(struct calltree *tree, const struct profile *profile, uint32_t event,
                    const struct report_settings *settings, enum direction direction) {
    *tree = (struct calltree){0};
    struct builder builder = {
        .tree = tree,
        .profile = profile,
        .settings = settings,
        .direction = direction,
        .frames = calloc(profile->frames.count, sizeof(uint32_t)),
        .threads = calloc(profile->threads.count, sizeof(uint32_t)),
        .holders = calloc(profile->threads.count, sizeof(uint32_t)),
        .labels = calloc(profile->labels.count, sizeof(uint32_t)),
        .placed = calloc(profile->stacks.count, sizeof(struct placed)),
    };
    builder.failed = !builder.frames || !builder.threads || !builder.holders || !builder.labels ||
                     !builder.placed || !ARRAY_PUSH(&tree->calls, (struct call){0});
    if (!builder.failed)
        make_captions(&builder);
    if (!builder.failed)
        add_samples(&builder, event);
    free(builder.frames);
    free(builder.threads);
    free(builder.holders);
    free(builder.labels);
    free(builder.placed);
    free(builder.path.items);
    idmap_clear(&builder.caption_ids);
    idmap_clear(&builder.call_ids);
    return !builder.failed && !tree->names.out_of_memory && sort_siblings(tree);
}

void calltree_clear(struct calltree *tree) {
    strings_clear(&tree->names);
    free(tree->captions.items);
    ARRAY_FREE(&tree->calls);
    *tree = (struct calltree){0};
}

uint32_t calltree_next(const struct calltree *tree, uint32_t call, uint32_t *depth) {
    const struct call *calls = tree->calls.items;
    if (calls[call].first_child) {
        ++*depth;
        return calls[call].first_child;
    }
    for (; call && !calls[call].next_sibling; call = calls[call].parent)
        --*depth;
    return calls[call].next_sibling;
}
