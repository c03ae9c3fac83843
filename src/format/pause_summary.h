/* The summary's lines on what held the program back: pauses, throttling and the holders of locks. */
#pragma once
#include "analysis/delays.h"
#include "base/writer.h"
#include "profile/profile.h"

/* A line for the pauses, and one for the throttling, if it took more than a hundredth of the run. */
void summarise_delays(const struct profile *profile, struct writer *out);

/* Tables of the threads that safepoints waited for, and of what holders did. False when memory runs out. */
bool summarise_awaited_threads(const struct profile *profile, struct writer *out);

/* Writes one of the tables of summarise_awaited_threads. */
void write_awaited_threads(const struct awaited_threads *found, enum event_id event, uint32_t most_rows,
                           struct writer *out);
