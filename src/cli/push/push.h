/* Sends periods to a server from a thread of its own, so that whoever gathers them never waits for it. */
#pragma once
#include "options/options.h"
#include "profile/profile.h"

struct push;

/* Borrows the options. After success, call push_finish or push_cancel. */
struct push *push_start(const struct options *options, struct error *error);

/* Takes ownership of the profile, and logs its new notes. NULL stands for a profile that was lost for lack of
 * memory. If the queue is full, the oldest period is dropped. */
void push_add(struct push *push, struct profile *period_or_null);

/* Waits some seconds for the queue to be sent, or until an interrupt, and frees `push`. Returns false if
 * anything was dropped. */
bool push_finish(struct push *push, struct error *error);

/* Frees a push to which no profile was added. */
void push_cancel(struct push *push_or_null);
