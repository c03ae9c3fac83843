#include "agent/session.h"

#include "agent/resolve.h"
#include "base/clock.h"
#include "source/cpu/cpu.h"
#include "source/thread_names.h"

#include <stdlib.h>

struct session *session_new(const struct java *java, uint64_t memory_limit, struct error *error) {
    struct session *session = calloc(1, sizeof *session);
    peek_guard_acquire();
    struct recording *recording = session ? recording_new(&java->vm, memory_limit) : NULL;
    peek_guard_release();
    if (!recording) {
        free(session);
        fail(error, "Cannot reserve memory for the samples; try a lower memlimit");
        return NULL;
    }
    *session =
        (struct session){.java = java, .recording = recording, .times.start = clock_read(CLOCK_REALTIME)};
    return session;
}

void session_free(struct session *session_or_null) {
    if (session_or_null && !session_or_null->abandoned)
        recording_free(session_or_null->recording);
    free(session_or_null);
}

static void start_clocks(struct session *session) {
    session->clock_at_start = clock_now();
    session->cpu_at_start = clock_read(CLOCK_PROCESS_CPUTIME_ID);
}

static struct profile_times times_so_far(const struct session *session) {
    struct profile_times times = session->times;
    if (session->cpu) {
        times.duration += clock_now() - session->clock_at_start;
        times.cpu += clock_read(CLOCK_PROCESS_CPUTIME_ID) - session->cpu_at_start;
    }
    return times;
}

bool session_run(struct session *session, const struct sampling_settings *settings, struct error *error) {
    session->recorder = recorder_new(settings, session->recording);
    if (!session->recorder)
        return fail_memory(error);
    peek_guard_acquire();
    if (!settings->by_thread || thread_names_watch(session->java, session->recorder, error))
        session->cpu = cpu_start(session->recorder, error);
    if (!session->cpu) {
        session_pause(session);
        return false;
    }
    start_clocks(session);
    session->settings = *settings;
    session->cpu_info = session->cpu->info;
    return true;
}

void session_tend(struct session *session) {
    if (session->cpu->tend)
        session->cpu->tend(session->cpu);
    session->cpu_info = session->cpu->info;
}

void session_pause(struct session *session) {
    session->times = times_so_far(session);
    const bool cpu_stopped = !session->cpu || session->cpu->stop(session->cpu);
    if (thread_names_unwatch() && cpu_stopped) {
        recorder_free(session->recorder);
        peek_guard_release();
    } else {
        session->abandoned = true;
    }
    session->cpu = NULL;
    session->recorder = NULL;
}

struct session *session_split(struct session *session, struct error *error) {
    struct session *past = session_new(session->java, session->settings.memory_limit, error);
    if (!past)
        return NULL;
    const struct session fresh = *past;
    *past = (struct session){.java = session->java,
                             .recording = session->recording,
                             .settings = session->settings,
                             .cpu_info = session->cpu_info,
                             .times = times_so_far(session)};
    past->abandoned = !recorder_switch(session->recorder, fresh.recording) || session->abandoned;
    session->recording = fresh.recording;
    session->times = fresh.times;
    start_clocks(session);
    return past;
}

static void describe_cpu(const struct session *session, struct profile *profile) {
    const struct sampling_settings *settings = &session->settings;
    const struct event event = {
        .name = strings_add(&profile->strings, "cpu"),
        .engine = strings_add(&profile->strings, session->cpu_info.engine),
        .unit = UNIT_NANOSECONDS,
        .asked_interval = settings->interval,
        .interval = session->cpu_info.interval,
        .lost = session->recording->store->totals[EVENT_CPU].lost,
    };
    profile->out_of_memory |= !ARRAY_PUSH(&profile->events, event);
    profile_add_note(profile, session->cpu_info.choice);
    profile_add_note(profile, session->cpu_info.shortfall);
}

struct profile *session_profile(const struct session *session, bool jvm_usable, struct error *error) {
    struct profile *profile = profile_new();
    if (profile) {
        profile->times = times_so_far(session);
        describe_cpu(session, profile);
        peek_guard_acquire();
        if (session->settings.by_thread && jvm_usable)
            thread_names_refresh(session->java, session->recording->store);
        resolve_samples(session->recording, (const uint32_t[STORE_EVENTS]){0}, profile);
        peek_guard_release();
    }
    if (profile && profile_is_sound(profile))
        return profile;
    profile_free(profile);
    fail_memory(error);
    return NULL;
}
