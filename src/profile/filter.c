#include "profile/filter.h"

#include "base/text.h"

static bool fits_any(const pattern_list *patterns, const char *name) {
    for (uint32_t i = 0; i < patterns->count; i++)
        if (pattern_fits(patterns->items[i], name))
            return true;
    return false;
}

matches filter_match(const struct report_settings *settings, const char *name) {
    return (fits_any(&settings->include, name) ? MATCHES_INCLUDE : 0) |
           (fits_any(&settings->exclude, name) ? MATCHES_EXCLUDE : 0);
}

bool filter_keeps(const struct report_settings *settings, matches found) {
    return !(found & MATCHES_EXCLUDE) && (found & MATCHES_INCLUDE || settings->include.count == 0);
}
