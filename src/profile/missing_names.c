#include "profile/missing_names.h"

#include "base/text.h"

/* A script that only starts and ends is not what the user is looking at. */
enum { FEWEST_SAMPLES = 10 };

static bool has_frame(const struct profile *profile, const char *prefix) {
    for (uint32_t i = 1; i < profile->frames.count; i++)
        if (starts_with(profile_text(profile, profile->frames.items[i].name), prefix))
            return true;
    return false;
}

static bool has_kind(const struct profile *profile, enum frame_kind kind) {
    for (uint32_t i = 1; i < profile->frames.count; i++)
        if (profile->frames.items[i].kind == kind)
            return true;
    return false;
}

void profile_explain_missing_names(struct profile *profile, const char *program) {
    uint64_t samples = 0;
    for (uint32_t i = 0; i < profile->samples.count; i++)
        samples += profile->samples.items[i].count;
    if (samples < FEWEST_SAMPLES || has_kind(profile, KIND_STUB)) /* as all names from a perf map are */
        return;
    if (has_frame(profile, NAME_UNKNOWN) && (list_has_word("node nodejs", program) ||
                                             has_frame(profile, "Builtins_") || has_frame(profile, "node::")))
        profile_add_note(profile,
                         "JavaScript functions have no names. They get them from node --perf-basic-prof "
                         "--interpreted-frames-native-stack, when sampled from outside");
    if (has_frame(profile, "_PyEval_EvalFrame"))
        profile_add_note(profile,
                         "Python functions have no names. They get them from python -X perf (3.12 and "
                         "later), when sampled from outside");
}
