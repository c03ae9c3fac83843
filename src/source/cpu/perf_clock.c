#include "source/cpu/perf_clock.h"

#include "base/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096,
    RING_BYTES = PAGE_BYTES,
    MAPPING_BYTES = PAGE_BYTES + RING_BYTES,
    MAX_KERNEL_FRAMES = 127,
    MAX_RECORD_BYTES = (MAX_KERNEL_FRAMES + 3) * sizeof(uint64_t),
};

/* Before 6.1, a SIGTRAP could be lost, or forced on a thread that had blocked it, which is fatal. */
bool perf_can_trap(void) {
    struct utsname system;
    char *rest;
    const long major = uname(&system) == 0 ? strtol(system.release, &rest, 10) : 0;
    if (major < 6 || (major == 6 && strtol(rest + 1, NULL, 10) < 1))
        return false;
    char *status = read_whole_file(proc_path(PROC_SELF, "status").text, NULL);
    const char *tracer = status ? proc_status_field(status, "TracerPid") : NULL;
    const bool untraced = tracer && *tracer == '0';
    free(status);
    return untraced;
}

static bool route_signal(int fd, int signal, pid_t tid) {
    const struct f_owner_ex owner = {F_OWNER_TID, tid};
    return fcntl(fd, F_SETOWN_EX, &owner) == 0 && fcntl(fd, F_SETSIG, signal) == 0 &&
           fcntl(fd, F_SETFL, O_ASYNC) == 0;
}

bool perf_clock_open(struct perf_clock *clock, const struct perf_plan *plan, pid_t tid, uint64_t first_period,
                     uint64_t token) {
    const bool traps = plan->signal == SIGTRAP;
    const struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = first_period,
        .sample_type = PERF_SAMPLE_CALLCHAIN,
        .disabled = true,
        .exclude_kernel = plan->user_only,
        .exclude_user = plan->kernel_only,
        .exclude_callchain_kernel = !plan->kernel_frames,
        .exclude_callchain_user = true,
        .watermark = true, /* nobody polls the ring, so wake as seldom as possible */
        .wakeup_watermark = RING_BYTES,
        .sigtrap = traps,
        .remove_on_exec = traps,
        .sig_data = traps ? token : 0,
    };
    const int fd = (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return false;
    *clock = (struct perf_clock){.fd = fd, .first_period = first_period};
    if (ioctl(fd, PERF_EVENT_IOC_ID, &clock->id) == 0 && (traps || route_signal(fd, plan->signal, tid))) {
        clock->ring = mmap(NULL, MAPPING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (clock->ring != MAP_FAILED)
            return true;
    }
    const int cause = errno;
    close(fd);
    errno = cause;
    return false;
}

void perf_clock_enable(const struct perf_clock *clock) {
    ioctl(clock->fd, PERF_EVENT_IOC_ENABLE, 0);
}

static bool owns_descriptor(const struct perf_clock *clock) {
    uint64_t id;
    return ioctl(clock->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == clock->id;
}

void perf_clock_disable(const struct perf_clock *clock) {
    if (owns_descriptor(clock))
        ioctl(clock->fd, PERF_EVENT_IOC_DISABLE, 0);
}

/* Records are whole words, and may wrap around. */
static uint64_t ring_word(const struct perf_clock *clock, uint64_t position) {
    const uint64_t *words = (const uint64_t *)((const char *)clock->ring + PAGE_BYTES);
    return words[position % RING_BYTES / sizeof *words];
}

static struct perf_event_header header_at(const struct perf_clock *clock, uint64_t position) {
    const uint64_t word = ring_word(clock, position);
    const uint16_t size = (uint16_t)(word >> 48);
    return (struct perf_event_header){.type = (uint32_t)word,
                                      .size = size < sizeof word ? sizeof word : size};
}

static uint64_t ring_head(const struct perf_clock *clock) {
    return __atomic_load_n(&clock->ring->data_head, __ATOMIC_ACQUIRE);
}

static uint64_t samples_before(const struct perf_clock *clock, uint64_t head) {
    uint64_t count = 0;
    for (uint64_t at = clock->ring->data_tail; at < head; at += header_at(clock, at).size)
        count += header_at(clock, at).type == PERF_RECORD_SAMPLE;
    return clock->first_period && count ? 1 : count;
}

uint64_t perf_clock_close(struct perf_clock *clock) {
    if (owns_descriptor(clock))
        close(clock->fd);
    if (!clock->ring)
        return 0;
    const uint64_t undelivered = samples_before(clock, ring_head(clock));
    munmap(clock->ring, MAPPING_BYTES);
    return undelivered;
}

static void count_sample(const struct perf_clock *clock, uint64_t record, struct capture *capture,
                         uint64_t period) {
    raw_frame *frames = (raw_frame *)capture->trace.workspace;
    size_t depth = 0;
    const uint64_t listed = ring_word(clock, record + sizeof record);
    for (uint64_t i = 0; i < listed && depth < MAX_KERNEL_FRAMES; i++) {
        const uint64_t address = ring_word(clock, record + (2 + i) * sizeof record);
        if (address < PERF_CONTEXT_MAX && raw_tag(address) == RAW_KERNEL) {
            frames[depth] = address - (depth > 0); /* a call can end its function */
            depth++;
        }
    }
    capture_count(capture, frames, depth, 1, period);
}

/* A long system call fills the ring. The kernel reports how many did not fit only with the next sample,
 * by when the thread is elsewhere. They belong to the stack that made the call. */
static void count_flood(const struct perf_clock *clock, uint64_t count, struct capture *capture,
                        uint64_t period) {
    if (clock->flooded_recording == capture->recording)
        store_count(capture->recording->store, &clock->flooded_stack, count, count * period);
    else
        store_lose(capture->recording->store, EVENT_CPU, count);
}

static void count_records(struct perf_clock *clock, uint64_t head, struct capture *capture, uint64_t period) {
    /* Until the handler first runs, the event repeats its short first period. */
    const uint64_t step = clock->first_period ? clock->first_period : period;
    uint64_t elapsed = period - step;
    for (uint64_t at = clock->ring->data_tail; at < head; at += header_at(clock, at).size) {
        const uint32_t type = header_at(clock, at).type;
        if (type == PERF_RECORD_SAMPLE && (elapsed += step) >= period) {
            elapsed -= period;
            count_sample(clock, at, capture, period);
        } else if (type == PERF_RECORD_LOST) {
            count_flood(clock, ring_word(clock, at + 2 * sizeof at) * clock->flooded_step / period, capture,
                        period);
        }
    }
    clock->flooded_step = step;
    clock->flooded_stack = capture->key;
    clock->flooded_recording =
        head - clock->ring->data_tail > RING_BYTES - MAX_RECORD_BYTES ? capture->recording : NULL;
}

void perf_clock_take(struct perf_clock *clock, const struct perf_plan *plan, struct recorder *recorder,
                     const ucontext_t *context) {
    if (!clock->ring)
        return;
    if (clock->first_period &&
        !(owns_descriptor(clock) && ioctl(clock->fd, PERF_EVENT_IOC_PERIOD, &plan->period) == 0)) {
        /* The application has closed our descriptor. Unmapping ends an event that would fire too often. */
        munmap(clock->ring, MAPPING_BYTES);
        clock->ring = NULL;
        recorder_lose(recorder, EVENT_CPU, 1);
        return;
    }
    const uint64_t head = ring_head(clock), count = samples_before(clock, head);
    struct capture capture;
    if (count && capture_begin(&capture, recorder, EVENT_CPU, context, count)) {
        count_records(clock, head, &capture, plan->period);
        capture_end(&capture);
    }
    clock->first_period = 0;
    __atomic_store_n(&clock->ring->data_tail, head, __ATOMIC_RELEASE);
}
