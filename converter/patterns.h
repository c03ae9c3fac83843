/* --include and --exclude as regular expressions, in the syntax that Java shares with Perl. */
#pragma once
#include "base/error.h"
#include "base/settings.h"
#include "profile/profile.h"

bool patterns_check(const struct report_settings *settings, struct error *error);

/* Drops the samples that the patterns or the chosen states exclude. */
bool patterns_apply(struct profile *profile, const struct report_settings *settings, struct error *error);
