/* Reads inputs, merges them, and applies the conversion's selection. */
#pragma once
#include "converter/arguments.h"
#include "profile/profile.h"

/* The caller owns the result, if not NULL. */
struct profile *load_inputs(const struct conversion *conversion, const char *const *paths, uint32_t count,
                            struct error *error);
