/* Replaces `signal`, for which a preloaded libjsig prints a warning on standard output. */
#pragma once
#include <signal.h>
#include <stddef.h>

static inline void set_disposition(int number, void (*ignore_or_default)(int)) {
    sigaction(number, &(struct sigaction){.sa_handler = ignore_or_default}, NULL);
}
