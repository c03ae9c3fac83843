/* One command, from an agent option string or from the CLI's flags. */
#pragma once
#include "base/clock.h"
#include "base/dump_conditions.h"
#include "base/error.h"
#include "base/log.h"
#include "base/settings.h"
#include "base/text.h"

enum action {
    ACTION_NONE,
    ACTION_COLLECT,
    ACTION_START,
    ACTION_RESUME,
    ACTION_STOP,
    ACTION_DUMP,
    ACTION_STATUS,
    ACTION_METRICS,
    ACTION_LIST,
    ACTION_CHECK,
    ACTION_VERSION,
};

/* A span of time, or the next time that the local clock shows this many seconds past midnight. */
struct when {
    uint64_t seconds;
    bool of_day;
    uint32_t milliseconds; /* added to `seconds`, in a span */
};

struct push_settings {
    enum { PUSH_NONE, PUSH_PYROSCOPE, PUSH_OTLP } protocol;
    const char *url;
    struct when period;
    pattern_list labels; /* KEY=VALUE */
    bool by_launcher;    /* these are the options of a launched command's agent, whose CLI pushes */
};

struct options {
    enum action action;
    struct sampling_settings sampling;
    struct report_settings report;
    const char *file; /* a pattern; see file_pattern.h */
    const char *log;
    enum log_level log_level;
    bool quiet;
    struct when timeout, loop;
    struct dump_conditions dump_when;
    struct push_settings push;

    ARRAY(char *) items; /* "name" or "name=value" as given; the strings above point into these */
    bool main_event_is_wall;
    bool (*find_vendor_event)(const char *name, struct perf_code *code, struct error *hint); /* or NULL */
};

void options_init(struct options *options);
void options_clear(struct options *options);

/* Copies the item. A name that is not known is no error; see options_warn. */
bool options_add(struct options *options, const char *item, struct error *error);

/* Items separated by commas. Reports the first bad one but reads on, since log= may follow it. */
bool options_parse(struct options *options, const char *text, struct error *error);

/* What follows -o. Unlike options_parse, it refuses a name that it does not know. */
bool options_add_formats(struct options *options, const char *list, struct error *error);

/* What follows -e. After the first, a word that names an option is that option. */
bool options_add_events(struct options *options, const char *list, struct error *error);

/* After options_finish, adds an item for each event that the agent might be unable to look up. */
bool options_pass_on_codes(struct options *options, struct error *error);

/* Applies the defaults that depend on other options, and refuses what cannot be done. */
bool options_finish(struct options *options, struct error *error);

/* The checks of options_finish that concern the output. Its format must be known. */
bool options_check_report(const struct report_settings *report, struct error *error);

/* Says which items have no effect. */
void options_warn(const struct options *options, const struct log *log);

static inline bool action_starts(enum action action) {
    return action == ACTION_COLLECT || action == ACTION_START || action == ACTION_RESUME;
}

/* Whether the run appends to a JFR file as it goes. Any other file is written all at once. */
static inline bool options_grow_jfr_file(const struct options *options) {
    return options->action != ACTION_COLLECT && options->file && options->report.format == FORMAT_JFR &&
           !options->report.compressed && !options->report.pools && !options->sampling.window &&
           !report_selects_calls(&options->report) && !sampling_watches_growth(&options->sampling);
}

static inline uint64_t when_span(struct when when) {
    return when.seconds * SECOND + when.milliseconds * MILLISECOND;
}

static inline bool when_is_set(struct when when) {
    return when_span(when) || when.of_day;
}

/* As Pyroscope spells it, or as OpenTelemetry does. */
static inline bool label_names_service(const char *label) {
    return starts_with(label, "service_name=") || starts_with(label, "service.name=");
}
