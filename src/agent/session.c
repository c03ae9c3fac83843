#include "agent/session.h"

#include "base/clock.h"
#include "base/proc.h"
#include "format/jfr/file.h"
#include "perf/transfer.h"
#include "profile/window.h"
#include "source/signals.h"
#include "source/thread_names.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static struct segment *new_segment(const struct java *java, const struct sampling_settings *settings,
                                   struct error *error) {
    const uint64_t limit = settings->memory_limit / (settings->window ? EARLIER_SLICES + 1 : 1);
    struct segment *segment = segment_new();
    peek_guard_acquire();
    const bool reserved = segment && segment_reserve(segment, &java->vm, settings->timed, limit);
    peek_guard_release();
    if (reserved)
        return segment;
    segment_free(segment);
    fail_with(error, ENOMEM, "Cannot reserve memory for the samples; try a lower memlimit");
    return NULL;
}

struct session *session_new(const struct java *java, const struct sampling_settings *settings,
                            struct error *error) {
    struct segment *segment = new_segment(java, settings, error);
    struct session *session = segment ? calloc(1, sizeof *session) : NULL;
    if (session) {
        session->java = java;
        session->segment = segment;
        session->description = (struct run_description){.settings = &session->settings, .pid = getpid()};
        process_facts_read(&session->description.facts, PROC_SELF);
    } else if (segment) {
        segment_free(segment);
        fail_memory(error);
    }
    return session;
}

void session_free(struct session *session_or_null) {
    if (!session_or_null)
        return;
    segment_free(session_or_null->segment);
    jfr_stream_free(session_or_null->finished_jfr);
    free(session_or_null);
}

static struct process_clocks own_clocks(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return (struct process_clocks){clock_now(), clock_read(CLOCK_PROCESS_CPUTIME_ID),
                                   (uint64_t)usage.ru_stime.tv_sec * SECOND +
                                       (uint64_t)usage.ru_stime.tv_usec * MICROSECOND};
}

static void describe_source(struct session *session, unsigned kind) {
    const event_set events = source_kinds[kind]->events(session->java, &session->settings);
    const struct source_info *info = &session->infos[kind];
    session->events |= events;
    for (enum event_id event = 0; event < EVENT_PERF; event++)
        if (events & EVENT_BIT(event) && info->engine)
            describe_event(&session->description, event, info->engine, info->asked_interval, info->interval);
}

static bool stop_source(struct session *session, unsigned kind) {
    struct source *source = session->sources[kind];
    session->sources[kind] = NULL;
    return !source || source->stop(source);
}

static void stop_sources(struct session *session, bool is_brief) {
    bool stopped = user_events_send_to(NULL);
    for (unsigned i = SOURCE_KINDS; i-- > 0;) {
        struct source *source = session->sources[i];
        stopped &= is_brief && source && source->pause ? source->pause(source) : stop_source(session, i);
    }
    if (stopped) {
        recorder_free(session->recorder);
        signals_stay_in_front_of_jvm(&session->java->vm, false);
        peek_guard_release();
    }
    transfer_end();
    session->segment->abandoned |= !stopped;
    session->recorder = NULL;
}

static void borrow_kernel_symbols(struct segment *segment) {
    const int fd = segment->keeps_symbols ? -1 : transfer_kernel_symbols();
    if (fd < 0)
        return;
    struct symbol_cache *cache = segment->recording->symbols;
    symbol_cache_enter(cache);
    kernel_symbols_clear(&cache->kernel);
    kernel_symbols_read(&cache->kernel, fd);
    segment->keeps_symbols = cache->sought_kernel = true;
}

/* The store knows them by their places in the list. */
static bool keeps_perf_events(const struct perf_settings *earlier, const struct perf_settings *next,
                              struct error *error) {
    for (uint32_t i = 0; i < earlier->count && next->count; i++)
        if (i >= next->count || strcmp(earlier->events[i].name, next->events[i].name) != 0)
            return fail(error, "resume needs the earlier perf events in their order; %s is not in its place",
                        earlier->events[i].name);
    return true;
}

static bool start_sources(struct session *session, const struct sampling_settings *settings,
                          struct error *error) {
    const struct java *java = session->java;
    struct source_info infos[SOURCE_KINDS];
    if (!sources_check(java, settings, infos, error))
        return false;
    session->recorder = recorder_new(settings, session->segment->recording);
    if (!session->recorder)
        return fail_memory(error);
    peek_guard_acquire();
    signals_stay_in_front_of_jvm(&java->vm, true);
    /* Under ZGC, a sample cannot read a name that has not been used since the last collection. */
    if (java->vm.heap.stale_mask &&
        (settings->by_thread || *settings->filter.names || settings->events[EVENT_LOCK].is_wanted))
        thread_names_refresh(java, session->segment->recording->store, true);
    for (unsigned i = 0; i < SOURCE_KINDS; i++) {
        if (session->sources[i]) {
            session->sources[i]->resume(session->sources[i], session->recorder);
        } else if (source_kinds[i]->events(java, settings) &&
                   !(session->sources[i] =
                         source_kinds[i]->start(java, session->recorder, &infos[i], error))) {
            stop_sources(session, false);
            return false;
        }
    }
    user_events_send_to(session->recorder);
    return true;
}

bool session_run(struct session *session, const struct sampling_settings *settings, struct error *error) {
    if (!keeps_perf_events(&session->perf, &settings->perf, error) ||
        (settings->with_helper && !transfer_begin(settings->helper_socket, error)))
        return false;
    borrow_kernel_symbols(session->segment);
    if (!start_sources(session, settings, error)) {
        transfer_end();
        return false;
    }
    if (settings->timed) /* a resume may ask for more than the start did */
        timeline_keep_times(session->segment->timeline);
    segment_start_clocks(session->segment, own_clocks());
    session->settings = *settings;
    if (settings->perf.count)
        session->perf = settings->perf;
    describe_perf_events(&session->description, &session->perf);
    for (unsigned i = 0; i < SOURCE_KINDS; i++) {
        session->infos[i] = session->sources[i] ? session->sources[i]->info : (struct source_info){0};
        describe_source(session, i);
    }
    return true;
}

static void ask_sources(struct session *session, bool to_flush) {
    for (unsigned i = 0; i < SOURCE_KINDS; i++) {
        struct source *source = session->recorder ? session->sources[i] : NULL;
        void (*const work)(struct source *) = !source ? NULL : to_flush ? source->flush : source->maintain;
        if (work) {
            work(source);
            session->infos[i] = source->info;
        }
        segment_drain(session->segment, &session->settings);
    }
    if (session->recorder)
        segment_advance_clocks(session->segment, own_clocks());
}

static void finish_segment(const struct session *session, struct segment *segment) {
    segment_drain(segment, &session->settings);
    segment_release_held(segment, &session->settings);
}

/* If memory is short, the present slice goes on. */
bool session_begin_slice_if_due(struct session *session) {
    const uint64_t window = session->settings.window;
    struct segment *oldest = window && session->segment->used.wall >= window / EARLIER_SLICES
                                 ? session_rotate(session, &(struct error){0})
                                 : NULL;
    if (!oldest)
        return false;
    oldest->recording->unfinished.count = 0; /* the later slices have them */
    session->segment->earlier = oldest;
    for (unsigned slices = 1; slices < EARLIER_SLICES && oldest->earlier; slices++)
        oldest = oldest->earlier;
    segment_free(oldest->earlier);
    oldest->earlier = NULL;
    return true;
}

void session_maintain(struct session *session) {
    struct segment *segment = session->segment;
    ask_sources(session, false);
    arena_prepare(&segment->recording->store->arena);
    if (clock_now() - segment->held_since >= SECOND)
        segment_release_held(segment, &session->settings);
}

void session_flush(struct session *session) {
    ask_sources(session, true);
    segment_release_held(session->segment, &session->settings);
}

static void pause_sources(struct session *session, bool is_brief) {
    if (!session->recorder)
        return;
    ask_sources(session, true);
    stop_sources(session, is_brief);
    finish_segment(session, session->segment);
}

void session_pause_briefly(struct session *session) {
    pause_sources(session, true);
}

void session_pause(struct session *session) {
    pause_sources(session, false);
    for (unsigned i = 0; i < SOURCE_KINDS; i++)
        session->segment->abandoned |= !stop_source(session, i);
}

struct segment *session_rotate(struct session *session, struct error *error) {
    struct segment *past = session->segment, *next = new_segment(session->java, &session->settings, error);
    if (!next)
        return NULL;
    ask_sources(session, true);
    next->start = next->epoch + past->latest.wall;
    segment_start_clocks(next, past->latest);
    past->abandoned |= session->recorder && !recorder_switch(session->recorder, next->recording);
    session->segment = next;
    for (unsigned i = 0; session->recorder && i < SOURCE_KINDS; i++)
        if (session->sources[i] && session->sources[i]->carry_over)
            session->sources[i]->carry_over(session->sources[i], past->recording);
    borrow_kernel_symbols(next);
    finish_segment(session, past);
    next->longest_pause = past->longest_pause;
    next->longest_call = past->longest_call;
    return past;
}
