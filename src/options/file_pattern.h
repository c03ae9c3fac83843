/* Expands %p, %t, %n, %n{MAX} and %{ENV} in an output path, and %% to %. Anything else stays as it is. */
#pragma once
#include <sys/types.h>
#include <time.h>

struct pattern_values {
    pid_t pid;
    time_t time;
    unsigned long sequence;
    char *(*environment)(pid_t pid, const char *name); /* returns a copy to free, or NULL */
};

/* For the caller to free, or NULL. */
char *file_pattern_expand(const char *pattern, const struct pattern_values *values);
