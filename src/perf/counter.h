/* Opens perf events on one thread. */
#pragma once
#include "base/error.h"
#include "base/perf_settings.h"

#include <linux/perf_event.h>
#include <sys/types.h>

struct perf_counter {
    int fd;                            /* -1 if only the mapping keeps it alive */
    uint64_t id;                       /* to notice if the program has reused the descriptor */
    struct perf_event_mmap_page *ring; /* or NULL */
    size_t mapped;
};

/* What selects the event, with its period. It borrows a probe's text from the spec. */
struct perf_event_attr perf_attributes(const struct perf_spec *spec);

/* How the samples are delivered. */
struct perf_delivery {
    size_t ring_pages; /* a power of two, or 0 for no ring */
    int signal;        /* to the thread itself, or 0 */
};

/* For a native program, which may count on the low numbers. A JVM does not, and its threads would have to
 * wait while the kernel enlarges the table. */
void perf_counter_avoid_low_descriptors(void);

/* `group` is the leader's descriptor, or -1. On failure it sets errno, and nothing stays open. */
bool perf_counter_open(struct perf_counter *counter, const struct perf_event_attr *attributes, pid_t tid,
                       int group, struct perf_delivery delivery);

/* Opens all the events, in their groups. Those without a period get no ring. */
bool perf_counters_open(struct perf_counter counters[], const struct perf_event_attr attributes[],
                        const struct perf_settings *settings, pid_t tid, struct perf_delivery delivery);

/* Closes the descriptor, and keeps the event running through a mapping. */
bool perf_counter_drop_descriptor(struct perf_counter *counter);

/* The last three are signal-safe, and leave alone a descriptor that is no longer ours. */
bool perf_counter_control(const struct perf_counter *counter, unsigned long request, const void *argument);

/* The number of words read, or 0. */
size_t perf_counter_read(const struct perf_counter *counter, uint64_t *words, size_t capacity);

void perf_counter_close(struct perf_counter *counter);

/* Whether a kernel can be trusted to deliver a perf event's samples by SIGTRAP. `release` is uname's. */
bool sigtrap_is_safe_in(const char *release);

bool sigtrap_is_safe(void);

/* Refuses a signal that the user chose for perf events, if it is SIGTRAP and this kernel cannot be trusted.
 */
bool sigtrap_check_choice(int signal, struct error *error);
