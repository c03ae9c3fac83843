/* The command line. */
#pragma once
#include "cli/collect/collection.h"
#include "options/options.h"

struct arguments {
    enum { TASK_PROFILE, TASK_LAUNCH, TASK_JVM_COMMAND, TASK_HELP, TASK_VERSION } task;
    struct options options;
    ARRAY(const char *) targets; /* each a pid, "jps" or an application's name */
    const char *user, *cgroup;   /* select processes, unless NULL */
    bool whole_system, with_children;
    bool with_downloads;  /* of debug files */
    bool may_loop_in_cli; /* the target runs the loop, unless it turns out to have no agent */
    bool loops_in_cli;
    int argc;
    char *const *argv;
    char *const *command; /* to launch; ends in NULL */
    uint64_t duration;    /* in nanoseconds, or UNTIL_THE_END */
    const char *library;  /* NULL for our own */
    const char *jvm_command;
    char *const *jvm_arguments; /* end in NULL */
};

/* Borrows argv. Clear the arguments afterwards, also on failure. */
bool arguments_parse(struct arguments *arguments, int argc, char *const argv[], struct error *error);
void arguments_clear(struct arguments *arguments);

/* Makes the action `collect`, in place of the `start` that --loop implies. */
bool arguments_loop_in_cli(struct arguments *arguments, struct error *error);

static inline bool arguments_select(const struct arguments *arguments) {
    return arguments->user || arguments->cgroup || arguments->whole_system;
}

static inline bool arguments_select_several(const struct arguments *arguments) {
    return arguments_select(arguments) || arguments->targets.count > 1 || arguments->with_children;
}
