#include "agent/delivery.h"

#include "agent/session_profile.h"
#include "profile/no_samples.h"
#include "resolve/raw_names.h"

#include <stdlib.h>

#define FEED_PERIOD (400 * MILLISECOND)

bool deliver_profile(struct session *session, struct segment *segment, struct request *request,
                     bool more_follow, struct error *error) {
    struct sink *sink = request->profiles;
    if (!session->events)
        return fail(error, JVM_WAS_NOT_MET);
    struct profile *profile = session_profile(session, segment, error);
    if (!profile)
        return false;
    if (!sink->merges)
        profile_explain_no_samples(profile, &session->settings);
    if (!sink->adds_names)
        add_names_without_cli(profile, segment->recording->symbols, request->options.report.style.lines);
    const bool delivered = sink->finish(sink, profile, more_follow, error);
    profile_free(profile);
    return delivered;
}

static bool has_losses(const struct segment *segment) {
    for (unsigned event = 0; event < EVENT_COUNT; event++)
        if (segment->recording->store->totals[event].lost)
            return true;
    return false;
}

static uint64_t bytes_held(const struct recording *recording) {
    uint64_t bytes = 0;
    for (enum event_id event = 0; event < EVENT_PERF; event++)
        for (uint32_t i = 0; event_types[event].shows_growth && i < recording->snapshots[event].count; i++)
            bytes += recording->snapshots[event].items[i].value;
    return bytes;
}

/* Every program touches some pages as it starts. */
static bool has_only_started(const struct session *session, const struct segment *segment) {
    enum { MOST_BYTES = 8 << 20 };
    return session->events == EVENT_BIT(EVENT_RSS) && !segment->earlier && segment->used.wall < SECOND / 5 &&
           bytes_held(segment->recording) < MOST_BYTES;
}

/* If allocations are missed, a lack of samples says nothing about the program. */
static bool misses_allocations(const struct session *session) {
    for (unsigned i = 0; i < SOURCE_KINDS; i++)
        if (source_kinds[i] == &memory_source && *session->infos[i].shortfall)
            return true;
    return false;
}

/* Most of a script's children are over before their first sample, and should leave nothing. A launching CLI
 * must learn that a JVM's own events were watched, though. */
static bool is_empty_child(const struct request *request, const struct session *session,
                           const struct segment *segment) {
    const bool may_be_silent =
        request->origin == FROM_LAUNCHER ? !sampling_needs_jvm(&session->settings) : request->in_descendant;
    return may_be_silent && (!segment_samples(segment) || has_only_started(session, segment)) &&
           !has_losses(segment) && !misses_allocations(session);
}

/* A CLI that is there holds the pieces of a window. The output file could not drop the old ones. */
static struct sink *sink_for_pieces(struct request *owner) {
    return !owner->options.sampling.window || owner->profiles == &owner->socket.sink
               ? owner->profiles
               : request_open_window(owner);
}

void delivery_begin(struct agent *agent) {
    struct run *run = &agent->run;
    struct request *owner = run->owner;
    struct sink *sink = sink_for_pieces(owner);
    struct jfr_stream *earlier = agent->session->finished_jfr;
    agent->session->finished_jfr = NULL;
    const bool continues =
        earlier && request_writes_files(owner) && file_sink_continue(&owner->file, earlier);
    if (!continues)
        jfr_stream_free(earlier);
    run->awaits_feed = false;
    run->checkpoint_due = clock_now() + FEED_PERIOD;
    run->checkpoint_bytes = 0;
    run->feed = continues || (sink && sink->begin && sink->begin(sink))
                    ? feed_new(agent->session, sink, owner->options.report.style.lines, continues)
                    : NULL;
    run->feed_due = run->feed && owner->options.action != ACTION_COLLECT ? clock_now() : 0;
}

bool delivery_covers(struct agent *agent, const char *path_or_null) {
    const struct run *run = &agent->run;
    struct jfr_stream *file = run->feed ? run->owner->file.stream : agent->session->finished_jfr;
    if (!file || (path_or_null && !jfr_stream_is_at(file, path_or_null)))
        return false;
    if (!run->feed)
        return true;
    session_flush(agent->session);
    jfr_stream_cut(file);
    return feed_flush(run->feed, &(struct error){0});
}

/* A native program may count on the lowest free descriptor, or dup2 onto one that we have just opened. A JVM
 * does neither. */
static void run_with_private_descriptors(const struct agent *agent, const struct request *owner,
                                         void (*work)(void *context), void *context) {
    if (request_is_preloaded(owner) && owner->profiles != &owner->to_log.sink &&
        !hotspot_is_present(&agent->java.vm) && watcher_has_thread(gettid()))
        watcher_run_with_own_descriptors(work, context);
    else
        work(context);
}

struct ending {
    const struct run *run;
    struct session *session;
    struct segment *segment;
    bool wanted, more_follow;
    bool by_feed, done;
    struct error error;
};

/* A JFR file that was begun is always finished. If it could not be added to, it is written anew. */
static void end_segment(void *context) {
    struct ending *end = context;
    struct request *owner = end->run->owner;
    const bool skipped = is_empty_child(owner, end->session, end->segment);
    symbol_cache_enter(end->segment->recording->symbols); /* what the feed has read also serves the profile */
    const bool feeds_window = owner->window.path;
    end->by_feed = feed_end(end->run->feed, !skipped && end->session->events && !feeds_window);
    end->done = end->by_feed || skipped || !(end->wanted || (end->run->feed_due && !feeds_window)) ||
                !owner->profiles ||
                deliver_profile(end->session, end->segment, owner, end->more_follow, &end->error);
    symbol_cache_leave(end->segment->recording->symbols);
}

static void log_or_queue(struct agent *agent, const struct request *owner, enum log_level level,
                         const char *text) {
    if (owner->origin == FROM_CLI && !owner->options.log)
        fail(&agent->pending_warning, "%s", text);
    log_line(&owner->log, level, "%s", text);
}

/* A disk can stay full for many loops. That is reported only once. */
static bool is_new_error(int *last_code, const struct error *error) {
    const bool is_new = *last_code != error->code;
    *last_code = error->code;
    return is_new;
}

static void report_outcome(struct agent *agent, struct run *run, const struct ending *end) {
    struct request *owner = run->owner;
    if (!end->done && owner->replies == &owner->socket.sink) {
        request_refuse(owner, &end->error);
        return;
    }
    run->failure = end->done ? (struct error){0} : end->error;
    if (!end->done) {
        run->profiles_lost++;
        if (is_new_error(&run->write_error, &end->error))
            log_or_queue(agent, owner, LOG_ERROR, end->error.text);
        return;
    }
    if (owner->profiles && owner->profiles->outcome == SINK_SAVED_NO_BYTES)
        return; /* an empty file does not show that a full disk has room again */
    char message[160];
    snprintf(message, sizeof message, "Profiles are written again, after %lu were lost%s%s",
             run->profiles_lost, run->write_error > 0 ? ": " : "",
             run->write_error > 0 ? strerror(run->write_error) : "");
    if (run->profiles_lost)
        log_or_queue(agent, owner, LOG_WARN, message);
    run->profiles_lost = 0;
    run->write_error = ERROR_NONE;
}

/* A loop's last piece belongs with the others, and a window takes the place of a file that grows. */
static bool file_is_always_due(const struct options *options) {
    return when_is_set(options->loop) || (options->sampling.window && options->file);
}

void deliver_end(struct agent *agent, struct run *ended, bool owner_gets_profile) {
    struct request *owner = ended->owner;
    struct ending end = {ended, agent->session, agent->session->segment,
                         .wanted = owner_gets_profile || file_is_always_due(&owner->options)};
    run_with_private_descriptors(agent, owner, end_segment, &end);
    report_outcome(agent, ended, &end);
    if (end.done)
        request_close_window(owner);
    if (end.by_feed) {
        agent->session->finished_jfr = owner->file.stream;
        owner->file.stream = NULL;
    }
    if (end.done && owner->profiles && owner->profiles->outcome == SINK_UNCONFIRMED)
        fail(&ended->failure, "sonde-relay has not yet confirmed that the file is written");
}

void deliver_period(struct agent *agent, struct segment *past) {
    struct symbol_cache *symbols = past->recording->symbols;
    struct ending end = {&agent->run, agent->session, past, .wanted = true, .more_follow = true};
    symbol_cache_enter(symbols);
    run_with_private_descriptors(agent, agent->run.owner, end_segment, &end);
    report_outcome(agent, &agent->run, &end);
    symbol_cache_hand_on(symbols, agent->session->segment->recording->symbols);
    symbol_cache_leave(symbols);
}

struct flush {
    const struct run *run;
    bool done;
    struct error error;
};

/* A launching CLI that missed a piece gets the whole profile in the end. */
static void flush_feed(void *context) {
    struct flush *flush = context;
    const struct request *owner = flush->run->owner;
    flush->done = feed_flush(flush->run->feed, &flush->error) ||
                  (owner->origin == FROM_LAUNCHER && launcher_is_there(&owner->launcher));
}

struct checkpoint {
    struct session *session;
    struct request *owner;
};

static void save_checkpoint(void *context) {
    const struct checkpoint *checkpoint = context;
    struct segment *segment = checkpoint->session->segment;
    struct profile *profile = session_profile(checkpoint->session, segment, &(struct error){0});
    if (!profile)
        return;
    profile_add_note(profile, NOTE_OF_UNFINISHED_RUN);
    add_names_without_cli(profile, segment->recording->symbols,
                          checkpoint->owner->options.report.style.lines);
    file_sink_checkpoint(&checkpoint->owner->file, profile);
    profile_free(profile);
}

void deliver_checkpoint(struct agent *agent) {
    enum { REST_FACTOR = 30, SMALLEST_CHANGE_IN = 50 };
    struct run *run = &agent->run;
    struct session *session = agent->session;
    if (!sampling_watches_growth(&session->settings) || !request_writes_files(run->owner) ||
        clock_now() < run->checkpoint_due)
        return;
    const uint64_t bytes = bytes_held(session->segment->recording), before = run->checkpoint_bytes;
    if ((bytes > before ? bytes - before : before - bytes) <= before / SMALLEST_CHANGE_IN)
        return;
    const uint64_t began = clock_now();
    run_with_private_descriptors(agent, run->owner, save_checkpoint,
                                 &(struct checkpoint){session, run->owner});
    const uint64_t rest = (clock_now() - began) * REST_FACTOR;
    run->checkpoint_due = clock_now() + (rest > FEED_PERIOD ? rest : FEED_PERIOD);
    run->checkpoint_bytes = bytes;
}

void deliver_unwatched(struct agent *agent) {
    struct request *owner = agent->run.owner;
    struct session *session = agent->session;
    if (owner->origin != FROM_PRELOAD)
        return;
    session->note = "Sampling ended early, when the process could no longer start a thread, as after "
                    "unshare(CLONE_NEWPID)";
    if (request_writes_files(owner) && !options_grow_jfr_file(&owner->options) &&
        !is_empty_child(owner, session, session->segment))
        save_checkpoint(&(struct checkpoint){session, owner});
}

static bool pass_piece_on(struct agent *agent) {
    struct run *run = &agent->run;
    run->feed_due = clock_now() + FEED_PERIOD;
    struct flush flush = {.run = run};
    if (run->owner->origin == FROM_LAUNCHER) {
        watcher_run_with_own_descriptors(flush_feed, &flush);
        return flush.done;
    }
    run_with_private_descriptors(agent, run->owner, flush_feed, &flush);
    int *last_code = run->owner->window.path ? &run->window_error : &run->write_error;
    if (!flush.done && flush.error.code && is_new_error(last_code, &flush.error)) {
        struct error warning;
        fail(&warning, "%s. %s", flush.error.text,
             run->owner->window.path ? "Meanwhile a process that is killed would not leave its window"
                                     : "It will be tried again when the profile ends");
        log_or_queue(agent, run->owner, LOG_WARN, warning.text);
    }
    return true;
}

static bool is_worth_a_piece(const struct agent *agent, const struct segment *segment) {
    return agent->session->events && !is_empty_child(agent->run.owner, agent->session, segment);
}

bool deliver_piece(struct agent *agent) {
    return !is_worth_a_piece(agent, agent->session->segment) || pass_piece_on(agent);
}

static void begin_feed_of_slice(void *agent) {
    delivery_begin(agent);
}

void deliver_slice(struct agent *agent) {
    struct run *run = &agent->run;
    struct segment *past = agent->session->segment->earlier;
    struct sink *sink = sink_for_pieces(run->owner);
    symbol_cache_enter(past->recording->symbols);
    if (run->feed && (feed_has_passed_on(run->feed) || is_worth_a_piece(agent, past))) {
        sink->end_slice(sink);
        pass_piece_on(agent);
    }
    feed_end(run->feed, false);
    symbol_cache_hand_on(past->recording->symbols, agent->session->segment->recording->symbols);
    symbol_cache_leave(past->recording->symbols);
    const uint64_t checkpoint_due = run->checkpoint_due, checkpoint_bytes = run->checkpoint_bytes;
    if (run->owner->origin == FROM_LAUNCHER)
        watcher_run_with_own_descriptors(begin_feed_of_slice, agent);
    else
        delivery_begin(agent);
    run->checkpoint_due = checkpoint_due;
    run->checkpoint_bytes = checkpoint_bytes;
}

static void save_window(void *context) {
    struct ending *end = context;
    end->done = deliver_profile(end->session, end->segment, end->run->owner, true, &end->error);
}

void deliver_incident(struct agent *agent) {
    struct run *run = &agent->run;
    struct session *session = agent->session;
    char note[400];
    if (!run->owner->options.dump_when.any ||
        !incidents_take_due(&run->incidents, session->segment, note, sizeof note))
        return;
    if (run->feed_due)
        deliver_piece(agent); /* a process that is short of memory may not outlive the saving */
    struct ending end = {run, session, .segment = session->segment};
    const char *const own_note = session->note;
    session->note = note;
    run_with_private_descriptors(agent, run->owner, save_window, &end);
    session->note = own_note;
    report_outcome(agent, run, &end);
    if (end.done)
        log_line(&run->owner->log, LOG_INFO, "%s", note);
}

/* A launching CLI may be out of reach afterwards, in another network namespace. */
static bool must_send_profile_now(const struct agent *agent) {
    const struct request *owner = agent->run.owner;
    const struct segment *segment = agent->session->segment;
    return (agent->departure != STAYING || owner->origin == FROM_LAUNCHER) && owner->profiles &&
           !is_empty_child(owner, agent->session, segment) &&
           (agent->departure == LEAVING_FOR_GOOD || segment_samples(segment));
}

/* The next program's agent would write over the file. */
static bool must_rename_before_exec(const struct agent *agent) {
    const struct request *owner = agent->run.owner;
    return agent->departure == LEAVING_FOR_NEXT_AGENT && owner->origin == FROM_PRELOAD &&
           request_writes_files(owner) && segment_samples(agent->session->segment);
}

/* An exec frees all memory. A launching CLI would keep what the latest piece has said. */
static void forget_held_memory(struct agent *agent) {
    struct recording *recording = agent->session->segment->recording;
    const bool was_reported = agent->run.owner->origin == FROM_LAUNCHER && agent->run.feed &&
                              bytes_held(recording) &&
                              !has_only_started(agent->session, agent->session->segment);
    recording->snapshots[EVENT_NATIVELIVE].count = recording->snapshots[EVENT_RSS].count =
        recording->series.count = 0;
    if (was_reported)
        deliver_profile(agent->session, agent->session->segment, agent->run.owner, false, &(struct error){0});
}

/* Only a process that dies with its window saved nowhere else leaves that file. */
static void end_window_file(struct agent *agent, bool is_saved) {
    struct run *run = &agent->run;
    if (agent->is_dying && !is_saved) {
        deliver_piece(agent);
    } else if (agent->departure != STAYING) {
        feed_end(run->feed, false);
        request_close_window(run->owner);
        run->feed = NULL;
        run->feed_due = 0;
        run->awaits_feed = true;
    }
}

void deliver_suspended(struct agent *agent) {
    if (sampling_watches_growth(&agent->session->settings) || agent->session->settings.with_addresses)
        session_flush(agent->session); /* until then, there may seem to be no sample */
    struct recording *recording = agent->session->segment->recording;
    const uint32_t series = recording->series.count;
    if (agent->departure == LEAVING_BY_EXEC || agent->departure == LEAVING_FOR_NEXT_AGENT)
        forget_held_memory(agent);
    struct request *owner = agent->run.owner;
    const bool feeds_file = agent->run.feed_due && !owner->window.path && owner->profiles->pieces_make_file;
    struct error error = {0};
    char *path = must_rename_before_exec(agent) ? file_sink_path(&owner->file, &error) : NULL;
    if (feeds_file && agent->departure == LEAVING_FOR_GOOD) {
        session_flush(agent->session);
        deliver_end(agent, &agent->run, true);
        agent->run.feed = NULL;
        agent->run.feed_due = 0;
    } else if (feeds_file) {
        deliver_piece(agent);
    } else if (must_send_profile_now(agent) &&
               !deliver_profile(agent->session, agent->session->segment, owner, false, &error)) {
        request_refuse(owner, &error);
    }
    if (owner->window.path)
        end_window_file(agent, owner->profiles && !error.code);
    if (path)
        request_rename_file(path);
    free(path);
    recording->series.count = series; /* the exec may fail */
}
