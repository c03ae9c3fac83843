#include "agent/control.h"

#include "agent/delivery.h"
#include "agent/fatal_signals.h"
#include "agent/queries.h"
#include "agent/recompile.h"
#include "base/clock.h"
#include "base/version.h"
#include "jvm/walk_check.h"
#include "perf/transfer.h"
#include "source/read_labels.h"
#include "source/thread_filter.h"
#include "source/thread_slots.h"

#include <inttypes.h>
#include <stdlib.h>

#define NO_JAVA_FRAMES "Java frames are missing. "

struct agent the_agent = {.lock = FAIR_LOCK_INITIALIZER};

static bool inspect_once(struct java *java, struct error *error) {
    if (hotspot_is_present(&java->vm))
        return true;
    *error->text = '\0';
    peek_guard_acquire();
    const bool usable = hotspot_inspect(&java->vm, java->library, error) &&
                        (layout_is_known(&java->vm.layout) || walk_check(java, error));
    peek_guard_release();
    if (!usable)
        *java = (struct java){0};
    snprintf(java->note, sizeof java->note, "%s%.200s", usable ? "" : NO_JAVA_FRAMES, error->text);
    return usable;
}

static bool prepare_for_jvm(struct agent *agent, JavaVM *machine_or_null, struct error *error) {
    if (agent->shutting_down)
        return fail(error, "The %s is exiting", machine_or_null ? "JVM" : "process");
    if (agent->is_confined)
        return fail(error, "The program has a seccomp filter that forbids the agent's system calls");
    return !machine_or_null || agent->java.machine ||
           (java_locate(&agent->java, machine_or_null, error) && run_pause_for(agent, inspect_once, error));
}

static void report_engines(const struct request *request, const struct source_info infos[SOURCE_KINDS]) {
    /* A collecting CLI shows the choice of engine in its summary instead. */
    for (unsigned i = 0; i < SOURCE_KINDS && request->options.action != ACTION_COLLECT; i++)
        if (*infos[i].choice)
            log_line(&request->log, LOG_INFO, "%s", infos[i].choice);
    /* Warn at once, so that a mistyped method does not waste a whole run. While a JVM starts, no class is
     * loaded yet. */
    for (unsigned i = 0; i < SOURCE_KINDS && request->origin == FROM_CLI; i++)
        if (source_kinds[i] == &methods_source && *infos[i].shortfall)
            log_line(&request->log, LOG_WARN, "%s", infos[i].shortfall);
}

static bool begin_with_precise_scopes(struct agent *agent, struct request *request, struct error *error) {
    const struct java *java = &agent->java;
    const bool asked = java->library && hotspot_request_precise_scopes(java->library);
    struct error recompiled = {0};
    if (request->options.sampling.recompile && java->machine && !java->booting)
        recompile_hot_code(agent, request, &recompiled);
    if (!run_begin(agent, request, error)) {
        if (asked)
            hotspot_end_precise_scopes(java->library);
        return false;
    }
    agent->run.asked_for_precise_scopes = asked;
    snprintf(agent->session->recompiled, sizeof agent->session->recompiled, "%.120s", recompiled.text);
    return true;
}

static bool start(struct agent *agent, struct request *request, struct error *error) {
    if (agent->run.owner)
        return fail(error, "Profiler already started");
    if (request->options.action != ACTION_RESUME)
        filter_forget_chosen();
    set_sample_time_origin(request->options.report.tick_origin);
    if (!request_check_file(request, error) || !begin_with_precise_scopes(agent, request, error))
        return false;
    if (!request_is_preloaded(request) && request->file.stream)
        jfr_stream_create(request->file.stream);
    report_engines(request, agent->session->infos);
    if (request->options.dump_when.any)
        incidents_warn(&agent->run.incidents, &request->log);
    if (request->window.path)
        log_line(&request->log, LOG_INFO, "If the process is killed, it leaves its window in %s",
                 request->window.path);
    request_answer(request, request->options.quiet ? "" : "Profiling started\n", error);
    if (request->options.action != ACTION_COLLECT)
        request_detach(request);
    return true;
}

/* The run's own JFR file is only ever added to, since its reader may have it open. */
static bool asks_for_own_jfr(struct agent *agent, struct request *request) {
    const bool has_file = request_writes_files(request),
               wants_text = request->origin == FROM_CALL && !request->memory.reply->refuses_file;
    if (request->options.report.format != FORMAT_JFR || !(has_file || wants_text))
        return false;
    char *path = has_file ? file_sink_path(&request->file, &(struct error){0}) : NULL;
    const bool covered = (path || !has_file) && delivery_covers(agent, path);
    free(path);
    return covered;
}

static bool dump(struct agent *agent, struct request *request, struct error *error) {
    if (!agent->session)
        return fail(error, "Profiler has not started");
    if (asks_for_own_jfr(agent, request))
        return request_answer(request, "", error);
    if (request->options.report.threads && !agent->session->settings.by_thread)
        log_line(&request->log, LOG_WARN,
                 "Threads are not kept apart, because the run was started for a format without them");
    return deliver_profile(agent->session, agent->session->segment, request, false, error) &&
           request_answer(request, "", error);
}

static uint64_t seconds_running(const struct agent *agent) {
    return (clock_now() - agent->run.started) / SECOND;
}

/* A stop that names no output of its own fails if the run's file could not be written. */
static bool check_file_was_written(struct agent *agent, struct request *request, const struct run *ended,
                                   struct error *error) {
    const char *failure = ended->failure.text;
    if (!ended->failure.code)
        return true;
    *agent->pending_warning.text = '\0';
    if (request->options.file || request->options.report.format) {
        log_line(&request->log, LOG_WARN, "%s", failure);
        return true;
    }
    return fail(error, "%s. The run has stopped, and dump can still save its profile to another file",
                failure);
}

static bool stop(struct agent *agent, struct request *request, struct run *ended, struct error *error) {
    const struct request *owner = agent->run.owner;
    char answer[96] = "";
    if (owner && !request->options.quiet)
        snprintf(answer, sizeof answer,
                 "Profiling stopped after %" PRIu64 " seconds. No dump options specified\n",
                 seconds_running(agent));
    if (owner)
        *ended = run_end(agent, owner->options.action == ACTION_COLLECT);
    if (!check_file_was_written(agent, request, ended, error))
        return false;
    if (request->profiles)
        return dump(agent, request, error);
    return owner ? request_answer(request, answer, error) : fail(error, "Profiler is not active");
}

static bool check(const struct agent *agent, struct request *request, struct error *error) {
    struct source_info infos[SOURCE_KINDS];
    const struct sampling_settings settings = run_settings(agent, request);
    const bool borrows = settings.with_helper && !agent->run.owner;
    const bool possible = (!borrows || transfer_begin(settings.helper_socket, error)) &&
                          sources_check(&agent->java, &settings, infos, error);
    if (borrows)
        transfer_end();
    if (!possible)
        return false;
    report_engines(request, infos);
    return request_answer(request, "OK\n", error);
}

static bool answer_query(const struct agent *agent, struct request *request, struct error *error) {
    struct writer answer = {0}, *const out = &answer;
    const enum action action = request->options.action;
    if (action == ACTION_STATUS && agent->run.owner)
        writer_printf(out, "Profiling is running for %" PRIu64 " seconds\n", seconds_running(agent));
    else if (action == ACTION_STATUS)
        writer_add_text(out, "Profiler is not active\n");
    else if (action == ACTION_METRICS)
        write_metrics(agent->session, out);
    else if (action == ACTION_LIST)
        write_event_list(out);
    else if (action == ACTION_VERSION)
        writer_add_text(out, INTERFACE_VERSION);
    char *text = writer_take_text(out);
    const bool answered = text ? request_answer(request, text, error) : fail_memory(error);
    free(text);
    return answered;
}

static bool carry_out(struct agent *agent, JavaVM *machine, struct request *request, struct run *ended,
                      struct error *error) {
    switch (request->options.action) {
    case ACTION_COLLECT:
    case ACTION_START:
    case ACTION_RESUME:
        return prepare_for_jvm(agent, machine, error) && start(agent, request, error);
    case ACTION_CHECK:
        return prepare_for_jvm(agent, machine, error) && check(agent, request, error);
    case ACTION_STOP:
        return stop(agent, request, ended, error);
    case ACTION_DUMP:
        return dump(agent, request, error);
    default:
        return answer_query(agent, request, error);
    }
}

static bool execute(struct agent *agent, JavaVM *machine, bool booting, struct request *request) {
    struct run ended = {0};
    struct error error;
    struct own_work work;
    own_work_begin(&work);
    fair_lock_take(&agent->lock);
    if (machine)
        agent->java.booting = booting;
    if (*agent->pending_warning.text)
        log_line(&request->log, LOG_WARN, "%s", agent->pending_warning.text);
    *agent->pending_warning.text = '\0';
    if (action_starts(request->options.action) && !agent->run.owner)
        thread_slots_pause_caller();
    const bool done = carry_out(agent, machine, request, &ended, &error);
    thread_slots_restore_caller();
    const bool kept = agent->run.owner == request;
    fair_lock_release(&agent->lock);
    run_dispose_of(ended);
    if (!done)
        request_refuse(request, &error);
    if (!kept)
        request_free(request);
    own_work_end(&work);
    return done;
}

bool control_execute(JavaVM *machine_or_null, struct request *request) {
    return execute(&the_agent, machine_or_null, false, request);
}

bool control_execute_while_booting(JavaVM *machine, struct request *request) {
    return execute(&the_agent, machine, true, request);
}

/* A fatal signal on a thread that holds the lock would wait for the watcher in vain. */
static void enter(struct own_work *work) {
    own_work_begin(work);
    fair_lock_take(&the_agent.lock);
}

static void leave(struct own_work *work) {
    fair_lock_release(&the_agent.lock);
    own_work_end(work);
}

uint64_t control_count_samples(void) {
    struct own_work work;
    enter(&work);
    const uint64_t samples = the_agent.session ? segment_samples(the_agent.session->segment) : 0;
    leave(&work);
    return samples;
}

struct jvm_needs control_jvm_needs(void) {
    struct own_work work;
    enter(&work);
    const struct sampling_settings *sampling =
        the_agent.run.owner ? &the_agent.run.owner->options.sampling : NULL;
    const struct jvm_needs needs = {.jvmti = sampling &&
                                             (sampling_needs_jvm(sampling) || *sampling->jdk_recording),
                                    .rewriting = sampling && sampling->methods.count};
    leave(&work);
    return needs;
}

void control_note_unchecked_jvm(unsigned release) {
    struct own_work work;
    enter(&work);
    snprintf(the_agent.java.note, sizeof the_agent.java.note,
             NO_JAVA_FRAMES "sonde does not know JDK %u, and can check it only if the java command starts it",
             release);
    leave(&work);
}

void control_adopt_jvm(void *library, JavaVM *machine_or_null) {
    struct agent *agent = &the_agent;
    struct error error;
    struct own_work work;
    enter(&work);
    if (agent->run.owner && !agent->java.machine) {
        agent->java.library = library;
        agent->java.machine = machine_or_null;
        agent->java.booting = !machine_or_null;
        if (!run_pause_for(agent, inspect_once, &error))
            request_refuse(agent->run.owner, &error);
    }
    leave(&work);
}
