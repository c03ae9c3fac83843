#include "agent/run.h"

#include "agent/delivery.h"
#include "agent/java_spans.h"
#include "base/clock.h"
#include "base/proc.h"
#include "perf/counter.h"
#include "source/thread_slots.h"
#include "source/trace/spans.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define UPKEEP_PERIOD (100 * MILLISECOND)

void run_dispose_of(struct run ended) {
    watcher_end(ended.watcher);
    request_free(ended.owner);
}

struct run run_end(struct agent *agent, bool owner_gets_profile) {
    struct run ended = agent->run;
    agent->run = (struct run){0};
    session_pause(agent->session);
    const struct store *store = agent->session->segment->recording->store;
    if (store->timed_walks)
        log_line(&ended.owner->log, LOG_INFO, "Collected %" PRIu64 " stacks, avg time = %" PRIu64 " ns",
                 store->timed_walks, store->walk_time / store->timed_walks);
    java_spans_announce(&agent->java, false);
    if (ended.asked_for_precise_scopes)
        hotspot_end_precise_scopes(agent->java.library);
    deliver_end(agent, &ended, owner_gets_profile);
    agent->watcher_clock = 0;
    return ended;
}

struct run run_suspend(struct agent *agent) {
    const struct run stopped = {.watcher = agent->run.watcher};
    agent->run.watcher = NULL;
    /* Stopping the engines would free memory in the first thread's malloc arena, whose lock may be held by
     * a thread that calls _exit from a signal handler. They can simply end with the process. */
    if (agent->departure == LEAVING_FOR_GOOD)
        thread_slots_close_clocks();
    else
        session_pause_briefly(agent->session);
    deliver_suspended(agent);
    agent->watcher_clock = 0;
    return stopped;
}

/* The watcher's work */

static void rotate_and_deliver(struct agent *agent) {
    struct error error;
    struct segment *past = session_rotate(agent->session, &error);
    struct request *owner = agent->run.owner;
    if (!past) {
        request_refuse(owner, &error);
        return;
    }
    deliver_period(agent, past);
    owner->launcher.run = clock_now(); /* to a launching CLI, each period is a run */
    delivery_begin(agent);
    segment_free(past);
}

static struct run serve_collecting_cli(struct agent *agent) {
    const struct run *run = &agent->run;
    struct message message;
    if (!channel_receive(request_channel(run->owner), 0, &message))
        return run_end(agent, false);
    free(message.body);
    if (message.type == MESSAGE_END_PERIOD) {
        rotate_and_deliver(agent);
        return (struct run){0};
    }
    if (message.type != MESSAGE_PROGRESS) /* the CLI's only other message is MESSAGE_FINISH */
        return run_end(agent, true);
    struct error ignored;
    if (run->feed)
        feed_flush(run->feed, &ignored);
    char count[24];
    snprintf(count, sizeof count, "%" PRIu64, segment_samples(agent->session->segment));
    return channel_send_text(request_channel(run->owner), MESSAGE_PROGRESS, count) ? (struct run){0}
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
    session_maintain(agent->session);
    if (session_begin_slice_if_due(agent->session))
        deliver_slice(agent);
    const enum due due = schedule_take_due(&run->schedule, clock_now());
    if (due == DUE_END || only_our_threads_are_left(agent))
        return run_end(agent, true);
    if (due == DUE_LOOP)
        rotate_and_deliver(agent);
    deliver_incident(agent);
    deliver_checkpoint(agent);
    if (channel_is_readable)
        return serve_collecting_cli(agent);
    if (run->feed_due && clock_now() >= run->feed_due && !deliver_piece(agent))
        return run_end(agent, false);
    return (struct run){0};
}

static uint64_t on_watcher_step(struct watcher *watcher, void *context, bool channel_is_readable) {
    struct agent *agent = context;
    struct run ended = {0};
    fair_lock_take(&agent->lock);
    if (agent->run.watcher == watcher && agent->run.awaits_feed)
        delivery_begin(agent);
    if (agent->run.watcher == watcher)
        ended = agent->departure != STAYING ? run_suspend(agent) : do_what_is_due(agent, channel_is_readable);
    const uint64_t next =
        agent->run.watcher == watcher ? schedule_next(&agent->run.schedule, clock_now() + UPKEEP_PERIOD) : 0;
    fair_lock_release(&agent->lock);
    run_dispose_of(ended);
    return next;
}

/* Starting */

struct sampling_settings run_settings(const struct agent *agent, const struct request *request) {
    struct sampling_settings settings = request->options.sampling;
    if (!agent->java.machine && (request_is_preloaded(request) || settings.everything))
        sampling_leave_out_jvm(&settings);
    /* The summary explains slow spans by the samples' times and threads. */
    if (spans_are_used() && request->options.report.format == FORMAT_TEXT)
        settings.timed = settings.by_thread = settings.with_ids = true;
    return settings;
}

static bool start_engines(const struct agent *agent, struct session *session, const struct request *request,
                          struct error *error) {
    const struct sampling_settings settings = run_settings(agent, request);
    if (!hotspot_is_present(&agent->java.vm))
        perf_counter_avoid_low_descriptors();
    return session_run(session, &settings, error);
}

static struct watcher *start_watched(struct agent *agent, struct session *session,
                                     const struct request *request, struct error *error) {
    if (!start_engines(agent, session, request, error))
        return NULL;
    if (agent->process != getpid())
        sem_init(&agent->wakeup, 0, 0);
    agent->departure = STAYING;
    struct watcher *watcher = watcher_start(
        (struct watcher_job){.step = on_watcher_step,
                             .context = agent,
                             .wakeup = &agent->wakeup,
                             .channel =
                                 request->options.action == ACTION_COLLECT ? request_channel(request) : -1},
        error);
    if (!watcher) {
        session_pause(session);
        return NULL;
    }
    agent->watcher_clock = watcher_cpu_clock(watcher);
    agent->process = getpid();
    return watcher;
}

/* The processes of one profile must end their periods together. A collecting CLI says when. A launching one
 * has no connection to say it on, so all count from the start of the command. */
static struct schedule schedule_for(const struct request *request) {
    const struct options *options = &request->options;
    const struct when period = options->push.url ? options->push.period : options->loop;
    struct schedule schedule =
        schedule_new(options->timeout, options->action == ACTION_COLLECT ? (struct when){0} : period);
    if (request->origin == FROM_LAUNCHER) {
        schedule.end = request->launcher.deadline;
        schedule_count_loops_from(&schedule, request->launcher.began);
    }
    return schedule;
}

bool run_begin(struct agent *agent, struct request *request, struct error *error) {
    const struct options *options = &request->options;
    const struct sampling_settings settings = run_settings(agent, request);
    struct session *session = options->action == ACTION_RESUME && agent->session
                                  ? agent->session
                                  : session_new(&agent->java, &settings, error);
    struct watcher *watcher = session ? start_watched(agent, session, request, error) : NULL;
    if (session != agent->session)
        session_free(watcher ? agent->session : session);
    if (!watcher)
        return false;
    agent->session = session;
    agent->run = (struct run){request, watcher, clock_now(), .schedule = schedule_for(request)};
    if (options->dump_when.any)
        agent->run.incidents = incidents_new(&options->dump_when, settings.window, session->segment);
    if (request->origin == FROM_LAUNCHER)
        request->launcher.run = agent->run.started;
    java_spans_announce(&agent->java, true);
    /* A preloaded run's feed is made by the watcher, in its own malloc arena. A signal handler that ends the
     * process may have interrupted this thread while it holds the lock of its arena. */
    agent->run.awaits_feed = request_is_preloaded(request);
    if (!request_is_preloaded(request))
        delivery_begin(agent);
    return true;
}

/* It can fail for good reason: after unshare(CLONE_NEWPID), only children can have threads. */
void run_continue(struct agent *agent) {
    struct error ignored;
    if (!agent->run.owner || agent->run.watcher)
        return;
    agent->run.watcher = start_watched(agent, agent->session, agent->run.owner, &ignored);
    if (!agent->run.watcher)
        deliver_unwatched(agent);
}

bool run_pause_for(struct agent *agent, bool (*change)(struct java *java, struct error *error),
                   struct error *error) {
    if (agent->run.watcher)
        session_pause_briefly(agent->session);
    const bool changed = change(&agent->java, error);
    struct error failure;
    if (agent->run.watcher && !start_engines(agent, agent->session, agent->run.owner, &failure))
        request_refuse(agent->run.owner, &failure);
    return changed;
}
