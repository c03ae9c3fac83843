#include "cli/push/parts.h"

#include "base/clock.h"
#include "cli/terminal/display.h"
#include "options/push_limits.h"
#include "profile/frame_name.h"
#include "profile/merge.h"
#include "profile/selection.h"
#include "profile/within_calls.h"

#include <stdlib.h>

/* Half of the burst that Pyroscope allows, which all of a tenant's clients share. */
enum { MAX_BYTES = 1 << 20, MAX_ROWS = 16000 };

/* The most labels that a series may have, and how many of them the server adds itself. */
enum { MAX_SERIES_LABELS = 30, SERVER_LABELS = 5 };

static bool makes_series(const struct profile *profile, const struct label *label) {
    const char *key = profile_text(profile, label->key);
    return !label_is_internal(profile, label) && strcmp(key, LABEL_TRACE_ID) != 0 &&
           strcmp(key, LABEL_SPAN_ID) != 0;
}

static void warn_of_cut_label(struct parts *parts, const struct label *label) {
    const char *key = profile_text(&parts->view, label->key);
    char *shown = printable(key, strlen(key));
    log_line(parts->log, LOG_WARN, "A series takes at most %d labels, so some samples go without %s",
             MAX_SERIES_LABELS, shown ? shown : "some");
    free(shown);
    parts->has_cut_labels = true;
}

/* One sample with too many labels would get its whole request refused. The innermost labels are dropped
 * first. */
static void cut_labels(struct parts *parts, struct sample *sample) {
    const struct profile *view = &parts->view;
    const uint32_t given = parts->options->push.labels.count;
    if (given > MAX_PUSH_LABELS) /* the user gave more, so the server's limit must be higher */
        return;
    uint32_t count = SERVER_LABELS + given + (sample->thread ? 2 : 0) + (sample->holder ? 2 : 0) +
                     (sample->state != STATE_NONE);
    for (uint32_t at = sample->labels; at; at = view->labels.items[at].previous)
        count += makes_series(view, &view->labels.items[at]);
    while (count > MAX_SERIES_LABELS && sample->labels) {
        const struct label *label = &view->labels.items[sample->labels];
        sample->labels = label->previous;
        if (!makes_series(view, label))
            continue;
        count--;
        if (!parts->has_cut_labels)
            warn_of_cut_label(parts, label);
    }
}

/* Neighbouring stacks share their frames, so fewer names are repeated from part to part. */
static int by_event_and_stack(const void *left, const void *right) {
    const struct sample *a = left, *b = right;
    if (a->event != b->event)
        return a->event < b->event ? -1 : 1;
    return (a->stack > b->stack) - (a->stack < b->stack);
}

/* Pyroscope takes one value for each sample and no times, and makes a series of every thread. */
static void sum_rows(struct parts *parts) {
    const struct report_settings *report = &parts->options->report;
    struct profile *view = &parts->view;
    for (uint32_t i = 0; i < view->samples.count; i++) {
        struct sample *sample = &view->samples.items[i];
        sample->thread = report->threads ? sample->thread : 0;
        sample->holder = report->holders ? sample->holder : 0;
        cut_labels(parts, sample);
    }
    struct merger merger = {.profile = view};
    merger_set_grain(&merger, GRAIN_UNTIMED);
    merger_clear(&merger);
    if (view->samples.count)
        qsort(view->samples.items, view->samples.count, sizeof(struct sample), by_event_and_stack);
}

/* Each row's remainder is carried to the next, so the total stays right to within half a period. */
static void count_in_periods(struct profile *view, uint32_t event, uint64_t period) {
    uint64_t rest = period / 2;
    for (uint32_t i = 0; i < view->samples.count; i++) {
        struct sample *sample = &view->samples.items[i];
        if (sample->event != event)
            continue;
        rest = saturated_sum(rest, sample->value);
        sample->value = rest / period;
        rest %= period;
    }
}

bool parts_begin(struct parts *parts, struct profile *period) {
    const struct report_settings *report = &parts->options->report;
    struct profile *view = &parts->view;
    if (report->min_age)
        profile_drop_young(period, report->min_age);
    if (report_selects_calls(report))
        profile_keep_within_calls(period, report);
    if (period->out_of_memory || !profile_select(period, report, NULL, view))
        return false;
    view->notes.count = 0; /* they are logged, and every part would repeat them */
    sum_rows(parts);
    for (uint32_t event = 0; event < view->events.count; event++) {
        const struct profile_type type = profile_type_of(&parts->options->push, view, event);
        if (type.counts_periods)
            count_in_periods(view, event, type.period_length);
    }
    return !view->out_of_memory;
}

void parts_end(struct parts *parts) {
    profile_view_free(&parts->view);
    parts->view = (struct profile){0};
    parts->next_row = 0;
}

/* Returns an upper bound for the number of mappings that the stack refers to. */
static size_t count_library_runs(const struct profile *profile, uint32_t stack) {
    size_t runs = 2; /* for Java and the kernel */
    for (uint32_t library = 0; stack; stack = profile->stacks.items[stack].caller) {
        const struct frame *frame = &profile->frames.items[profile->stacks.items[stack].frame];
        if (kind_is_java(frame->kind) || kind_is_class(frame->kind) || !frame->owner)
            continue;
        runs += frame->owner != library;
        library = frame->owner;
    }
    return runs;
}

/* Pyroscope measures a profile as uncompressed pprof. When it makes that of OTLP, each sample gets its own
 * copy of its mappings, and the locations get longer numbers for them. */
static size_t size_at_server(const struct options *options, const struct part *part) {
    enum { MAPPING_BYTES = 18 };
    const struct proto_types types = profile_type_fields(&part->type);
    struct bytes pprof = {0};
    pprof_encode(&part->view, options->report.style, &types, &pprof);
    free(pprof.data);
    if (pprof.out_of_memory) /* fewer rows may do */
        return 2 * (size_t)MAX_BYTES;
    if (options->push.protocol != PUSH_OTLP)
        return pprof.size;
    size_t size = pprof.size + pprof.size / 8;
    for (uint32_t i = 0; i < part->view.samples.count; i++)
        size += MAPPING_BYTES * count_library_runs(&part->view, part->view.samples.items[i].stack);
    return size;
}

/* Pyroscope keeps only one of a series' profiles that begin in the same millisecond. */
static void give_own_time(struct parts *parts, struct profile_times *times) {
    const uint64_t end = times_end(*times);
    times->start = times->start > parts->free_time ? times->start : parts->free_time;
    times->duration = end > times->start ? end - times->start : MILLISECOND;
    times->stopped = 0;
    parts->free_time = saturated_sum(times->start, MILLISECOND);
}

struct part parts_take(struct parts *parts) {
    struct sample *first = &parts->view.samples.items[parts->next_row];
    struct part part = {parts->view,
                        .type = profile_type_of(&parts->options->push, &parts->view, first->event)};
    part.view.samples.items = first;
    give_own_time(parts, &part.view.times);
    if (!parts->next_row || first[-1].event != first->event)
        parts->likely_rows = MAX_ROWS;
    const uint32_t left = parts->view.samples.count - parts->next_row;
    uint32_t rows;
    do {
        rows = 1;
        while (rows < parts->likely_rows && rows < left && first[rows].event == first->event)
            rows++;
        part.view.samples.count = rows;
        part.size = size_at_server(parts->options, &part);
        const uint64_t fitting = (uint64_t)rows * (MAX_BYTES - MAX_BYTES / 8) / part.size;
        parts->likely_rows = fitting < MAX_ROWS ? (uint32_t)fitting : MAX_ROWS;
    } while (part.size > MAX_BYTES && rows > 1);
    parts->next_row += rows;
    return part;
}
