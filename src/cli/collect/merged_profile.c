#include "cli/collect/merged_profile.h"

#include "base/proc.h"
#include "profile/end_state.h"
#include "profile/missing_names.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLE_LIMIT = 1 << 21 };

struct origin origin_of(pid_t pid) {
    struct origin origin = {.pid = pid};
    proc_read_name(pid, pid, origin.name);
    cgroup_name_read(pid, origin.cgroup);
    return origin;
}

static bool ensure_profile(struct merged_profile *merged) {
    if (!merged->merger.profile)
        merged->merger = (struct merger){.profile = profile_new(), .sample_limit = SAMPLE_LIMIT};
    merged->out_of_memory |= !merged->merger.profile;
    return merged->merger.profile != NULL;
}

static uint32_t add_label(struct merger *merger, uint32_t previous, const char *key, const char *value) {
    return merge_label(merger, (struct label){previous, merge_text(merger, key), merge_text(merger, value)});
}

static void merge_labelled(struct merged_profile *merged, const struct profile *profile,
                           const struct origin *origin) {
    struct merger *merger = &merged->merger;
    char process[48];
    snprintf(process, sizeof process, "%s pid=%d", origin->name, origin->pid);
    merger->outer_labels =
        merged->by_cgroup && *origin->cgroup ? add_label(merger, 0, "cgroup", origin->cgroup) : 0;
    if (merged->by_process)
        merger->outer_labels = add_label(merger, merger->outer_labels, "process", process);
    merged->out_of_memory |= !profile_merge(merger, profile);
}

/* The profile so far holds either the samples of the sole process or only notes. */
static void begin_labelling(struct merged_profile *merged) {
    struct profile *so_far = merged->merger.profile;
    merger_finish(&merged->merger);
    merged->merger = (struct merger){0};
    merged->by_process = true;
    if (so_far && ensure_profile(merged))
        merge_labelled(merged, so_far, &merged->sole);
    profile_free(so_far);
}

static void merge_and_free(struct merged_profile *merged, struct process_profile added) {
    if (ensure_profile(merged))
        merge_labelled(merged, added.profile, &added.origin);
    profile_free(added.profile);
}

static void keep_as_latest(struct merged_profile *merged, struct process_profile added) {
    for (struct process_profile *latest = merged->latest.items; latest != ARRAY_END(&merged->latest);
         latest++) {
        if (latest->origin.pid != added.origin.pid)
            continue;
        profile_drop_end_state(latest->profile, added.profile);
        merge_and_free(merged, *latest);
        *latest = added;
        return;
    }
    if (!ensure_profile(merged) || !ARRAY_PUSH(&merged->latest, added))
        merge_and_free(merged, added);
}

void merged_profile_add(struct merged_profile *merged, struct profile *profile, const struct origin *origin) {
    if (!merged->by_process && origin->pid == merged->sole.pid)
        merged->sole = *origin;
    else if (!merged->by_process)
        begin_labelling(merged);
    if (merged->has_periods && profile_has_end_state(profile))
        keep_as_latest(merged, (struct process_profile){profile, *origin});
    else if (!merged->by_process && !merged->merger.profile)
        merged->merger.profile = profile;
    else
        merge_and_free(merged, (struct process_profile){profile, *origin});
}

void merged_profile_add_unnamed(struct merged_profile *merged, struct profile *profile_or_null,
                                const struct origin *origin, const struct lines_origin *files) {
    const bool named = profile_or_null && naming_finish(profile_or_null, merged->with_lines, files);
    merged->out_of_memory |= !named;
    if (!named) {
        profile_free(profile_or_null);
        return;
    }
    profile_explain_missing_names(profile_or_null, origin->name);
    merged_profile_add(merged, profile_or_null, origin);
}

void merged_profile_add_event(struct merged_profile *merged, const char *name, enum unit unit) {
    if (ensure_profile(merged))
        merge_event(&merged->merger, (struct event){.name = merge_text(&merged->merger, name), .unit = unit});
}

void merged_profile_note(struct merged_profile *merged, const char *format, ...) {
    char text[1200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (ensure_profile(merged))
        merge_note(&merged->merger, text);
}

struct profile *merged_profile_take(struct merged_profile *merged) {
    for (uint32_t i = 0; i < merged->latest.count; i++)
        merge_and_free(merged, merged->latest.items[i]);
    ARRAY_FREE(&merged->latest);
    merged->latest = (__typeof__(merged->latest)){0};
    struct profile *profile = ensure_profile(merged) ? merged->merger.profile : NULL;
    merger_finish(&merged->merger);
    merged->merger = (struct merger){0};
    if (!merged->out_of_memory)
        return profile;
    merged->out_of_memory = false;
    profile_free(profile);
    return NULL;
}

void name_whole_command(struct profile *profile, const char *command) {
    const char *first = profile_fact(profile, "command");
    bool is_one_of_several = false;
    for (uint32_t i = 0; first && i < profile->facts.count; i++)
        is_one_of_several |= strcmp(profile_text(profile, profile->facts.items[i].key), "command") == 0 &&
                             strcmp(profile_text(profile, profile->facts.items[i].value), command) != 0;
    if (*command && is_one_of_several)
        PROFILE_ADD(profile, facts,
                    (struct fact){0, strings_add(&profile->strings, "command"),
                                  strings_add(&profile->strings, command)});
}
