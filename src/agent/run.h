/* A run from its start to its end, and the thread that maintains it. */
#pragma once
#include "agent/agent.h"

/* These need the lock. Pass any run that they return to run_dispose_of. */

/* Keeps the request if it succeeds. The earlier data is given up only once the new run is under way. */
bool run_begin(struct agent *agent, struct request *request, struct error *error);
struct run run_end(struct agent *agent, bool owner_gets_profile);

/* Leaves no thread, timer or event of ours, once the result is disposed of, but keeps the run. */
struct run run_suspend(struct agent *agent);
void run_continue(struct agent *agent);

/* Starts the engines anew around `change`, which may alter what we know of the JVM. */
bool run_pause_for(struct agent *agent, bool (*change)(struct java *java, struct error *error),
                   struct error *error);

/* The settings that apply in this process. With `all`, or in a preloaded run, the events that need a JVM are
 * left out until there is one. */
struct sampling_settings run_settings(const struct agent *agent, const struct request *request);

/* Call without the lock, which the watcher may be waiting for. */
void run_dispose_of(struct run ended);
