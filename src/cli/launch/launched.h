/* The collector for a launched command and all its descendants. It samples them through their agents, or else
 * from outside. */
#pragma once
#include "base/settings.h"
#include "cli/collect/collector.h"
#include "cli/launch/child.h"
#include "cli/launch/reports.h"

struct launched_plan {
    struct child *child; /* not yet released */
    struct reports *reports;
    const struct sampling_settings *settings;
    const char *agent_name;
    bool is_static;
};

/* Borrows what the plan points to. The caller releases the result, if not NULL. */
struct collector *launched_start(const struct launched_plan *plan, struct error *error);
