/* Steps to a caller with libunwind, to check our own unwinder. It is given our modules and guarded loads,
 * since its own search takes the loader's lock, and it is opened privately, since it also defines C++'s
 * unwinder. */
#pragma once
#include "base/error.h"
#include "native/step.h"

/* Not signal-safe; the caller serialises. */
bool second_unwinder_load(struct error *error);

/* Call only after second_unwinder_load has succeeded. Signal-safe, though it may wait for another handler;
 * needs the peek guard. */
enum step second_unwinder_step(const struct step_site *site, struct registers *registers);
