/* A profile on its way from the agent to the CLI. It is never stored, so it can change with
 * CHANNEL_PROTOCOL, and it uses this machine's byte order. */
#pragma once
#include "base/bytes.h"
#include "base/channel.h"
#include "profile/profile.h"

/* How many rows of a growing profile have been sent. Zero at first. */
struct wire_mark {
    uint32_t strings, frames, stacks, threads, labels, files, addresses;
};

#define NUMBER_TABLE(type, name) WIRE_##name,
enum { EACH_TABLE(NUMBER_TABLE) WIRE_TABLES };

/* Its bytes are the parts, one after another. They point into the profile, and into the piece itself. */
struct wire_piece {
    struct iovec parts[1 + 2 * WIRE_TABLES];
    struct bytes head;
    uint32_t counts[WIRE_TABLES];
};

/* Lays out the rows after the mark, and all rows of the tables that do not grow. Moves the mark. False when
 * memory runs out. Free the head's data in either case. */
bool wire_lay_out(struct wire_piece *piece, const struct profile *profile, struct wire_mark *mark);

/* Lays out a piece as wire_lay_out does, and sends it. After a failure, the channel is unusable. */
bool wire_send(int channel, enum message_type type, const struct profile *profile, struct wire_mark *mark,
               struct error *error);

/* Adds a received piece to a profile that began as all zeros. Check wire_is_whole before using the
 * profile. */
bool wire_extend(struct profile *profile, const char *bytes, size_t size);
bool wire_is_whole(const struct profile *profile);

/* Trusts nothing in the bytes. The caller owns the result, if not NULL. */
struct profile *wire_read(const char *bytes, size_t size, struct error *error);
