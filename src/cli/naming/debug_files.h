/* Debug files from debuginfod: those in the user's cache and, if asked for, those on the servers. Not
 * thread-safe. */
#pragma once
#include "base/error.h"
#include "profile/profile.h"

/* From now on, every search for a debug file ends in the cache. */
void debug_files_use_cache(void);

/* Loads libdebuginfod. A download ends early once `is_interrupted` says so. */
bool debug_files_allow_downloads(bool (*is_interrupted)(void), struct error *error);

/* Downloads happen only between these two calls, so that a stack walk never waits for a server. The second
 * adds a note about the files that could not be downloaded. */
void debug_files_begin_downloads(void);
void debug_files_end_downloads(struct profile *profile);

/* Whether a search may find a file with this build id. The first is about the servers, and the second about
 * the cache. */
bool debug_files_may_download(const struct binary_id *id);
bool debug_files_are_cached(const struct binary_id *id);
