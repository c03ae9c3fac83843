#include "options/options.h"

#include "base/clock.h"
#include "base/text.h"
#include "options/file_pattern.h"
#include "options/setters.h"
#include "perf/parse.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_DEPTH = 2048 };

void options_init(struct options *options) {
    *options = (struct options){
        .sampling = {.target_cpu = -1,
                     .max_depth = DEFAULT_DEPTH,
                     .cut_depth = DEFAULT_DEPTH,
                     .memory_limit = 256 << 20},
        .report = {.chunk_bytes = 100 << 20, .chunk_time = 3600 * SECOND},
        .log_level = LOG_INFO,
    };
    /* A wait's interval may be set to 0, so its default cannot wait for options_finish. */
    for (enum event_id event = 0; event < EVENT_PERF; event++)
        if (event_types[event].has_duration)
            options->sampling.events[event].interval = event_types[event].default_interval;
}

void options_clear(struct options *options) {
    for (uint32_t i = 0; i < options->items.count; i++)
        free(options->items.items[i]);
    free(options->items.items);
    free(options->report.include.items);
    free(options->report.exclude.items);
    free(options->report.sources.items);
    free(options->push.labels.items);
    options_init(options);
}

bool options_add(struct options *options, const char *item, struct error *error) {
    char *copy = strdup(item);
    if (!copy || !ARRAY_PUSH(&options->items, copy)) {
        free(copy);
        return fail_memory(error);
    }
    const struct option *option = option_named(copy);
    if (!option || option->group == GROUP_OBSOLETE)
        return true;
    const char *equals = strchr(copy, '='), *value = equals && equals[1] ? equals + 1 : NULL;
    if (!value && option->value && option->value[0] != '[')
        return fail(error, "The option %s needs a value", option->name);
    return option->set(options, option, value, error);
}

/* async-profiler's own CLI escapes a title for HTML, and its commas likewise. */
static void unescape_title(char *title) {
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&#44;"};
    for (char *at = title; (at = strchr(at, '&')) != NULL; at++) {
        for (size_t i = 0; i < COUNT_OF(entities); i++) {
            if (starts_with(at, entities[i])) {
                memmove(at + 1, at + strlen(entities[i]), strlen(at + strlen(entities[i])) + 1);
                *at = "&<>,"[i];
                break;
            }
        }
    }
}

/* Adds the item that begins the text, and steps over it. */
static bool take_item(struct options *options, const char **text, bool is_event, struct error *error) {
    static const char prefix[] = "event=";
    const size_t named = !is_event && strncasecmp(*text, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
    const size_t size = is_event || named ? named + perf_event_size(*text + named) : strcspn(*text, ",");
    char *item;
    const int printed = asprintf(&item, "%s%.*s", is_event ? prefix : "", (int)size, *text);
    *text += size;
    if (printed < 0)
        return fail_memory(error);
    if (option_named(item) == option_named("title"))
        unescape_title(item);
    const bool added = options_add(options, item, error);
    free(item);
    return added;
}

static bool begins_with_option(const char *text) {
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(text, ","), text);
    return option_named(name) != NULL;
}

bool options_parse(struct options *options, const char *text, struct error *error) {
    bool valid = true, follows_event = false;
    struct error later_error;
    while (*(text += strspn(text, ","))) {
        const bool is_event = follows_event && !begins_with_option(text) && perf_looks_like_event(text);
        follows_event |= option_named(text) == option_named("event");
        valid &= take_item(options, &text, is_event, valid ? error : &later_error);
    }
    return valid;
}

bool options_add_formats(struct options *options, const char *list, struct error *error) {
    uint32_t first = options->items.count;
    bool valid = options_parse(options, list, error);
    for (; valid && first < options->items.count; first++)
        if (!option_named(options->items.items[first]))
            valid = fail(error, "Unknown format '%s'; see --help", options->items.items[first]);
    return valid;
}

bool options_add_events(struct options *options, const char *list, struct error *error) {
    for (bool is_first = true; *(list += strspn(list, ",")); is_first = false)
        if (!take_item(options, &list, is_first || !begins_with_option(list), error))
            return false;
    return true;
}

/* `live` takes the place of the allocations that it is about, except in JFR, which has room for both. */
static void choose_memory_events(struct sampling_settings *sampling, enum format format) {
    enum { NATIVE_INTERVAL_FOR_ALL = (512 << 10) - 1 };
    struct event_settings *events = sampling->events;
    const bool keeps_allocations = sampling->everything || format == FORMAT_JFR;
    if (events[EVENT_LIVE].is_wanted && events[EVENT_NATIVEMEM].is_wanted) {
        events[EVENT_NATIVELIVE].is_wanted = true;
        events[EVENT_NATIVEMEM].is_wanted = keeps_allocations;
        events[EVENT_LIVE].is_wanted = events[EVENT_ALLOC].is_wanted;
    }
    if (sampling->everything && !events[EVENT_NATIVEMEM].is_named)
        events[EVENT_NATIVEMEM] = (struct event_settings){true, .interval = NATIVE_INTERVAL_FOR_ALL,
                                                          events[EVENT_NATIVEMEM].rate_limit};
    events[EVENT_LIVE].is_wanted |= sampling->everything;
    if (events[EVENT_LIVE].is_wanted)
        events[EVENT_ALLOC].is_wanted = keeps_allocations;
}

/* `interval` serves the main event, which is the wall clock's if there is no CPU engine. */
static void choose_events(struct sampling_settings *sampling, bool main_event_is_wall) {
    if (sampling->everything)
        sampling->events[EVENT_WALL].is_wanted = sampling->events[EVENT_LOCK].is_wanted =
            sampling->events[EVENT_NATIVELOCK].is_wanted = true;
    if (!sampling->engine &&
        (sampling->everything ? !sampling->perf.count : !has_event_besides_cpu(sampling)))
        sampling->engine = ENGINE_BEST;
    const bool wall_leads = main_event_is_wall || (!sampling->engine && !sampling->perf.count);
    if (!sampling->events[EVENT_WALL].interval)
        sampling->events[EVENT_WALL].interval =
            sampling->interval && wall_leads ? sampling->interval : event_types[EVENT_WALL].default_interval;
    if (!sampling->interval)
        sampling->interval = event_types[EVENT_CPU].default_interval;
}

/* With no clock, `interval` is a number of calls. */
static void choose_call_intervals(struct sampling_settings *sampling) {
    const bool has_other_use = sampling->engine || sampling->everything || sampling->perf.count ||
                               sampling->events[EVENT_WALL].is_wanted;
    const uint64_t every = sampling->interval && !has_other_use ? sampling->interval : 1;
    sampling->events[EVENT_CALLS].interval = every;
    sampling->trace_every = sampling->events[EVENT_CALLS].is_wanted ? 1 : every;
}

/* A run with no format yet may be dumped in any. */
static void choose_what_to_keep(struct options *options) {
    const struct report_settings *report = &options->report;
    const bool detailed = (format_keeps_detail(report->format) && options->push.protocol != PUSH_PYROSCOPE) ||
                          options->sampling.events[EVENT_TRACE].is_wanted || report_selects_calls(report) ||
                          options->sampling.windows.is_ttsp;
    options->sampling.timed = detailed || options->sampling.window;
    /* A push to /ingest carries no trace or span ids. */
    options->sampling.with_ids = (detailed || report->group_key || report->all_labels ||
                                  report->include.count || report->exclude.count) &&
                                 options->push.protocol != PUSH_PYROSCOPE;
    options->sampling.by_thread = report->threads || detailed;
    options->sampling.threads_optional = !report->threads;
    const struct event_settings *native = &options->sampling.events[EVENT_NATIVEMEM];
    options->sampling.with_environment =
        report->format == FORMAT_JFR ||
        (!report->format && options->action != ACTION_COLLECT && !options->push.url);
    options->sampling.with_addresses = native->is_wanted && !native->rate_limit &&
                                       !options->sampling.without_frees && options->sampling.with_environment;
    options->report.jfr_omissions |= *options->sampling.jdk_recording ? JFR_NO_PAUSES : 0;
    options->sampling.jfr_omissions = options->report.jfr_omissions;
}

static bool check_windows_and_jfr(const struct options *options, struct error *error) {
    const struct sampling_settings *sampling = &options->sampling;
    const struct window_settings *windows = &sampling->windows;
    if (windows->is_ttsp && (*windows->begin || *windows->end))
        return fail(error, "begin and end must both be empty when ttsp is set");
    if (sampling->process_interval && !sampling->with_environment)
        return fail(error, "Process sampling requires JFR output format");
    if (*sampling->jdk_recording && (options->report.format != FORMAT_JFR || options->push.url))
        return fail(error, "jfrsync requires JFR output format");
    return true;
}

static bool check_sampling(const struct options *options, struct error *error) {
    const struct sampling_settings *sampling = &options->sampling;
    if (sampling->user_only && sampling->kernel_only)
        return fail(error, "alluser and allkernel together leave nothing to sample");
    if (when_is_set(options->loop) && !options->file)
        return fail(error, "loop needs a file to write each profile to");
    if (when_is_set(options->loop) && sampling->window)
        return fail(error, "loop writes every sample and keep drops the old ones; choose one");
    if (when_span(options->loop) && when_span(options->loop) < SECOND && file_pattern_has(options->file, 't'))
        return fail(error, "A loop of less than a second cannot name its files by %%t; use %%n");
    if (sampling->by_tlab && sampling->events[EVENT_LIVE].is_wanted && !sampling->everything)
        return fail(error, "live cannot be combined with tlab, which does not see the objects");
    if (sampling->without_frees && sampling->events[EVENT_NATIVELIVE].is_wanted)
        return fail(error, "live cannot be combined with nofree, since it must see which blocks are freed");
    if (options->report.states && !sampling->events[EVENT_WALL].is_wanted)
        return fail(error, "Only wall samples have a state; add -e wall");
    if (sampling->perf.register_count && !sampling->engine && !sampling->perf.count)
        return fail(error, "Only CPU samples and perf events have registers; add -e cpu");
    if (options->report.holders && !sampling_times_locks(sampling))
        return fail(error, "Only lock samples have a holder; add -e lock");
    return check_windows_and_jfr(options, error);
}

bool options_check_report(const struct report_settings *report, struct error *error) {
    if (report->method && !format_is_digest(report->format))
        return fail(error, "--method needs -o report or -o json");
    if (report->sources.count && !report->method && !format_is_page(report->format))
        return fail(error, "--source needs a page, or --method");
    for (uint32_t i = 0; i < report->sources.count; i++)
        if (access(report->sources.items[i], R_OK) != 0)
            return fail_errno(error, "Cannot read the source %s", report->sources.items[i]);
    return true;
}

bool options_finish(struct options *options, struct error *error) {
    struct report_settings *report = &options->report;
    report_follow_file_name(report, options->file);
    if (!options->action && (report->format || options->file))
        options->action = ACTION_DUMP;
    const bool samples = action_starts(options->action) || options->action == ACTION_CHECK;
    if (!finish_dump_conditions(options, error) || (samples && !finish_perf_events(options, error)))
        return false;
    choose_memory_events(&options->sampling, report->format);
    choose_call_intervals(&options->sampling);
    choose_events(&options->sampling, options->main_event_is_wall);
    choose_what_to_keep(options);
    if (report->sources.count && (options->action == ACTION_START || options->action == ACTION_RESUME))
        return fail(error,
                    "The agent reads no source code; give --source to stop or dump, or to sonde-convert");
    return options_check_report(report, error) && finish_push(options, error) &&
           (!samples || check_sampling(options, error));
}

static bool is_unknown_cstack(const struct option *option, const char *item) {
    const char *equals = strchr(item, '=');
    return option->set == set_cstack && equals && equals[1] &&
           !list_has_word("vm vmx dwarf fp no unwind", equals + 1);
}

static bool lacks_unit(const struct option *option, const char *item) {
    char *unit = strchr(item, ':');
    const unsigned long threshold = unit ? strtoul(unit + 1, &unit, 10) : 0;
    return option->set == add_traced_method && threshold && threshold <= MICROSECOND && !*unit;
}

/* What a start-time option lacks in order to have an effect, or NULL. */
static const char *missing_for(const struct options *options, const struct option *option) {
    const struct sampling_settings *sampling = &options->sampling;
    if (!action_starts(options->action))
        return NULL;
    const bool has_counter = sampling->engine || sampling->perf.count;
    if (list_has_word("alluser allkernel target-cpu", option->name) && !has_counter)
        return "it applies to CPU samples";
    if (strcmp(option->name, "interval") == 0 && !has_counter && !sampling->events[EVENT_WALL].is_wanted &&
        !sampling->methods.count)
        return "use --alloc BYTES, --nativemem BYTES or --lock TIME";
    if (list_has_word("end nostop", option->name) && !sampling_has_windows(sampling))
        return "add --begin";
    if (strcmp(option->name, "nofree") == 0 && !sampling->events[EVENT_NATIVEMEM].is_wanted)
        return "add -e nativemem";
    if (list_has_word("chunksize chunktime", option->name) && !options_grow_jfr_file(options))
        return "it applies to a JFR file that grows during the run, as with start or --timeout";
    return strcmp(option->name, "tlab") == 0 && !sampling->events[EVENT_ALLOC].is_wanted ? "add -e alloc"
                                                                                         : NULL;
}

void options_warn(const struct options *options, const struct log *log) {
    for (uint32_t i = 0; i < options->items.count; i++) {
        const char *item = options->items.items[i];
        const struct option *option = option_named(item);
        if (!option)
            log_line(log, LOG_WARN, "Unknown argument: %.*s", (int)strcspn(item, "="), item);
        else if (option->group == GROUP_OBSOLETE)
            log_line(log, LOG_WARN, "%s has no effect: %s", option->name, option->help);
        else if (missing_for(options, option))
            log_line(log, LOG_WARN, "%s has no effect: %s", option->name, missing_for(options, option));
        else if (option->set == set_features && (strstr(item, "agct") || strstr(item, "jnienv")))
            log_line(log, LOG_WARN,
                     "The features agct and jnienv have no effect: sonde always walks stacks by itself");
        else if (lacks_unit(option, item))
            log_line(log, LOG_WARN, "The threshold of %s is in nanoseconds; add a unit, such as ms", item);
        else if (is_unknown_cstack(option, item))
            log_line(log, LOG_WARN, "%s is taken as cstack=no", item);
    }
}
