#include "converter/convert.h"

#include "converter/diff.h"
#include "converter/load.h"
#include "converter/save.h"

/* An input may be a comparison already. */
static bool convert_merged(const struct conversion *conversion, const char *const *inputs, uint32_t count,
                           const char *output, bool *has_grown, struct error *error) {
    const struct report_settings *settings = &conversion->options.report;
    struct profile *baseline = NULL,
                   *profile =
                       load_with_baseline(conversion, inputs, count,
                                          format_types[settings->format].compares ? &baseline : NULL, error);
    const struct runs sides[SIDES] = {{"the first counts", {&baseline, 1, 1}},
                                      {"the second counts", {&profile, 1, 1}}};
    const bool done = profile && (baseline ? diff_runs(conversion, sides, output, has_grown, error)
                                           : save_converted(profile, *settings, output, error));
    profile_free(baseline);
    profile_free(profile);
    return done;
}

bool convert(const struct conversion *conversion, const char *const *inputs, uint32_t count,
             const char *output, bool *has_grown, struct error *error) {
    return conversion->diff ? diff_inputs(conversion, inputs, output, has_grown, error)
                            : convert_merged(conversion, inputs, count, output, has_grown, error);
}
