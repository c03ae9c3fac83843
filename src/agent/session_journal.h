/* Moves a session's samples from the journal, through the rate limits, into its timeline. */
#pragma once
#include "agent/session.h"

/* Samples of an event with a rate limit are held. */
void session_read_journal(struct session *session);

/* Keeps as many of those as the time since the last call allows. */
void session_release_held(struct session *session);
