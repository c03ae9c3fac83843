/* A profile on its way from the agent to the CLI. It is never stored, so it can change with
 * CHANNEL_PROTOCOL, and it uses this machine's byte order. */
#pragma once
#include "base/channel.h"
#include "profile/profile.h"

/* For the caller to free, or NULL. */
char *wire_write(const struct profile *profile, size_t *size);

/* How many rows of a growing profile have been sent. Zero at first. */
struct wire_mark {
    uint32_t strings, frames, stacks, threads, labels, files, addresses;
};

/* Like wire_write, for the rows after the mark, which it moves, and all the events, samples and notes. */
char *wire_write_since(const struct profile *profile, struct wire_mark *mark, size_t *size);

/* Sends what wire_write_since gives. After a failure the channel takes nothing more. */
bool wire_send(int channel, enum message_type type, const struct profile *profile, struct wire_mark *mark,
               struct error *error);

/* Adds such a piece to a profile that began as all zeros. Before using that, check wire_is_whole. */
bool wire_extend(struct profile *profile, const char *bytes, size_t size);
bool wire_is_whole(const struct profile *profile);

/* Trusts nothing in the bytes. The caller owns the result, if not NULL. */
struct profile *wire_read(const char *bytes, size_t size, struct error *error);
