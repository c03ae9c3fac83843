/* Writes a profile in the format that the settings name. */
#pragma once
#include "base/error.h"
#include "base/settings.h"
#include "profile/profile.h"

#include <stdio.h>

/* The stream keeps its own errors. */
bool report_write(const struct profile *profile, const struct report_settings *settings, FILE *out,
                  struct error *error);

/* A NULL path is standard output. A failure leaves an older file as it was. */
bool report_save(const struct profile *profile, const struct report_settings *settings, const char *path,
                 struct error *error);
