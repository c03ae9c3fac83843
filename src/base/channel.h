/* Messages between the CLI and the agent, over a socket that the CLI listens on. */
#pragma once
#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

/* An agent is never unloaded, so a newer CLI can connect to an older agent. Raise this with any change to the
 * messages or to format/wire.c. */
#define CHANNEL_PROTOCOL "12"

/* The whole option string of an attach is this prefix, the socket's name, a space and a secret. The secret is
 * needed because anyone can take the socket's name once the CLI has gone. */
#define CHANNEL_OPTION "channel="

/* An option of `start`. The channel then outlives the command, and carries what would be written to the file.
 * The CLI answers each whole profile and each last piece with a MESSAGE_REPLY that holds a struct error. */
#define CHANNEL_RELAY_ITEM "relay"

/* The variable that tells each process of a launched command what to do. It holds the socket's name, a
 * secret, the times on clock_now at which the command began and at which to stop, and option items. A process
 * connects whenever it has something to send. The agent's MESSAGE_HELLO adds a number for its run, and the
 * CLI's holds the secret. */
#define LAUNCH_VARIABLE "SONDE_LAUNCH"
#define LAUNCH_SEPARATOR "\x1f"

/* What Agent_OnLoad and Agent_OnAttach return for a failure. */
enum { AGENT_RESULT_BAD_OPTIONS = 100, AGENT_RESULT_FAILED = 200 };

enum message_type {
    MESSAGE_HELLO = 1,  /* agent: CHANNEL_PROTOCOL */
    MESSAGE_COMMAND,    /* CLI: the secret and the option items, each ending in NUL */
    MESSAGE_LOG,        /* agent: lines for stderr */
    MESSAGE_PROFILE,    /* agent: a profile as format/wire.c writes it */
    MESSAGE_REPLY,      /* agent: the command succeeded, with this text */
    MESSAGE_ERROR,      /* agent: the command failed, for this reason */
    MESSAGE_PROGRESS,   /* CLI, while collecting: empty. The agent answers with its sample count, as text */
    MESSAGE_EXITING,    /* agent, while collecting: the process is ending, and the profile follows */
    MESSAGE_FINISH,     /* CLI, while collecting: stop and send the profile */
    MESSAGE_PIECE,      /* agent, before it answers MESSAGE_PROGRESS: what the profile has gained */
    MESSAGE_PERIOD,     /* agent: the profile that follows is not the last */
    MESSAGE_LAST_PIECE, /* agent, to a relay: the piece that ends a JFR file */
    MESSAGE_OUTSIDE_REQUEST, /* agent, to a launching CLI, which answers MESSAGE_REPLY or MESSAGE_ERROR */
    MESSAGE_SLICE,           /* agent, with `keep`: the pieces that follow are of the next slice */
    MESSAGE_END_PERIOD,      /* CLI, while collecting: send the profile and begin a new one */
};

/* Asks the CLI to sample a process from outside. */
struct outside_request {
    int32_t child;      /* of the sender, or 0 for the sender itself */
    uint32_t from_exec; /* the process is about to call exec */
    char reason[96];    /* why it is left out if the CLI cannot; empty if that needs no note */
};

struct message {
    uint32_t type;
    uint32_t size;
    char *body; /* the receiver frees it; followed by a NUL */
};

/* An address in the abstract namespace, which leaves no file behind, unless the name begins with a slash.
 * Returns its length. */
socklen_t channel_address(const char *name, struct sockaddr_un *address);

/* Returns the agent's end, or -1. If the CLI is stopped, each send or receive times out after a few
 * seconds. */
int channel_connect(const char *name);

/* Bounds how long a send or receive waits for a peer that makes no progress. */
bool channel_set_timeout(int socket, unsigned seconds);

bool channel_send(int socket, enum message_type type, const void *body, size_t size);
bool channel_send_parts(int socket, enum message_type type, const struct iovec *parts, size_t count);
bool channel_send_text(int socket, enum message_type type, const char *text);

/* False when the peer has gone, stalls, or announces more than max_size bytes. */
bool channel_receive(int socket, size_t max_size, struct message *message);

/* Whether the next message is exactly this short one. Allocates nothing. */
bool channel_expect(int socket, enum message_type type, const char *text);

/* Sends every byte, without SIGPIPE. */
bool socket_send_all(int socket, const void *bytes, size_t size);

/* Whether SO_PEERCRED reports the calling process instead of the peer, as it does under gVisor. */
bool socket_hides_peer(int socket);

/* Returns the pid of the peer, or 0. If the kernel hides the peer, the pid comes from its first message: the
 * peer must use channel_connect, and send something within a second. */
pid_t socket_peer(int socket);
