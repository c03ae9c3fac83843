#include "cli/push/profile_type.h"

#include <ctype.h>
#include <stdio.h>

enum { MAX_NAME = 100 };

/* Pyroscope refuses a hyphen, and a colon would make a type that no query can name. */
static void write_plain_name(const struct profile *profile, uint32_t event, char plain[MAX_NAME + 1]) {
    snprintf(plain, MAX_NAME + 1, "%s", profile_text(profile, profile->events.items[event].name));
    for (char *at = plain; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
}

/* Names that differ only in punctuation are numbered, so that their values are not added up. */
static void name_column_after_event(const struct profile *profile, uint32_t event,
                                    struct profile_type *type) {
    char other[MAX_NAME + 1];
    unsigned number = 1;
    write_plain_name(profile, event, type->column);
    for (uint32_t i = 0; i < event; i++) {
        write_plain_name(profile, i, other);
        number += profile_event_id(profile, i) == profile_event_id(profile, event) &&
                  strcmp(other, type->column) == 0;
    }
    if (number > 1)
        snprintf(strchr(type->column, '\0'), sizeof type->column - MAX_NAME, "_%u", number);
}

struct profile_type profile_type_of(const struct push_settings *push, const struct profile *profile,
                                    uint32_t event) {
    const struct event *row = &profile->events.items[event];
    const struct event_type *described = profile_event_type(profile, event);
    const struct pushed_names *names = &described->pushed;
    const bool by_otlp = push->protocol == PUSH_OTLP, is_cpu = profile_event_id(profile, event) == EVENT_CPU;
    const uint64_t interval = row->asked_interval ? row->asked_interval : row->interval;
    struct profile_type type = {
        .kind = names->kind ? names->kind : described->name,
        .is_standard = names->period != NULL,
        .unit = (enum unit)row->unit,
        .period.unit = names->counts_each ? UNIT_EVENTS : (enum unit)row->unit,
        /* By OTLP, Pyroscope refuses a profile that has no period. */
        .period_length = interval && !names->counts_each ? interval : 1,
        .is_cpu = is_cpu,
        /* By OTLP, only a count of samples becomes process_cpu. */
        .counts_periods = by_otlp && is_cpu,
    };
    /* By OTLP, Pyroscope takes any other kind from the period's name. */
    type.period.name = type.is_standard && (is_cpu || !by_otlp) ? names->period : type.kind;
    if (names->column)
        snprintf(type.column, sizeof type.column, "%s", names->column);
    else
        name_column_after_event(profile, event, &type);
    return type;
}
