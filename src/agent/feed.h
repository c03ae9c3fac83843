/* Passes a session's samples on while it runs, so that they outlive the process: to a collecting CLI, or into
 * a JFR file. The caller serialises, as for the session. */
#pragma once
#include "agent/request.h"
#include "agent/session.h"

struct feed;

/* The caller owns the result, if not NULL. It borrows the settings. Earlier samples are passed on too. */
struct feed *feed_to_cli(struct session *session, const struct request *giver);
/* NULL also if the path is no regular file. */
struct feed *feed_to_jfr(struct session *session, const char *path, const struct report_settings *settings);

/* Passes on what is new. False once that has failed, with the reason the first time, and otherwise none. */
bool feed_flush(struct feed *feed, struct session *session, struct error *error);

/* For a session that has stopped. Frees the feed. True if it leaves a JFR file that has every sample. */
bool feed_end(struct feed *feed_or_null, struct session *session, bool wanted);
