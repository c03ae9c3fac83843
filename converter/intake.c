#include "converter/intake.h"

#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLE_LIMIT = 1 << 19 };

static uint64_t grain_for(enum format format) {
    if (!format_keeps_detail(format) || format == FORMAT_PPROF)
        return GRAIN_UNTIMED;
    return format == FORMAT_JFR || format == FORMAT_OTLP || format == FORMAT_SPEEDSCOPE ? 0
                                                                                        : 10 * MILLISECOND;
}

bool intake_init(struct intake *intake, const struct conversion *conversion, struct error *error) {
    *intake = (struct intake){.conversion = conversion,
                              .merger = {.profile = profile_new(), .sample_limit = SAMPLE_LIMIT}};
    if (intake->merger.profile && !conversion_has_window(conversion))
        merger_set_grain(&intake->merger, grain_for(conversion->options.report.format));
    return intake->merger.profile || fail_memory(error);
}

void intake_clear(struct intake *intake) {
    merger_clear(&intake->merger);
    profile_free(intake->merger.profile);
    intake->merger.profile = NULL;
}

static bool is_wanted(const struct intake *intake, const char *name) {
    const struct conversion *conversion = intake->conversion;
    const bool is_cpu = strcmp(name, EVENT_NAME_CPU) == 0;
    bool any_chosen = false,
         chosen = strcmp(name, EVENT_NAME_UNKNOWN) == 0 || (is_cpu && conversion->cpu_unless_wall);
    for (unsigned flag = 0; flag < EVENT_FLAGS; flag++) {
        any_chosen |= conversion->events[flag];
        chosen |= conversion->events[flag] && strcmp(name, event_flag_names[flag]) == 0;
    }
    return chosen || (!any_chosen &&
                      (!intake->only_executions || !list_has_word("native cpu-time alloc live lock", name)));
}

uint32_t intake_event(struct intake *intake, const char *name, struct event event) {
    event.name = merge_text(&intake->merger, name);
    const uint32_t row = intake->too_many_events ? 0 : merge_event(&intake->merger, event);
    intake->too_many_events |= row >= MAX_EVENT_KINDS;
    if (intake->too_many_events)
        return 0;
    intake->wanted[row] = is_wanted(intake, name);
    return row;
}

void intake_set_span(struct intake *intake, struct profile_times span) {
    const struct conversion *conversion = intake->conversion;
    struct profile_times *times = &intake->merger.profile->times;
    intake->span = span;
    intake->from = moment_within(conversion->from, span, 0);
    intake->to = moment_within(conversion->to, span, UINT64_MAX);
    intake->window_known = true;
    const uint64_t end = saturated_sum(span.start, span.duration), last = intake->to < end ? intake->to : end;
    times->start = intake->from > span.start ? intake->from : span.start;
    times->duration = last > times->start ? last - times->start : 0;
    if (conversion_has_window(conversion) && !times->grain && !intake->merger.profile->samples.count)
        merger_set_grain(&intake->merger, grain_for(conversion->options.report.format));
}

static bool is_in_window(const struct intake *intake, uint64_t time) {
    return !conversion_has_window(intake->conversion) || (time && time >= intake->from && time < intake->to);
}

void intake_add(struct intake *intake, struct sample sample) {
    const struct report_settings *report = &intake->conversion->options.report;
    intake->held[sample.event] = saturated_sum(intake->held[sample.event], sample.count);
    intake->has_times |= sample.time != 0;
    if (!intake->wanted[sample.event] || (intake->window_known && !is_in_window(intake, sample.time)))
        return;
    if (!format_keeps_detail(report->format) && !report->threads && !intake->merger.profile->threads_asked &&
        !report->include.count && !report->exclude.count)
        sample.thread = 0;
    merge_sample(&intake->merger, sample);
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

bool intake_finish(struct intake *intake, struct error *error) {
    struct profile *profile = intake->merger.profile;
    merger_clear(&intake->merger);
    if (!profile->events.count)
        intake_event(intake, EVENT_NAME_UNKNOWN, (struct event){.unit = UNIT_EVENTS});
    if (intake->too_many_events)
        return fail(error, "it has more than %d kinds of event", MAX_EVENT_KINDS);
    if (!profile_is_sound(profile))
        return fail_memory(error);
    if (conversion_has_window(intake->conversion) && !intake->has_times && intake->held[0])
        return fail(error, "its samples have no times, so --from and --to cannot apply");
    if (!intake->window_known) {
        intake_set_span(intake, profile_span(profile));
        uint32_t kept = 0;
        for (uint32_t i = 0; i < profile->samples.count; i++)
            if (is_in_window(intake, profile->samples.items[i].time))
                profile->samples.items[kept++] = profile->samples.items[i];
        profile->samples.count = kept;
    }
    if (conversion_has_window(intake->conversion))
        profile->times.cpu = 0; /* it was that of the whole run */
    if (!intake->has_times)
        profile->times.grain = 0;
    return is_shallow_enough(profile, error) && sums_fit(profile, error);
}

void intake_describe(const struct intake *intake, FILE *out) {
    const struct profile *profile = intake->merger.profile;
    const char *separator = "";
    for (uint32_t i = 0; i < profile->events.count; i++) {
        if (intake->held[i]) {
            fprintf(out, "%s%s (%" PRIu64 " samples)", separator,
                    profile_text(profile, profile->events.items[i].name), intake->held[i]);
            separator = ", ";
        }
    }
    if (!*separator)
        fputs("no samples", out);
    else if (intake->has_times)
        fprintf(out, " over %" PRIu64 " ms", intake->span.duration / MILLISECOND);
}
