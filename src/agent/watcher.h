/* The one thread that a run has. It sleeps until there is upkeep to do or the CLI speaks. */
#pragma once
#include "base/error.h"

#include <stdint.h>

struct watcher;

/* Runs on the watcher's thread. Returns the time of the next call, or 0 to end the thread. */
typedef uint64_t watcher_step(struct watcher *watcher, bool channel_is_readable);

/* Makes the first call at once. `channel` may be -1, and must stay open until the thread ends. */
struct watcher *watcher_start(watcher_step *step, int channel, struct error *error);

/* Ends the thread and frees the watcher. From another thread it waits for that, so hold no lock that `step`
 * takes. From `step` itself it returns at once. */
void watcher_end(struct watcher *watcher_or_null);
