/* A collection's run in a JVM that was there already. */
#pragma once
#include "cli/gather/supplier.h"
#include "options/options.h"

/* `library` is NULL for our own. The caller releases the result, if not NULL. */
struct supplier *attached_start(pid_t pid, const char *library, const struct options *options,
                                struct error *error);
