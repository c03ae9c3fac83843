#include "converter/units.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"

#include <ctype.h>

struct given_unit unit_named(const char *name) {
    static const struct {
        const char *names;
        struct given_unit unit;
    } units[] = {
        {"nanoseconds nanosecond nanos ns", {UNIT_NANOSECONDS, 1}},
        {"microseconds microsecond micros us \xc2\xb5s \xce\xbcs", {UNIT_NANOSECONDS, MICROSECOND}},
        {"milliseconds millisecond millis ms", {UNIT_NANOSECONDS, MILLISECOND}},
        {"seconds second sec s", {UNIT_NANOSECONDS, SECOND}},
        {"minutes minute min", {UNIT_NANOSECONDS, 60 * SECOND}},
        {"hours hour hr h", {UNIT_NANOSECONDS, 3600 * SECOND}},
        {"bytes byte by b", {UNIT_BYTES, 1}},
        {"kilobytes kilobyte kbytes kbyte kb kib kiby", {UNIT_BYTES, 1 << 10}}, /* as pprof counts them */
        {"megabytes megabyte mbytes mbyte mb mib miby", {UNIT_BYTES, 1 << 20}},
        {"gigabytes gigabyte gbytes gbyte gb gib giby", {UNIT_BYTES, 1 << 30}},
    };
    char lower[16] = "";
    for (size_t i = 0; name[i] && i < sizeof lower - 1; i++)
        lower[i] = (char)tolower((unsigned char)name[i]);
    for (size_t i = 0; *lower && i < COUNT_OF(units); i++)
        if (list_has_word(units[i].names, lower))
            return units[i].unit;
    return (struct given_unit){UNIT_EVENTS, 1};
}
