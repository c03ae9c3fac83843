#include "agent/control.h"

#include "agent/feed.h"
#include "agent/queries.h"
#include "agent/schedule.h"
#include "base/channel.h"
#include "base/clock.h"
#include "base/version.h"
#include "base/watcher.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define UPKEEP_PERIOD (100 * MILLISECOND)
#define FILE_PERIOD (400 * MILLISECOND)
#define EXIT_PATIENCE (30 * SECOND)

struct run {
    struct request *owner; /* NULL when no run is on */
    struct watcher *watcher;
    uint64_t started;
    struct schedule schedule;
    struct feed *feed;
    uint64_t file_due; /* when to add to a JFR file next; 0 if there is none */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pid_t profiled_process; /* not a forked child, which must leave its parent's output alone */
static struct java java;
static bool jvm_inspected, shutting_down;
static struct session *session;
static struct run run;

/* Call without the lock, which the watcher may be waiting for. */
static void dispose_of(struct run ended) {
    watcher_end(ended.watcher);
    request_free(ended.owner);
}

static bool deliver(struct session *data, struct request *request, struct error *error) {
    struct profile *profile = session_profile(data, error);
    const bool delivered = profile && request_deliver(request, profile, error);
    profile_free(profile);
    return delivered;
}

static void begin_feed(void) {
    struct error ignored;
    const struct options *options = &run.owner->options;
    const bool to_file = options->file && options->report.format == FORMAT_JFR && !options->report.compressed;
    char *path = to_file ? request_file_path(run.owner, &ignored) : NULL;
    run.feed = options->action == ACTION_COLLECT ? feed_to_channel(session, run.owner->channel)
               : path                            ? feed_to_jfr(session, path, &options->report)
                                                 : NULL;
    run.file_due = run.feed && options->action != ACTION_COLLECT ? clock_now() : 0;
    free(path);
}

/* A JFR file that was begun is always finished. If it could not be added to, it is written anew. */
static bool conclude(const struct run *of, struct session *data, bool wanted, struct error *error) {
    if (feed_end(of->feed, data)) {
        of->owner->files_written++;
        return true;
    }
    return !(wanted || of->file_due) || !request_wants_profile(of->owner) || deliver(data, of->owner, error);
}

static struct run end_run(bool owner_gets_profile) {
    const struct run ended = run;
    run = (struct run){0};
    session_pause(session);
    struct error error;
    if (!conclude(&ended, session, owner_gets_profile, &error))
        request_refuse(ended.owner, &error);
    return ended;
}

/* The watcher's work */

static void write_and_begin_anew(void) {
    struct error error;
    struct session *past = session_split(session, &error);
    if (!past || !conclude(&run, past, true, &error))
        request_refuse(run.owner, &error);
    if (past)
        begin_feed();
    session_free(past);
}

static void add_to_file(void) {
    struct error error;
    run.file_due = clock_now() + FILE_PERIOD;
    if (!feed_flush(run.feed, session, &error) && *error.text)
        log_line(&run.owner->log, LOG_WARN, "%s. The file will be written when the run ends", error.text);
}

static uint64_t samples_so_far(void) {
    uint64_t samples = 0;
    for (unsigned event = 0; event < STORE_EVENTS; event++)
        samples += session->recording->store->totals[event].samples;
    return samples;
}

static struct run serve_collecting_cli(void) {
    struct message message;
    if (!channel_receive(run.owner->channel, 0, &message))
        return end_run(false);
    free(message.body);
    if (message.type != MESSAGE_PROGRESS)
        return end_run(true);
    struct error ignored;
    if (run.feed)
        feed_flush(run.feed, session, &ignored);
    char count[24];
    snprintf(count, sizeof count, "%" PRIu64, samples_so_far());
    return channel_send_text(run.owner->channel, MESSAGE_PROGRESS, count) ? (struct run){0} : end_run(false);
}

static uint64_t on_watcher_step(struct watcher *watcher, void *unused, bool channel_is_readable) {
    (void)unused;
    struct run ended = {0};
    pthread_mutex_lock(&lock);
    if (run.watcher == watcher) {
        session_tend(session);
        const enum due due = schedule_take_due(&run.schedule, clock_now());
        if (due == DUE_END)
            ended = end_run(true);
        else if (due == DUE_LOOP)
            write_and_begin_anew();
        else if (channel_is_readable)
            ended = serve_collecting_cli();
        else if (run.file_due && clock_now() >= run.file_due)
            add_to_file();
    }
    const uint64_t next =
        run.watcher == watcher ? schedule_next(&run.schedule, clock_now() + UPKEEP_PERIOD) : 0;
    pthread_mutex_unlock(&lock);
    dispose_of(ended);
    return next;
}

/* Commands */

static bool inspect_jvm(JavaVM *machine, struct error *error) {
    if (shutting_down)
        return fail(error, "The JVM is exiting");
    if (!jvm_inspected) {
        peek_guard_acquire();
        jvm_inspected = java_locate(&java, machine, error) && hotspot_inspect(&java.vm, java.library, error);
        peek_guard_release();
    }
    return jvm_inspected;
}

static void report_engines(const struct request *request, const struct source_info infos[SOURCE_KINDS]) {
    /* A collecting CLI reads it in the summary. */
    for (unsigned i = 0; i < SOURCE_KINDS && request->options.action != ACTION_COLLECT; i++)
        if (*infos[i].choice)
            log_line(&request->log, LOG_INFO, "%s", infos[i].choice);
}

/* The earlier data is given up only once the new run is under way. */
static bool start(struct request *request, struct error *error) {
    const struct options *options = &request->options;
    if (run.owner)
        return fail(error, "Profiler already started");
    if (!request_check_file(request, error))
        return false;
    struct session *data =
        options->action == ACTION_RESUME && session ? session : session_new(&java, &options->sampling, error);
    struct watcher *watcher = NULL;
    if (data && session_run(data, &options->sampling, error)) {
        const int channel = options->action == ACTION_COLLECT ? request->channel : -1;
        watcher = watcher_start((struct watcher_job){.step = on_watcher_step, .channel = channel}, error);
        if (!watcher)
            session_pause(data);
    }
    if (data != session)
        session_free(watcher ? session : data);
    if (!watcher)
        return false;
    hotspot_request_precise_scopes(java.library);
    session = data;
    profiled_process = getpid();
    run = (struct run){request, watcher, clock_now(),
                       .schedule = schedule_new(options->timeout, options->loop)};
    begin_feed();
    report_engines(request, session->infos);
    request_answer(request, options->quiet ? "" : "Profiling started\n", error);
    if (options->action != ACTION_COLLECT)
        request_detach(request);
    return true;
}

static bool dump(struct request *request, struct error *error) {
    if (!session)
        return fail(error, "Profiler has not started");
    if (request->options.report.threads && !session->settings.by_thread)
        log_line(&request->log, LOG_WARN,
                 "Threads are not kept apart, because the run was started for a format without them");
    return deliver(session, request, error) && request_answer(request, "", error);
}

static uint64_t seconds_running(void) {
    return (clock_now() - run.started) / SECOND;
}

static bool stop(struct request *request, struct run *ended, struct error *error) {
    char answer[96] = "";
    if (run.owner && !request->options.quiet)
        snprintf(answer, sizeof answer,
                 "Profiling stopped after %" PRIu64 " seconds. No dump options specified\n",
                 seconds_running());
    if (run.owner)
        *ended = end_run(run.owner->options.action == ACTION_COLLECT);
    if (request_wants_profile(request))
        return dump(request, error);
    return ended->owner ? request_answer(request, answer, error) : fail(error, "Profiler is not active");
}

static bool check(struct request *request, struct error *error) {
    struct source_info infos[SOURCE_KINDS];
    if (!sources_check(&java, &request->options.sampling, infos, error))
        return false;
    report_engines(request, infos);
    return request_answer(request, "OK\n", error);
}

static bool answer_query(struct request *request, struct error *error) {
    char text[1024] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    if (!out)
        return fail_memory(error);
    const enum action action = request->options.action;
    if (action == ACTION_STATUS && run.owner)
        fprintf(out, "Profiling is running for %" PRIu64 " seconds\n", seconds_running());
    else if (action == ACTION_STATUS)
        fputs("Profiler is not active\n", out);
    else if (action == ACTION_METRICS)
        write_metrics(session, out);
    else if (action == ACTION_LIST)
        write_event_list(&request->options.sampling, out);
    else if (action == ACTION_VERSION)
        fputs(INTERFACE_VERSION, out);
    fclose(out);
    return request_answer(request, text, error);
}

static bool carry_out(JavaVM *machine, struct request *request, struct run *ended, struct error *error) {
    switch (request->options.action) {
    case ACTION_COLLECT:
    case ACTION_START:
    case ACTION_RESUME:
        return inspect_jvm(machine, error) && start(request, error);
    case ACTION_CHECK:
        return inspect_jvm(machine, error) && check(request, error);
    case ACTION_STOP:
        return stop(request, ended, error);
    case ACTION_DUMP:
        return dump(request, error);
    default:
        return answer_query(request, error);
    }
}

bool control_execute(JavaVM *machine, struct request *request) {
    struct run ended = {0};
    struct error error;
    pthread_mutex_lock(&lock);
    const bool done = carry_out(machine, request, &ended, &error);
    const bool kept = run.owner == request;
    pthread_mutex_unlock(&lock);
    dispose_of(ended);
    if (!done)
        request_refuse(request, &error);
    if (!kept)
        request_free(request);
    return done;
}

bool control_execute_while_booting(JavaVM *machine, struct request *request) {
    java.booting = true;
    return control_execute(machine, request);
}

/* The lock's holder may be waiting for a JVM that will never go on, so the wait for it is bounded. */
void control_shut_down(bool jvm_usable) {
    const struct timespec limit =
        to_timespec(clock_read(CLOCK_REALTIME) + (jvm_usable ? EXIT_PATIENCE : SECOND));
    if (getpid() != profiled_process || pthread_mutex_timedlock(&lock, &limit) != 0)
        return;
    java.gone = java.gone || !jvm_usable;
    if (run.owner && run.owner->channel >= 0)
        channel_send(run.owner->channel, MESSAGE_EXITING, NULL, 0);
    const struct run ended = run.owner ? end_run(true) : (struct run){0};
    shutting_down = true;
    java.gone = true;
    pthread_mutex_unlock(&lock);
    dispose_of(ended);
}
