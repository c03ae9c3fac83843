/* Makes a profile of what a session holds. The caller serialises. */
#pragma once
#include "agent/session.h"
#include "resolve/resolve.h"

/* Without the earlier slices. The caller owns the result, if not NULL. */
struct profile *session_profile(struct session *session, struct error *error);

/* Gives the resolver's profile the present events, times and notes, and adds samples as resolve_samples does.
 */
void session_resolve(const struct session *session, struct resolver *resolver, struct profile *profile,
                     const struct timeline *timeline, bool with_untimed);
