#include "converter/load.h"

#include "converter/common_time.h"
#include "converter/file_process.h"
#include "converter/fractions.h"
#include "converter/leaks.h"
#include "converter/readers.h"
#include "converter/reshape.h"
#include "profile/end_state.h"
#include "profile/within_calls.h"

#include <inttypes.h>
#include <stdlib.h>

struct loaded_file {
    struct profile *profile; /* owned */
    const char *path;
};

struct loading {
    struct merger sum;
    ARRAY(struct loaded_file) latest; /* of each process; they are added last */
    bool has_several_inputs;
    struct writer contents;      /* what the inputs hold, in words */
    struct profile_times blocks; /* as in struct loader */
    bool any_samples, wants_trace;
};

static void warn_if_thinned(const struct loader *loader, const char *path) {
    const struct profile *profile = loader->merger.profile;
    for (uint32_t i = 0; loader->conversion->leak && i < profile->notes.count; i++)
        if (strcmp(profile_text(profile, profile->notes.items[i]), NOTE_OF_THINNED_BLOCKS) == 0)
            log_line(LOG_TO_STDERR(loader->conversion->options.log_level), LOG_WARN,
                     "%s: " NOTE_OF_THINNED_BLOCKS, path);
}

static void warn_if_unnamed(const struct loader *loader, const char *path) {
    const struct profile *profile = loader->merger.profile;
    for (uint32_t i = 0; loader->conversion->events && i < profile->events.count; i++)
        if (loader->sample_counts[i] &&
            strcmp(profile_text(profile, profile->events.items[i].name), EVENT_NAME_UNKNOWN) == 0)
            log_line(LOG_TO_STDERR(loader->conversion->options.log_level), LOG_WARN,
                     "%s does not say which event it counts, so all its samples are taken", path);
}

static void match_scales(struct loading *loading, const struct conversion *conversion,
                         struct loaded_file input) {
    const uint64_t scale = scale_unify(loading->sum.profile, input.profile);
    if (!scale)
        return;
    row_index_clear(&loading->sum.facts);
    if (loading->sum.profile->samples.count)
        log_line(LOG_TO_STDERR(conversion->options.log_level), LOG_WARN,
                 "To merge %s, all counts are multiplied by %" PRIu64, input.path, scale);
}

/* Frees the input. */
static bool add_to_sum(struct loading *loading, const struct conversion *conversion, struct loaded_file input,
                       struct error *error) {
    if (conversion->by_process)
        loading->sum.outer_labels = process_label(&loading->sum, input.path, input.profile->pid);
    match_scales(loading, conversion, input);
    const bool added = profile_merge(&loading->sum, input.profile) || fail_memory(error);
    profile_free(input.profile);
    return added;
}

/* Takes the input. Only the latest file of each process keeps its end state, so that one waits for the end.
 */
static bool keep_latest(struct loading *loading, const struct conversion *conversion,
                        struct loaded_file input, struct error *error) {
    bool added = true;
    for (uint32_t i = 0; added && i < loading->latest.count;) {
        const struct loaded_file held = loading->latest.items[i];
        if (!share_a_process(held.profile, input.profile)) {
            i++;
        } else if (times_end(input.profile->times) < times_end(held.profile->times)) {
            profile_drop_end_state(input.profile, held.profile);
            return add_to_sum(loading, conversion, input, error);
        } else {
            loading->latest.items[i] = loading->latest.items[--loading->latest.count];
            profile_drop_end_state(held.profile, input.profile);
            added = add_to_sum(loading, conversion, held, error);
        }
    }
    if (added && ARRAY_PUSH(&loading->latest, input))
        return true;
    profile_free(input.profile);
    return added && fail_memory(error);
}

/* Takes ownership of the loader's profile. */
static bool add_input(struct loading *loading, struct loader *loader, const char *path, struct error *error) {
    const struct conversion *conversion = loader->conversion;
    writer_printf(&loading->contents, "%s%s holds ", loading->sum.profile ? "; " : "", path);
    loader_describe(loader, &loading->contents);
    warn_if_unnamed(loader, path);
    warn_if_thinned(loader, path);
    times_cover(&loading->blocks, loader->blocks);
    loading->wants_trace |= loader->trace_row_plus_one && loader->wanted[loader->trace_row_plus_one - 1];
    loading->any_samples |= loader_has_samples(loader);
    const struct loaded_file input = {loader->merger.profile, path};
    loader->merger.profile = NULL;
    const bool waits = loading->has_several_inputs && profile_has_end_state(input.profile);
    if (!loading->sum.profile)
        loading->sum =
            (struct merger){.profile = conversion->by_process || waits ? profile_new() : input.profile,
                            .grain = loader->merger.grain == GRAIN_UNTIMED ? GRAIN_UNTIMED : 0,
                            .sample_limit = loader->merger.sample_limit,
                            .may_lack_frees = true};
    if (!loading->sum.profile) {
        profile_free(input.profile);
        return fail_memory(error);
    }
    return loading->sum.profile == input.profile ||
           (waits ? keep_latest : add_to_sum)(loading, conversion, input, error);
}

static bool read_input(struct loading *later, struct loading *earlier_or_null,
                       const struct conversion *conversion, const char *path, FILE *copy_or_null,
                       struct error *error) {
    struct loader loader = {0}, earlier = {0};
    bool done = loader_init(&loader, conversion, error) &&
                (!earlier_or_null || loader_init(&earlier, conversion, error));
    loader.earlier = earlier_or_null ? &earlier : NULL;
    done = done && read_copy(path, copy_or_null, &loader, error);
    if (done && earlier_or_null && later->sum.profile &&
        loader.has_earlier != (earlier_or_null->sum.profile != NULL))
        done = fail(error,
                    "%s cannot be merged with the inputs before it: a comparison can be merged only with "
                    "other comparisons",
                    path);
    done = done && add_input(later, &loader, path, error) &&
           (!earlier_or_null || !loader.has_earlier || add_input(earlier_or_null, &earlier, path, error));
    loader_clear(&loader);
    loader_clear(&earlier);
    return done;
}

/* Traced calls that were not asked for stay only if there is nothing else. */
static bool select_by_calls(const struct loading *loading, const struct conversion *conversion,
                            const char *contents, struct error *error) {
    struct profile *profile = loading->sum.profile;
    const struct report_settings *report = &conversion->options.report;
    uint32_t trace = 0, kept = 0;
    while (trace < profile->events.count && profile_event_id(profile, trace) != EVENT_TRACE)
        trace++;
    bool drops_trace = conversion->events != 0;
    for (uint32_t i = 0; i < profile->samples.count && !drops_trace; i++)
        drops_trace = profile->samples.items[i].event != trace;
    if (report_selects_calls(report) && !profile_keep_within_calls(profile, report))
        return fail(error,
                    "No Span/MethodTrace events found: %s. Record with --trace or with spans, as JFR or html",
                    contents);
    for (uint32_t i = 0; i < profile->samples.count; i++)
        if (profile->samples.items[i].event != trace || loading->wants_trace || !drops_trace)
            profile->samples.items[kept++] = profile->samples.items[i];
    profile->samples.count = kept;
    return profile_is_sound(profile) || fail_memory(error);
}

/* Text and reports can show percentiles even if no sample is left. */
static bool has_percentiles(const struct profile *profile, const struct conversion *conversion) {
    const enum format format = conversion->options.report.format;
    return profile->durations.count && (format == FORMAT_TEXT || format_is_digest(format));
}

bool has_recorded_locks(const struct profile *profile, const struct conversion *conversion) {
    const enum event_id first = profile_event_id(profile, 0);
    return profile->events.items->engine && event_types[first].has_duration &&
           (!conversion->events || conversion->events & EVENT_BIT(first));
}

/* Returns the merged profile, or NULL, and frees the rest of `loading`. `done` says whether all has gone well
 * so far. */
static struct profile *finish(struct loading *loading, const struct conversion *conversion, bool done,
                              struct error *error) {
    for (const struct loaded_file *input = loading->latest.items; input != ARRAY_END(&loading->latest);
         input++)
        if (done)
            done = add_to_sum(loading, conversion, *input, error);
        else
            profile_free(input->profile);
    ARRAY_FREE(&loading->latest);
    char *contents = writer_take_text(&loading->contents);
    const bool has_blocks = conversion->leak && loading->sum.profile && loading->sum.profile->samples.count;
    const uint64_t tail = (uint64_t)((double)loading->blocks.duration * conversion->tail);
    done =
        done && (!has_blocks ||
                 leaks_find(&loading->sum, loading->blocks.start + loading->blocks.duration - tail, error));
    merger_finish(&loading->sum);
    struct profile *profile = loading->sum.profile;
    done = done && (contents || fail_memory(error)) && profile &&
           select_by_calls(loading, conversion, contents, error) && reshape(profile, conversion, error);
    if (done && !profile->samples.count && has_blocks)
        log_line(LOG_TO_STDERR(conversion->options.log_level), LOG_WARN,
                 "No block that matches the selection was left unfreed");
    else if (done && !profile->samples.count && loading->any_samples &&
             !has_percentiles(profile, conversion) &&
             !(conversion->diff && has_recorded_locks(profile, conversion)))
        done = fail(error, "No sample matches the selection: %s", contents);
    else if (done && !profile->samples.count)
        log_line(LOG_TO_STDERR(conversion->options.log_level), LOG_WARN, "%.800s", contents);
    free(contents);
    if (done)
        return profile;
    profile_free(profile);
    return NULL;
}

struct profile *load_with_baseline(const struct conversion *conversion, const char *const *paths,
                                   uint32_t count, struct profile **baseline_or_null, struct error *error) {
    struct loading later = {.has_several_inputs = count > 1}, earlier = later;
    struct common_time common;
    bool done = common_time_find(&common, conversion, paths, count, error);
    for (uint32_t i = 0; done && i < count; i++)
        done = read_input(&later, baseline_or_null ? &earlier : NULL, &common.conversion, paths[i],
                          common.copies ? common.copies[i] : NULL, error);
    const bool has_baseline = earlier.sum.profile != NULL;
    struct profile *baseline = finish(&earlier, conversion, done && has_baseline, error),
                   *profile = finish(&later, conversion, done && (baseline || !has_baseline), error);
    common_time_clear(&common);
    if (baseline_or_null)
        *baseline_or_null = profile ? baseline : NULL;
    if (!profile)
        profile_free(baseline);
    return profile;
}

struct profile *load_inputs(const struct conversion *conversion, const char *const *paths, uint32_t count,
                            struct error *error) {
    return load_with_baseline(conversion, paths, count, NULL, error);
}
