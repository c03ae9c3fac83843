#include "converter/loader.h"

#include "base/clock.h"
#include "base/writer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLE_LIMIT = 1 << 19 };

/* Whether the output has the summary, which explains slow calls by the samples' threads and exact times. */
static bool may_explain_calls(const struct conversion *conversion) {
    const enum format format = conversion->options.report.format;
    return format == FORMAT_TEXT || format_types[format].detail == DETAIL_ROUNDED_TIMES;
}

static bool needs_exact_times(const struct conversion *conversion) {
    return conversion->leak || report_selects_calls(&conversion->options.report);
}

/* Leaks and held memory need the samples' times, by which they are matched, ranked and selected. */
static uint64_t grain_for(const struct conversion *conversion) {
    const struct report_settings *report = &conversion->options.report;
    const enum detail detail = format_types[report->format].detail;
    if (detail == DETAIL_TIMES || needs_exact_times(conversion))
        return 0;
    return detail == DETAIL_ROUNDED_TIMES || report->min_age ||
                   conversion->events & (EVENT_BIT(EVENT_NATIVELIVE) | EVENT_BIT(EVENT_RSS))
               ? 10 * MILLISECOND
               : GRAIN_UNTIMED;
}

/* Whether the input has calls is known only at its end. */
static uint64_t grain_while_reading(const struct conversion *conversion) {
    return may_explain_calls(conversion) ? 0 : grain_for(conversion);
}

bool loader_init(struct loader *loader, const struct conversion *conversion, struct error *error) {
    *loader = (struct loader){.conversion = conversion,
                              .scale = 1,
                              .merger = {.profile = profile_new(),
                                         .sample_limit = needs_exact_times(conversion) ? 0 : SAMPLE_LIMIT,
                                         .may_lack_frees = true}};
    if (loader->merger.profile && !conversion_has_range(conversion))
        merger_set_grain(&loader->merger, grain_while_reading(conversion));
    return loader->merger.profile || fail_memory(error);
}

void loader_clear(struct loader *loader) {
    merger_clear(&loader->merger);
    profile_free(loader->merger.profile);
    loader->merger.profile = NULL;
}

static bool is_wanted(const struct loader *loader, const char *name) {
    const struct conversion *conversion = loader->conversion;
    const enum event_id event = event_named(name);
    const bool has_flag = event < EVENT_PERF || strcmp(name, EVENT_NAME_CPU_TIME) == 0;
    if (conversion->events)
        return has_flag ? conversion->events & EVENT_BIT(event == EVENT_CALLS ? EVENT_CPU : event) ||
                              (event == EVENT_CPU && conversion->cpu_unless_wall)
                        : strcmp(name, EVENT_NAME_UNKNOWN) == 0;
    return !loader->only_executions || event == EVENT_CPU || event == EVENT_WALL || event == EVENT_RSS ||
           event == EVENT_NATIVELIVE || event == EVENT_CALLS || (!has_flag && strcmp(name, "native") != 0);
}

uint32_t loader_event(struct loader *loader, const char *name, struct event event) {
    event.name = merge_text(&loader->merger, name);
    const uint32_t row = loader->too_many_events ? 0 : merge_event(&loader->merger, event);
    loader->too_many_events |= row >= MAX_EVENT_KINDS;
    if (loader->too_many_events)
        return 0;
    loader->wanted[row] = is_wanted(loader, name) || (strcmp(name, EVENT_NAME_CPU_TIME) == 0 &&
                                                      is_wanted(loader, event_types[EVENT_CPU].name));
    if (event_named(name) == EVENT_TRACE)
        loader->trace_row_plus_one = row + 1;
    return row;
}

void loader_drop_event(struct loader *loader, uint32_t event) {
    struct profile *profile = loader->merger.profile;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->samples.count; i++)
        if (profile->samples.items[i].event != event)
            profile->samples.items[kept++] = profile->samples.items[i];
    profile->samples.count = kept;
    row_index_clear(&loader->merger.samples);
}

void loader_set_span(struct loader *loader, struct profile_times span) {
    const struct conversion *conversion = loader->conversion;
    struct profile_times *times = &loader->merger.profile->times;
    loader->span = span;
    loader->from = time_bound_within(conversion->from, span, 0);
    loader->to = time_bound_within(conversion->to, span, UINT64_MAX);
    loader->range_known = true;
    const uint64_t end = saturated_sum(span.start, span.duration), last = loader->to < end ? loader->to : end;
    times->start = loader->from > span.start ? loader->from : span.start;
    times->duration = last > times->start ? last - times->start : 0;
    if (conversion_has_range(conversion) && (loader->from > end || loader->to <= span.start))
        times->start = 0; /* or it would stretch the time of a merge */
    if (conversion_has_range(conversion) && !times->grain && !loader->merger.profile->samples.count)
        merger_set_grain(&loader->merger, grain_while_reading(conversion));
}

static bool is_in_range(const struct loader *loader, uint64_t time) {
    return !conversion_has_range(loader->conversion) || (time && time >= loader->from && time < loader->to);
}

static bool keeps_addresses(const struct conversion *conversion) {
    return conversion->leak || (conversion->options.report.format == FORMAT_JFR &&
                                (!conversion->events || conversion->events & EVENT_BIT(EVENT_NATIVEMEM)));
}

void loader_add_free(struct loader *loader, struct block_free freed) {
    if (!keeps_addresses(loader->conversion) || (loader->range_known && !is_in_range(loader, freed.time)))
        return;
    PROFILE_ADD(loader->merger.profile, frees, freed);
    times_cover(&loader->blocks, (struct profile_times){.start = freed.time});
}

bool loader_needs(const struct loader *loader, uint32_t event) {
    return loader->wanted[event] || (event + 1 == loader->trace_row_plus_one &&
                                     (!loader->conversion->events || may_explain_calls(loader->conversion) ||
                                      report_selects_calls(&loader->conversion->options.report)));
}

void loader_add(struct loader *loader, struct sample sample) {
    const struct report_settings *report = &loader->conversion->options.report;
    loader->sample_counts[sample.event] = saturated_sum(loader->sample_counts[sample.event], sample.count);
    loader->has_times |= sample.time != 0;
    if (!loader_needs(loader, sample.event) || (loader->range_known && !is_in_range(loader, sample.time)))
        return;
    if (!format_keeps_detail(report->format) && !report->threads && !loader->merger.profile->threads_asked &&
        !report->include.count && !report->exclude.count && !may_explain_calls(loader->conversion) &&
        !report_selects_calls(report))
        sample.thread = 0;
    if (loader->conversion->leak)
        times_cover(&loader->blocks, (struct profile_times){.start = sample.time});
    sample.address = keeps_addresses(loader->conversion) ? sample.address : 0;
    merge_sample(&loader->merger, sample);
}

/* Splitting slow calls into parts needs wall samples, which a report about another event leaves out. */
static bool would_misjudge_calls(const struct conversion *conversion) {
    return format_is_digest(conversion->options.report.format) && conversion->events &&
           !(conversion->events & (EVENT_BIT(EVENT_WALL) | EVENT_BIT(EVENT_TRACE)));
}

/* If an interval's kind is an event, the interval is kept only with that event. Those outside the range must
 * not count towards the limit. */
void loader_add_interval(struct loader *loader, struct interval interval) {
    const struct report_settings *report = &loader->conversion->options.report;
    const struct profile *profile = loader->merger.profile;
    const char *kind = profile_text(profile, interval.kind);
    const bool has_times = format_types[report->format].detail >= DETAIL_ROUNDED_TIMES,
               is_needed = interval_is_call(profile, &interval)
                               ? report_selects_calls(report) ||
                                     ((has_times || may_explain_calls(loader->conversion)) &&
                                      !would_misjudge_calls(loader->conversion))
                           : event_has_only_intervals(event_named(kind))
                               ? has_times || report->format == FORMAT_TEXT
                               : has_times && (event_named(kind) == EVENT_PERF || is_wanted(loader, kind));
    if (is_needed && (!loader->range_known || interval_cut(profile, &interval, loader->from, loader->to)))
        merge_interval(&loader->merger, interval);
}

/* The counts cover the whole run, so they are dropped if a range of time is selected. */
void loader_add_durations(struct loader *loader, struct duration_count row) {
    if (!conversion_has_range(loader->conversion))
        merge_durations(&loader->merger, row);
}

static bool has_call_intervals(const struct profile *profile) {
    for (uint32_t i = 0; i < profile->intervals.count; i++)
        if (interval_is_call(profile, &profile->intervals.items[i]))
            return true;
    return false;
}

/* Rounds the times for a page. A page that is read back has no sample limit, and keeps its times. */
static void round_unless_calls(struct loader *loader) {
    struct merger *merger = &loader->merger;
    const uint64_t grain = grain_for(loader->conversion);
    if (grain != GRAIN_UNTIMED && grain > merger->grain && merger->sample_limit &&
        !has_call_intervals(merger->profile))
        merger_set_grain(merger, grain);
    merger_clear(merger);
}

static bool is_shallow_enough(const struct profile *profile, struct error *error) {
    uint32_t *depths = calloc(profile->stacks.count + profile->labels.count, sizeof *depths), deepest = 0,
             most_labels = 0;
    if (!depths)
        return fail_memory(error);
    for (uint32_t i = 1; i < profile->stacks.count; i++)
        if ((depths[i] = depths[profile->stacks.items[i].caller] + 1) > deepest)
            deepest = depths[i];
    uint32_t *counts = depths + profile->stacks.count;
    for (uint32_t i = 1; i < profile->labels.count; i++)
        if ((counts[i] = counts[profile->labels.items[i].previous] + 1) > most_labels)
            most_labels = counts[i];
    free(depths);
    return (deepest <= MAX_STACK_DEPTH || fail(error, "a stack is deeper than %d frames", MAX_STACK_DEPTH)) &&
           (most_labels <= MAX_LABELS || fail(error, "a sample has more than %d labels", MAX_LABELS));
}

static bool sums_fit(const struct profile *profile, struct error *error) {
    uint64_t count = 0, value = 0;
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        count = saturated_sum(count, profile->samples.items[i].count);
        value = saturated_sum(value, profile->samples.items[i].value);
    }
    return (count <= INT64_MAX && value <= INT64_MAX) || fail(error, "its counts add up to more than 2^63");
}

/* The JDK's CPU-time samples are kept only if they are asked for, or there are no other CPU samples. */
static void drop_second_cpu_event(struct loader *loader) {
    const struct profile *profile = loader->merger.profile;
    bool has_cpu = false;
    for (uint32_t i = 0; i < profile->events.count; i++)
        has_cpu |= loader->sample_counts[i] && profile_event_id(profile, i) == EVENT_CPU;
    for (uint32_t i = 0; has_cpu && !is_wanted(loader, EVENT_NAME_CPU_TIME) && i < profile->events.count; i++)
        if (strcmp(profile_text(profile, profile->events.items[i].name), EVENT_NAME_CPU_TIME) == 0)
            loader_drop_event(loader, i);
}

bool loader_has_samples(const struct loader *loader) {
    for (unsigned i = 0; i < MAX_EVENT_KINDS; i++)
        if (loader->sample_counts[i])
            return true;
    return false;
}

bool loader_finish(struct loader *loader, struct error *error) {
    struct profile *profile = loader->merger.profile;
    merger_finish(&loader->merger);
    if (!profile->events.count)
        loader_event(loader, EVENT_NAME_UNKNOWN, (struct event){.unit = UNIT_EVENTS});
    if (loader->too_many_events)
        return fail(error, "it has more than %d kinds of event", MAX_EVENT_KINDS);
    if (!profile_is_sound(profile))
        return fail_memory(error);
    if (conversion_has_range(loader->conversion) && !loader->has_times && loader_has_samples(loader))
        return fail(error, "its samples have no times, so --from and --to cannot apply");
    drop_second_cpu_event(loader);
    if (!loader->range_known) {
        loader_set_span(loader, profile_span(profile));
        uint32_t kept = 0;
        for (uint32_t i = 0; i < profile->samples.count; i++)
            if (is_in_range(loader, profile->samples.items[i].time))
                profile->samples.items[kept++] = profile->samples.items[i];
        profile->samples.count = kept;
    }
    if (conversion_has_range(loader->conversion)) {
        profile->times.cpu = 0; /* it covered the whole run */
        profile_cut_intervals_and_series(profile, loader->from, loader->to);
        for (uint32_t i = 0; !profile->times.start && i < profile->events.count; i++)
            profile->events.items[i].lost = 0;
    }
    round_unless_calls(loader);
    if (!loader->has_times)
        profile->times.grain = 0;
    return is_shallow_enough(profile, error) && sums_fit(profile, error);
}

void loader_describe(const struct loader *loader, struct writer *out) {
    const struct profile *profile = loader->merger.profile;
    const char *separator = "";
    for (uint32_t i = 0; i < profile->events.count; i++) {
        if (loader->sample_counts[i]) {
            writer_printf(out, "%s%s (%" PRIu64 " samples)", separator,
                          profile_text(profile, profile->events.items[i].name), loader->sample_counts[i]);
            separator = ", ";
        }
    }
    if (!*separator)
        writer_add_text(out, "no samples");
    else if (loader->has_times)
        writer_printf(out, " over %" PRIu64 " ms", loader->span.duration / MILLISECOND);
}
