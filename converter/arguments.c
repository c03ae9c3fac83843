#include "converter/arguments.h"

#include "base/text.h"
#include "options/number.h"
#include "options/table.h"

#include <stdlib.h>

enum reading {
    SWITCH,
    EVENT,
    TEXT,
    PATTERN,
    COUNT,
    TIME,
    FORMAT,
    STATES,
    MIN_WIDTH,
    MIN_AGE,
    LATENCY,
    RATIO,
    GROWTH,
    METHOD,
    POOLS
};

#define AT(member) offsetof(struct conversion, member)
#define IN_REPORT(member) AT(options.report.member)

// clang-format off
static const struct flag {
    const char *names, *value;
    enum reading reading;
    size_t member;
    const char *help;
} flags[] = {
    {"-o --output", "FORMAT", FORMAT, 0, "One of the formats below"},
    {"--diff", NULL, SWITCH, AT(diff), "Compare two inputs, the earlier first, as html, collapsed, report or json. Each may be a folder of runs"},
    {"--shares", NULL, SWITCH, AT(shares), "Compare shares of each run's total, as for runs of different lengths"},
    {"--fail-above", "PERCENT", GROWTH, AT(fail_above), "Exit with 3 if the total or a large method grew by more than this, and by more than the noise"},
    {"--cpu", NULL, EVENT, 0, "CPU samples, also those of the JDK's recorder"},
    {"--wall", NULL, EVENT, 0, "Wall-clock samples"},
    {"--cpu-time", NULL, EVENT, 0, "The JDK's jdk.CPUTimeSample"},
    {"--alloc", NULL, EVENT, 0, "Allocations"},
    {"--live", NULL, EVENT, 0, "Allocations that survived"},
    {"--lock", NULL, EVENT, 0, "Waits for locks"},
    {"--nativelock", NULL, EVENT, 0, "Waits for native locks"},
    {"--nativemem", NULL, EVENT, 0, "Native allocations; with --live, the blocks that were still held"},
    {"--leak", NULL, SWITCH, AT(leak), "Of the native allocations in JFR, those that were never freed"},
    {"--tail", "RATIO", RATIO, AT(tail), "With --leak, leave out the blocks of this last part of the time, such as 0.2 or 20% (10%)"},
    {"--rss", NULL, EVENT, 0, "Growth of resident memory"},
    {"--minage", "TIME", MIN_AGE, 0, "Of the memory that was still held, keep only what was at least 30s, 5m or 1h old"},
    {"--trace", NULL, EVENT, 0, "Traced calls, also those of the JDK's recorder"},
    {"--latency", "TIME", LATENCY, 0, "Keep only what happened in traced calls and spans that took at least this many ms, or 500us or 2s"},
    {"--tag", "NAME", TEXT, IN_REPORT(tag), "Likewise in those with this name"},
    {"-s --state", "LIST", STATES, 0, "Wall samples that are runnable or sleeping, or in one of sonde's states; default adds CPU"},
    {"--total", NULL, SWITCH, IN_REPORT(total), "Count nanoseconds or bytes"},
    {"-I --include", "REGEX", PATTERN, IN_REPORT(include), "Keep only stacks with a frame, thread or KEY=VALUE label that this matches whole"},
    {"-X --exclude", "REGEX", PATTERN, IN_REPORT(exclude), "Drop such stacks"},
    {"--from", "TIME", TIME, AT(from), "Milliseconds, or a time such as 30s, from the start or the end (negative); milliseconds since the epoch; or [yyyy-MM-ddT]HH:mm:ss.S"},
    {"--to", "TIME", TIME, AT(to), "Likewise"},
    {"-t --threads", NULL, SWITCH, IN_REPORT(threads), "Show each thread as a root frame"},
    {"--pools", NULL, POOLS, 0, "Likewise each pool of threads, such as worker-*, and join the processes that have one name"},
    {"--labels", NULL, SWITCH, IN_REPORT(all_labels), "Show each label as a root frame"},
    {"--group-by", "KEY", TEXT, IN_REPORT(group_key), "Likewise the label with this key"},
    {"--by-process", NULL, SWITCH, AT(by_process), "Put each input under a root frame for its process, named after its file"},
    {"--holders", NULL, SWITCH, IN_REPORT(holders), "Put lock samples under the thread that held the lock"},
    {"--classify", NULL, SWITCH, AT(classify), "Add a root frame for the kind of work, such as [gc] or [c2_comp]"},
    {"--lines", NULL, SWITCH, IN_REPORT(style.lines), "Add line numbers"},
    {"--method", "REGEX", METHOD, 0, "Report the callers, callees and lines of the hottest method that matches"},
    {"--source", "PATH", PATTERN, IN_REPORT(sources), "Show the hot lines' code from this folder or source jar, in a page or with --method; may be repeated"},
    {"--bci", NULL, SWITCH, IN_REPORT(style.bytecode_indexes), "Add bytecode indexes"},
    {"--simple", NULL, SWITCH, IN_REPORT(style.simple), "Leave out packages"},
    {"--norm", NULL, SWITCH, IN_REPORT(style.normalised), "Leave out the numbers that end the names of hidden classes"},
    {"--dot", NULL, SWITCH, IN_REPORT(style.dotted), "Write packages with dots"},
    {"--nobatch", NULL, SWITCH, IN_REPORT(unbatched), "In JFR, write each wall sample as a jdk.ExecutionSample"},
    {"--title", "TEXT", TEXT, IN_REPORT(title), "The title of the page or picture"},
    {"--minwidth", "PERCENT", MIN_WIDTH, 0, "Hide narrower frames"},
    {"--grain", "N", COUNT, AT(grain), "Keep every Nth sample, and weigh it N times"},
    {"--skip", "N", COUNT, AT(skip), "Leave out the N frames nearest the root"},
    {"-r --reverse", NULL, SWITCH, IN_REPORT(reverse), "Merge stacks from their leaves"},
    {"-i --inverted", NULL, SWITCH, IN_REPORT(inverted), "Draw the graph the other way up"},
    {"--tree", NULL, SWITCH, AT(tree), "Open the page on the call tree"},
    {"--highlight", "REGEX", TEXT, IN_REPORT(highlight), "Open the page or the picture with this search"},
    {"-h --help", NULL, SWITCH, AT(help), "Print this"},
    {"-v --version", NULL, SWITCH, AT(version), "Print the version"},
};
// clang-format on

void conversion_write_usage(FILE *out) {
    fputs("Usage: sonde-convert [options] INPUT... [OUTPUT]\n\n"
          "An input is JFR, collapsed stacks, pprof, OTLP, speedscope's JSON, a .cpuprofile,\n"
          "a page of sonde's or async-profiler's, Java thread dumps, or the output of perf script,\n"
          "bpftrace or DTrace, perhaps in gzip.\n"
          "Several are merged, unless OUTPUT is a folder. - is standard input or output.\n"
          "The format follows -o, or else OUTPUT's extension, or else is html.\n\n",
          out);
    for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        const int width = fprintf(out, "  %s %s", flag->names, flag->value ? flag->value : "");
        fprintf(out, "%*s%s\n", width < 24 ? 24 - width : 1, "", flag->help);
    }
    fputs("\nFormats:\n", out);
    for (const struct option *option = option_table; option < option_table + option_count; option++) {
        if (option->group == GROUP_FORMAT) {
            const int width = fprintf(out, "  %s%s", option->name, option_value_spelling(option, false).text);
            fprintf(out, "%*s%s\n", 24 - width, "", option->help);
        }
    }
}

/* For the values that the profiler's own options read in the same way. */
static bool pass_on(struct conversion *conversion, const char *name, const char *value, size_t size,
                    struct error *error) {
    char *item;
    if (asprintf(&item, "%s=%.*s", name, (int)size, value) < 0)
        return fail_memory(error);
    const bool added = options_add(&conversion->options, item, error);
    free(item);
    return added;
}

static bool set_states(struct conversion *conversion, const char *list, struct error *error) {
    for (size_t size; *(list += strspn(list, ",")); list += size) {
        size = strcspn(list, ",");
        const bool is_cpu = size == strlen("default") && strncasecmp(list, "default", size) == 0;
        conversion->events |= EVENT_BIT(is_cpu ? EVENT_CPU : EVENT_WALL);
        if (!is_cpu && !pass_on(conversion, "state", list, size, error))
            return false;
    }
    return true;
}

/* The profiler's -o takes any option, but here only those that shape the output would have an effect. */
static bool set_formats(struct options *options, const char *list, struct error *error) {
    uint32_t next = options->items.count;
    if (!options_add_formats(options, list, error))
        return false;
    for (; next < options->items.count; next++) {
        const struct option *option = option_named(options->items.items[next]);
        if (option->group != GROUP_FORMAT && option != option_named("threads") &&
            (option->group != GROUP_OUTPUT || option == option_named("file")))
            return fail(error, "Unknown format '%s'; see --help", options->items.items[next]);
    }
    return true;
}

static bool parse_ratio(const char *word, const char *value, double *ratio, struct error *error) {
    char *rest;
    *ratio = strtod(value, &rest);
    *ratio /= *rest == '%' ? 100 : 1;
    return (rest > value && !rest[*rest == '%'] && *ratio >= 0 && *ratio <= 1) ||
           fail(error, "%s must be between 0 and 1, or a percentage, and not '%s'", word + strlen("--"),
                value);
}

/* A bare number could be a percentage or a ratio. */
static bool parse_growth(const char *word, const char *value, double *growth, struct error *error) {
    char *rest;
    *growth = strtod(value, &rest) / 100;
    return (rest > value && strcmp(rest, "%") == 0 && *growth >= 0 && *growth <= 1000) ||
           fail(error, "%s must be a percentage, such as 20%%, and not '%s'", word, value);
}

/* As in async-profiler, leaks are counted in samples unless --total is given. */
static void choose_native_memory(struct conversion *conversion) {
    const event_set both = EVENT_BIT(EVENT_NATIVEMEM) | EVENT_BIT(EVENT_LIVE);
    if (conversion->leak) {
        conversion->events = EVENT_BIT(EVENT_NATIVEMEM);
        conversion->options.report.counts_asked = true;
    } else if ((conversion->events & both) == both) {
        conversion->events ^= both | EVENT_BIT(EVENT_NATIVELIVE);
    } else if (conversion->events & EVENT_BIT(EVENT_LIVE)) {
        conversion->events |= EVENT_BIT(EVENT_NATIVELIVE);
    }
}

static bool apply(struct conversion *conversion, const struct flag *flag, const char *word, const char *value,
                  struct error *error) {
    void *member = (char *)conversion + flag->member;
    switch (flag->reading) {
    case SWITCH:
        return *(bool *)member = true;
    case EVENT:
        conversion->events |= EVENT_BIT(event_named(word + strlen("--")));
        return true;
    case TEXT:
        *(const char **)member = value;
        return true;
    case PATTERN:
        return ARRAY_PUSH((pattern_list *)member, value) || fail_memory(error);
    case COUNT:
        return number_parse(word, value, NUMBER_PLAIN, 0, UINT32_MAX, member, error);
    case TIME:
        return time_bound_parse(word, value, member, error);
    case FORMAT:
        return set_formats(&conversion->options, value, error);
    case STATES:
        return set_states(conversion, value, error);
    case MIN_WIDTH:
        return pass_on(conversion, "minwidth", value, strlen(value), error);
    case MIN_AGE:
        return pass_on(conversion, "minage", value, strlen(value), error);
    case LATENCY:
        return pass_on(conversion, "latency", value, strlen(value), error);
    case METHOD:
        return pass_on(conversion, "method", value, strlen(value), error);
    case POOLS:
        return options_add(&conversion->options, "pools", error);
    case GROWTH:
        return parse_growth(word, value, member, error);
    default:
        return parse_ratio(word, value, member, error);
    }
}

/* Scripts written for a converter in Java begin with these. */
static bool is_for_a_jvm(const char *word) {
    return starts_with(word, "-D") || starts_with(word, "-J") || starts_with(word, "-agent") ||
           (starts_with(word, "-X") && word[2]);
}

static bool finish(struct conversion *conversion, struct error *error) {
    struct report_settings *report = &conversion->options.report;
    conversion->cpu_unless_wall =
        !(conversion->events & EVENT_BIT(EVENT_CPU)) && report->states & 1U << STATE_RUNNING;
    report->style.comparable = report->style.across_versions = conversion->diff;
    report->pools |= conversion->diff;
    if ((conversion->by_process || conversion->diff) && !report->group_key)
        report->group_key = "process"; /* shown also without a pid */
    report->reversed_lines = report->reverse;
    choose_native_memory(conversion);
    if (conversion->diff && report->method)
        return fail(error, "--method cannot be combined with --diff; select its stacks with -I");
    return conversion->diff || (!conversion->shares && conversion->fail_above < 0) ||
           fail(error, "--shares and --fail-above need --diff");
}

bool conversion_parse(struct conversion *conversion, int count, char *const *words, struct error *error) {
    *conversion = (struct conversion){.tail = 0.1, .fail_above = -1};
    options_init(&conversion->options);
    int at = 1;
    while (at < count && is_for_a_jvm(words[at]))
        at++;
    for (; at < count; at++) {
        const char *word = words[at];
        if (word[0] != '-' || !word[1]) {
            if (!ARRAY_PUSH(&conversion->files, word))
                return fail_memory(error);
            continue;
        }
        const struct flag *flag = flags;
        while (flag < flags + COUNT_OF(flags) && !list_has_word(flag->names, word))
            flag++;
        if (flag == flags + COUNT_OF(flags))
            return fail(error, "Unknown option '%s'; see --help", word);
        if (flag->value && ++at == count)
            return fail(error, "%s needs a value: %s", word, flag->value);
        if (!apply(conversion, flag, word, words[at], error))
            return false;
    }
    return finish(conversion, error);
}

void conversion_clear(struct conversion *conversion) {
    options_clear(&conversion->options);
    free(conversion->files.items);
}
