/* Hands one of the JVM's own commands, such as jcmd or threaddump, to its attach listener. */
#pragma once
#include "base/error.h"

#include <sys/types.h>

/* `words` end in NULL. The reply goes to standard output. */
bool jvm_command_run(pid_t pid, const char *command, char *const words[], struct error *error);
