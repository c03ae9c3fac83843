/* A few lines on what ran and what was lost, for the terminal and for the head of a report. */
#pragma once
#include "profile/profile.h"

/* Lines that each end in a newline, for the caller to free, or NULL. */
char *summary_text(const struct profile *profile);
