/* Dates, without harm to the program. glibc's functions for them read TZ only once, so our call could fix the
 * zone of a program that sets its own later. They also take a lock, which a forked child may inherit as held.
 */
#pragma once
#include <stdbool.h>
#include <time.h>

/* The date and the time of day, for a time since 1970. It does not call the C library. */
struct tm utc_time(time_t time);

/* A forked child keeps the offset from UTC that its parent last saw. */
bool local_time(time_t time, struct tm *parts);

/* When the local clock shows that many seconds past midnight, some days after the day of `now`. */
time_t local_time_of_day(time_t now, int days_later, int seconds);

/* Call it when TZ has changed. It does nothing unless this process has called localtime_r through local_time.
 */
void local_time_follow_zone(void);
