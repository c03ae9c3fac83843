/* The options that choose perf events and registers. */
#include "options/setters.h"
#include "perf/names.h"
#include "perf/parse.h"
#include "perf/registers.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>

enum { FREQUENT_PERIOD = 1000000, RARER_PERIOD = 10000 };

static bool refuse_register(const char *name, size_t size, struct error *error) {
    char names[256] = "";
    for (size_t row = 0, used = 0; row < COUNT_OF(named_registers); row++)
        used += (size_t)snprintf(names + used, sizeof names - used, " %s", named_registers[row].name);
    return fail(error, "Unknown register '%.*s'; this processor has%s", (int)size, name, names);
}

SETTER(set_registers) {
    static const char separators[] = ",;+";
    struct perf_settings *perf = &options->sampling.perf;
    perf->register_count = 0;
    for (size_t size; *(value += strspn(value, separators)); value += size) {
        size = strcspn(value, separators);
        uint8_t row = 0;
        while (row < COUNT_OF(named_registers) &&
               (strncasecmp(named_registers[row].name, value, size) != 0 || named_registers[row].name[size]))
            row++;
        if (row == COUNT_OF(named_registers))
            return refuse_register(value, size, error);
        if (perf->register_count == MAX_KEPT_REGISTERS)
            return fail(error, "A sample keeps at most %d registers", MAX_KEPT_REGISTERS);
        perf->registers[perf->register_count++] = row;
    }
    return true;
}

SETTER(set_fdtransfer) {
    struct sampling_settings *sampling = &options->sampling;
    sampling->with_helper = value_means_on(value);
    const bool is_socket = value && strchr("@/.", *value);
    return (size_t)snprintf(sampling->helper_socket, sizeof sampling->helper_socket, "%s",
                            is_socket ? value : "") < sizeof sampling->helper_socket ||
           fail(error, "The name of fdtransfer's socket is too long");
}

/* TYPE:CONFIG:CONFIG1:CONFIG2:NAME. Gives the name, or NULL. */
static const char *read_code(const char *text, struct perf_code *code) {
    char *at;
    code->type = (uint32_t)strtoul(text, &at, 0);
    for (size_t i = 0; i < PERF_CONFIGS && *at == ':'; i++)
        code->config[i] = strtoull(at + 1, &at, 0);
    return *at == ':' && at[1] ? at + 1 : NULL;
}

SETTER(check_event_code) {
    (void)options;
    return read_code(value, &(struct perf_code){0}) || fail(error, "eventcode takes %s", option->value);
}

static const char *value_if_set_by(option_setter *setter, const char *item) {
    const struct option *option = option_named(item);
    const char *equals = strchr(item, '=');
    return option && option->set == setter && option->value && equals ? equals + 1 : NULL;
}

static bool find_code(const void *context, const char *name, struct perf_code *code, struct error *hint) {
    const struct options *options = context;
    for (uint32_t i = 0; i < options->items.count; i++) {
        struct perf_code given = {0};
        const char *value = value_if_set_by(check_event_code, options->items.items[i]);
        const char *its_name = value ? read_code(value, &given) : NULL;
        if (its_name && strcmp(its_name, name) == 0) {
            *code = given;
            return true;
        }
    }
    return options->find_vendor_event ? options->find_vendor_event(name, code, hint)
                                      : fail(hint, ". A processor's own names work only through the CLI");
}

bool options_pass_on_codes(struct options *options, struct error *error) {
    for (uint32_t i = 0; i < options->sampling.perf.count; i++) {
        const struct perf_spec *spec = &options->sampling.perf.events[i];
        const uint64_t *config = spec->code.config;
        char item[2 * PERF_TEXT_BYTES];
        snprintf(item, sizeof item, "eventcode=%u:%#" PRIx64 ":%#" PRIx64 ":%#" PRIx64 ":%s", spec->code.type,
                 config[0], config[1], config[2], spec->lookup);
        if (*spec->lookup && !options_add(options, item, error))
            return false;
    }
    return true;
}

static uint64_t usual_period(const struct perf_spec *spec) {
    const uint64_t config = spec->code.config[0];
    if (spec->kind != PERF_HARDWARE)
        return spec->kind == PERF_CLOCK ? 10 * MILLISECOND : 1;
    if (spec->code.type == PERF_TYPE_HW_CACHE)
        return config >> 16 == PERF_COUNT_HW_CACHE_RESULT_MISS ? RARER_PERIOD : FREQUENT_PERIOD;
    if (spec->code.type == PERF_TYPE_HARDWARE)
        return config == PERF_COUNT_HW_CACHE_MISSES || config == PERF_COUNT_HW_BRANCH_MISSES
                   ? RARER_PERIOD
                   : FREQUENT_PERIOD;
    return FREQUENT_PERIOD / 10;
}

static bool scale_period(struct perf_spec *spec, double period, struct error *error) {
    spec->period = period >= 1 && period < 0x1p63 ? (uint64_t)period : 0;
    return spec->period || fail(error, "The ratio gives %s a period below 1, or too large", spec->name);
}

/* As in perf, the earlier event's period decides, unless only the later one has its own. */
static bool apply_ratios(struct perf_settings *perf, unsigned own_periods, struct error *error) {
    for (uint32_t i = 1; i < perf->count; i++) {
        struct perf_spec *spec = &perf->events[i], *previous = spec - 1;
        const double ratio = spec->ratio_to_previous;
        if (ratio > 0 && !((own_periods >> (i - 1) & 3) != 2
                               ? scale_period(spec, (double)previous->period * ratio, error)
                               : scale_period(previous, (double)spec->period / ratio, error)))
            return false;
    }
    return true;
}

/* `interval` is a time if the run has a clock, and otherwise a count. */
static bool choose_periods(struct options *options, struct error *error) {
    struct perf_settings *perf = &options->sampling.perf;
    const uint64_t interval = options->sampling.interval;
    bool has_clock = options->sampling.engine || options->main_event_is_wall;
    for (uint32_t i = 0; i < perf->count; i++)
        has_clock |= perf->events[i].kind == PERF_CLOCK && perf_takes_samples(perf, i);
    unsigned own_periods = 0;
    for (uint32_t i = 0; i < perf->count; i++) {
        struct perf_spec *spec = &perf->events[i];
        own_periods |= (unsigned)(spec->period != 0) << i;
        if (!perf_takes_samples(perf, i))
            spec->period = 0;
        else if (!spec->period)
            spec->period =
                interval && has_clock == (spec->kind == PERF_CLOCK) ? interval : usual_period(spec);
        if (spec->kind == PERF_CLOCK && spec->period && spec->period < SHORTEST_PERIOD)
            return fail(error, "The period of %s is in nanoseconds, and at least %" PRIu64, spec->name,
                        SHORTEST_PERIOD);
    }
    return apply_ratios(perf, own_periods, error);
}

/* Profiles tell events apart by name, so a second copy in a group is NAME#2. */
static bool make_names_unique(struct perf_settings *perf, struct error *error) {
    for (uint32_t i = perf->count; i-- > 0;) {
        struct perf_spec *spec = &perf->events[i];
        unsigned copy = 1;
        for (uint32_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(perf->events[earlier].name, spec->name) != 0)
                continue;
            if (spec[-1].leader != spec->leader && (i + 1 == perf->count || spec[1].leader != spec->leader))
                return fail(error, "Duplicate event argument");
            copy++;
        }
        if (event_named(spec->name) < EVENT_PERF)
            return fail(error, "The name %s belongs to another event", spec->name);
        if (copy > 1)
            snprintf(spec->name + strnlen(spec->name, sizeof spec->name - 3), 3, "#%u", copy % 10);
    }
    return true;
}

static bool may_be_java_method(const char *text) {
    const char *dot = strchr(text, '.');
    return dot && !strpbrk(text, ":{=") && !memchr(text, '/', (size_t)(dot - text));
}

/* Some of a processor's events have dots too, as in inst_retired.any. Those are all in one case. */
static bool is_like_processor_event(const char *text) {
    const char *dot = strchr(text, '.');
    return !strchr(dot + 1, '.') && memchr(text, '_', (size_t)(dot - text)) &&
           (!text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_./")] ||
            !text[strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./")]);
}

static bool add_event(struct options *options, const char *text, struct error *error) {
    struct sampling_settings *sampling = &options->sampling;
    const uint32_t count = sampling->perf.count;
    if (perf_parse(&sampling->perf, text, &(struct event_dictionary){find_code, options}, error))
        return true;
    if (!may_be_java_method(text) || is_like_processor_event(text))
        return false;
    sampling->perf.count = count;
    sampling->events[EVENT_CALLS].is_wanted = true;
    return method_patterns_add(&sampling->methods, text, strlen(text), true, 0, error);
}

bool finish_perf_events(struct options *options, struct error *error) {
    struct sampling_settings *sampling = &options->sampling;
    struct perf_settings *perf = &sampling->perf;
    perf->count = 0;
    for (uint32_t i = 0; i < options->items.count; i++) {
        const char *text = value_if_set_by(set_event, options->items.items[i]);
        if (text && !is_basic_event(text) && !add_event(options, text, error))
            return false;
    }
    for (struct perf_spec *spec = perf->events; spec < perf->events + perf->count; spec++) {
        if (spec->modes_given || !(sampling->user_only || sampling->kernel_only))
            continue;
        spec->modes_given = spec->exclude_hv = true;
        spec->exclude_kernel = sampling->user_only;
        spec->exclude_user = sampling->kernel_only;
    }
    const char *tool = perf->tools ? tool_event_names[__builtin_ctz(perf->tools)] : NULL;
    if (tool && !sampling->engine && !sampling->everything && !has_event_besides_cpu(sampling))
        return fail(error, "%s is only counted, for the summary, and cannot be sampled; use -e cpu,%s", tool,
                    tool);
    if (tool && sampling->window)
        return fail(error, "%s counts a whole run, so it does not go with keep", tool);
    return choose_periods(options, error) && make_names_unique(perf, error);
}
