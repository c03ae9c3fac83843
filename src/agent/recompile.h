/* Has the JVM compile its hot coarse methods again, so that their inlined methods can be told apart. */
#pragma once
#include "agent/agent.h"

/* Call before the request's run, with DebugNonSafepoints on and the agent's lock held. It takes its own
 * samples. It ends after ten seconds at most, or as soon as another thread wants the lock or the CLI has
 * gone. `outcome` gets a sentence for the summary. */
void recompile_hot_code(struct agent *agent, const struct request *request, struct error *outcome);
