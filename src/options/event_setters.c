/* The options that choose events and threads. */
#include "base/clock.h"
#include "base/text.h"
#include "options/number.h"
#include "options/setters.h"

#include <ctype.h>
#include <stdlib.h>

bool is_basic_event(const char *name) {
    return list_has_word("cpu cpu-clock ctimer itimer wall alloc lock nativemem nativelock", name);
}

static bool main_event_is_free(const struct options *options, struct error *error) {
    return (!options->sampling.engine && !options->main_event_is_wall) ||
           fail(error, "Duplicate event argument");
}

SETTER(set_event) {
    static const char *const names[] = {[ENGINE_BEST] = "cpu",
                                        [ENGINE_PERF] = "cpu-clock",
                                        [ENGINE_CTIMER] = "ctimer",
                                        [ENGINE_ITIMER] = "itimer"};
    const char *name = option->value ? value : option->name;
    if (!option->value && !value_means_on(value))
        return true;
    struct sampling_settings *sampling = &options->sampling;
    if (list_has_word("alloc lock", name)) {
        *(*name == 'a' ? &sampling->with_alloc : &sampling->with_locks) = true;
        return true;
    }
    if (strcmp(name, "wall") == 0)
        return main_event_is_free(options, error) &&
               (options->main_event_is_wall = sampling->with_wall = true);
    for (enum cpu_engine engine = ENGINE_BEST; engine < COUNT_OF(names); engine++) {
        if (strcmp(name, names[engine]) != 0)
            continue;
        const bool vacant = main_event_is_free(options, error);
        sampling->engine = engine;
        return vacant;
    }
    return !is_basic_event(name) || note_unbuilt(options);
}

/* No value, or 0, leaves the interval to its default. */
static bool add_event(const struct option *option, const char *value, enum number_kind kind, uint64_t most,
                      bool *wanted, uint64_t *interval, struct error *error) {
    *wanted = (value && strcmp(value, "0") == 0) || value_means_on(value);
    return !value || !*wanted || number_parse(option->name, value, kind, 0, most, interval, error);
}

SETTER(set_wall) {
    return add_event(option, value, NUMBER_NANOSECONDS, 3600 * SECOND, &options->sampling.with_wall,
                     &options->sampling.wall_interval, error);
}

SETTER(set_alloc) {
    return add_event(option, value, NUMBER_BYTES, INT32_MAX, &options->sampling.with_alloc,
                     &options->sampling.alloc_interval, error);
}

SETTER(set_lock) {
    return add_event(option, value, NUMBER_NANOSECONDS, 3600 * SECOND, &options->sampling.with_locks,
                     &options->sampling.lock_interval, error);
}

/* 0 if there is none. */
static int32_t read_id(const char **at) {
    char *end = (char *)*at;
    const unsigned long id = isdigit((unsigned char)**at) ? strtoul(*at, &end, 10) : 0;
    *at = end;
    return id <= INT32_MAX ? (int32_t)id : 0;
}

SETTER(set_filter) {
    static const char separators[] = ",; \n";
    struct thread_filter *filter = &options->sampling.filter;
    filter->active = true;
    for (const char *at = value ? value : ""; *(at += strspn(at, separators));) {
        struct id_range range = {read_id(&at), 0};
        const bool has_last = *at == '-';
        at += has_last;
        range.last = has_last ? read_id(&at) : range.first;
        if (!range.first || range.last < range.first || !strchr(separators, *at))
            return fail(error,
                        "Invalid filter: '%s' is not a list of thread ids such as 120-127,132; for names, "
                        "use --thread-name",
                        value);
        if (filter->range_count == MAX_ID_RANGES)
            return fail(error, "The filter has more than %d ids or ranges", MAX_ID_RANGES);
        filter->ranges[filter->range_count++] = range;
    }
    return true;
}

SETTER(add_thread_name) {
    struct thread_filter *filter = &options->sampling.filter;
    size_t used = 0;
    while (filter->names[used])
        used += strlen(filter->names + used) + 1;
    if (used + strlen(value) + 2 > sizeof filter->names)
        return fail(error, "The thread names take more than %d bytes", NAME_PATTERN_BYTES);
    memcpy(filter->names + used, value, strlen(value) + 1);
    filter->active = true;
    return true;
}
