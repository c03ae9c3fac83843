/* Makes one profile of the latest stretch of time, from the slices in which it is held. */
#pragma once
#include "profile/merge.h"

/* A window is held in this many whole slices and the present one. */
enum { EARLIER_SLICES = 4 };

/* Cuts off what the slice has before `from`, and merges the rest. Only the newest slice says what memory is
 * held. False when memory runs out. */
bool window_add_slice(struct merger *merger, struct profile *slice, uint64_t from, bool is_newest);
