/* Finds the functions and variables that breakpoints and uprobes name. Needs the peek guard. */
#pragma once
#include "base/error.h"
#include "base/perf_settings.h"
#include "native/modules.h"

#include <sys/types.h>

/* The process to look in: PROC_SELF with no `foreign`, or another whose code we have copies of. */
struct place_scope {
    pid_t pid;
    struct modules *modules;
    struct foreign_code *foreign;
};

/* Gives each event its address, or its file and offset. The first function is for this process. */
bool places_resolve(struct perf_settings *settings, struct error *error);
bool places_resolve_in(struct perf_settings *settings, const struct place_scope *scope, struct error *error);

/* For a trial on behalf of a program that has not started: each becomes an event that never happens. */
void places_stand_in(struct perf_settings *settings);
