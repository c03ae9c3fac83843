/* The engine that reads the gauges in every run, and the other processes and the facts for JFR. */
#include "base/proc.h"
#include "base/watcher.h"
#include "source/environment/facts.h"
#include "source/environment/gauge_reader.h"
#include "source/environment/processes.h"
#include "source/source.h"

#include <stdio.h>
#include <stdlib.h>

/* Most of a script's children have ended by then. */
#define FIRST_READING_WITHOUT_JVM (200 * MILLISECOND)

struct environment {
    struct source source;
    struct recorder *recorder;
    struct gauge_reader gauges;
    struct process_lister processes;
};

static void read_what_is_due(void *context) {
    struct environment *environment = context;
    const struct sampling_settings *settings = &environment->recorder->settings;
    struct recording *recording = recorder_recording(environment->recorder);
    if (settings->with_environment && !recording->facts.count)
        facts_gather(recording, settings->jfr_omissions);
    if (clock_now() >= environment->gauges.due)
        gauges_read(&environment->gauges, recording);
    if (settings->process_interval && clock_now() >= environment->processes.due)
        processes_list(&environment->processes, recording, settings->process_interval);
    snprintf(environment->source.info.shortfall, sizeof environment->source.info.shortfall, "%s",
             environment->processes.is_full
                 ? "There was no room for the later samples of processes; use --loop"
                 : "");
}

/* A native program may count on the lowest free descriptor. */
static void take_readings(struct environment *environment) {
    if (hotspot_is_present(environment->recorder->vm))
        read_what_is_due(environment);
    else
        watcher_run_with_own_descriptors(read_what_is_due, environment);
}

static void maintain(struct source *source) {
    struct environment *environment = (struct environment *)source;
    const uint64_t now = clock_now();
    if (now < environment->gauges.due &&
        (!environment->recorder->settings.process_interval || now < environment->processes.due))
        return;
    take_readings(environment);
}

/* A run that is shorter than the interval gets one pass over the processes. */
static void flush(struct source *source) {
    struct environment *environment = (struct environment *)source;
    const uint64_t now = clock_now(), last = environment->gauges.last.time;
    if (last && (now > last + SECOND / 10 || (environment->recorder->settings.with_environment &&
                                              !recorder_recording(environment->recorder)->facts.count)))
        environment->gauges.due = 0;
    if (!recorder_recording(environment->recorder)->processes.count &&
        now > environment->processes.last_pass + SECOND / 2)
        environment->processes.due = 0;
    maintain(source);
}

static void carry_over(struct source *source, const struct recording *past) {
    struct environment *environment = (struct environment *)source;
    environment->processes.is_full = false;
    if (past->facts.count)
        take_readings(environment);
}

static bool stop(struct source *source) {
    struct environment *environment = (struct environment *)source;
    gauge_reader_clear(&environment->gauges);
    idmap_clear(&environment->processes.cpu_ticks);
    free(environment);
    return true;
}

static struct source *start(const struct java *java, struct recorder *recorder,
                            const struct source_info *info, struct error *error) {
    (void)info;
    struct environment *environment = malloc(sizeof *environment);
    if (!environment) {
        fail_memory(error);
        return NULL;
    }
    const uint64_t due = hotspot_is_present(&java->vm) ? 0 : clock_now() + FIRST_READING_WITHOUT_JVM;
    *environment = (struct environment){{.maintain = maintain, flush, stop, .carry_over = carry_over},
                                        recorder,
                                        {PROC_SELF, .due = due},
                                        .processes.due = due};
    if (hotspot_is_present(&java->vm))
        recorder_recording(recorder)->facts.count = 0; /* a launched JVM had none at first */
    return &environment->source;
}

const struct source_kind environment_source = {sampled_events, NULL, start};
