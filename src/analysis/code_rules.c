/* The rules about what the running code does. */
#include "analysis/rules.h"
#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>

/* Less allocation than this is no problem, whatever it is for. */
#define LEAST_BYTES_PER_SECOND (10 << 20)

static bool has_role(const struct rule_context *context, const struct sample *sample, uint32_t event,
                     enum role role) {
    const unsigned roles = context->roles->of_stacks[sample->stack].roles;
    return sample->event == event && sample->state <= STATE_RUNNING && roles & role &&
           !(roles & ROLE_INITIALISES);
}

/* The outermost row that has the role. */
static uint32_t entry_of(const struct rule_context *context, uint32_t stack, enum role role) {
    const struct stack *stacks = context->profile->stacks.items;
    while (context->roles->of_stacks[stacks[stack].caller].roles & role)
        stack = stacks[stack].caller;
    return stack;
}

/* An application's exception is made in its own constructor, which does not say who throws it. */
static uint32_t caller_of(const struct rule_context *context, uint32_t entry, enum role role) {
    const struct profile *profile = context->profile;
    uint32_t caller = profile->stacks.items[entry].caller;
    while (role == ROLE_THROWS &&
           strcmp(profile_text(profile, top_frame_of(profile, caller)->name), "<init>") == 0)
        caller = profile->stacks.items[caller].caller;
    return context->roles->of_stacks[caller].own ? context->roles->of_stacks[caller].own : caller;
}

static uint32_t add_short_name(struct rule_context *context, struct strings *names, struct idmap *known,
                               uint32_t stack) {
    const uint32_t frame = context->profile->stacks.items[stack].frame;
    uint32_t name = 0;
    if (!idmap_get(known, frame, &name)) {
        name = strings_add(names, short_name_of(context, &context->profile->frames.items[frame]).text);
        context->failed |= !idmap_put(known, frame, name);
    }
    return name;
}

static void name_heaviest_caller(struct rule_context *context, enum role role, double sum,
                                 struct finding *finding) {
    struct strings names = {0};
    struct idmap known = {0};
    struct groups callers = {0};
    for (uint32_t i = 0; i < context->profile->samples.count; i++) {
        const struct sample *sample = &context->profile->samples.items[i];
        if (!has_role(context, sample, finding->event, role))
            continue;
        const uint32_t entry = entry_of(context, sample->stack, role),
                       caller = add_short_name(context, &names, &known, caller_of(context, entry, role));
        groups_add(&callers, caller, add_short_name(context, &names, &known, entry), amount_of(sample));
    }
    context->failed |= !groups_sort(&callers, &names) || names.out_of_memory;
    if (callers.list.count) {
        const struct group *top = callers.list.items;
        snprintf(finding->evidence, sizeof finding->evidence, "%.0f%% of that is in %s%s%s",
                 100 * share_of(top->amount.value, sum), strings_get(&names, top->detail),
                 top->name ? ", below " : "", strings_get(&names, top->name));
        snprintf(finding->frame, sizeof finding->frame, "%s", strings_get(&names, top->detail));
    }
    groups_clear(&callers);
    idmap_clear(&known);
    strings_clear(&names);
}

static bool test_event(struct rule_context *context, const struct rule *rule, uint32_t event,
                       struct finding *finding) {
    const struct profile *profile = context->profile;
    struct amount part = {0};
    double whole = 0;
    for (const struct sample *sample = profile->samples.items;
         event != NO_EVENT && sample != ARRAY_END(&profile->samples); sample++) {
        whole += sample->event == event && sample->state <= STATE_RUNNING ? (double)sample->value : 0;
        if (has_role(context, sample, event, rule->role))
            amount_add(&part, amount_of(sample));
    }
    const bool is_of_bytes = event != context->running;
    if (!surely_has_share(part, whole, is_of_bytes ? rule->least_share_of_bytes : rule->least_share) ||
        (is_of_bytes && part.value * SECOND < LEAST_BYTES_PER_SECOND * (double)profile->times.duration))
        return false;
    const uint64_t unit = profile->events.items[event].unit;
    finding->event = event;
    finding->share = part.value / whole;
    snprintf(finding->statement, sizeof finding->statement, "%s takes %.0f%% of the %s (%s)", rule->activity,
             100 * finding->share,
             is_of_bytes                ? "allocations"
             : unit == UNIT_NANOSECONDS ? "running time"
                                        : "samples",
             text_of_amount(part.value, unit).text);
    name_heaviest_caller(context, rule->role, part.value, finding);
    return true;
}

bool test_code(struct rule_context *context, const struct rule *rule, struct finding *finding) {
    return test_event(context, rule, context->running, finding) ||
           (rule->least_share_of_bytes > 0 &&
            test_event(context, rule, event_with_samples(context->profile, EVENT_ALLOC), finding));
}

/* A native method looks interpreted too, but has no line. */
static bool is_interpreted(const struct frame *frame) {
    return frame->kind == KIND_INTERPRETED && (frame->line || frame->bci);
}

static bool is_in_last_quarter(const struct profile *profile, const struct sample *sample) {
    return !sample->time || sample->time >= times_end(profile->times) - profile->times.duration / 4;
}

/* It must have run for long enough to be compiled, and still not be so when the run ends. */
bool test_interpreted(struct rule_context *context, const struct rule *rule, struct finding *finding) {
    const struct profile *profile = context->profile;
    struct groups methods = {0};
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        const struct frame *frame = top_frame_of(profile, sample->stack);
        if (is_running(context, sample) && is_interpreted(frame))
            groups_add(&methods, frame->owner, frame->name, amount_of(sample))->members |=
                is_in_last_quarter(profile, sample);
    }
    context->failed |= !groups_sort(&methods, &profile->strings);
    const struct group top = methods.list.count ? *methods.list.items : (struct group){0};
    groups_clear(&methods);
    if (!top.members || !surely_has_share(top.amount, context->running_total.value, rule->least_share))
        return false;
    const uint64_t unit = profile->events.items[context->running].unit;
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const struct frame *frame = top_frame_of(profile, profile->samples.items[i].stack);
        if (frame->owner == top.name && frame->name == top.detail && frame->kind != KIND_INTERPRETED)
            return false;
    }
    if (unit == UNIT_NANOSECONDS && top.amount.value < 0.5 * SECOND)
        return false;
    finding->share = top.amount.value / context->running_total.value;
    const struct short_name name =
        short_name_of(context, &(struct frame){KIND_JAVA, top.name, .name = top.detail});
    snprintf(finding->frame, sizeof finding->frame, "%s", name.text);
    snprintf(finding->statement, sizeof finding->statement,
             "%s is hot and stays interpreted, for %.0f%% of the running time (%s)", name.text,
             100 * finding->share, text_of_amount(top.amount.value, unit).text);
    snprintf(finding->evidence, sizeof finding->evidence,
             "None of its %" PRIu64 " samples is in compiled code", top.amount.count);
    return true;
}

/* At least a tenth of the compiling must lie in the last quarter of the run. */
bool test_warm_up(struct rule_context *context, const struct rule *rule, struct finding *finding) {
    const struct profile *profile = context->profile;
    struct amount compiling = {0};
    double compiling_late = 0, in_java = 0, not_optimised = 0;
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        if (!is_running(context, sample))
            continue;
        const char *work = work_of_jvm(context->roles, sample);
        const uint32_t kind = top_frame_of(profile, sample->stack)->kind;
        if (work && strcmp(work, NAME_COMPILER) == 0) {
            amount_add(&compiling, amount_of(sample));
            compiling_late += is_in_last_quarter(profile, sample) ? (double)sample->value : 0;
        }
        in_java += kind < KIND_INLINED ? (double)sample->value : 0;
        not_optimised += kind < KIND_COMPILED ? (double)sample->value : 0;
    }
    if (!surely_has_share(compiling, context->running_total.value, rule->least_share) ||
        compiling_late < compiling.value / 10)
        return false;
    finding->share = compiling.value / context->running_total.value;
    snprintf(finding->statement, sizeof finding->statement,
             "The JVM is still warming up: its JIT compiler takes %.0f%% of the running time (%s)",
             100 * finding->share,
             text_of_amount(compiling.value, profile->events.items[context->running].unit).text);
    if (in_java > 0)
        snprintf(finding->evidence, sizeof finding->evidence,
                 "%.0f%% of the Java methods' own time is in the interpreter or in C1's code",
                 100 * not_optimised / in_java);
    else
        snprintf(finding->evidence, sizeof finding->evidence, "Its threads have %" PRIu64 " samples",
                 compiling.count);
    snprintf(finding->frame, sizeof finding->frame, "CompileBroker::");
    return true;
}
