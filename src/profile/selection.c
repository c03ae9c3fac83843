#include "profile/selection.h"

#include "profile/frame_name.h"

#include <stdio.h>
#include <stdlib.h>

struct selection {
    const struct profile *profile;
    const struct report_settings *settings;
    const struct matcher *matcher;
    matches *frames, *stacks, *threads, *labels;
    bool failed;
};

static matches match(struct selection *selection, const char *name_or_null) {
    selection->failed |= !name_or_null;
    if (!name_or_null)
        return 0;
    return selection->matcher ? selection->matcher->match(selection->matcher->context, name_or_null)
                              : filter_match(selection->settings, name_or_null);
}

static matches match_owned(struct selection *selection, char *name_or_null) {
    const matches found = match(selection, name_or_null);
    free(name_or_null);
    return found;
}

static matches match_between(struct selection *selection, const char *before, const char *name,
                             const char *after) {
    char *text;
    return match(selection, name) |
           match_owned(selection, name && asprintf(&text, "%s%s%s", before, name, after) >= 0 ? text : NULL);
}

/* A pattern may be written as the frame is shown, or as collapsed output has it by default. */
static matches match_frame(struct selection *selection, const struct frame *frame) {
    const struct name_style *style = &selection->settings->style;
    char *shown = frame_name(selection->profile, frame, style);
    const matches found =
        match_between(selection, "", shown, frame_suffix(frame->kind, style)) |
        match_owned(selection, frame_name(selection->profile, frame, &(struct name_style){0}));
    free(shown);
    return found;
}

static void match_everything(struct selection *selection) {
    const struct profile *profile = selection->profile;
    for (uint32_t i = 0; i < profile->frames.count; i++)
        selection->frames[i] = match_frame(selection, &profile->frames.items[i]);
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        const struct stack *stack = &profile->stacks.items[i];
        selection->stacks[i] = selection->stacks[stack->caller] | selection->frames[stack->frame];
    }
    for (uint32_t i = 1; i < profile->threads.count; i++) {
        const struct thread *thread = &profile->threads.items[i];
        selection->threads[i] = match(selection, profile_text(profile, thread->name)) |
                                match_owned(selection, thread_name(profile, thread, ""));
    }
    for (uint32_t i = 1; i < profile->labels.count; i++) {
        const struct label *label = &profile->labels.items[i];
        selection->labels[i] = selection->labels[label->previous] |
                               match_between(selection, "[", profile_text(profile, label->value), "]");
    }
}

bool profile_select(const struct profile *profile, const struct report_settings *settings,
                    const struct matcher *matcher_or_null, struct profile *view) {
    *view = *profile;
    view->samples.items = NULL;
    view->samples.count = view->samples.capacity = 0;
    struct selection selection = {.profile = profile, .settings = settings, .matcher = matcher_or_null};
    selection.frames = calloc((size_t)profile->frames.count + profile->stacks.count + profile->threads.count +
                                  profile->labels.count,
                              sizeof(matches));
    if (!selection.frames)
        return false;
    selection.stacks = selection.frames + profile->frames.count;
    selection.threads = selection.stacks + profile->stacks.count;
    selection.labels = selection.threads + profile->threads.count;
    if (settings->include.count || settings->exclude.count)
        match_everything(&selection);
    for (uint32_t i = 0; i < profile->samples.count && !selection.failed; i++) {
        const struct sample *sample = &profile->samples.items[i];
        const matches found = selection.stacks[sample->stack] | selection.threads[sample->thread] |
                              selection.labels[sample->labels];
        if (filter_keeps(settings, found) && filter_keeps_state(settings, sample->state))
            selection.failed = !ARRAY_PUSH(&view->samples, *sample);
    }
    free(selection.frames);
    return !selection.failed;
}
