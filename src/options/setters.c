#include "options/setters.h"

#include "base/clock.h"
#include "base/text.h"
#include "options/number.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_DEPTH = 1 << 16, MAX_CPU = 1 << 15 };

static void *member(struct options *options, const struct option *option) {
    return (char *)options + option->argument;
}

bool value_means_on(const char *value_or_null) {
    static const char *const offs[] = {"false", "no", "off", "0"};
    for (size_t i = 0; value_or_null && i < COUNT_OF(offs); i++)
        if (strcasecmp(value_or_null, offs[i]) == 0)
            return false;
    return true;
}

SETTER(set_action) {
    options->action = (enum action)option->argument;
    return true;
}

SETTER(set_switch) {
    *(bool *)member(options, option) = value_means_on(value);
    return true;
}

SETTER(set_text) {
    *(const char **)member(options, option) = value;
    return true;
}

SETTER(add_pattern) {
    return ARRAY_PUSH((pattern_list *)member(options, option), value) || fail_memory(error);
}

SETTER(set_log_level) {
    for (enum log_level level = 0; level < LOG_LEVEL_COUNT; level++) {
        if (strcasecmp(value, log_level_names[level]) == 0) {
            options->log_level = level;
            return true;
        }
    }
    return fail(error, "Unknown log level '%s'; use %s", value, option->help);
}

SETTER(set_interval) {
    return number_parse(option->name, value, NUMBER_NANOSECONDS, 1, 3600 * SECOND, member(options, option),
                        error);
}

/* Reads "N" or "N/M". M is `*second` unchanged if absent. */
static bool parse_pair(const char *name, const char *value, uint64_t most, uint64_t *first, uint64_t *second,
                       struct error *error) {
    char head[32];
    const size_t size = strcspn(value, "/");
    snprintf(head, sizeof head, "%.*s", (int)size, value);
    return number_parse(name, head, NUMBER_PLAIN, 1, most, first, error) &&
           (!value[size] || number_parse(name, value + size + 1, NUMBER_PLAIN, 1, most, second, error));
}

SETTER(set_depth) {
    uint64_t limit, kept = MAX_DEPTH;
    if (!parse_pair(option->name, value, MAX_DEPTH, &limit, &kept, error))
        return false;
    options->sampling.max_depth = (uint32_t)limit;
    options->sampling.cut_depth = (uint32_t)(kept < limit ? kept : limit);
    return true;
}

SETTER(set_signal) {
    uint64_t for_cpu, for_wall = 0;
    if (!parse_pair(option->name, value, NSIG - 1, &for_cpu, &for_wall, error))
        return false;
    options->sampling.signal = (int)for_cpu;
    options->sampling.wall_signal = (int)for_wall;
    return true;
}

SETTER(set_cstack) {
    struct sampling_settings *sampling = &options->sampling;
    sampling->cstack = list_has_word("vm vmx dwarf", value) ? CSTACK_CFI
                       : strcmp(value, "fp") == 0           ? CSTACK_FRAME_POINTER
                       : strcmp(value, "unwind") == 0       ? CSTACK_LIBUNWIND
                                                            : CSTACK_NONE;
    sampling->is_mixed |= strcmp(value, "vmx") == 0;
    return true;
}

/* As in async-profiler, anything may stand between the names. */
SETTER(set_features) {
    static const char *const names[] = {"vtable", "comptask", "pcaddr", "stats", "mixed", "agct", "jnienv"};
    bool is_known = false;
    for (unsigned i = 0; i < COUNT_OF(names); i++) {
        is_known |= strstr(value, names[i]) != NULL;
        options->sampling.features |= 1U << i <= FEATURE_STATS && strstr(value, names[i]) ? 1U << i : 0;
    }
    options->sampling.is_mixed |= strstr(value, "mixed") != NULL;
    return is_known ||
           fail(error, "Unknown feature '%s'; use mixed, vtable, comptask, pcaddr or stats", value);
}

static bool copy_text(char *to, size_t capacity, const struct option *option, const char *value,
                      struct error *error) {
    return (size_t)snprintf(to, capacity, "%s", value) < capacity ||
           fail(error, "Invalid %s: it is longer than %zu bytes", option->name, capacity - 1);
}

SETTER(set_function) {
    return copy_text(member(options, option), sizeof options->sampling.windows.begin, option, value, error);
}

SETTER(set_process_interval) {
    uint64_t *interval = &options->sampling.process_interval;
    *interval = 30 * SECOND;
    return !value || (span_parse(option->name, value, interval, error) &&
                      (*interval >= SECOND || fail(error, "Invalid proc: the least is 1s")));
}

SETTER(set_jdk_recording) {
    options->report.format = FORMAT_JFR;
    options->report.jfr_omissions = JFR_LEFT_TO_JDK;
    return copy_text(options->sampling.jdk_recording, sizeof options->sampling.jdk_recording, option,
                     value ? value : "default", error);
}

/* "mem", like its bit 0x100, changes nothing: events always wait in memory, and not on the sampled thread. */
SETTER(set_jfr_options) {
    options->report.format = FORMAT_JFR;
    char *rest;
    const unsigned long mask = strtoul(value, &rest, 0);
    if (rest != value)
        options->report.jfr_omissions = mask & JFR_LEFT_TO_JDK;
    return (rest != value && !*rest) || strstr(value, "mem") ||
           fail(error, "Invalid jfropts: '%s' is neither a number nor mem", value);
}

SETTER(set_memory_limit) {
    uint64_t *limit = &options->sampling.memory_limit;
    const bool valid = number_parse(option->name, value, NUMBER_BYTES, 0, UINT64_MAX, limit, error);
    if (*limit == 0)
        *limit = UINT64_MAX;
    return valid;
}

SETTER(set_chunk_size) {
    return number_parse(option->name, value, NUMBER_BYTES, 0, UINT64_MAX, &options->report.chunk_bytes,
                        error);
}

SETTER(set_chunk_time) {
    return span_parse(option->name, value, &options->report.chunk_time, error);
}

SETTER(set_min_age) {
    return span_parse(option->name, value, &options->report.min_age, error);
}

SETTER(set_latency) {
    struct report_settings *report = &options->report;
    report->has_latency =
        number_parse(option->name, value, NUMBER_NANOSECONDS, 0, 86400 * SECOND, &report->latency, error);
    report->latency *= value[strspn(value, "0123456789")] ? 1 : MILLISECOND;
    return report->has_latency;
}

SETTER(set_window) {
    return span_parse(option->name, value, &options->sampling.window, error) &&
           (options->sampling.window >= SECOND || fail(error, "Invalid keep: the least is 1s"));
}

SETTER(set_rate_limits) {
    static const char separators[] = ",;";
    for (size_t size; *(value += strspn(value, separators)); value += size) {
        char item[64], *number = item;
        size = strcspn(value, separators);
        snprintf(item, sizeof item, "%.*s", (int)size, value);
        const char *name = strsep(&number, ":");
        enum event_id event = 0;
        while (event < EVENT_PERF &&
               (strcasecmp(name, event_types[event].name) != 0 || event_types[event].is_snapshot))
            event++;
        uint64_t limit;
        if (!number || event > EVENT_SPAN)
            return fail(error,
                        "Invalid ratelimit: '%.*s' is not like cpu:1000, wall:500, alloc:200 or lock:50",
                        (int)size, value);
        if (!number_parse(option->name, number, NUMBER_PLAIN, 1, INT32_MAX, &limit, error))
            return false;
        options->sampling.events[event].rate_limit = (uint32_t)limit;
    }
    return true;
}

SETTER(set_clock) {
    const bool monotonic = strcmp(value, "monotonic") == 0;
    options->report.tick_origin = monotonic ? clock_read(CLOCK_REALTIME) - clock_now() : 0;
    return monotonic || strcmp(value, "tsc") == 0 ||
           fail(error, "Unknown clock '%s'; use tsc or monotonic", value);
}

SETTER(set_when) {
    struct when *when = member(options, option);
    if (!strchr(value, ':')) {
        uint64_t span = 0;
        const bool valid = span_parse(option->name, value, &span, error);
        *when = (struct when){span / SECOND, .milliseconds = (uint32_t)(span % SECOND / MILLISECOND)};
        return valid;
    }
    *when = (struct when){.of_day = true};
    struct tm time = {0};
    const char *rest =
        strptime(value, strchr(value, ':') == strrchr(value, ':') ? "%H:%M" : "%H:%M:%S", &time);
    when->seconds = ((uint64_t)time.tm_hour * 60 + (uint64_t)time.tm_min) * 60 + (uint64_t)time.tm_sec;
    return (rest && !*rest && time.tm_sec < 60) ||
           fail(error, "Invalid %s: '%s' is not a time of day such as 23:59:00", option->name, value);
}

SETTER(set_target_cpu) {
    uint64_t cpu = 0;
    const bool all = strcmp(value, "-1") == 0,
               valid = all || number_parse(option->name, value, NUMBER_PLAIN, 0, MAX_CPU, &cpu, error);
    options->sampling.target_cpu = all ? -1 : (int)cpu;
    return valid;
}

/* Of the names for text, only `text` chooses how much is listed. */
SETTER(set_format) {
    options->report.format = (enum format)option->argument;
    options->report.compressed = ends_with(option->name, ".gz");
    if (strcmp(option->name, "text") == 0)
        report_list_defaults(&options->report);
    return true;
}

SETTER(set_text_format) {
    uint64_t count = 0;
    options->report.format = FORMAT_TEXT;
    const bool valid =
        !value || number_parse(option->name, value, NUMBER_PLAIN, 0, UINT32_MAX, &count, error);
    *(uint32_t *)member(options, option) = value ? (uint32_t)count : UINT32_MAX;
    return valid;
}

/* Also the words of async-profiler's converter, where sleeping is any state but running. 0 if unknown. */
static unsigned states_named(const char *name) {
    const unsigned running = 1U << STATE_RUNNING, any = (1U << STATE_COUNT) - running;
    for (unsigned state = STATE_RUNNING; state < STATE_COUNT; state++)
        if (strcasecmp(name, state_name(state)) == 0)
            return 1U << state;
    return strcasecmp(name, "runnable") == 0                    ? running
           : list_has_word("off off-cpu offcpu sleeping", name) ? any - running
                                                                : 0;
}

SETTER(set_states) {
    static const char separators[] = ",;+";
    for (size_t size; *(value += strspn(value, separators)); value += size) {
        char name[32];
        size = strcspn(value, separators);
        snprintf(name, sizeof name, "%.*s", (int)size, value);
        if (!states_named(name))
            return fail(
                error, "Unknown state '%s'; use running, sleep, park, monitor, wait, io, pause, other or off",
                name);
        options->report.states |= states_named(name);
    }
    return true;
}

SETTER(set_samples) {
    options->report.counts_asked = value_means_on(value);
    options->report.total = !options->report.counts_asked;
    return true;
}

/* Not strtod, which follows the application's locale. */
SETTER(set_min_width) {
    const locale_t plain = newlocale(LC_NUMERIC_MASK, "C", NULL);
    if (!plain)
        return fail_memory(error);
    char *rest;
    const double width = options->report.min_width = strtod_l(value, &rest, plain);
    freelocale(plain);
    return (!*rest && width >= 0 && width <= 100) ||
           fail(error, "Invalid minwidth: '%s' is not a percentage", value);
}

SETTER(set_pools) {
    options->report.pools = value_means_on(value);
    options->report.threads |= options->report.pools;
    return true;
}
