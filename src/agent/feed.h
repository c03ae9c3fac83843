/* Passes a segment's samples to a sink while they are being taken, so that they outlive the process. The
 * caller serialises, as for the session. */
#pragma once
#include "agent/session.h"
#include "sink/sink.h"

struct feed;

/* For the present segment, and a sink that has begun. The samples so far are passed on too, unless
 * the sink has them already. The caller owns the result, if not NULL. */
struct feed *feed_new(struct session *session, struct sink *sink, bool wants_lines, bool sink_has_earlier);

/* Passes on what is new. False once that has failed. Only the first failure has a code. */
bool feed_flush(struct feed *feed, struct error *error);

bool feed_has_passed_on(const struct feed *feed);

/* Frees the feed, once its segment has ended. True if it leaves a JFR file that has every sample. */
bool feed_end(struct feed *feed_or_null, bool wanted);
