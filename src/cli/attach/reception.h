/* Takes messages from a target that may be hostile, within limits of size, number and time. */
#pragma once
#include "base/channel.h"

enum { RECEPTION_PATIENCE_SECONDS = 60 };

/* Zero-initialised is ready. */
struct reception {
    uint64_t began, charged, text_bytes;
};

/* As channel_receive. The error is empty if the peer has merely gone. */
bool reception_take(struct reception *reception, int channel, struct message *message, struct error *error);
