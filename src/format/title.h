/* The heading of a page or a picture. */
#pragma once
#include "base/settings.h"
#include "profile/profile.h"

/* Valid UTF-8 for the caller to free, or NULL. */
char *report_title(const struct profile *profile, const struct report_settings *settings);
