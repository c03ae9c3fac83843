#include "agent/session.h"

#include "agent/session_journal.h"
#include "base/clock.h"
#include "base/own_stream.h"
#include "perf/transfer.h"
#include "source/crash_report.h"
#include "source/thread_names.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

struct session *session_new(const struct java *java, const struct sampling_settings *settings,
                            struct error *error) {
    struct session *session = calloc(1, sizeof *session);
    if (session) {
        const uint64_t now = clock_read(CLOCK_REALTIME);
        *session = (struct session){.java = java, .times.start = now, .epoch = now - clock_now()};
        const uint64_t limit = settings->memory_limit / (settings->window ? EARLIER_SLICES + 1 : 1);
        session->timeline = timeline_new(settings->timed, limit);
        peek_guard_acquire();
        session->recording = recording_new(&java->vm, limit);
        peek_guard_release();
    }
    if (session && session->timeline && session->recording)
        return session;
    session_free(session);
    fail(error, "Cannot reserve memory for the samples; try a lower memlimit");
    return NULL;
}

void session_free(struct session *session_or_null) {
    if (!session_or_null)
        return;
    if (session_or_null->keeps_symbols)
        symbol_cache_leave(session_or_null->recording->symbols);
    if (!session_or_null->abandoned)
        recording_free(session_or_null->recording);
    timeline_free(session_or_null->timeline);
    session_free(session_or_null->earlier);
    free(session_or_null);
}

const char *session_event_name(unsigned event) {
    static const char *const names[EVENT_PERF] = {[EVENT_CPU] = EVENT_NAME_CPU,
                                                  [EVENT_WALL] = EVENT_NAME_WALL,
                                                  [EVENT_ALLOC] = EVENT_NAME_ALLOC,
                                                  [EVENT_LIVE] = EVENT_NAME_LIVE,
                                                  [EVENT_LOCK] = EVENT_NAME_LOCK};
    return names[event < EVENT_PERF ? event : EVENT_CPU];
}

uint64_t session_samples(const struct session *session) {
    uint64_t samples = 0;
    for (; session; session = session->earlier)
        for (unsigned event = 0; event < STORE_EVENTS; event++)
            samples += session->recording->store->totals[event].samples;
    return samples;
}

static uint64_t system_time_now(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return (uint64_t)usage.ru_stime.tv_sec * SECOND + (uint64_t)usage.ru_stime.tv_usec * MICROSECOND;
}

uint64_t session_system_time(const struct session *session) {
    return session->system_time + (session->recorder ? system_time_now() - session->system_at_start : 0);
}

static void start_clocks(struct session *session) {
    session->system_at_start = system_time_now();
    session->clock_at_start = session->held_since = clock_now();
    session->cpu_at_start = clock_read(CLOCK_PROCESS_CPUTIME_ID);
}

struct profile_times session_times(const struct session *session) {
    struct profile_times times = session->times;
    if (session->recorder) {
        times.duration += clock_now() - session->clock_at_start;
        times.cpu += clock_read(CLOCK_PROCESS_CPUTIME_ID) - session->cpu_at_start;
    }
    return times;
}

uint64_t session_end(const struct session *session) {
    return session->recorder ? session->epoch + clock_now() : session->paused_at;
}

static void note_events(struct session *session, unsigned kind) {
    const unsigned events = source_kinds[kind]->events(session->java, &session->settings);
    session->events |= events;
    for (unsigned event = 0; event < EVENT_COUNT; event++)
        if (events & 1U << event && session->infos[kind].engine)
            session->event_infos[event] = session->infos[kind];
}

static void stop_sources(struct session *session) {
    bool stopped = user_events_send_to(NULL);
    for (unsigned i = SOURCE_KINDS; i-- > 0;) {
        stopped &= !session->sources[i] || session->sources[i]->stop(session->sources[i]);
        session->sources[i] = NULL;
    }
    if (stopped) {
        recorder_free(session->recorder);
        crash_report_shield(&session->java->vm, false);
        peek_guard_release();
    }
    transfer_end();
    session->abandoned |= !stopped;
    session->recorder = NULL;
}

static void borrow_kernel_symbols(struct session *session) {
    const int fd = session->keeps_symbols ? -1 : transfer_kernel_symbols();
    if (fd < 0)
        return;
    struct symbol_cache *cache = session->recording->symbols;
    symbol_cache_enter(cache);
    kernel_symbols_clear(&cache->kernel);
    kernel_symbols_read(&cache->kernel, own_stream_reading(fd));
    session->keeps_symbols = cache->sought_kernel = true;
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
    session->recorder = recorder_new(settings, session->recording);
    if (!session->recorder)
        return fail_memory(error);
    peek_guard_acquire();
    crash_report_shield(&java->vm, true);
    /* Under ZGC, a sample cannot read a name that has not been used since the last collection. */
    if (java->vm.heap.stale_mask && (settings->by_thread || *settings->filter.names || settings->with_locks))
        thread_names_refresh(java, session->recording->store, true);
    for (unsigned i = 0; i < SOURCE_KINDS; i++) {
        if (source_kinds[i]->events(java, settings) &&
            !(session->sources[i] = source_kinds[i]->start(java, session->recorder, &infos[i], error))) {
            stop_sources(session);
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
    borrow_kernel_symbols(session);
    if (!start_sources(session, settings, error)) {
        transfer_end();
        return false;
    }
    start_clocks(session);
    session->settings = *settings;
    if (settings->perf.count)
        session->perf = settings->perf;
    for (unsigned i = 0; i < SOURCE_KINDS; i++) {
        session->infos[i] = session->sources[i] ? session->sources[i]->info : (struct source_info){0};
        note_events(session, i);
    }
    return true;
}

static void ask_sources(struct session *session, bool to_settle) {
    for (unsigned i = 0; i < SOURCE_KINDS; i++) {
        struct source *source = session->sources[i];
        void (*const work)(struct source *) = !source ? NULL : to_settle ? source->settle : source->tend;
        if (work) {
            work(source);
            session->infos[i] = source->info;
        }
        session_read_journal(session);
    }
}

void session_tend(struct session *session) {
    ask_sources(session, false);
    arena_prepare(&session->recording->store->arena);
    if (clock_now() - session->held_since >= SECOND)
        session_release_held(session);
}

void session_settle(struct session *session) {
    ask_sources(session, true);
    session_release_held(session);
}

void session_pause(struct session *session) {
    if (!session->recorder)
        return;
    ask_sources(session, true);
    session->times = session_times(session);
    session->system_time = session_system_time(session);
    session->paused_at = session_end(session);
    stop_sources(session);
    session_read_journal(session);
    session_release_held(session);
}

struct session *session_split(struct session *session, struct error *error) {
    struct session *past = session_new(session->java, &session->settings, error);
    if (!past)
        return NULL;
    ask_sources(session, true);
    const struct session fresh = *past;
    *past = *session;
    past->times = session_times(session);
    past->system_time = session_system_time(session);
    session->system_time = 0;
    past->paused_at = session_end(session);
    session->times = (struct profile_times){.start = fresh.epoch + clock_now()};
    start_clocks(session);
    past->recorder = NULL;
    memset(past->sources, 0, sizeof past->sources);
    past->abandoned =
        (session->recorder && !recorder_switch(session->recorder, fresh.recording)) || session->abandoned;
    session->recording = fresh.recording;
    session->epoch = fresh.epoch;
    session->timeline = fresh.timeline;
    session->unsent = NULL;
    session->earlier = NULL;
    session->thinned = session->keeps_symbols = false;
    borrow_kernel_symbols(session);
    memset(session->held, 0, sizeof session->held);
    session_read_journal(past);
    session_release_held(past);
    return past;
}
