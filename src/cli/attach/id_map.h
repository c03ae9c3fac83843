/* A JVM gives its attach socket to its own user and group. In a user namespace that maps no ids, as plain
 * `unshare --user` makes, it has neither, so that fails and it never listens. */
#pragma once
#include "cli/target/process.h"

/* Where there is no map, maps the process's own ids to the numbers that it sees already, and says so. */
bool id_map_ensure(const struct process *process, struct error *error);
