/* A run that begins as the library is loaded, by a command in the environment, and meets any JVM later. */
#pragma once
#include <stdbool.h>

/* Whether LD_PRELOAD names this library. */
bool preload_is_ours(void);

/* Call from the constructor, if so. */
void preload_begin(void);

/* Whether that began a run, which then takes the place of any -agentpath command. */
bool preload_has_begun(void);
