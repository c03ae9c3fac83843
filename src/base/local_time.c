#include "base/local_time.h"

static _Atomic bool was_used;

bool local_time(time_t time, struct tm *parts) {
    was_used = true;
    return localtime_r(&time, parts) != NULL;
}

void local_time_follow_zone(void) {
    if (was_used)
        tzset();
}
