#include "options/number.h"

#include "base/clock.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct units {
    const char *letters, *advice;
    uint64_t factors[7];
} units_by_kind[] = {
    [NUMBER_PLAIN] = {"", "it takes none", {0}},
    [NUMBER_NANOSECONDS] = {"numsbkg",
                            "use ns, us, ms or s",
                            {1, MICROSECOND, MILLISECOND, SECOND, 1, 1 << 10, 1 << 30}},
    [NUMBER_BYTES] = {"bkmg", "use b, k, m or g", {1, 1 << 10, 1 << 20, 1 << 30}},
    [NUMBER_SECONDS] = {"smhd", "use s, m, h or d", {1, 60, 3600, 86400}},
};

bool number_parse(const char *name, const char *text, enum number_kind kind, uint64_t least, uint64_t most,
                  uint64_t *number, struct error *error) {
    const struct units *units = &units_by_kind[kind];
    char *unit;
    errno = 0;
    *number = strtoull(text, &unit, 0);
    if (!isdigit((unsigned char)*text) || (*unit && !isalpha((unsigned char)*unit)))
        return fail(error, "Invalid %s: '%s' is not a whole number", name, text);
    const char *letter = *unit ? strchr(units->letters, tolower((unsigned char)*unit)) : NULL;
    if (*unit && !letter)
        return fail(error, "Invalid %s: unknown unit '%s' in '%s'; %s", name, unit, text, units->advice);
    const uint64_t factor = letter ? units->factors[letter - units->letters] : 1;
    if (errno == ERANGE || __builtin_mul_overflow(*number, factor, number) || *number < least ||
        *number > most)
        return fail(error, "Invalid %s: '%s' is not between %" PRIu64 " and %" PRIu64, name, text, least,
                    most);
    return true;
}
