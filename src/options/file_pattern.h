/* Expands %p, %t, %n, %n{MAX} and %{ENV} in an output path, and %% to %. Anything else stays as it is. */
#pragma once
#include <stdbool.h>
#include <sys/types.h>
#include <time.h>

struct pattern_values {
    pid_t pid;
    time_t time;
    unsigned long sequence;
};

/* Returns a copy to free, or NULL. */
typedef char *variable_reader(pid_t pid, const char *name);

/* The number and time in the name of a loop's latest file. Zero at first. */
struct loop_name {
    unsigned long sequence;
    time_t time;
};

/* The present time, or a later one if an earlier file has it: a run can end in the second of its last loop.
 */
time_t file_pattern_time(struct loop_name *last, unsigned long sequence);

/* Whether it has %LETTER. */
bool file_pattern_has(const char *pattern, char letter);

/* The first step: expands the variables, and gives a pattern again. For the caller to free, or NULL. */
char *file_pattern_fill_variables(const char *pattern, pid_t pid, variable_reader *read);

/* The second step: expands the rest. For the caller to free, or NULL. */
char *file_pattern_expand(const char *pattern, const struct pattern_values *values);
