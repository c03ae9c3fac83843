/* Which process a file is of. */
#pragma once
#include "profile/merge.h"

/* The `process` label of --by-process. */
uint32_t process_label(struct merger *sum, const char *path, uint32_t pid);

/* Whether two files are known to have a process in common, as those of one loop do. */
bool share_a_process(const struct profile *one, const struct profile *other);
