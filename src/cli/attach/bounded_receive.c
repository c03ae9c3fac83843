#include "cli/attach/bounded_receive.h"

#include "base/clock.h"
#include "cli/terminal/interrupt.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>

enum {
    MAX_TEXT_BYTES = 1 << 20, /* in one message, and in all log messages together */
    MAX_DATA_BYTES = 1 << 30,
    BYTES_PER_SECOND = 32 << 20, /* the total may exceed MAX_DATA_BYTES at this rate */
    LEAST_CHARGE = 64 << 10,     /* so that a flood of empty messages is limited too */
    POLL_MILLISECONDS = 100,
};
#define TIMEOUT_AFTER_INTERRUPT (2 * SECOND)

/* An interrupt is left for the caller, who may still want this message. */
static bool receive_by(uint64_t *deadline, int channel, void *bytes, size_t size, struct error *error) {
    for (size_t done = 0; done < size;) {
        const uint64_t now = clock_now();
        if (interrupt_is_waiting() && *deadline > now + TIMEOUT_AFTER_INTERRUPT)
            *deadline = now + TIMEOUT_AFTER_INTERRUPT;
        if (now > *deadline)
            return fail(error, "The target did not finish its message in time");
        poll(&(struct pollfd){channel, POLLIN, 0}, 1, POLL_MILLISECONDS);
        const ssize_t got = recv(channel, (char *)bytes + done, size - done, MSG_DONTWAIT);
        if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
            return fail_with(error, ERROR_PEER_GONE, "The target has gone");
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

static bool admit(struct receive_limits *limits, const struct message *message, struct error *error) {
    const bool is_data = message->type == MESSAGE_PROFILE || message->type == MESSAGE_PIECE ||
                         message->type == MESSAGE_LAST_PIECE;
    const uint32_t limit = is_data ? MAX_DATA_BYTES : MAX_TEXT_BYTES;
    if (message->size > limit)
        return fail(error, "The target announced a message of %" PRIu32 " bytes; the limit is %" PRIu32,
                    message->size, limit);
    limits->began = limits->began ? limits->began : clock_now();
    limits->charged += message->size > LEAST_CHARGE ? message->size : LEAST_CHARGE;
    limits->text_bytes += message->type == MESSAGE_LOG ? message->size : 0;
    const uint64_t allowance =
        MAX_DATA_BYTES + ((clock_now() - limits->began) / SECOND + 1) * BYTES_PER_SECOND;
    return (limits->charged <= allowance && limits->text_bytes <= MAX_TEXT_BYTES) ||
           fail(error, "The target sends more than an agent would");
}

bool bounded_receive(struct receive_limits *limits, int channel, struct message *message,
                     struct error *error) {
    uint64_t deadline = clock_now() + RECEIVE_TIMEOUT_SECONDS * SECOND;
    uint32_t header[2];
    if (!receive_by(&deadline, channel, header, sizeof header, error))
        return false;
    *message = (struct message){.type = header[0], .size = header[1]};
    if (!admit(limits, message, error))
        return false;
    message->body = calloc((size_t)message->size + 1, 1);
    if (message->body ? receive_by(&deadline, channel, message->body, message->size, error)
                      : fail_memory(error))
        return true;
    free(message->body);
    return false;
}
