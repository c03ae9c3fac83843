#include "profile/filter.h"

#include <string.h>

enum { INCLUDED = 1, EXCLUDED = 2 };

static bool fits(const char *pattern, const char *name) {
    const bool any_start = *pattern == '*';
    pattern += any_start;
    size_t size = strlen(pattern);
    const bool any_end = size > 0 && pattern[size - 1] == '*';
    size -= any_end;
    const size_t name_size = strlen(name);
    if (any_start && any_end)
        return memmem(name, name_size, pattern, size) != NULL;
    if (name_size < size || (name_size > size && !any_start && !any_end))
        return false;
    return memcmp(any_start ? name + name_size - size : name, pattern, size) == 0;
}

static bool fits_any(const pattern_list *patterns, const char *name) {
    for (uint32_t i = 0; i < patterns->count; i++)
        if (fits(patterns->items[i], name))
            return true;
    return false;
}

matches filter_match(const struct report_settings *settings, const char *name) {
    return (fits_any(&settings->include, name) ? INCLUDED : 0) |
           (fits_any(&settings->exclude, name) ? EXCLUDED : 0);
}

bool filter_keeps(const struct report_settings *settings, matches found) {
    return !(found & EXCLUDED) && (found & INCLUDED || settings->include.count == 0);
}
