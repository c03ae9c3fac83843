/* Starts a run as the library is loaded, from a command in the environment. The run adopts any JVM that
 * starts later. */
#pragma once
#include <stdbool.h>

/* Whether LD_PRELOAD names this library. */
bool preload_is_ours(void);

/* Call from the constructor if preload_is_ours. */
void preload_begin(void);

/* Whether preload_begin has started a run. Any -agentpath command is then ignored. */
bool preload_has_begun(void);
