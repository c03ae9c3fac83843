/* Lets a program set its time zone after we have used one; see base/local_time.h. */
#include "agent/interpose/libc.h"
#include "base/local_time.h"
#include "base/text.h"

#include <errno.h>

static int follow_if(bool is_zone, int result) {
    const int saved_errno = errno;
    if (is_zone)
        local_time_follow_zone();
    errno = saved_errno;
    return result;
}

EXPORTED int setenv(const char *name, const char *value, int replace) {
    const int result = next()->setenv(name, value, replace);
    return follow_if(result == 0 && strcmp(name, "TZ") == 0, result);
}

EXPORTED int unsetenv(const char *name) {
    const int result = next()->unsetenv(name);
    return follow_if(result == 0 && strcmp(name, "TZ") == 0, result);
}

EXPORTED int putenv(char *string) {
    return follow_if(starts_with(string, "TZ="), next()->putenv(string));
}
