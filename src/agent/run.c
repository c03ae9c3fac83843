#include "agent/run.h"

#include "agent/window.h"
#include "base/clock.h"
#include "base/proc.h"
#include "resolve/kernel_names.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define UPKEEP_PERIOD (100 * MILLISECOND)
#define FEED_PERIOD (400 * MILLISECOND)

void run_dispose_of(struct run ended) {
    watcher_end(ended.watcher);
    request_free(ended.owner);
}

bool run_deliver(struct session *data, struct request *request, struct error *error) {
    if (!data->events)
        return fail(error, "Allocations and locks are sampled only in a JVM that the java command starts");
    struct profile *profile = window_profile(data, error);
    if (profile && request->channel < 0 && !request_is_launched(request)) {
        kernel_names_add(profile, data->recording->symbols);
        if (request->options.report.style.lines)
            profile_explain_lines(profile);
    }
    const bool delivered = profile && request_deliver(request, profile, error);
    profile_free(profile);
    return delivered;
}

static uint64_t samples_in(const struct session *session) {
    uint64_t samples = 0;
    for (; session; session = session->earlier)
        for (unsigned event = 0; event < STORE_EVENTS; event++)
            samples += session->recording->store->totals[event].samples;
    return samples;
}

static bool has_losses(const struct session *session) {
    for (unsigned event = 0; event < STORE_EVENTS; event++)
        if (session->recording->store->totals[event].lost)
            return true;
    return false;
}

/* Most of a script's children are over before their first sample, and should leave nothing. */
static bool is_of_no_interest(const struct request *request, const struct session *data) {
    return (request->in_descendant || request_is_launched(request)) && !samples_in(data) && !has_losses(data);
}

static void begin_feed(struct agent *agent) {
    struct run *run = &agent->run;
    struct error ignored;
    const struct options *options = &run->owner->options;
    if (options->sampling.window)
        return; /* a feed would keep what the window drops */
    const bool to_file = options->file && options->report.format == FORMAT_JFR && !options->report.compressed;
    const bool cli_asks = options->action == ACTION_COLLECT;
    char *path = to_file ? request_file_path(run->owner, &ignored) : NULL;
    run->feed = cli_asks || request_is_launched(run->owner) || (to_file && run->owner->relay.wanted)
                    ? feed_to_cli(agent->session, run->owner)
                : path ? feed_to_jfr(agent->session, path, &options->report)
                       : NULL;
    run->feed_due = run->feed && !cli_asks ? clock_now() : 0;
    free(path);
}

/* A native program may count on the lowest free descriptor, or dup2 onto one that we have just opened. A JVM
 * does neither. */
static void spare_descriptors(const struct agent *agent, const struct request *owner,
                              void (*work)(void *context), void *context) {
    if (owner->preloaded && (owner->options.file || request_is_launched(owner)) &&
        !hotspot_is_present(&agent->java.vm) && watcher_has_thread(gettid()))
        watcher_run_apart(work, context);
    else
        work(context);
}

struct conclusion {
    const struct run *of;
    struct session *data;
    bool wanted, done;
    struct error error;
};

/* A JFR file that was begun is always finished. If it could not be added to, it is written anew. */
static void conclude(void *context) {
    struct conclusion *end = context;
    const struct run *of = end->of;
    struct session *data = end->data;
    const bool skipped = is_of_no_interest(of->owner, data);
    symbol_cache_enter(data->recording->symbols); /* what the feed has read also serves the profile */
    const bool written = feed_end(of->feed, data, !skipped && data->events);
    of->owner->files_written += written;
    end->done = written || skipped || !(end->wanted || of->feed_due) || !request_wants_profile(of->owner) ||
                run_deliver(data, of->owner, &end->error);
    symbol_cache_leave(data->recording->symbols);
}

static void tell(struct agent *agent, const struct request *owner, enum log_level level, const char *text) {
    if (owner->from_cli && !owner->options.log)
        fail(&agent->untold, "%s", text);
    log_line(&owner->log, level, "%s", text);
}

/* A disk stays full for many loops, and is told of in the first. */
static bool is_new_trouble(struct run *run, const struct error *error) {
    const char *colon = strrchr(error->text, ':'), *cause = colon ? colon : error->text;
    const bool is_new = strncmp(run->trouble, cause, sizeof run->trouble - 1) != 0;
    snprintf(run->trouble, sizeof run->trouble, "%.*s", (int)sizeof run->trouble - 1, cause);
    return is_new;
}

static void account_for_profile(struct agent *agent, struct run *run, const struct error *failure_or_null) {
    struct request *owner = run->owner;
    if (failure_or_null && (owner->channel >= 0 || request_is_launched(owner))) {
        request_refuse(owner, failure_or_null);
        return;
    }
    if (failure_or_null) {
        run->profiles_lost++;
        if (is_new_trouble(run, failure_or_null))
            tell(agent, owner, LOG_ERROR, failure_or_null->text);
        return;
    }
    if (owner->last_file_is_empty)
        return; /* which a full disk takes too */
    char news[160];
    snprintf(news, sizeof news, "Profiles are written again, after %lu were lost%s", run->profiles_lost,
             run->trouble);
    if (run->profiles_lost)
        tell(agent, owner, LOG_WARN, news);
    run->profiles_lost = 0;
    *run->trouble = '\0';
}

/* A loop's last piece belongs with the others, and a window's JFR file is finished like any other. */
static bool file_is_always_due(const struct options *options) {
    return when_is_set(options->loop) ||
           (options->sampling.window && options->file && options->report.format == FORMAT_JFR);
}

struct run run_end(struct agent *agent, bool owner_gets_profile) {
    struct run ended = agent->run;
    agent->run = (struct run){0};
    session_pause(agent->session);
    struct conclusion end = {&ended, agent->session,
                             .wanted = owner_gets_profile || file_is_always_due(&ended.owner->options)};
    spare_descriptors(agent, ended.owner, conclude, &end);
    account_for_profile(agent, &ended, end.done ? NULL : &end.error);
    agent->watcher_clock = 0;
    return ended;
}

struct flush {
    struct agent *agent;
    bool done;
    struct error error;
};

static void flush_feed(void *context) {
    struct flush *flush = context;
    flush->done = feed_flush(flush->agent->run.feed, flush->agent->session, &flush->error);
}

/* A CLI that missed a piece gets the whole profile in the end. */
static void flush_to_launcher(void *context) {
    struct flush *flush = context;
    flush_feed(flush);
    flush->done = flush->done || launcher_is_there(&flush->agent->run.owner->launcher);
}

/* False if nobody is left to take the data. */
static bool pass_on_news(struct agent *agent) {
    struct run *run = &agent->run;
    if (!agent->session->events || is_of_no_interest(run->owner, agent->session))
        return true;
    run->feed_due = clock_now() + FEED_PERIOD;
    struct flush flush = {.agent = agent};
    if (request_is_launched(run->owner)) {
        watcher_run_apart(flush_to_launcher, &flush);
        return flush.done;
    }
    spare_descriptors(agent, run->owner, flush_feed, &flush);
    if (!flush.done && *flush.error.text && is_new_trouble(run, &flush.error)) {
        struct error warning;
        fail(&warning, "%s. It will be tried again when the profile ends", flush.error.text);
        tell(agent, run->owner, LOG_WARN, warning.text);
    }
    return true;
}

struct run run_suspend(struct agent *agent) {
    const struct run stopped = {.watcher = agent->run.watcher};
    agent->run.watcher = NULL;
    /* Stopping frees memory of the first thread's, whose malloc a handler that calls _exit may have
     * interrupted. The engines can simply end with the process, unless a JFR file needs what they hold. */
    if (agent->departure != LEAVING_FOR_GOOD ||
        (agent->run.feed_due && !request_is_launched(agent->run.owner)))
        session_pause(agent->session);
    const bool is_leaving = agent->departure != STAYING;
    struct request *owner = agent->run.owner;
    struct error error;
    /* A launching CLI may be out of reach afterwards, in another network namespace. */
    if (agent->run.feed_due && !request_is_launched(owner))
        pass_on_news(agent);
    else if ((is_leaving || request_is_launched(owner)) && request_wants_profile(owner) &&
             !is_of_no_interest(owner, agent->session) &&
             (agent->departure == LEAVING_FOR_GOOD || samples_in(agent->session)) &&
             !run_deliver(agent->session, owner, &error))
        request_refuse(owner, &error);
    agent->watcher_clock = 0;
    return stopped;
}

/* The watcher's work */

static void announce_period(const struct request *owner) {
    const int launcher = request_is_launched(owner) ? launcher_connect(&owner->launcher) : -1;
    if (launcher >= 0 || owner->channel >= 0)
        channel_send(launcher >= 0 ? launcher : owner->channel, MESSAGE_PERIOD, NULL, 0);
    if (launcher >= 0)
        close(launcher);
}

static void conclude_period(void *context) {
    const struct conclusion *end = context;
    if (!is_of_no_interest(end->of->owner, end->data))
        announce_period(end->of->owner);
    conclude(context);
}

static void hand_over_past(struct agent *agent, struct session *past) {
    struct symbol_cache *symbols = past->recording->symbols;
    struct conclusion end = {&agent->run, past, .wanted = true};
    symbol_cache_enter(symbols);
    spare_descriptors(agent, agent->run.owner, conclude_period, &end);
    account_for_profile(agent, &agent->run, end.done ? NULL : &end.error);
    symbol_cache_hand_on(symbols, agent->session->recording->symbols);
    symbol_cache_leave(symbols);
}

static void write_and_begin_anew(struct agent *agent) {
    struct error error;
    struct session *past = session_split(agent->session, &error);
    struct request *owner = agent->run.owner;
    if (!past) {
        request_refuse(owner, &error);
        return;
    }
    hand_over_past(agent, past);
    owner->launcher.run = clock_now(); /* to a launching CLI, each period is a run */
    begin_feed(agent);
    session_free(past);
}

static struct run serve_collecting_cli(struct agent *agent) {
    const struct run *run = &agent->run;
    struct message message;
    if (!channel_receive(run->owner->channel, 0, &message))
        return run_end(agent, false);
    free(message.body);
    if (message.type != MESSAGE_PROGRESS)
        return run_end(agent, true);
    struct error ignored;
    if (run->feed)
        feed_flush(run->feed, agent->session, &ignored);
    char count[24];
    snprintf(count, sizeof count, "%" PRIu64, samples_in(agent->session));
    return channel_send_text(run->owner->channel, MESSAGE_PROGRESS, count) ? (struct run){0}
                                                                           : run_end(agent, false);
}

/* A program whose first thread has called pthread_exit ends with its last thread, which must not wait for us.
 * The first is still counted then, but has lost its links in /proc. */
static bool only_our_threads_are_left(const struct agent *agent) {
    char start;
    return !hotspot_is_present(&agent->java.vm) && proc_count_own_threads() == watcher_thread_count() + 1 &&
           readlink("/proc/self/exe", &start, 1) < 0 && errno == ENOENT;
}

static struct run do_what_is_due(struct agent *agent, bool channel_is_readable) {
    struct run *run = &agent->run;
    session_tend(agent->session);
    window_advance(agent->session);
    const enum due due = schedule_take_due(&run->schedule, clock_now());
    if (due == DUE_END || only_our_threads_are_left(agent))
        return run_end(agent, true);
    if (due == DUE_LOOP)
        write_and_begin_anew(agent);
    if (channel_is_readable)
        return serve_collecting_cli(agent);
    if (run->feed_due && clock_now() >= run->feed_due && !pass_on_news(agent))
        return run_end(agent, false);
    return (struct run){0};
}

static uint64_t on_watcher_step(struct watcher *watcher, void *context, bool channel_is_readable) {
    struct agent *agent = context;
    struct run ended = {0};
    pthread_mutex_lock(&agent->lock);
    if (agent->run.watcher == watcher)
        ended = agent->departure != STAYING ? run_suspend(agent) : do_what_is_due(agent, channel_is_readable);
    const uint64_t next =
        agent->run.watcher == watcher ? schedule_next(&agent->run.schedule, clock_now() + UPKEEP_PERIOD) : 0;
    pthread_mutex_unlock(&agent->lock);
    run_dispose_of(ended);
    return next;
}

/* Starting */

/* A preloaded run may meet its JVM later. */
static bool start_engines(struct agent *agent, struct session *data, const struct request *request,
                          struct error *error) {
    struct sampling_settings settings = request->options.sampling;
    if (!agent->java.machine && (request->preloaded || settings.everything))
        settings.with_alloc = settings.with_live = settings.with_locks = false;
    return session_run(data, &settings, error);
}

static struct watcher *start_watched(struct agent *agent, struct session *data, const struct request *request,
                                     struct error *error) {
    if (!start_engines(agent, data, request, error))
        return NULL;
    if (agent->process != getpid())
        sem_init(&agent->bell, 0, 0);
    agent->departure = STAYING;
    struct watcher *watcher = watcher_start(
        (struct watcher_job){.step = on_watcher_step,
                             .context = agent,
                             .bell = &agent->bell,
                             .channel = request->options.action == ACTION_COLLECT ? request->channel : -1},
        error);
    if (!watcher) {
        session_pause(data);
        return NULL;
    }
    agent->watcher_clock = watcher_cpu_clock(watcher);
    agent->process = getpid();
    return watcher;
}

bool run_begin(struct agent *agent, struct request *request, struct error *error) {
    const struct options *options = &request->options;
    struct session *data = options->action == ACTION_RESUME && agent->session
                               ? agent->session
                               : session_new(&agent->java, &options->sampling, error);
    struct watcher *watcher = data ? start_watched(agent, data, request, error) : NULL;
    if (data != agent->session)
        session_free(watcher ? agent->session : data);
    if (!watcher)
        return false;
    agent->session = data;
    agent->run = (struct run){
        request, watcher, clock_now(),
        .schedule = schedule_new(options->timeout, options->push.url ? options->push.period : options->loop)};
    if (request_is_launched(request)) {
        agent->run.schedule.end = request->launcher.deadline;
        request->launcher.run = agent->run.started;
    }
    begin_feed(agent);
    return true;
}

/* It can fail for good reason: after unshare(CLONE_NEWPID), only children can have threads. */
void run_continue(struct agent *agent) {
    struct error ignored;
    if (agent->run.owner && !agent->run.watcher)
        agent->run.watcher = start_watched(agent, agent->session, agent->run.owner, &ignored);
}

bool run_pause_for(struct agent *agent, bool (*change)(struct java *java, struct error *error),
                   struct error *error) {
    if (agent->run.watcher)
        session_pause(agent->session);
    const bool changed = change(&agent->java, error);
    struct error failure;
    if (agent->run.watcher && !start_engines(agent, agent->session, agent->run.owner, &failure))
        request_refuse(agent->run.owner, &failure);
    return changed;
}
