/* Turns the target on the command line into a pid. */
#pragma once
#include "base/error.h"

#include <sys/types.h>

/* `target` is a pid, "jps" for the newest JVM, or the name that jps shows for an application. */
bool find_target(const char *target, pid_t *pid, struct error *error);
