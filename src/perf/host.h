/* Reads this machine's descriptions of events: PMUs in sysfs, and tracepoints in tracefs. */
#pragma once
#include "perf/nearest.h"

#include <stddef.h>

struct host_path {
    char text[4 * PERF_TEXT_BYTES];
};

/* A path in sysfs's folder of PMUs. As in perf, the variable SYSFS_PATH replaces /sys. */
struct host_path pmu_path(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A path in tracefs's folder of events. Empty if tracefs is not mounted, or may not be read. */
struct host_path tracepoint_path(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The file's first line. */
bool host_read(struct host_path path, char text[PERF_TEXT_BYTES]);
bool host_read_number(struct host_path path, uint32_t *number);

/* Whether the processor's own counters are available. Many virtual machines lack them. */
bool host_has_core_pmu(void);

/* The name of an x86 processor's PMU, or of the one for its large cores. It need not exist. */
const char *host_core_pmu(void);

/* Visits the events that the PMUs name. */
void pmu_each_event(void (*visit)(const char *pmu, const char *event, void *context), void *context);

enum term_result { TERM_SET, TERM_UNKNOWN, TERM_TOO_LARGE };

/* Spreads a value over the bits that the PMU's format gives the term. */
enum term_result pmu_set_term(const char *pmu, const char *term, uint64_t value, struct perf_code *code);
