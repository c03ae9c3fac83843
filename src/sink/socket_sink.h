/* Sends profiles and replies to a CLI, as format/wire.c and base/channel.h lay them out. */
#pragma once
#include "base/descriptor.h"
#include "format/wire.h"
#include "options/options.h"
#include "sink/launcher.h"
#include "sink/sink.h"

struct socket_sink {
    struct sink sink;
    struct watched_descriptor channel; /* owned; unused with a launcher */
    const struct launcher *launcher;   /* borrowed, or NULL */
    struct wire_mark sent;
    bool ends_slice;
    struct bytes log; /* lines that go with the next reply */
};

/* To the CLI that gave the command, and waits for its reply. It takes the channel. */
struct socket_sink socket_sink_to_cli(int channel);

/* Connects anew for each message. */
struct socket_sink socket_sink_to_launcher(const struct launcher *launcher);

/* For a start with CHANNEL_RELAY_ITEM, whose CLI stays to write the files. The end of each file waits a few
 * seconds at most for that to be written. */
void socket_sink_become_relay(struct socket_sink *socket, const struct options *options);
