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

enum { MAX_KERNEL_FRAMES = 127 };

/* The words of a sample in the ring. Its time is the event's count: how long the thread had run. */
enum { WORD_HEADER, WORD_TIME, WORD_DEPTH, WORD_FRAMES };

/* With the kernel's mark before the frames, and its three-word note of an earlier loss. */
enum { MAX_RECORD_BYTES = (WORD_FRAMES + 1 + MAX_KERNEL_FRAMES + 3) * sizeof(uint64_t) };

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

/* A program that runs with one of them closed must not read or write our event in its place. */
static int above_standard_streams(int fd) {
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    const int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

/* The mapping is a page of header and a page of records. */
static void unmap_ring(struct perf_event_mmap_page *ring) {
    munmap(ring, ring->data_offset + ring->data_size);
}

bool perf_clock_open(struct perf_clock *clock, const struct perf_plan *plan, pid_t tid, uint64_t first_period,
                     uint64_t token) {
    const bool traps = plan->signal == SIGTRAP;
    const struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = first_period,
        .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN,
        .disabled = true,
        .exclude_kernel = plan->user_only,
        .exclude_user = plan->kernel_only,
        .exclude_callchain_kernel = !plan->kernel_frames,
        .exclude_callchain_user = true,
        .watermark = true, /* nobody polls the ring, so wake as seldom as possible */
        .wakeup_watermark = (uint32_t)getpagesize(),
        .sigtrap = traps,
        .remove_on_exec = traps,
        .sig_data = traps ? token : 0,
    };
    const int fd = above_standard_streams(
        (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC));
    if (fd < 0)
        return false;
    *clock = (struct perf_clock){.fd = fd, .hurried = true};
    if (ioctl(fd, PERF_EVENT_IOC_ID, &clock->id) == 0 && (traps || route_signal(fd, plan->signal, tid))) {
        clock->ring = mmap(NULL, 2 * (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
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

/* 0 if it cannot be told. By system call, since read is a cancellation point. */
static uint64_t time_run(const struct perf_clock *clock) {
    uint64_t time = 0;
    if (owns_descriptor(clock))
        syscall(SYS_read, clock->fd, &time, sizeof time);
    return time;
}

static bool set_full_period(struct perf_clock *clock, const struct perf_plan *plan) {
    return !atomic_exchange(&clock->hurried, false) ||
           (owns_descriptor(clock) && ioctl(clock->fd, PERF_EVENT_IOC_PERIOD, &plan->period) == 0);
}

void perf_clock_settle(struct perf_clock *clock, const struct perf_plan *plan) {
    if (clock->hurried && time_run(clock) > 2 * plan->period)
        set_full_period(clock, plan);
}

/* Records are whole words, and may wrap around. */
static uint64_t record_word(const struct perf_clock *clock, uint64_t record, uint64_t index) {
    const uint64_t *words = (const uint64_t *)((const char *)clock->ring + clock->ring->data_offset);
    return words[(record / sizeof *words + index) & (clock->ring->data_size / sizeof *words - 1)];
}

static uint64_t record_after(const struct perf_clock *clock, uint64_t record) {
    const uint64_t size = record_word(clock, record, WORD_HEADER) >> 48;
    return record + (size < sizeof size ? sizeof size : size);
}

static uint64_t ring_head(const struct perf_clock *clock) {
    return __atomic_load_n(&clock->ring->data_head, __ATOMIC_ACQUIRE);
}

static void count_sample(const struct perf_clock *clock, uint64_t record, struct capture *capture,
                         uint64_t period) {
    raw_frame *frames = (raw_frame *)capture->trace.workspace;
    size_t depth = 0;
    const uint64_t listed = record_word(clock, record, WORD_DEPTH);
    for (uint64_t i = 0; i < listed && depth < MAX_KERNEL_FRAMES; i++) {
        const uint64_t address = record_word(clock, record, WORD_FRAMES + i);
        if (address < PERF_CONTEXT_MAX && raw_tag(address) == RAW_KERNEL) {
            frames[depth] = address - (depth > 0); /* a call can end its function */
            depth++;
        }
    }
    capture_count(capture, frames, depth, 1, period);
}

/* How many samples the ring stands for, up to `head`. They are also counted, if there is a capture. */
static uint64_t tally_ring(const struct perf_clock *clock, uint64_t head, uint64_t period,
                           struct capture *capture_or_null) {
    const uint64_t tail = clock->ring->data_tail;
    uint64_t count = 0, due = 0;
    for (uint64_t at = tail; at < head; at = record_after(clock, at)) {
        const uint64_t time = record_word(clock, at, WORD_TIME);
        /* Until the handler first runs, the event repeats its short first period, so some are not due. */
        if ((uint32_t)record_word(clock, at, WORD_HEADER) != PERF_RECORD_SAMPLE ||
            (!clock->begun && time < due))
            continue;
        due = (count && !clock->begun ? due : time) + period;
        count++;
        if (capture_or_null)
            count_sample(clock, at, capture_or_null, period);
    }
    /* A long system call fills the ring. The kernel would report what did not fit only with a later sample,
     * which may never come, so the event's own time tells. */
    const uint64_t now =
        count && head - tail > clock->ring->data_size - MAX_RECORD_BYTES ? time_run(clock) : 0;
    const uint64_t unwritten = now > due ? (now - due) / period + 1 : 0;
    if (unwritten && capture_or_null)
        capture_count(capture_or_null, NULL, 0, unwritten, unwritten * period);
    return count + unwritten;
}

uint64_t perf_clock_close(struct perf_clock *clock, const struct perf_plan *plan) {
    const uint64_t undelivered = clock->ring ? tally_ring(clock, ring_head(clock), plan->period, NULL) : 0;
    if (owns_descriptor(clock))
        close(clock->fd);
    if (clock->ring)
        unmap_ring(clock->ring);
    return undelivered;
}

void perf_clock_take(struct perf_clock *clock, const struct perf_plan *plan, struct recorder *recorder,
                     const ucontext_t *context) {
    if (!clock->ring)
        return;
    if (clock->hurried && !set_full_period(clock, plan)) {
        /* The application has closed our descriptor. Unmapping ends an event that would fire too often. */
        unmap_ring(clock->ring);
        clock->ring = NULL;
        recorder_lose(recorder, EVENT_CPU, 1);
        return;
    }
    uint64_t head = ring_head(clock);
    const uint64_t count = tally_ring(clock, head, plan->period, NULL);
    struct capture capture;
    if (count && capture_interrupted(&capture, recorder, EVENT_CPU, context, count)) {
        /* What fell due during the walk shares its stack. If each led to another walk, a thread whose stack
         * takes longer to walk than the period would never run again. */
        head = ring_head(clock);
        tally_ring(clock, head, plan->period, &capture);
        capture_end(&capture);
    }
    clock->begun = true;
    __atomic_store_n(&clock->ring->data_tail, head, __ATOMIC_RELEASE);
}
