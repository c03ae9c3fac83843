/* Writes a profile that has been loaded. */
#pragma once
#include "base/error.h"
#include "base/settings.h"
#include "profile/profile.h"

/* A NULL output is standard output. A failure leaves an older output as it was. */
bool save_converted(const struct profile *profile, struct report_settings settings, const char *output,
                    struct error *error);
