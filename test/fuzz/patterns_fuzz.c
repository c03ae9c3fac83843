/* The input has a class, a method and a descriptor as the JVM spells them, and then patterns for --trace,
 * each on a line. */
#include "fuzz/fuzz.h"
#include "source/trace/matching.h"
#include "source/trace/timing.h"

/* In place of the code that times calls, which needs a run. */
_Atomic uint32_t tracing_run;
struct timed_name *_Atomic timed_names[MAX_TIMED_NAMES];

struct timed_name *timed_name_for(enum event_id event, const char *text, uint64_t threshold) {
    (void)event, (void)text, (void)threshold;
    static struct timed_name only = {.number = 1};
    return &only;
}

static void match(const struct method_patterns *patterns, const char *owner, const char *name,
                  const char *descriptor) {
    matching_begin(patterns);
    const bool is_chosen = matching_choose(owner, name, descriptor, true) != 0;
    if (matching_count() != is_chosen)
        abort();
    matching_offer_class(owner);
    matching_note_intrinsic(owner, name);
    struct writer out = {0};
    matching_describe(&out);
    free(writer_take_text(&out));
    matching_end();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size), *rest = text;
    const char *owner = strsep(&rest, "\n"), *name = strsep(&rest, "\n"), *descriptor = strsep(&rest, "\n");
    struct method_patterns patterns = {0};
    for (const char *line; (line = strsep(&rest, "\n")) != NULL;) {
        struct error error = {0};
        const bool is_valid = method_patterns_add(&patterns, line, strlen(line), strlen(line) % 2, 0, &error);
        if (is_valid ? strcmp(patterns.text + patterns.items[patterns.count - 1].given, line) != 0
                     : !*error.text)
            abort();
        if (patterns.bytes_used > METHOD_PATTERN_BYTES)
            abort();
    }
    if (descriptor)
        match(&patterns, owner, name, descriptor);
    free(text);
    return 0;
}
