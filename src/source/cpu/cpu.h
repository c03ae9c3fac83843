/* Samples CPU time with the best engine that this process may use. */
#pragma once
#include "source/source.h"

/* What the settings come to here, without sampling anything. False if they cannot be met. */
bool cpu_check(const struct sampling_settings *settings, struct source_info *info, struct error *error);

/* Uses the recorder's settings. Needs the peek guard until stopped. */
struct source *cpu_start(struct recorder *recorder, struct error *error);
