/* The input is an agent's option string, and then what follows -e. Both may name perf's events. Nothing is
 * started, and no file that it names is opened. */
#include "fuzz/fuzz.h"
#include "options/options.h"

static void parse(const char *text, bool (*parser)(struct options *, const char *, struct error *)) {
    struct options options;
    struct error error = {0};
    options_init(&options);
    const bool valid = parser(&options, text, &error) && options_finish(&options, &error) &&
                       options_pass_on_codes(&options, &error);
    if (valid ? options.sampling.perf.count > MAX_PERF_EVENTS : !*error.text)
        abort();
    options_clear(&options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    parse(text, options_parse);
    parse(text, options_add_events);
    free(text);
    return 0;
}
