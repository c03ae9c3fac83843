/* The names under which a server stores an event. Pyroscope joins them as KIND:COLUMN:UNIT:PERIOD:UNIT. */
#pragma once
#include "format/proto/encode.h"
#include "options/options.h"

struct profile_type {
    const char *kind;
    bool is_standard; /* Pyroscope has a rule of its own for the kind */
    char column[128];
    enum unit unit;
    struct value_type period;
    uint64_t period_length; /* never 0 */
    bool is_cpu;
    bool counts_periods; /* the values are to be sent as numbers of periods */
};

struct profile_type profile_type_of(const struct push_settings *push, const struct profile *profile,
                                    uint32_t event);

/* The result borrows from `type`. */
static inline struct proto_types profile_type_fields(const struct profile_type *type) {
    const struct value_type counts = {"samples", UNIT_EVENTS}, values = {type->column, type->unit};
    return (struct proto_types){type->counts_periods ? counts : values, type->period, type->period_length,
                                .with_counts = type->is_cpu};
}
