/* With `keep`, a session is a chain of slices, of which the oldest is dropped as the newest fills. */
#pragma once
#include "agent/session.h"

/* Begins a new slice if one is due. If memory is short, the present one goes on. */
void window_advance(struct session *session);

/* Like session_profile, but with the earlier slices, and cut to the window if there is one. */
struct profile *window_profile(struct session *session, struct error *error);
