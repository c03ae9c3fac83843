#include "source/trace/counting.h"

#include "sigsafe/random.h"
#include "source/source.h"
#include "source/trace/timing.h"

static struct counting {
    struct source source;
    struct recorder *recorder;
    _Atomic uint64_t calls;
} counting;

static struct gate gate;

void counting_note_call(void) {
    const uint64_t every = gate.state ? counting.source.info.interval : 0;
    if (!every || !random_one_in(&counting.calls, every))
        return;
    gate_give_way(&gate);
    if (!gate_enter(&gate))
        return;
    struct capture capture;
    if (capture_below_native(&capture, counting.recorder, EVENT_CALLS, 0)) {
        const bool has_room =
            counting.recorder->settings.timed && !journal_is_half_full(&capture.recording->store->journal);
        capture_count_as(&capture, NULL, 0,
                         (struct timed_amount){.time = has_room ? clock_now() : 0, 1, every});
        capture_end(&capture);
    }
    gate_leave(&gate);
}

static bool stop(struct source *source) {
    (void)source;
    return gate_replace(&gate, NULL);
}

static event_set events(const struct java *java, const struct sampling_settings *settings) {
    (void)java;
    return settings->events[EVENT_CALLS].is_wanted ? EVENT_BIT(EVENT_CALLS) : 0;
}

static struct source *start(const struct java *java, struct recorder *recorder,
                            const struct source_info *info, struct error *error) {
    (void)java, (void)info, (void)error;
    const uint64_t every = recorder->settings.events[EVENT_CALLS].interval;
    counting = (struct counting){{{"bytecode", .asked_interval = every, .interval = every}, .stop = stop},
                                 .recorder = recorder};
    gate_open(&gate, &counting);
    return &counting.source;
}

const struct source_kind counting_source = {events, NULL, start};
