#include "perf/counter.h"

#include "perf/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

struct perf_event_attr perf_attributes(const struct perf_spec *spec) {
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = spec->code.type,
        .config = spec->code.config[0],
        .config1 = spec->kind == PERF_UPROBE   ? (uintptr_t)spec->path
                   : spec->kind == PERF_KPROBE ? (uintptr_t)spec->symbol
                                               : spec->code.config[1],
        .config2 = spec->code.config[2],
        .bp_type = spec->access,
        .sample_period = spec->period,
        .precise_ip = spec->precision & 3U,
        .exclude_user = spec->exclude_user,
        .exclude_kernel = spec->exclude_kernel,
        .exclude_hv = spec->exclude_hv,
    };
}

static bool route_signal(int fd, int signal, pid_t tid) {
    const struct f_owner_ex owner = {F_OWNER_TID, tid};
    return fcntl(fd, F_SETOWN_EX, &owner) == 0 && fcntl(fd, F_SETSIG, signal) == 0 &&
           fcntl(fd, F_SETFL, O_ASYNC) == 0;
}

static _Atomic bool avoids_low_descriptors;

void perf_counter_avoid_low_descriptors(void) {
    avoids_low_descriptors = true;
}

/* Our descriptors start above FD_SETSIZE, if the limit allows. Otherwise they start at two fifths of the
 * limit, since we take at most a tenth of it, and none above half. */
static int lowest_descriptor(void) {
    enum { ABOVE_STREAMS = STDERR_FILENO + 1, ABOVE_SELECT = 1024 };
    struct rlimit limit;
    const rlim_t lowest =
        avoids_low_descriptors && getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur / 5 * 2 : 0;
    return lowest > ABOVE_SELECT ? ABOVE_SELECT : lowest < ABOVE_STREAMS ? ABOVE_STREAMS : (int)lowest;
}

/* Moves the descriptor to a high number. A program must not find our event under a number that it believes to
 * be closed, or is about to use. */
static int move_up(int fd) {
    const int lowest = fd < 0 ? fd : lowest_descriptor();
    if (fd >= lowest)
        return fd;
    const int moved = fcntl(fd, F_DUPFD_CLOEXEC, lowest);
    close(fd);
    return moved;
}

static bool map_ring(struct perf_counter *counter, size_t ring_pages) {
    counter->mapped = (1 + ring_pages) * (size_t)getpagesize();
    void *ring = mmap(NULL, counter->mapped, PROT_READ | PROT_WRITE, MAP_SHARED, counter->fd, 0);
    counter->ring = ring == MAP_FAILED ? NULL : ring;
    return counter->ring != NULL;
}

bool perf_counter_open(struct perf_counter *counter, const struct perf_event_attr *attributes, pid_t tid,
                       int group, struct perf_delivery delivery) {
    int fd;
    if (!transfer_open_event(attributes, tid, group, &fd))
        fd = (int)syscall(SYS_perf_event_open, attributes, tid, -1, group, PERF_FLAG_FD_CLOEXEC);
    fd = move_up(fd);
    *counter = (struct perf_counter){.fd = fd};
    if (fd < 0)
        return false;
    if (ioctl(fd, PERF_EVENT_IOC_ID, &counter->id) == 0 &&
        (!delivery.signal || route_signal(fd, delivery.signal, tid)) &&
        (!delivery.ring_pages || map_ring(counter, delivery.ring_pages)))
        return true;
    const int cause = errno;
    close(fd);
    counter->fd = -1;
    errno = cause;
    return false;
}

bool perf_counters_open(struct perf_counter counters[], const struct perf_event_attr attributes[],
                        const struct perf_settings *settings, pid_t tid, struct perf_delivery delivery) {
    uint32_t opened = 0;
    for (; opened < settings->count; opened++) {
        const uint32_t event = perf_kernel_order(settings, opened), leader = settings->events[event].leader;
        if (!perf_counter_open(&counters[event], &attributes[event], tid,
                               leader == event ? -1 : counters[leader].fd,
                               attributes[event].sample_period ? delivery : (struct perf_delivery){0}))
            break;
    }
    if (opened == settings->count)
        return true;
    const int cause = errno;
    while (opened-- > 0)
        perf_counter_close(&counters[perf_kernel_order(settings, opened)]);
    errno = cause;
    return false;
}

bool perf_counter_drop_descriptor(struct perf_counter *counter) {
    if (!counter->ring && !map_ring(counter, 0))
        return false;
    const int fd = counter->fd;
    counter->fd = -1;
    close(fd);
    return true;
}

static bool owns_descriptor(const struct perf_counter *counter) {
    uint64_t id;
    return counter->fd >= 0 && ioctl(counter->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == counter->id;
}

bool perf_counter_control(const struct perf_counter *counter, unsigned long request, const void *argument) {
    return owns_descriptor(counter) && syscall(SYS_ioctl, counter->fd, request, argument) == 0;
}

/* By system call, since read and close are cancellation points. */
size_t perf_counter_read(const struct perf_counter *counter, uint64_t *words, size_t capacity) {
    const long size =
        owns_descriptor(counter) ? syscall(SYS_read, counter->fd, words, capacity * sizeof *words) : 0;
    return size > 0 ? (size_t)size / sizeof *words : 0;
}

void perf_counter_close(struct perf_counter *counter) {
    if (owns_descriptor(counter))
        syscall(SYS_close, counter->fd);
    if (counter->ring)
        munmap(counter->ring, counter->mapped);
    *counter = (struct perf_counter){.fd = -1};
}

/* Before 6.1, the signal could be lost, or forced on a thread that had blocked it, which is fatal. From 6.11,
 * closing an event waits until its thread has taken the signal: for as long as that thread sleeps, and for
 * ever if it is the one that closes. The stable 6.1 and 6.6 and vendors' kernels took that change, but not
 * its repair ("perf: Fix hang while freeing sigtrap event"). So only those that are known to have the repair
 * count. */
bool sigtrap_is_safe_in(const char *release) {
    char *rest;
    const long major = strtol(release, &rest, 10), minor = *rest == '.' ? strtol(rest + 1, &rest, 10) : 0,
               update = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
    if (major != 6)
        return major > 6;
    return minor >= 15 || (minor == 14 && update >= 3) || (minor == 13 && update >= 12) ||
           (minor == 12 && update >= 24);
}

bool sigtrap_is_safe(void) {
    struct utsname system;
    return uname(&system) == 0 && sigtrap_is_safe_in(system.release);
}

bool sigtrap_check_choice(int signal, struct error *error) {
    return signal != SIGTRAP || sigtrap_is_safe() ||
           fail(error,
                "On this kernel, perf events that send SIGTRAP can hang the process; choose another signal");
}
