#include "converter/time_bound.h"

#include "base/clock.h"
#include "converter/digits.h"
#include "options/number.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DAY (86400 * SECOND)
/* In milliseconds. A number of at least FIRST_DATE is a time since the epoch. */
#define FIRST_DATE 1500000000000
#define LAST_DATE 9000000000000

static bool parse_clock(const char *text, struct time_bound *bound) {
    struct tm fields = {.tm_isdst = -1};
    const bool has_date = strchr(text, 'T') != NULL;
    const char *rest = strptime(text, has_date ? "%Y-%m-%dT%H:%M" : "%H:%M", &fields);
    if (rest && *rest == ':')
        rest = strptime(rest, ":%S", &fields);
    uint64_t fraction = 0;
    rest = rest ? after_fraction(rest, &fraction) : NULL;
    const time_t seconds =
        has_date ? mktime(&fields) : (fields.tm_hour * 60L + fields.tm_min) * 60 + fields.tm_sec;
    *bound = (struct time_bound){has_date ? TIME_BOUND_FIXED : TIME_BOUND_OF_DAY,
                                 (uint64_t)seconds * SECOND + fraction};
    return rest && !*rest && seconds >= 0 && seconds < LAST_DATE / 1000;
}

bool time_bound_parse(const char *flag, const char *text, struct time_bound *bound, struct error *error) {
    char *rest;
    const long long number = strtoll(text, &rest, 10);
    if (rest != text && !*rest && number > -LAST_DATE && number < LAST_DATE) {
        *bound = (struct time_bound){number < 0            ? TIME_BOUND_FROM_END
                                     : number < FIRST_DATE ? TIME_BOUND_FROM_START
                                                           : TIME_BOUND_FIXED,
                                     (uint64_t)llabs(number) * MILLISECOND};
        return true;
    }
    if (rest != text && isalpha((unsigned char)*rest)) {
        bound->kind = *text == '-' ? TIME_BOUND_FROM_END : TIME_BOUND_FROM_START;
        return span_parse(flag, text + (*text == '-'), &bound->nanoseconds, error);
    }
    return parse_clock(text, bound) || fail(error,
                                            "Invalid %s: '%s' is neither milliseconds nor a time such as "
                                            "14:30:05.2 or 2025-01-31T14:30:05",
                                            flag, text);
}

static uint64_t nearest_time_of_day(uint64_t since_midnight, uint64_t near) {
    const time_t seconds = (time_t)(near / SECOND);
    struct tm fields = {0};
    localtime_r(&seconds, &fields);
    const uint64_t then = (near + (uint64_t)fields.tm_gmtoff * SECOND) % DAY,
                   ahead = (since_midnight + DAY - then) % DAY;
    return ahead < DAY / 2 || near + ahead < DAY ? near + ahead : near + ahead - DAY;
}

uint64_t time_bound_within(struct time_bound bound, struct profile_times span, uint64_t if_none) {
    const uint64_t end = saturated_sum(span.start, span.duration);
    switch (bound.kind) {
    case TIME_BOUND_FROM_START:
        return saturated_sum(span.start, bound.nanoseconds);
    case TIME_BOUND_FROM_END:
        return end > bound.nanoseconds ? end - bound.nanoseconds : 0;
    case TIME_BOUND_OF_DAY:
        return nearest_time_of_day(bound.nanoseconds, span.start + span.duration / 2);
    case TIME_BOUND_FIXED:
        return bound.nanoseconds;
    default:
        return if_none;
    }
}
