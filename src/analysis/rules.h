/* The tests behind the findings. Private to this folder. */
#pragma once
#include "analysis/findings.h"
#include "analysis/groups.h"
#include "base/text.h"
#include "base/writer.h"

#define NO_EVENT UINT32_MAX

struct rule_context {
    const struct profile *profile;
    const struct stack_roles *roles;
    uint32_t running; /* the event that shows where the processors' time went, or NO_EVENT */
    struct amount running_total;
    bool failed;
};

struct rule;

/* True if the rule applies, and then it has filled in all but the finding's rule and advice. It may give
 * other advice. */
typedef bool rule_test(struct rule_context *context, const struct rule *rule, struct finding *finding);

struct rule {
    const char *id;
    rule_test *test;
    double least_share;
    const char *advice;
    enum role role;              /* for a rule about a kind of code, */
    const char *activity;        /* what that does, */
    double least_share_of_bytes; /* and its share of the allocations that also counts, or 0 */
};

rule_test test_code, test_interpreted, test_warm_up;
rule_test test_pauses, test_throttling, test_lock, test_leak, test_thin, test_coarse;

/* The first row of that kind which has samples, or NO_EVENT. */
uint32_t event_with_samples(const struct profile *profile, enum event_id event);

static inline bool is_running(const struct rule_context *context, const struct sample *sample) {
    return sample->event == context->running && sample->state <= STATE_RUNNING;
}

/* Whether the part has ten samples, and exceeds that share of the whole by two standard deviations. */
static inline bool surely_has_share(struct amount part, double whole, double share) {
    const double excess = part.value - share * whole;
    return excess > 0 && excess * excess >= 4 * part.variance * (1 - share_of(part.value, whole)) &&
           part.count >= 10;
}

/* The frame's name without its package, as one line. */
struct short_name {
    char text[160];
};
struct short_name short_name_of(struct rule_context *context, const struct frame *frame);
