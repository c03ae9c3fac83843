#include "agent/perf_map_flags.h"

#include "agent/program.h"
#include "base/proc.h"
#include "base/text.h"

#include <stdlib.h>

/* V8 takes either spelling. */
static bool asks_node(const char *options_or_null) {
    return options_or_null &&
           (strstr(options_or_null, "--perf-basic-prof") || strstr(options_or_null, "--perf_basic_prof"));
}

/* -X may end a group of flags, and its value may be a word of its own. */
static bool asks_python(const char *previous, const char *word) {
    return (*word == '-' && ends_with(word, "Xperf")) ||
           (*previous == '-' && ends_with(previous, "X") && strcmp(word, "perf") == 0);
}

bool perf_map_is_wanted(const struct sampling_settings *settings) {
    const struct event_settings *events = settings->events;
    if (events[EVENT_NATIVEMEM].is_wanted || events[EVENT_NATIVELIVE].is_wanted ||
        events[EVENT_NATIVELOCK].is_wanted || events[EVENT_RSS].is_wanted)
        return false;
    const bool is_node = program_symbol("node_module_register"),
               is_python = program_symbol("PyUnstable_WritePerfMapEntry");
    const char *support = getenv("PYTHONPERFSUPPORT");
    bool is_wanted =
        (is_node && asks_node(getenv("NODE_OPTIONS"))) || (is_python && support && strtol(support, NULL, 10));
    size_t size = 0;
    char *words = is_node || is_python ? read_whole_file(proc_path(PROC_SELF, "cmdline").text, &size) : NULL;
    for (const char *previous = "", *word = words; word && word < words + size;
         previous = word, word += strlen(word) + 1)
        is_wanted |=
            (is_node && *word == '-' && asks_node(word)) || (is_python && asks_python(previous, word));
    free(words);
    return is_wanted;
}
