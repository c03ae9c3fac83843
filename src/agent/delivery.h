/* Decides when a run's samples go to its sink, and reports what could not be written. Needs the agent's
 * lock. */
#pragma once
#include "agent/agent.h"

/* Gives all of a segment to the sink of any request. `more_follow` is for a loop or a period. */
bool deliver_profile(struct session *session, struct segment *segment, struct request *request,
                     bool more_follow, struct error *error);

/* Gives the run a feed, if its sink takes pieces. */
void delivery_begin(struct agent *agent);

/* Passes on what the feed has gained. False if nobody is left to take it. */
bool deliver_piece(struct agent *agent);

/* After the window has begun a new slice, which gets a feed of its own. */
void deliver_slice(struct agent *agent);

/* Saves the window to a new file, if one of the run's conditions asks for that. */
void deliver_incident(struct agent *agent);

/* Whether a JFR file has the session's samples, and is at the path if one is given. A growing file is then
 * brought up to date, and its chunk ended. */
bool delivery_covers(struct agent *agent, const char *path_or_null);

/* Each of these three saves what is there: of a loop or period that is over, of a run that may never go on,
 * and of one that has ended. The first and last end the feed. */
void deliver_period(struct agent *agent, struct segment *past);
void deliver_suspended(struct agent *agent);
void deliver_end(struct agent *agent, struct run *ended, bool owner_gets_profile);

/* Saves the run's file ahead of its end, if the run is about growing memory and that has changed. A process
 * that is killed for its size then leaves a file. A CLI or a relay has the pieces for that. */
void deliver_checkpoint(struct agent *agent);

/* Likewise for a suspended run that could not go on. It has no watcher to save it at an exec or a fatal
 * signal. */
void deliver_unwatched(struct agent *agent);
