#include "base/local_time.h"

#include <unistd.h>

enum { DAY = 24 * 3600, FIRST_YEAR = 1970, DAYS_IN_400_YEARS = 146097 };

static _Atomic pid_t first_user;
static _Atomic long offset;

static int days_in(int month, int year) {
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month] + (month == 1 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

struct tm utc_time(time_t time) {
    int year = FIRST_YEAR + (int)(time / DAY / DAYS_IN_400_YEARS * 400), month = 0,
        day = (int)(time / DAY % DAYS_IN_400_YEARS);
    for (; day >= days_in(month, year); year += month == 0) {
        day -= days_in(month, year);
        month = (month + 1) % 12;
    }
    return (struct tm){.tm_year = year - 1900,
                       .tm_mon = month,
                       .tm_mday = day + 1,
                       .tm_hour = (int)(time % DAY / 3600),
                       .tm_min = (int)(time % 3600 / 60),
                       .tm_sec = (int)(time % 60)};
}

static bool is_forked_child(void) {
    return first_user && first_user != getpid();
}

bool local_time(time_t time, struct tm *parts) {
    if (is_forked_child()) {
        *parts = utc_time(time + offset);
        return true;
    }
    first_user = getpid();
    if (!localtime_r(&time, parts))
        return false;
    offset = parts->tm_gmtoff;
    return true;
}

time_t local_time_of_day(time_t now, int days_later, int seconds) {
    struct tm day;
    if (is_forked_child() || !local_time(now, &day))
        return ((now + offset) / DAY + days_later) * DAY + seconds - offset;
    day = (struct tm){.tm_year = day.tm_year,
                      .tm_mon = day.tm_mon,
                      .tm_mday = day.tm_mday + days_later,
                      .tm_hour = seconds / 3600,
                      .tm_min = seconds / 60 % 60,
                      .tm_sec = seconds % 60,
                      .tm_isdst = -1};
    return mktime(&day);
}

void local_time_follow_zone(void) {
    if (first_user == getpid())
        tzset();
}
