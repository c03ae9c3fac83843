#include "perf/trial.h"

#include "base/array.h"
#include "perf/counter.h"
#include "perf/host.h"
#include "perf/names.h"
#include "perf/parse.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <string.h>

static bool open_silent(struct perf_counter *counter, const struct perf_spec *spec, pid_t tid, int group) {
    struct perf_event_attr attributes = perf_attributes(spec);
    attributes.disabled = group < 0;
    return perf_counter_open(counter, &attributes, tid, group, (struct perf_delivery){0});
}

static bool opens(const struct perf_spec *spec, pid_t tid) {
    struct perf_counter counter;
    if (!open_silent(&counter, spec, tid, -1))
        return false;
    perf_counter_close(&counter);
    return true;
}

static bool is_probe(const struct perf_spec *spec) {
    return spec->kind == PERF_KPROBE || spec->kind == PERF_UPROBE;
}

static bool open_with_fallbacks(struct perf_counter *counter, struct perf_spec *spec, pid_t tid, int group) {
    while (!open_silent(counter, spec, tid, group)) {
        if (errno == EACCES && !spec->modes_given && !spec->exclude_kernel && spec->kind != PERF_IN_KERNEL &&
            !is_probe(spec))
            spec->exclude_kernel = spec->exclude_hv = true;
        else if (spec->most_precise && spec->precision)
            spec->precision--;
        else
            return false;
    }
    return true;
}

static const char *likely_cause(const struct perf_spec *spec, pid_t tid, int cause) {
    struct perf_spec counted = *spec, imprecise = *spec;
    counted.period = imprecise.precision = 0;
    if (perf_is_of_core(&spec->code) && !host_has_core_pmu())
        return "this machine has no hardware PMU, as is usual in a virtual one. Use -e cpu to see where the "
               "time goes";
    if ((cause == EACCES || cause == EPERM) && is_probe(spec))
        return "probes need CAP_SYS_ADMIN in the process itself. A breakpoint, such as -e FUNCTION, does not";
    if (cause == EACCES)
        return "perf events may not watch the kernel here. Run sonde as root with --fdtransfer, or set "
               "sysctl kernel.perf_event_paranoid=1";
    if (cause == EPERM || cause == ENOSYS)
        return "perf events are forbidden here, as by a container's seccomp filter. Run sonde as root with "
               "--fdtransfer, or use -e cpu";
    if (spec->kind == PERF_BREAKPOINT && (cause == ENOSPC || cause == EINVAL))
        return cause == ENOSPC
                   ? "the processor has no more debug registers; x86-64 has four"
                   : "the address must be a multiple of the length, and x86-64 cannot watch reads alone";
    if (is_probe(spec))
        return cause == ENOENT ? "there is no such file or function" : strerror(cause);
    if (spec->precision && opens(&imprecise, tid))
        return "the processor lacks that precision; :P takes the highest that it has";
    if (opens(spec, tid))
        return "it cannot join this group, which may need more counters than the processor has";
    if (opens(&counted, tid))
        return "it can be counted, but not sampled. Let another event sample for it: {cpu-clock,EVENT}:S";
    return cause == ENOENT ? "this machine does not have it; see 'sonde list PID'" : strerror(cause);
}

bool perf_try(struct perf_settings *settings, pid_t tid, char *note, size_t note_size, struct error *error) {
    struct perf_counter counters[MAX_PERF_EVENTS];
    uint32_t opened = 0;
    for (; opened < settings->count; opened++) {
        struct perf_spec *spec = &settings->events[perf_kernel_order(settings, opened)];
        const uint32_t leader = perf_kernel_order(settings, spec->leader);
        if (!open_with_fallbacks(&counters[opened], spec, tid, leader == opened ? -1 : counters[leader].fd)) {
            fail(error, "Cannot open the event %s: %s", spec->name, likely_cause(spec, tid, errno));
            break;
        }
        if (spec->exclude_kernel && !spec->modes_given && spec->access != HW_BREAKPOINT_X)
            snprintf(note, note_size,
                     "Perf events may not watch the kernel here, so what happens in it is not counted "
                     "(--fdtransfer or sysctl kernel.perf_event_paranoid=1 allows it)");
    }
    for (uint32_t i = opened; i-- > 0;)
        perf_counter_close(&counters[i]);
    return opened == settings->count;
}

struct listing {
    pid_t tid;
    struct writer *out;
};

static bool find_nothing(const void *context, const char *name, struct perf_code *code, struct error *hint) {
    (void)context, (void)name, (void)code, (void)hint;
    return false;
}

/* The trial names a probe that does not exist, so that nothing is installed. That works because the kernel
 * checks the permission first. */
static bool works(const struct listing *listing, const char *example) {
    enum { LONG_PERIOD = 1 << 30 };
    struct perf_settings settings = {0};
    struct perf_counter counter;
    struct error ignored;
    if (!perf_parse(&settings, example, &(struct event_dictionary){find_nothing, NULL}, &ignored))
        return false;
    settings.events[0].period = LONG_PERIOD;
    if (!open_with_fallbacks(&counter, settings.events, listing->tid, -1))
        return is_probe(settings.events) && errno == ENOENT;
    perf_counter_close(&counter);
    return true;
}

static void list_name(const char *name, void *context) {
    const struct listing *listing = context;
    if (works(listing, name))
        writer_printf(listing->out, "  %s\n", name);
}

static void list_pmu_event(const char *pmu, const char *event, void *context) {
    char name[PERF_TEXT_BYTES];
    snprintf(name, sizeof name, "%s/%s/", pmu, event);
    list_name(name, context);
}

void perf_list(pid_t tid, bool with_probes, struct writer *out) {
    static const char *const forms[][2] = {{"r11", "rNNN"},
                                           {"cpu/r11/", "PMU/TERMS/"},
                                           {"mem:0x1000", "FUNCTION mem:ADDRESS"},
                                           {"sched:sched_switch", "SYSTEM:TRACEPOINT"},
                                           {"kprobe:no_such_function", "kprobe:FUNCTION"},
                                           {"uprobe:/proc/self/no-such-file+1", "uprobe:FUNCTION"}};
    struct listing listing = {tid, out};
    perf_each_name(list_name, &listing);
    pmu_each_event(list_pmu_event, &listing);
    writer_add_text(out, "Other forms that work:");
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if ((with_probes || !strstr(forms[i][0], "probe:")) && works(&listing, forms[i][0]))
            writer_printf(out, " %s", forms[i][1]);
    writer_add_text(out, "\nCounts for the summary:");
    for (enum tool_event tool = 0; tool < TOOL_EVENTS; tool++)
        writer_printf(out, " %s", tool_event_names[tool]);
    writer_add_char(out, '\n');
}
