/* Local time. glibc's localtime_r reads TZ only once, so our call could fix the zone of a program that sets
 * its own later. */
#pragma once
#include <stdbool.h>
#include <time.h>

bool local_time(time_t time, struct tm *parts);

/* Call it when TZ has changed. It does nothing unless local_time has been called. */
void local_time_follow_zone(void);
