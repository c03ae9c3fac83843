/* Looks for native code in a JVM's process that could have replaced the JVM's signal handlers. That is the
 * only evidence where /proc does not say which signals a process catches, as under gVisor. */
#pragma once
#include "cli/target/process.h"

#include <limits.h>

/* Returns false if every mapped file is the JDK's or sonde's, or imports no function that sets a handler.
 * Otherwise `file` names one that does, or that cannot be read. */
bool handler_setter_find(const struct process *process, char file[PATH_MAX]);
