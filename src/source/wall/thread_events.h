/* The wall clock's two perf events on a thread. Both need the right to watch the kernel, and neither ends a
 * call with EINTR. Opening one gives false if it cannot be had. Zero-initialised is closed. */
#pragma once
#include "native/registers.h"
#include "perf/counter.h"

/* Has the kernel note the thread's registers whenever it leaves a processor. /proc shows them only for a
 * blocked thread, and not for one that has been woken or preempted. It takes no descriptor. */
struct switch_log {
    struct perf_counter counter;
};

/* Whether this process may have them. */
bool switch_log_works(void);

bool switch_log_open(struct switch_log *log, pid_t tid);

/* False if the thread is on a processor, or has not left one yet. */
bool switch_log_read(const struct switch_log *log, struct registers *registers);

/* Changes when the thread takes or leaves a processor. */
uint64_t switch_log_position(const struct switch_log *log);

/* How often the thread has left a processor since the log was opened. */
uint64_t switch_log_count(const struct switch_log *log);

void switch_log_close(struct switch_log *log);

/* While it is on, it sends the thread SIGTRAP, with `token`, after each short stretch of its CPU time. Unlike
 * a timer, it does not wait for the scheduler's tick. */
struct cpu_alarm {
    struct perf_counter counter;
    uint64_t last_head; /* of its ring, at the last cpu_alarm_take */
};

bool cpu_alarm_open(struct cpu_alarm *alarm, pid_t tid, uint64_t token);

/* The next two are signal-safe. The first is false if the program has closed the descriptor. */
bool cpu_alarm_switch(const struct cpu_alarm *alarm, bool on);

/* Whether it has fired since the last call. */
bool cpu_alarm_take(struct cpu_alarm *alarm);

void cpu_alarm_close(struct cpu_alarm *alarm);
