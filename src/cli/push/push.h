/* Sends periods to a server from a thread of its own, so that whoever gathers them never waits for it. */
#pragma once
#include "options/options.h"
#include "profile/profile.h"

struct push;

/* Borrows the options. After success, call push_finish or push_cancel. */
struct push *push_start(const struct options *options, struct error *error);

/* Takes ownership of the profile, and logs its new notes. NULL stands for one that memory ran out for. If the
 * queue is full, its oldest is dropped. */
void push_add(struct push *push, struct profile *period_or_null);

/* Gives what is left some seconds to go, or until an interrupt, and frees `push`. False if any was dropped.
 */
bool push_finish(struct push *push, struct error *error);

/* Frees one that was given nothing. */
void push_cancel(struct push *push_or_null);
