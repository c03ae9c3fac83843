/* The command line. */
#pragma once
#include "options/options.h"

/* For as long as there is something to sample. */
#define UNTIL_THE_END UINT64_MAX

struct arguments {
    enum { TASK_PROFILE, TASK_JVM_COMMAND, TASK_HELP, TASK_VERSION } task;
    struct options options;
    const char *target; /* a pid, "jps" or an application's name */
    uint64_t seconds;
    const char *library; /* NULL for our own */
    const char *jvm_command;
    char *const *jvm_arguments; /* end in NULL */
};

/* Borrows argv. Clear the options afterwards, also on failure. */
bool arguments_parse(struct arguments *arguments, int argc, char *const argv[], struct error *error);
