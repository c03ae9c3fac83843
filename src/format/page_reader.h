/* Reads back the profile that one of our pages holds. */
#pragma once
#include "base/error.h"
#include "profile/profile.h"

#include <stdio.h>

/* Reads `in` from its first byte, and never seeks. Of a diff, gives the new profile. Trusts nothing in the
 * bytes. The caller owns the result, if not NULL. */
struct profile *read_page(FILE *in, struct error *error);
