/* Takes pauses, series and facts from the standard events of other tools' chunks. */
#pragma once
#include "converter/jfr/events.h"

/* Sets `use` in the types of those events, numbering them from `first_use`. */
void informational_mark_types(struct chunk_types *types, unsigned first_use, bool only_facts);

/* `use` is relative to `first_use`. */
void informational_read(struct events *events, unsigned use, const struct record *record);
