#include "source/environment/gauge_reader.h"

#include "base/cgroup.h"
#include "base/proc.h"
#include "jvm/counters.h"
#include "source/environment/process_stat.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

/* The threads' files, and all the others, each take at most this share of one core. */
enum { REST_FACTOR = 2500, MOST_READINGS = 1 << 12 };

static void set(struct gauge_reading *reading, enum gauge gauge, uint64_t value) {
    reading->values[gauge] = value;
    reading->known |= 1U << gauge;
}

static void read_process(pid_t pid, struct gauge_reading *reading) {
    struct process_stat stat;
    if (!process_stat_read(pid, &stat))
        return;
    set(reading, GAUGE_USER_LOAD, ticks_as_time(stat.fields[STAT_USER_TIME]));
    set(reading, GAUGE_SYSTEM_LOAD, ticks_as_time(stat.fields[STAT_SYSTEM_TIME]));
    set(reading, GAUGE_RESIDENT, stat.fields[STAT_RESIDENT] * getauxval(AT_PAGESZ));
}

/* The first line has the sums, and then each processor has one. */
static void read_machine(struct gauge_reading *reading) {
    enum { IDLE = 3, IO_WAIT = 4, COLUMNS = 8 };
    struct line_reader lines = {.fd = open("/proc/stat", O_RDONLY | O_CLOEXEC)};
    char *at = line_reader_next(&lines);
    uint64_t busy = 0;
    for (unsigned i = 0; at && i < COLUMNS; i++) {
        const uint64_t ticks = strtoull(at + strcspn(at, " "), &at, 10);
        busy += i == IDLE || i == IO_WAIT ? 0 : ticks;
    }
    if (busy)
        set(reading, GAUGE_MACHINE_LOAD, ticks_as_time(busy));
    for (reading->processors = 0; (at = line_reader_next(&lines)) != NULL && strncmp(at, "cpu", 3) == 0;)
        reading->processors++;
    line_reader_close(&lines);
}

static void read_quota(struct gauge_reader *reader, struct gauge_reading *reading) {
    const struct cpu_quota quota = cgroup_cpu_quota(reader->pid);
    const bool goes_on = reader->last.known >> GAUGE_QUOTA & 1 && quota.throttled > reader->throttled;
    if (quota.millicores) {
        set(reading, GAUGE_QUOTA, quota.millicores);
        set(reading, GAUGE_THROTTLED,
            reading->values[GAUGE_THROTTLED] + (goes_on ? quota.throttled - reader->throttled : 0));
    }
    reader->throttled = quota.throttled;
}

/* The kernel has no sum for the process. When a thread ends, its waiting time since the last pass is lost. */
static void read_threads(struct gauge_reader *reader, struct gauge_reading *reading) {
    pid_list threads = {0};
    struct idmap delays = {0};
    proc_list_ids(proc_path(reader->pid, "task").text, &threads);
    for (uint32_t i = 0; i < threads.count; i++) {
        char *text = read_whole_file(proc_thread_path(reader->pid, threads.items[i], "schedstat").text, NULL);
        const char *second = text ? strchr(text, ' ') : NULL;
        const uint32_t delay = second ? (uint32_t)(strtoull(second, NULL, 10) / MICROSECOND) : 0;
        uint32_t before = 0;
        idmap_get(&reader->delays, (uint64_t)threads.items[i], &before);
        if (second && idmap_put(&delays, (uint64_t)threads.items[i], delay))
            set(reading, GAUGE_READY,
                reading->values[GAUGE_READY] +
                    (delay - before <= INT32_MAX ? delay - before : 0) * MICROSECOND);
        free(text);
    }
    idmap_clear(&reader->delays);
    reader->delays = delays;
    ARRAY_FREE(&threads);
}

/* Drops every second reading in the older half. The readings are running sums, so no time is lost. */
static void thin(struct recording *recording) {
    struct gauge_reading *all = recording->readings.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < recording->readings.count; i++)
        if (i % 2 == 0 || i >= recording->readings.count / 2 || all[i].is_first || all[i + 1].is_first)
            all[kept++] = all[i];
    recording->readings.count = kept;
}

void gauges_read(struct gauge_reader *reader, struct recording *recording) {
    const struct hotspot *vm = recording->walker.vm;
    const uint64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct gauge_reading reading = reader->last;
    reading.is_first = !reader->last.time;
    reading.time = clock_now();
    reading.known = 0;
    read_process(reader->pid, &reading);
    read_machine(&reading);
    read_quota(reader, &reading);
    const struct heap_sizes heap = hotspot_is_present(vm) ? jvm_heap_sizes(vm) : (struct heap_sizes){0};
    if (heap.committed) {
        set(&reading, GAUGE_HEAP_COMMITTED, heap.committed);
        set(&reading, GAUGE_HEAP_USED, heap.used);
    }
    const uint64_t between = clock_read(CLOCK_THREAD_CPUTIME_ID),
                   rest = reading.is_first ? 0 : (between - began) * REST_FACTOR;
    reader->due = reading.time + (rest > SECOND ? rest : SECOND) - SECOND / 20;
    if (reading.time >= reader->threads_due) {
        read_threads(reader, &reading);
        reader->threads_due = reading.time + (clock_read(CLOCK_THREAD_CPUTIME_ID) - between) * REST_FACTOR;
    }
    if (recording->readings.count >= MOST_READINGS)
        thin(recording);
    reader->last.is_first = true;
    if (reading.known >> GAUGE_RESIDENT & 1 &&
        (recording->readings.count || reading.is_first || ARRAY_PUSH(&recording->readings, reader->last)))
        (void)ARRAY_PUSH(&recording->readings, reading);
    reader->last = reading;
}

void gauge_reader_clear(struct gauge_reader *reader) {
    idmap_clear(&reader->delays);
}
