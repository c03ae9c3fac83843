#include "perf/host.h"

#include "base/array.h"
#include "base/text.h"

#include <glob.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((format(printf, 3, 0))) static struct host_path join(const char *root, const char *folder,
                                                                   const char *format, va_list arguments) {
    struct host_path path;
    const size_t size = (size_t)snprintf(path.text, sizeof path.text, "%.255s/%s/", root, folder);
    vsnprintf(path.text + size, sizeof path.text - size, format, arguments);
    return path;
}

struct host_path pmu_path(const char *format, ...) {
    const char *root = secure_getenv("SYSFS_PATH");
    va_list arguments;
    va_start(arguments, format);
    const struct host_path path = join(root ? root : "/sys", "bus/event_source/devices", format, arguments);
    va_end(arguments);
    return path;
}

struct host_path tracepoint_path(const char *format, ...) {
    const char *root = access("/sys/kernel/tracing/events", R_OK) == 0         ? "/sys/kernel/tracing"
                       : access("/sys/kernel/debug/tracing/events", R_OK) == 0 ? "/sys/kernel/debug/tracing"
                                                                               : NULL;
    va_list arguments;
    va_start(arguments, format);
    const struct host_path path = root ? join(root, "events", format, arguments) : (struct host_path){""};
    va_end(arguments);
    return path;
}

bool host_read(struct host_path path, char text[PERF_TEXT_BYTES]) {
    FILE *file = fopen(path.text, "re");
    const bool read = file && fgets(text, PERF_TEXT_BYTES, file);
    if (file)
        fclose(file);
    text[read ? strcspn(text, "\n") : 0] = '\0';
    return read;
}

bool host_read_number(struct host_path path, uint32_t *number) {
    char text[PERF_TEXT_BYTES];
    if (!host_read(path, text))
        return false;
    *number = (uint32_t)strtoul(text, NULL, 10);
    return true;
}

/* Where there are several kinds of core, and on ARM, each such PMU has a list of its processors. */
bool host_has_core_pmu(void) {
    glob_t found;
    const bool has_list = glob(pmu_path("*/cpus").text, 0, NULL, &found) == 0;
    globfree(&found);
    return has_list || access(pmu_path("cpu").text, F_OK) == 0;
}

void pmu_each_event(void (*visit)(const char *pmu, const char *event, void *context), void *context) {
    glob_t found = {0};
    glob(pmu_path("*/events/*").text, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *event = file_name_of(found.gl_pathv[i]);
        found.gl_pathv[i][event - found.gl_pathv[i] - (ptrdiff_t)strlen("/events/")] = '\0';
        if (!strchr(event, '.')) /* such as NAME.unit */
            visit(file_name_of(found.gl_pathv[i]), event, context);
    }
    globfree(&found);
}

/* A format is a field and its bits, as in "config:0-7,32-35". */
enum term_result pmu_set_term(const char *pmu, const char *term, uint64_t value, struct perf_code *code) {
    static const char *const fields[PERF_CONFIGS] = {"config", "config1", "config2"};
    char format[PERF_TEXT_BYTES];
    if (!host_read(pmu_path("%s/format/%s", pmu, term), format))
        snprintf(format, sizeof format, "%s:0-63", term);
    char *at = strchr(format, ':');
    if (!at)
        return TERM_UNKNOWN;
    *at = '\0';
    size_t field = 0;
    while (field < PERF_CONFIGS && strcmp(format, fields[field]) != 0)
        field++;
    if (field == PERF_CONFIGS)
        return TERM_UNKNOWN;
    do {
        const unsigned long first = strtoul(at + 1, &at, 10),
                            last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        for (unsigned long bit = first; bit <= last && bit < 64; bit++, value >>= 1)
            code->config[field] = (code->config[field] & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
    } while (*at == ',');
    return value ? TERM_TOO_LARGE : TERM_SET;
}
