/* Which process a file is of. */
#pragma once
#include "profile/merge.h"

/* The `process` label of --by-process. */
uint32_t process_label(struct merger *sum, const char *path, uint32_t pid);

/* Whether two files are of one process, or of one loop over several. */
bool are_of_one_process(const struct profile *one, const struct profile *other);
