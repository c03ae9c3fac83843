/* The engine that times the JVM's safepoints, in every run. For its crash reports, the VM thread formats a
 * line before each operation and another after it. So libjvm's import of vsnprintf is redirected, which needs
 * neither JVMTI nor symbols, and costs the program's threads nothing. */
#include "source/pause/pauses.h"

#include "base/text.h"
#include "jvm/counters.h"
#include "jvm/safepoints.h"
#include "native/imports.h"
#include "source/pause/arrivals.h"
#include "source/source.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

enum { NAME_BYTES = 96, FIRST_WITH_SEPARATE_TIMES = 13 /* before, `stopped` includes `waited` */ };

/* The JVM's own counters, each NULL if it has none. */
struct counters {
    const volatile uint64_t *stopped, *waited; /* nanoseconds */
    const char *cause, *last_cause;
};

/* As the VM thread's present operation began. */
struct operation {
    uint64_t start, stopped, waited;
    uint32_t count, collections;
    char name[NAME_BYTES];
};

static struct pauses {
    struct source source;
    struct recorder *recorder;
    const struct hotspot *vm;
    unsigned tries_left; /* to find the count */
    _Atomic bool has_arrivals;
    struct counters counters;
    struct operation operation; /* it has no start between two */
} running;

static struct gate gate;
static const volatile uint32_t *_Atomic count;
static _Atomic pthread_t vm_thread;

uint32_t pause_count(void) {
    return count ? *count : 0;
}

static uint64_t value_of(const volatile uint64_t *counter_or_null) {
    return counter_or_null ? *counter_or_null : 0;
}

static void begin_operation(struct pauses *pauses, const char *name) {
    struct operation *operation = &pauses->operation;
    if (operation->start && pause_count() % 2) /* one within another */
        return;
    arrivals_begin();
    *operation = (struct operation){.stopped = value_of(pauses->counters.stopped),
                                    value_of(pauses->counters.waited),
                                    pause_count(),
                                    .collections = heap_collections(pauses->recorder->vm)};
    memccpy(operation->name, name, '\0', sizeof operation->name - 1);
    operation->start = clock_now();
}

/* The pauses of a concurrent cycle do not count as collections. */
static bool is_of_collector(const char *operation) {
    static const char *const starts[] = {"G1",         "CGC_", "CMS_",   "Z",        "X",
                                         "Shenandoah", "Gen",  "Serial", "Parallel", "CollectFor"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(operation, starts[i]))
            return !starts_with(operation, "Zombie");
    return false;
}

static void add_cause(const struct pauses *pauses, bool has_collected, char name[NAME_BYTES]) {
    const struct counters *counters = &pauses->counters;
    const char *cause = counters->cause && !starts_with(counters->cause, "No GC") ? counters->cause
                        : has_collected                                           ? counters->last_cause
                                                                                  : NULL;
    const size_t size = strlen(name);
    if (cause && !starts_with(cause, "No GC") && !strchr(name, '('))
        snprintf(name + size, NAME_BYTES - size, " (%s)", cause);
}

static void end_operation(struct pauses *pauses) {
    struct operation *operation = &pauses->operation;
    const struct counters *counters = &pauses->counters;
    const uint64_t start = operation->start, stopped = value_of(counters->stopped) - operation->stopped,
                   waited = value_of(counters->waited) - operation->waited,
                   duration =
                       !stopped ? clock_now() - start
                                : stopped + (pauses->recorder->vm->layout.release >= FIRST_WITH_SEPARATE_TIMES
                                                 ? waited
                                                 : 0);
    if (!start || pause_count() % 2)
        return;
    operation->start = 0;
    if (pause_count() == operation->count) { /* a handshake, which stops one thread at a time */
        arrivals_end(NULL, 0, 0);
        return;
    }
    const bool has_collected = heap_collections(pauses->recorder->vm) != operation->collections,
               is_gc = is_of_collector(operation->name);
    if (is_gc)
        add_cause(pauses, has_collected, operation->name);
    struct capture capture;
    if (capture_interval(&capture, pauses->recorder, is_gc ? EVENT_GC : EVENT_SAFEPOINT, NULL)) {
        capture.began = start;
        capture_count(&capture, &(raw_frame){capture_name(&capture, operation->name)}, 1, 0, duration);
        capture_end(&capture);
    }
    arrivals_end(operation->name, start, waited);
}

static bool announces_operation(const char *format) {
    return starts_with(format, "Executing") && strstr(format, "VM operation: ");
}

static bool is_of_interest(const char *format) {
    return *format == 'E' ? announces_operation(format)
                          : pthread_equal(pthread_self(), vm_thread) && strcmp(format, " done") == 0;
}

/* Returns the length unchanged. */
static int read_line(const char *format, const char *line, int length) {
    struct pauses *pauses = gate_enter(&gate);
    if (!pauses)
        return length;
    const int saved_errno = errno;
    const char *colon = *format == 'E' && length > 0 && line ? strstr(line, ": ") : NULL;
    if (colon) {
        vm_thread = pthread_self();
        begin_operation(pauses, colon + 2);
    } else if (*format != 'E') {
        end_operation(pauses);
    }
    gate_leave(&gate);
    errno = saved_errno;
    return length;
}

static int (*real_print)(char *out, size_t size, const char *format, va_list arguments);
static int (*real_checked_print)(char *out, size_t size, int flag, size_t room, const char *format,
                                 va_list arguments);

static int on_print(char *out, size_t size, const char *format, va_list arguments) {
    return is_of_interest(format) ? read_line(format, out, real_print(out, size, format, arguments))
                                  : real_print(out, size, format, arguments);
}

static int on_checked_print(char *out, size_t size, int flag, size_t room, const char *format,
                            va_list arguments) {
    return is_of_interest(format)
               ? read_line(format, out, real_checked_print(out, size, flag, room, format, arguments))
               : real_checked_print(out, size, flag, room, format, arguments);
}

static bool redirect(const struct hotspot *vm, bool to_us) {
    if (!real_print) {
        real_checked_print = (__typeof__(real_checked_print))dlsym(RTLD_DEFAULT, "__vsnprintf_chk");
        real_print = (__typeof__(real_print))dlsym(RTLD_DEFAULT, "vsnprintf");
    }
    const bool plain = imports_toggle_within(vm->address_in_libjvm, "vsnprintf", (uintptr_t)real_print,
                                             (uintptr_t)on_print, to_us),
               checked = real_checked_print && imports_toggle_within(vm->address_in_libjvm, "__vsnprintf_chk",
                                                                     (uintptr_t)real_checked_print,
                                                                     (uintptr_t)on_checked_print, to_us);
    return plain || checked;
}

static bool stop(struct source *source) {
    const struct pauses *pauses = (struct pauses *)source;
    redirect(pauses->recorder->vm, false);
    const bool is_idle = gate_replace(&gate, NULL);
    return arrivals_stop() && is_idle;
}

static event_set events(const struct java *java, const struct sampling_settings *settings) {
    return hotspot_is_present(&java->vm) || settings->windows.is_ttsp ? sampled_events(java, settings) : 0;
}

static struct counters find_counters(const struct hotspot *vm) {
    const struct perf_data all = jvm_counters(vm);
    return (struct counters){(const void *)perf_data_find(all, "sun.rt.safepointTime").data,
                             (const void *)perf_data_find(all, "sun.rt.safepointSyncTime").data,
                             perf_data_find(all, "sun.gc.cause").data,
                             perf_data_find(all, "sun.gc.lastCause").data};
}

/* Returns why pauses cannot be recorded, or NULL. */
static const char *prepare(const struct hotspot *vm, struct recorder *recorder) {
    if (!hotspot_is_present(vm))
        return "this process has no JVM";
    if (!count)
        count = (const void *)safepoints_find_counter(vm, recorder_recording(recorder)->modules);
    if (!count)
        return "libjvm has no symbols, and -Xcheck:jni or a debugger is in use. Install the JDK's debug "
               "symbols, from its -dbg or -debuginfo package";
    if (!flag_is_on(&vm->layout, "LogEvents", true))
        return "the JVM runs with -XX:-LogEvents";
    running.counters = find_counters(vm);
    gate_open(&gate, &running);
    return redirect(vm, true) ? NULL : "another tool has redirected the JVM's calls of vsnprintf";
}

static bool is_safepoint_awaited(void) {
    return running.has_arrivals && arrivals_are_awaited();
}

static bool stop_nothing(struct source *source) {
    (void)source;
    return gate_replace(&gate, NULL);
}

/* NULL if nothing is in the way. */
static const char *begin_watching(void) {
    struct source *source = &running.source;
    const char *obstacle = prepare(running.vm, running.recorder);
    source->stop = obstacle ? stop_nothing : stop;
    snprintf(source->info.shortfall, sizeof source->info.shortfall, "%s%s",
             obstacle ? "Pauses are not recorded, because " : "", obstacle ? obstacle : "");
    if (!obstacle && running.recorder->settings.windows.is_ttsp) {
        arrivals_start(running.recorder);
        running.has_arrivals = true;
    }
    return obstacle;
}

static void maintain(struct source *source) {
    (void)source;
    if (count || !running.tries_left)
        return;
    running.tries_left--;
    begin_watching();
}

/* A launched program has no JVM at first. And a JVM that is still starting has yet to make the code that
 * shows where its count is, so a libjvm without symbols is tried again. */
static struct source *start(const struct java *java, struct recorder *recorder,
                            const struct source_info *info, struct error *error) {
    enum { TRIES_WHILE_BOOTING = 20 };
    const struct window_settings *windows = &recorder->settings.windows;
    const bool has_jvm = hotspot_is_present(&java->vm);
    running = (struct pauses){{.maintain = maintain}, .recorder = recorder, .vm = &java->vm};
    const char *obstacle = begin_watching();
    running.tries_left = has_jvm && java->booting && !count ? TRIES_WHILE_BOOTING : 0;
    if (obstacle && windows->is_ttsp && has_jvm && !running.tries_left) {
        stop_nothing(&running.source);
        fail(error, "Cannot watch safepoints: %s", obstacle);
        return NULL;
    }
    if (windows->is_ttsp && !windows->nostop) {
        recorder->is_in_window = is_safepoint_awaited;
        snprintf(running.source.info.choice, sizeof info->choice,
                 "Samples were taken only while a safepoint waited for threads");
    }
    return &running.source;
}

const struct source_kind pause_source = {events, NULL, start};
