/* A profile on its way from the agent to the CLI. It is never stored, so it can change with
 * CHANNEL_PROTOCOL, and it uses this machine's byte order. */
#pragma once
#include "base/error.h"
#include "profile/profile.h"

/* For the caller to free, or NULL. */
char *wire_write(const struct profile *profile, size_t *size);

/* Trusts nothing in the bytes. The caller owns the result, if not NULL. */
struct profile *wire_read(const char *bytes, size_t size, struct error *error);
