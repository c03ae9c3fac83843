#include "sink/socket_sink.h"

#include <poll.h>
#include <stdlib.h>

/* -1 if the CLI is out of reach. End its use with disconnect. */
static int connect_to(const struct socket_sink *socket, struct error *error) {
    const int channel = socket->launcher                           ? launcher_connect(socket->launcher)
                        : descriptor_is_unchanged(socket->channel) ? socket->channel.fd
                                                                   : -1;
    if (channel < 0)
        fail_with(error, ERROR_PEER_GONE,
                  socket->launcher ? "The CLI has gone"
                                   : "The application has closed the connection to sonde");
    return channel;
}

static void disconnect(const struct socket_sink *socket, int channel) {
    if (socket->launcher && channel >= 0)
        close(channel);
}

static bool send_text(struct sink *sink, enum message_type type, const char *text, struct error *error) {
    struct socket_sink *socket = (struct socket_sink *)sink;
    const int channel = connect_to(socket, error);
    if (socket->log.size)
        channel_send(channel, MESSAGE_LOG, socket->log.data, socket->log.size);
    socket->log.size = 0;
    const bool sent = channel >= 0 && (channel_send_text(channel, type, text) ||
                                       fail_with(error, ERROR_PEER_GONE, "The CLI has gone"));
    disconnect(socket, channel);
    return sent;
}

/* A launching CLI sent no command over the socket, so it expects no reply. */
static bool reply(struct sink *sink, const char *text, struct error *error) {
    return ((struct socket_sink *)sink)->launcher || send_text(sink, MESSAGE_REPLY, text, error);
}

static void send_failure(struct sink *sink, const struct error *error) {
    send_text(sink, MESSAGE_ERROR, error->text, &(struct error){0});
}

static bool send_profile(struct sink *sink, enum message_type type, const struct profile *profile,
                         struct error *error) {
    struct socket_sink *socket = (struct socket_sink *)sink;
    const int channel = connect_to(socket, error);
    const bool sent =
        channel >= 0 && wire_send(channel, type, profile,
                                  type == MESSAGE_PROFILE ? &(struct wire_mark){0} : &socket->sent, error);
    disconnect(socket, channel);
    return sent;
}

static bool begin(struct sink *sink) {
    struct socket_sink *socket = (struct socket_sink *)sink;
    socket->sent = (struct wire_mark){0};
    const bool follows_slice = socket->ends_slice;
    socket->ends_slice = false;
    return !follows_slice || send_text(sink, MESSAGE_SLICE, "", &(struct error){0});
}

static void end_slice(struct sink *sink) {
    ((struct socket_sink *)sink)->ends_slice = true;
}

static bool append(struct sink *sink, const struct profile *piece, bool is_last, struct error *error) {
    return send_profile(sink, is_last ? MESSAGE_LAST_PIECE : MESSAGE_PIECE, piece, error);
}

static bool finish(struct sink *sink, const struct profile *whole, bool more_follow, struct error *error) {
    return (!more_follow || send_text(sink, MESSAGE_PERIOD, "", error)) &&
           send_profile(sink, MESSAGE_PROFILE, whole, error);
}

static void close_channel(struct sink *sink) {
    struct socket_sink *socket = (struct socket_sink *)sink;
    if (descriptor_is_unchanged(socket->channel))
        close(socket->channel.fd);
    socket->channel.fd = -1;
    free(socket->log.data);
    socket->log = (struct bytes){0};
}

struct socket_sink socket_sink_to_cli(int channel) {
    return (struct socket_sink){
        .sink = {begin, append, finish, reply, send_failure, close_channel, end_slice, .adds_names = true},
        descriptor_watch(channel)};
}

struct socket_sink socket_sink_to_launcher(const struct launcher *launcher) {
    struct socket_sink socket = socket_sink_to_cli(-1);
    socket.launcher = launcher;
    socket.sink.merges = true;
    return socket;
}

/* The relay answers each file with a struct error. Answers that came too late for earlier files are passed
 * over. */
static bool send_to_relay(struct sink *sink, enum message_type type, const struct profile *profile,
                          struct error *error) {
    const int channel = connect_to((struct socket_sink *)sink, error);
    struct message answer;
    while (channel >= 0 && poll(&(struct pollfd){channel, POLLIN, 0}, 1, 0) > 0 &&
           channel_receive(channel, sizeof *error, &answer))
        free(answer.body);
    if (!send_profile(sink, type, profile, error))
        return false;
    const bool is_answered = type != MESSAGE_PIECE && channel_receive(channel, sizeof *error, &answer);
    sink->outcome = is_answered ? SINK_SAVED : SINK_UNCONFIRMED;
    if (!is_answered)
        return true;
    *error = (struct error){0};
    memcpy(error, answer.body, answer.size);
    error->text[sizeof error->text - 1] = '\0';
    free(answer.body);
    return !error->code;
}

static bool append_by_relay(struct sink *sink, const struct profile *piece, bool is_last,
                            struct error *error) {
    return send_to_relay(sink, is_last ? MESSAGE_LAST_PIECE : MESSAGE_PIECE, piece, error);
}

static bool finish_by_relay(struct sink *sink, const struct profile *whole, bool more_follow,
                            struct error *error) {
    return (!more_follow || send_text(sink, MESSAGE_PERIOD, "", error)) &&
           send_to_relay(sink, MESSAGE_PROFILE, whole, error);
}

void socket_sink_become_relay(struct socket_sink *socket, const struct options *options) {
    socket->sink.begin = options_grow_jfr_file(options) || sampling_watches_growth(&options->sampling) ||
                                 options->sampling.window
                             ? begin
                             : NULL;
    socket->sink.append = append_by_relay;
    socket->sink.finish = finish_by_relay;
    socket->sink.pieces_make_file = options_grow_jfr_file(options);
    socket->sink.adds_names = false;
}
