/* How each kind of option reads its value. Private to this folder. */
#pragma once
#include "base/event_types.h"
#include "options/table.h"

option_setter set_action, set_switch, set_text, add_pattern, set_log_level;
option_setter set_event, set_event_interval, set_filter, add_thread_name, add_traced_method, set_states;
option_setter set_interval, set_depth, set_cstack, set_features, set_memory_limit, set_when, set_target_cpu,
    set_signal;
option_setter set_format, set_text_format, set_samples, set_min_width, set_chunk_size, set_chunk_time,
    set_min_age, set_latency, set_pools;

option_setter set_function, set_process_interval, set_jdk_recording, set_jfr_options;

option_setter set_window, set_dump_conditions, set_rate_limits, set_clock, set_push;

option_setter set_registers, set_fdtransfer, check_event_code;

/* Whether set_event deals with it, and not perf's parser. */
bool is_basic_event(const char *name);

static inline bool has_event_besides_cpu(const struct sampling_settings *sampling) {
    for (enum event_id event = EVENT_CPU + 1; event < EVENT_PERF; event++)
        if (sampling->events[event].is_wanted)
            return true;
    return sampling->perf.count;
}

/* Reads the perf events and the counted methods among the items, and gives them their periods. */
bool finish_perf_events(struct options *options, struct error *error);

/* Gives pushing its defaults, and refuses what does not go with it. */
bool finish_push(struct options *options, struct error *error);

/* Gives dumpwhen a window, and refuses what does not go with it. */
bool finish_dump_conditions(struct options *options, struct error *error);

/* A switch is on unless its value says otherwise. */
bool value_means_on(const char *value_or_null);

/* Every setter has the same parameters, and few need them all. */
#define MAYBE_UNUSED __attribute__((unused))
#define SETTER(name)                                                                                         \
    bool name(struct options *options, MAYBE_UNUSED const struct option *option,                             \
              MAYBE_UNUSED const char *value, MAYBE_UNUSED struct error *error)
