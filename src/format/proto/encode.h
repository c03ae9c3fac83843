/* pprof and OTLP messages of a profile with one event, under types that the caller chooses. Every row is
 * written, with its value. A failure is marked in `out`. */
#pragma once
#include "base/bytes.h"
#include "base/settings.h"
#include "profile/profile.h"

struct value_type {
    const char *name;
    enum unit unit;
};

struct proto_types {
    struct value_type sample, period;
    uint64_t period_length;
    bool with_counts; /* in pprof, the column "samples" comes first */
};

/* If `types` is NULL, the profile may have any number of events, and each gets its usual two columns. */
void pprof_encode(const struct profile *profile, struct name_style style, const struct proto_types *types,
                  struct bytes *out);

/* The resource's labels are KEY=VALUE. */
void otlp_encode(const struct profile *profile, struct name_style style, const struct proto_types *types,
                 const pattern_list *resource, struct bytes *out);
