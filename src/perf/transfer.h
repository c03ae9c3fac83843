/* Lets a privileged helper open perf events, and the kernel's symbols, for a process that may not. The
 * messages are those of async-profiler's --fdtransfer, so either tool's helper serves. */
#pragma once
#include "base/error.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum transfer_kind { TRANSFER_EVENT, TRANSFER_KERNEL_SYMBOLS };

/* A member of a group comes with its leader's descriptor. */
struct transfer_request {
    uint32_t kind;
    int32_t tid, cpu, padding;
    struct perf_event_attr attributes;
    char probe[8]; /* always empty */
};

/* The error for an event that the helper was not started for. */
enum { TRANSFER_DECLINED = EXDEV };

/* It comes with the descriptor, unless there is an error. */
struct transfer_reply {
    uint32_t kind;
    int32_t error, tid;
};

/* Send and receive one packet, with a descriptor or -1. transfer_receive returns the size, or 0 or less on
 * failure. */
bool transfer_send(int socket, const void *bytes, size_t size, int fd);
ssize_t transfer_receive(int socket, void *bytes, size_t capacity, int *fd);

/* Until transfer_end, this process opens its events through the helper. An abstract name begins with @. */
bool transfer_begin(const char *socket_name, struct error *error);
void transfer_end(void);

/* False if there is no helper, or it declines. Otherwise `fd` is the event, or -1 with errno set. Any thread.
 */
bool transfer_open_event(const struct perf_event_attr *attributes, pid_t tid, int group, int *fd);

/* A descriptor of /proc/kallsyms that shows addresses, or -1. */
int transfer_kernel_symbols(void);
