/* Reads dumpwhen, and checks what it needs. */
#include "base/clock.h"
#include "options/file_pattern.h"
#include "options/number.h"
#include "options/setters.h"

#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_WINDOW (60 * SECOND)
#define SHORTEST_WINDOW (2 * SECOND) /* so that files are at least a second apart */

static bool parse_processors(const char *text, uint64_t *thousandths, struct error *error) {
    /* A span of seconds is spelled the same, and strtod would follow the program's locale. */
    const bool valid = !text[strspn(text, "0123456789.")] && span_parse("cpu", text, thousandths, error);
    *thousandths /= MILLISECOND;
    return (valid && *thousandths) ||
           fail(error, "Invalid dumpwhen: '%s' is not a share such as 80%%, or processors such as 2.5", text);
}

static bool parse_threshold(enum condition condition, char *text, struct threshold *threshold,
                            struct error *error) {
    *threshold = (struct threshold){0};
    if (condition <= CONDITION_RSS && ends_with(text, "%")) {
        uint64_t percent = 0;
        text[strlen(text) - 1] = '\0';
        const bool valid = number_parse("share in dumpwhen", text, NUMBER_PLAIN, 1, 100, &percent, error);
        threshold->percent = (uint32_t)percent;
        return valid;
    }
    if (condition == CONDITION_CPU)
        return parse_processors(text, &threshold->amount, error);
    if (!text[strspn(text, "0123456789.")])
        return fail(error, "Invalid dumpwhen: %s needs a unit, as in %s", condition_name(condition),
                    condition == CONDITION_RSS ? "rss:2g or rss:90%" : "200ms or 2s");
    if (condition == CONDITION_RSS)
        return number_parse("dumpwhen", text, NUMBER_BYTES, 1, INT64_MAX, &threshold->amount, error);
    return fine_span_parse("dumpwhen", text, &threshold->amount, error) &&
           (threshold->amount || fail(error, "Invalid dumpwhen: '%s' is no time at all", text));
}

SETTER(set_dump_conditions) {
    static const char separators[] = ",;";
    for (size_t size; *(value += strspn(value, separators)); value += size) {
        char item[64], *threshold = item;
        size = strcspn(value, separators);
        snprintf(item, sizeof item, "%.*s", (int)size, value);
        const char *name = strsep(&threshold, ":");
        enum condition condition = 0;
        while (condition < CONDITION_COUNT && strcasecmp(name, condition_name(condition)) != 0)
            condition++;
        if (!threshold || !*threshold || condition == CONDITION_COUNT)
            return fail(error,
                        "Invalid dumpwhen: '%.*s' is not like cpu:80%%, rss:2g, pause:200ms or call:1s",
                        (int)size, value);
        if (!parse_threshold(condition, threshold, &options->dump_when.thresholds[condition], error))
            return false;
        options->dump_when.any = true;
    }
    return true;
}

bool finish_dump_conditions(struct options *options, struct error *error) {
    if (!options->dump_when.any)
        return true;
    if (options->action != ACTION_START && options->action != ACTION_RESUME &&
        options->action != ACTION_CHECK)
        return fail(error,
                    "dumpwhen needs a run that goes on by itself, in one process: start it in a running "
                    "JVM without -d, or by -agentpath or LD_PRELOAD");
    if (when_is_set(options->loop))
        return fail(error, "loop writes every sample, so there is nothing left for dumpwhen; choose one");
    if (!options->file || !(file_pattern_has(options->file, 't') || file_pattern_has(options->file, 'n')))
        return fail(error, "dumpwhen writes a new file each time; name them with %%t or %%n, as in "
                           "incident-%%t.html");
    if (!options->sampling.window)
        options->sampling.window = DEFAULT_WINDOW;
    if (options->sampling.window < SHORTEST_WINDOW)
        options->sampling.window = SHORTEST_WINDOW;
    return true;
}
