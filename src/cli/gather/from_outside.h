/* A collection's processes that have no agent. */
#pragma once
#include "base/settings.h"
#include "cli/gather/supplier.h"

/* As outside_new. The caller releases the result, if not NULL. */
struct supplier *from_outside_start(const struct sampling_settings *settings, const char *agent_name_or_null,
                                    struct error *error);

bool from_outside_add(struct supplier *supplier, pid_t pid, bool from_exec, struct error *error);
bool from_outside_has(const struct supplier *supplier, pid_t pid);
