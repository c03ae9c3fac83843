#include "profile/calltree.h"

#include "base/idmap.h"
#include "base/text.h"
#include "profile/filter.h"
#include "profile/frame_name.h"

#include <stdio.h>
#include <stdlib.h>

#define NO_CAPTION UINT32_MAX

struct shown {
    uint32_t caption;
    matches found;
};

/* Where a stack was last placed. It is placed again when it turns up under another root. */
struct placed {
    uint32_t root, call;
};

struct builder {
    struct calltree *tree;
    const struct profile *profile;
    const struct report_settings *settings;
    enum direction direction;
    struct shown *frames, *threads, *holders, *labels;
    matches *stack_matches;
    struct placed *placed;
    struct idmap caption_ids, call_ids;
    ARRAY(uint32_t) path;
    bool failed;
};

static uint32_t caption_for(struct builder *builder, char *name, uint32_t kind) {
    struct calltree *tree = builder->tree;
    builder->failed |= !name;
    /* Before interning, so that names which differ only in such characters make one line. */
    if (name)
        text_make_one_field(name);
    const uint32_t name_id = name ? strings_add(&tree->names, name) : 0;
    uint32_t id = tree->captions.count;
    if (!idmap_get(&builder->caption_ids, name_id, &id))
        builder->failed |= !ARRAY_PUSH(&tree->captions, (struct caption){name_id, kind}) ||
                           !idmap_put(&builder->caption_ids, name_id, id);
    return id;
}

static matches match(const struct builder *builder, const char *name) {
    return name ? filter_match(builder->settings, name) : 0;
}

static char *joined(const char *first, const char *second, const char *third) {
    char *text;
    return second && asprintf(&text, "%s%s%s", first, second, third) >= 0 ? text : NULL;
}

/* A pattern may be written as the frame is shown, or as collapsed output has it by default. */
static struct shown show_frame(struct builder *builder, const struct frame *frame) {
    const struct report_settings *settings = builder->settings;
    char *name = frame_name(builder->profile, frame, &settings->style);
    char *suffixed = joined("", name, frame_suffix(frame->kind, &settings->style));
    struct shown shown = {0};
    if (settings->include.count || settings->exclude.count) {
        char *plain = frame_name(builder->profile, frame, &(struct name_style){0});
        shown.found = match(builder, name) | match(builder, suffixed) | match(builder, plain);
        free(plain);
    }
    shown.caption = caption_for(builder, suffixed, frame->kind);
    free(name);
    free(suffixed);
    return shown;
}

/* Frees the text. */
static struct shown show_root(struct builder *builder, const char *name, char *text) {
    const matches found = match(builder, name) | match(builder, text);
    const struct shown shown = {caption_for(builder, text, KIND_ROOT), found};
    free(text);
    return shown;
}

static struct shown show_thread(struct builder *builder, const char *opening, const struct thread *thread) {
    const char *name = profile_text(builder->profile, thread->name);
    char detail[24];
    if (thread->id)
        snprintf(detail, sizeof detail, "%stid=%u]", thread->name ? " " : "", thread->id);
    else
        snprintf(detail, sizeof detail, "%s]", thread->name ? " virtual" : "virtual threads");
    return show_root(builder, name, joined(opening, name, detail));
}

/* One that is no root frame still counts for the patterns. */
static struct shown show_label(struct builder *builder, const struct label *label) {
    char *name = label_short_name(builder->profile, label);
    struct shown shown = show_root(builder, name, label_name(builder->profile, label));
    builder->failed |= !name;
    free(name);
    if (!label_is_shown(builder->profile, label, builder->settings))
        shown.caption = NO_CAPTION;
    return shown;
}

static void show_everything(struct builder *builder) {
    const struct profile *profile = builder->profile;
    for (uint32_t i = 0; i < profile->frames.count; i++)
        builder->frames[i] = show_frame(builder, &profile->frames.items[i]);
    for (uint32_t i = 1; i < profile->labels.count; i++)
        builder->labels[i] = show_label(builder, &profile->labels.items[i]);
    for (uint32_t i = 1; i < profile->threads.count; i++) {
        builder->threads[i] = show_thread(builder, "[", &profile->threads.items[i]);
        if (builder->settings->holders)
            builder->holders[i] = show_thread(builder, HOLDER_OPENING, &profile->threads.items[i]);
    }
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        const struct stack *stack = &profile->stacks.items[i];
        builder->stack_matches[i] =
            builder->stack_matches[stack->caller] | builder->frames[stack->frame].found;
    }
}

static uint32_t child_of(struct builder *builder, uint32_t parent, uint32_t caption) {
    const uint64_t key = (uint64_t)parent << 32 | caption;
    uint32_t id = builder->tree->calls.count;
    if (idmap_get(&builder->call_ids, key, &id))
        return id;
    builder->failed |=
        !ARRAY_PUSH(&builder->tree->calls, (struct call){.parent = parent, .caption = caption}) ||
        !idmap_put(&builder->call_ids, key, id);
    return builder->failed ? 0 : id;
}

static uint32_t place_roots(struct builder *builder, const struct sample *sample) {
    for (uint32_t label = sample->labels; label; label = builder->profile->labels.items[label].previous)
        if (builder->labels[label].caption != NO_CAPTION)
            builder->failed |= !ARRAY_PUSH(&builder->path, label);
    uint32_t call = 0;
    while (builder->path.count)
        call = child_of(builder, call, builder->labels[builder->path.items[--builder->path.count]].caption);
    if (sample->thread && builder->settings->threads)
        call = child_of(builder, call, builder->threads[sample->thread].caption);
    if (sample->holder && builder->settings->holders)
        call = child_of(builder, call, builder->holders[sample->holder].caption);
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
        call = child_of(builder, call, builder->frames[stacks[stack].frame].caption);
        builder->placed[stack] = (struct placed){root, call};
    }
    return call;
}

static uint32_t place_backwards(struct builder *builder, const struct sample *sample) {
    const struct profile *profile = builder->profile;
    uint32_t call = 0;
    for (uint32_t stack = sample->stack; stack; stack = profile->stacks.items[stack].caller)
        call = child_of(builder, call, builder->frames[profile->stacks.items[stack].frame].caption);
    if (sample->holder && builder->settings->holders)
        call = child_of(builder, call, builder->holders[sample->holder].caption);
    if (sample->thread && builder->settings->threads)
        call = child_of(builder, call, builder->threads[sample->thread].caption);
    for (uint32_t label = sample->labels; label; label = profile->labels.items[label].previous)
        if (builder->labels[label].caption != NO_CAPTION)
            call = child_of(builder, call, builder->labels[label].caption);
    return call;
}

static void add_sample(struct builder *builder, const struct sample *sample) {
    matches found = builder->stack_matches[sample->stack] | builder->threads[sample->thread].found;
    for (uint32_t label = sample->labels; label; label = builder->profile->labels.items[label].previous)
        found |= builder->labels[label].found;
    if (!filter_keeps(builder->settings, found) || !filter_keeps_state(builder->settings, sample->state))
        return;
    struct calltree *tree = builder->tree;
    const uint32_t leaf = builder->direction == FROM_LEAVES
                              ? place_backwards(builder, sample)
                              : place_stack(builder, place_roots(builder, sample), sample->stack);
    tree->calls.items[leaf].count += sample->count;
    tree->calls.items[leaf].value += sample->value;
    tree->count += sample->count;
    tree->value += sample->value;
}

static int by_name(const void *left, const void *right, void *tree) {
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const int order = strcmp(calltree_name(tree, a), calltree_name(tree, b));
    return order ? order : (a > b) - (a < b);
}

/* Gathers the calls by caption, then prepends them to their parents from the last name to the first. */
static bool link_siblings(struct calltree *tree) {
    const uint32_t count = tree->captions.count;
    uint32_t *order = calloc(2 * (size_t)count + 1, sizeof *order);
    if (!order)
        return false;
    uint32_t *first_with_caption = order + count;
    struct call *calls = tree->calls.items;
    for (uint32_t call = 1; call < tree->calls.count; call++) {
        calls[call].next_sibling = first_with_caption[calls[call].caption];
        first_with_caption[calls[call].caption] = call;
    }
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_name, tree);
    for (uint32_t i = count; i-- > 0;) {
        for (uint32_t call = first_with_caption[order[i]], next; call; call = next) {
            next = calls[call].next_sibling;
            calls[call].next_sibling = calls[calls[call].parent].first_child;
            calls[calls[call].parent].first_child = call;
        }
    }
    free(order);
    return true;
}

bool calltree_build(struct calltree *tree, const struct profile *profile, uint32_t event,
                    const struct report_settings *settings, enum direction direction) {
    *tree = (struct calltree){0};
    struct builder builder = {
        .tree = tree,
        .profile = profile,
        .settings = settings,
        .direction = direction,
        .frames = calloc(profile->frames.count, sizeof(struct shown)),
        .threads = calloc(profile->threads.count, sizeof(struct shown)),
        .holders = calloc(profile->threads.count, sizeof(struct shown)),
        .labels = calloc(profile->labels.count, sizeof(struct shown)),
        .stack_matches = calloc(profile->stacks.count, sizeof(matches)),
        .placed = calloc(profile->stacks.count, sizeof(struct placed)),
    };
    builder.failed = !builder.frames || !builder.threads || !builder.holders || !builder.labels ||
                     !builder.stack_matches || !builder.placed || !ARRAY_PUSH(&tree->calls, (struct call){0});
    if (!builder.failed)
        show_everything(&builder);
    for (uint32_t i = 0; i < profile->samples.count && !builder.failed; i++)
        if (profile->samples.items[i].event == event)
            add_sample(&builder, &profile->samples.items[i]);
    free(builder.frames);
    free(builder.threads);
    free(builder.holders);
    free(builder.labels);
    free(builder.stack_matches);
    free(builder.placed);
    free(builder.path.items);
    idmap_clear(&builder.caption_ids);
    idmap_clear(&builder.call_ids);
    return !builder.failed && !tree->names.out_of_memory && link_siblings(tree);
}

void calltree_clear(struct calltree *tree) {
    strings_clear(&tree->names);
    free(tree->captions.items);
    free(tree->calls.items);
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
