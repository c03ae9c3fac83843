#include "source/wall/thread_events.h"

#include "base/array.h"
#include "base/clock.h"
#include "source/perf_registers.h"
#include "source/perf_ring.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* It repeats until the thread is back from a system call, so a shorter one would slow a long call. */
#define ALARM_PERIOD (200 * MICROSECOND)

/* A sample has a header, the kind of registers, and the registers. The record of a switch is a header alone.
 */
enum { WORD_KIND = 1, WORD_REGISTERS, SAMPLE_WORDS = WORD_REGISTERS + COUNT_OF(perf_register_order) };

/* The kernel overwrites a ring that is mapped read-only, so the last record is always there. Hardened
 * services are killed for opening an event, so none is tried under a seccomp filter. */
static bool open_with_ring(struct perf_counter *counter, struct perf_event_attr attributes, pid_t tid) {
    const size_t size = 2 * (size_t)getpagesize();
    attributes.size = sizeof attributes;
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.watermark = true; /* nobody polls the ring, so wake as seldom as possible */
    attributes.wakeup_watermark = (uint32_t)getpagesize();
    if (prctl(PR_GET_SECCOMP) != 0 ||
        !perf_counter_open(counter, &attributes, tid, -1, (struct perf_delivery){0}))
        return false;
    void *ring = mmap(NULL, size, PROT_READ, MAP_SHARED, counter->fd, 0);
    if (ring == MAP_FAILED) {
        perf_counter_close(counter);
        return false;
    }
    counter->ring = ring;
    counter->mapped = size;
    return true;
}

static void close_if_open(struct perf_counter *counter) {
    if (counter->ring)
        perf_counter_close(counter);
}

bool switch_log_open(struct switch_log *log, pid_t tid) {
    const struct perf_event_attr attributes = {.config = PERF_COUNT_SW_CONTEXT_SWITCHES,
                                               .sample_period = 1,
                                               .sample_type = PERF_SAMPLE_REGS_USER,
                                               .sample_regs_user = PERF_REGISTERS_WANTED,
                                               .context_switch = true};
    return open_with_ring(&log->counter, attributes, tid) && perf_counter_drop_descriptor(&log->counter);
}

bool switch_log_works(void) {
    struct switch_log trial = {0};
    const bool works = switch_log_open(&trial, gettid());
    switch_log_close(&trial);
    return works;
}

uint64_t switch_log_position(const struct switch_log *log) {
    return log->counter.ring ? ring_head(&log->counter) : 0;
}

uint64_t switch_log_count(const struct switch_log *log) {
    enum { SWITCH_RECORDS = 2 };
    return switch_log_position(log) / ((SAMPLE_WORDS + SWITCH_RECORDS) * sizeof(uint64_t));
}

bool switch_log_read(const struct switch_log *log, struct registers *registers) {
    const struct perf_counter *counter = &log->counter;
    const uint64_t head = switch_log_position(log), last = head - sizeof(uint64_t),
                   sample = last - SAMPLE_WORDS * sizeof(uint64_t);
    if (head <= SAMPLE_WORDS * sizeof(uint64_t) || record_type(counter, last) != PERF_RECORD_SWITCH ||
        !(record_word(counter, last, 0) >> 32 & PERF_RECORD_MISC_SWITCH_OUT) ||
        record_type(counter, sample) != PERF_RECORD_SAMPLE || record_after(counter, sample) != last ||
        record_word(counter, sample, WORD_KIND) != PERF_SAMPLE_REGS_ABI_64)
        return false;
    for (size_t i = 0; i < COUNT_OF(perf_register_order); i++)
        registers->value[perf_register_order[i]] = record_word(counter, sample, WORD_REGISTERS + i);
    registers->interrupted = true;
    return switch_log_position(log) == head;
}

void switch_log_close(struct switch_log *log) {
    close_if_open(&log->counter);
}

bool cpu_alarm_open(struct cpu_alarm *alarm, pid_t tid, uint64_t token) {
    const struct perf_event_attr attributes = {.config = PERF_COUNT_SW_CPU_CLOCK,
                                               .sample_period = ALARM_PERIOD,
                                               .disabled = true,
                                               .sigtrap = true,
                                               .remove_on_exec = true,
                                               .sig_data = token};
    alarm->last_head = 0;
    return open_with_ring(&alarm->counter, attributes, tid);
}

bool cpu_alarm_switch(const struct cpu_alarm *alarm, bool on) {
    return perf_counter_control(&alarm->counter, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, NULL);
}

/* The load is guarded, since another thread may be closing the alarm. */
bool cpu_alarm_take(struct cpu_alarm *alarm) {
    const uint64_t before = alarm->last_head;
    alarm->last_head =
        peek64((uintptr_t)alarm->counter.ring + offsetof(struct perf_event_mmap_page, data_head));
    return alarm->last_head != before;
}

void cpu_alarm_close(struct cpu_alarm *alarm) {
    close_if_open(&alarm->counter);
}
