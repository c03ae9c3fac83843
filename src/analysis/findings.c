#include "analysis/rules.h"

#include "profile/frame_name.h"

#include <stdio.h>
#include <stdlib.h>

// clang-format off
static const struct rule rules[] = {
    {"thin", test_thin, .advice = "Profile for longer or under more load, or sample more often, as with -i 1ms"},
    {"coarse", test_coarse, 0.1, .advice = "Attach with --recompile, or start the JVM with the agent"},
    {"pauses", test_pauses, 0.03, .advice = "See what allocates with -e alloc, and give the JVM more heap or a concurrent collector"},
    {"throttling", test_throttling, 0.01, .advice = "Raise the container's CPU limit, or run fewer threads at once"},
    {"warm-up", test_warm_up, 0.2, .advice = "If the steady state matters, profile again after more load"},
    {"interpreted", test_interpreted, 0.1, .advice = "Split it if it has over 8,000 bytes of bytecode, which the JIT refuses. Look for -Xint, a CompileCommand or a full code cache"},
    {"lock", test_lock, 0.05, .advice = "Do less while it is held, or split it"},
    {"leak", test_leak, 0.02, .advice = "Look for what should release it there. A longer run with --minage tells a leak from a cache that is filling"},
    {"exceptions", test_code, 0.05, "Test for the case before it throws, or use an exception without a stack trace", ROLE_THROWS, "Throwing exceptions", 0},
    {"patterns", test_code, 0.05, "Compile each pattern once and keep it. String.matches, replaceAll and most splits compile on each call", ROLE_COMPILES_PATTERN, "Compiling regular expressions again and again", 0},
    {"logging", test_code, 0.05, "Raise the log level, or log less often there", ROLE_LOGS, "Logging", 0},
    {"collections", test_code, 0.05, "Give them their final capacity when they are made, or use them again", ROLE_GROWS_COLLECTION, "Growing collections", 0.25},
    {"boxing", test_code, 0.05, "Use primitives, arrays of them, or a collection that is made for them", ROLE_BOXES, "Boxing numbers", 0.25},
};
// clang-format on

enum { QUALITY_RULES = 2 }; /* the first rules are about the profile itself, and their findings come first */

uint32_t event_with_samples(const struct profile *profile, enum event_id event) {
    for (uint32_t row = 0; row < profile->events.count; row++)
        for (uint32_t i = 0; i < profile->samples.count && profile_event_id(profile, row) == event; i++)
            if (profile->samples.items[i].event == row)
                return row;
    return NO_EVENT;
}

struct short_name short_name_of(struct rule_context *context, const struct frame *frame) {
    char *name =
        frame_name(context->profile, frame, &(struct name_style){.simple = true, .comparable = true});
    struct short_name result;
    snprintf(result.text, sizeof result.text, "%s", name ? name : "");
    context->failed |= !name;
    free(name);
    return result;
}

/* Collapsed stacks do not name their event, and the JDK's CPU time has no row among the types. */
static uint32_t running_event(const struct profile *profile) {
    const uint32_t cpu = event_with_samples(profile, EVENT_CPU),
                   wall = event_with_samples(profile, EVENT_WALL);
    for (uint32_t i = 0; cpu == NO_EVENT && wall == NO_EVENT && i < profile->events.count; i++)
        if (list_has_word("samples cpu-time cycles cpu-cycles",
                          profile_text(profile, profile->events.items[i].name)))
            return i;
    return cpu != NO_EVENT ? cpu : wall;
}

/* A text may have been cut within a character. */
static bool make_plain(char text[FINDING_BYTES]) {
    char *valid = text_to_utf8(text, strnlen(text, FINDING_BYTES - 2 * MAX_CHARACTER_BYTES));
    snprintf(text, FINDING_BYTES, "%s", valid ? valid : "");
    text_make_one_line(text);
    free(valid);
    return valid != NULL;
}

static int largest_first(const void *left, const void *right) {
    const struct finding *a = left, *b = right;
    return a->share != b->share ? (a->share < b->share) - (a->share > b->share) : strcmp(a->rule, b->rule);
}

bool findings_find(struct findings *findings, const struct stack_roles *roles) {
    *findings = (struct findings){0};
    const struct profile *profile = roles->profile;
    struct rule_context context = {profile, roles, .running = running_event(profile)};
    for (uint32_t i = 0; i < profile->samples.count; i++)
        if (is_running(&context, &profile->samples.items[i]))
            amount_add(&context.running_total, amount_of(&profile->samples.items[i]));
    uint32_t about_quality = 0;
    const locale_t locale = plain_numbers_begin();
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        struct finding finding = {rule->id, rule->advice,
                                  .event = context.running == NO_EVENT ? 0 : context.running};
        if (rule->test(&context, rule, &finding))
            context.failed |= !make_plain(finding.statement) || !make_plain(finding.evidence) ||
                              !make_plain(finding.frame) || !ARRAY_PUSH(&findings->list, finding);
        about_quality = rule < rules + QUALITY_RULES ? findings->list.count : about_quality;
    }
    plain_numbers_end(locale);
    if (findings->list.count > about_quality)
        qsort(findings->list.items + about_quality, findings->list.count - about_quality,
              sizeof *findings->list.items, largest_first);
    return !context.failed;
}
