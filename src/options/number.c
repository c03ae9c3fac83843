#include "options/number.h"

#include "base/array.h"
#include "base/clock.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MINUTE (60 * SECOND)
#define LONGEST_SPAN (MINUTE * 1440 * 3650)

static const struct units {
    const char *letters, *advice;
    uint64_t factors[7];
} units_by_kind[] = {
    [NUMBER_PLAIN] = {"", "it takes none", {0}},
    [NUMBER_NANOSECONDS] = {"numsbkg",
                            "use ns, us, ms or s",
                            {1, MICROSECOND, MILLISECOND, SECOND, 1, 1 << 10, 1 << 30}},
    [NUMBER_BYTES] = {"bkmg", "use b, k, m or g", {1, 1 << 10, 1 << 20, 1 << 30}},
    [NUMBER_SPAN] = {"nusmhd",
                     "use ms, s, m, h or d",
                     {1, MICROSECOND, SECOND, MINUTE, 60 * MINUTE, 1440 * MINUTE}},
};

/* 0 if the unit is not known. Several units of time begin with an m, so more of their name counts. */
static uint64_t factor_of(const char *unit, enum number_kind kind) {
    static const struct {
        const char *prefix;
        uint64_t factor;
    } times[] = {{"ms", MILLISECOND}, {"mil", MILLISECOND}, {"mic", MICROSECOND}, {"min", MINUTE}};
    if (!*unit)
        return kind == NUMBER_SPAN ? SECOND : 1;
    for (size_t i = 0; (kind == NUMBER_NANOSECONDS || kind == NUMBER_SPAN) && i < COUNT_OF(times); i++)
        if (strncasecmp(unit, times[i].prefix, strlen(times[i].prefix)) == 0)
            return times[i].factor;
    const struct units *units = &units_by_kind[kind];
    const char *letter = strchr(units->letters, tolower((unsigned char)*unit));
    return letter ? units->factors[letter - units->letters] : 0;
}

bool number_parse(const char *name, const char *text, enum number_kind kind, uint64_t least, uint64_t most,
                  uint64_t *number, struct error *error) {
    char *unit;
    errno = 0;
    *number = strtoull(text, &unit, 0);
    if (!isdigit((unsigned char)*text) || (*unit && !isalpha((unsigned char)*unit)))
        return fail(error, "Invalid %s: '%s' is not a whole number", name, text);
    const uint64_t factor = factor_of(unit, kind);
    if (!factor)
        return fail(error, "Invalid %s: unknown unit '%s' in '%s'; %s", name, unit, text,
                    units_by_kind[kind].advice);
    if (errno == ERANGE || __builtin_mul_overflow(*number, factor, number) || *number < least ||
        *number > most)
        return fail(error, "Invalid %s: '%s' is not between %" PRIu64 " and %" PRIu64, name, text, least,
                    most);
    return true;
}

static bool parse_fraction(const char *name, const char *text, const char *point, uint64_t *span,
                           struct error *error) {
    const uint64_t seconds = strtoull(text, NULL, 10);
    *span = seconds < UINT32_MAX ? seconds * SECOND : UINT64_MAX / 2;
    const char *at = point + 1;
    for (uint64_t place = SECOND / 10; place >= MILLISECOND && isdigit((unsigned char)*at); place /= 10)
        *span += place * (uint64_t)(*at++ - '0');
    return !*at || strcasecmp(at, "s") == 0 ||
           fail(error, "Invalid %s: '%s' is not a whole number, or seconds with up to three decimals", name,
                text);
}

bool fine_span_parse(const char *name, const char *text, uint64_t *span, struct error *error) {
    const char *point = text + strspn(text, "0123456789");
    const bool has_fraction = point != text && *point == '.' && isdigit((unsigned char)point[1]);
    if (!(has_fraction ? parse_fraction(name, text, point, span, error)
                       : number_parse(name, text, NUMBER_SPAN, 0, UINT64_MAX, span, error)))
        return false;
    return *span <= LONGEST_SPAN || fail(error, "Invalid %s: '%s' is more than ten years", name, text);
}

bool span_parse(const char *name, const char *text, uint64_t *span, struct error *error) {
    if (!fine_span_parse(name, text, span, error))
        return false;
    return *span % MILLISECOND == 0 ||
           fail(error, "Invalid %s: '%s' is not a whole number of milliseconds", name, text);
}
