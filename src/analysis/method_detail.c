#include "analysis/method_detail.h"

#include "analysis/breakdown.h"
#include "analysis/waits.h"
#include "base/text.h"
#include "profile/frame_name.h"

#include <regex.h>
#include <stdlib.h>

struct search {
    struct method_detail *detail;
    const struct profile *profile;
    const struct stack_roles *roles;
    uint32_t *frame_names;
    bool *is_match;    /* by name */
    uint32_t *nearest; /* by stack: the nearest row, itself included, that has a frame of interest */
    uint32_t *callee;  /* by stack: the nearest row whose caller has one */
    struct amount *weights;
};

static uint32_t name_at(const struct search *search, uint32_t stack) {
    return search->frame_names[search->profile->stacks.items[stack].frame];
}

static bool name_frames(struct search *search, const struct report_settings *settings) {
    const struct name_style style = style_of_methods(settings);
    for (uint32_t i = 1; i < search->profile->frames.count; i++) {
        char *name = frame_name(search->profile, &search->profile->frames.items[i], &style);
        if (!name)
            return false;
        text_make_one_line(name);
        search->frame_names[i] = strings_add(&search->detail->names, name);
        free(name);
    }
    return !search->detail->names.out_of_memory;
}

/* A name that was pasted may have slashes, and a $ or brackets that mean something else in a pattern. */
static bool match_names(struct search *search, const char *pattern) {
    const struct strings *names = &search->detail->names;
    char *dotted = strdup(pattern);
    if (!dotted)
        return false;
    for (char *slash = dotted; (slash = strchr(slash, '/')) != NULL;)
        *slash = '.';
    bool has_exact = false;
    for (uint32_t name = 1; name < strings_end(names); name++) {
        const char *text = strings_get(names, name);
        const size_t before = strlen(text) - strlen(dotted);
        has_exact |= search->is_match[name] =
            strcmp(text, pattern) == 0 ||
            (ends_with(text, dotted) && (!before || text[before - 1] == '.' || text[before - 1] == ':'));
    }
    regex_t expression;
    const bool is_pattern = !(*pattern == '[' && strchr(pattern, ']') == strchr(pattern, '\0') - 1) &&
                            regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) == 0;
    for (uint32_t name = 1; !has_exact && name < strings_end(names); name++) {
        const char *text = strings_get(names, name);
        search->is_match[name] = strstr(text, dotted) || strstr(text, pattern) ||
                                 (is_pattern && regexec(&expression, text, 0, NULL, 0) == 0);
    }
    if (is_pattern)
        regfree(&expression);
    free(dotted);
    return true;
}

/* Links the frames with that name, or all matching frames if it is 0. */
static void link_stacks(struct search *search, uint32_t name_or_0) {
    for (uint32_t i = 1; i < search->profile->stacks.count; i++) {
        const uint32_t caller = search->profile->stacks.items[i].caller, name = name_at(search, i);
        search->nearest[i] =
            (name_or_0 ? name == name_or_0 : search->is_match[name]) ? i : search->nearest[caller];
        search->callee[i] = caller && search->nearest[caller] == caller ? i : search->callee[caller];
    }
}

/* A group's `members` holds the stack that it has counted last. */
static struct group *add_once(struct groups *groups, uint32_t name, uint32_t stack, struct amount amount) {
    struct group *group = groups_add(groups, name, 0, (struct amount){0});
    if (group->members != stack)
        amount_add(&group->amount, amount);
    group->members = stack;
    return group;
}

/* As in the report, idle time does not count, and a wait ends at the application's frame. */
static bool choose_method(struct search *search, uint32_t event, bool counts_idle) {
    const struct profile *profile = search->profile;
    struct method_detail *detail = search->detail;
    memset(search->weights, 0, profile->stacks.count * sizeof *search->weights);
    detail->whole = 0;
    struct waits waits;
    const bool found = waits_find(&waits, search->roles, event, true);
    for (uint32_t i = 0; found && i < profile->samples.count; i++) {
        const struct sample sample = sample_with_state(&waits, profile->samples.items[i]);
        if (sample.event != event || (!counts_idle && sample_is_idle(&waits, &sample)))
            continue;
        const bool is_wait =
            sample_is_in_wait(&waits, &sample) || profile_event_type(profile, event)->has_duration;
        const uint32_t place = is_wait ? place_of_wait(search->roles, sample.stack) : sample.stack;
        amount_add(&search->weights[search->nearest[sample.stack] <= place ? place : sample.stack],
                   amount_of(&sample));
        detail->whole += (double)sample.value;
    }
    waits_clear(&waits);
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++)
        for (uint32_t at = search->nearest[stack]; at && search->weights[stack].value > 0;
             at = search->nearest[profile->stacks.items[at].caller])
            add_once(&detail->matches, name_at(search, at), stack, search->weights[stack]);
    const bool complete = found && groups_sort(&detail->matches, &detail->names);
    detail->name = detail->matches.list.count ? detail->matches.list.items->name : 0;
    detail->event = event;
    return complete;
}

static void add_stack(struct search *search, uint32_t stack) {
    const struct profile *profile = search->profile;
    struct method_detail *detail = search->detail;
    const struct amount weight = search->weights[stack];
    const uint32_t site = stack_site(profile, stack);
    amount_add(&detail->total, weight);
    if (search->nearest[stack] == site)
        amount_add(&detail->self, weight);
    for (uint32_t at = search->nearest[stack]; at; at = search->nearest[profile->stacks.items[at].caller]) {
        const struct frame *frame = top_frame_of(profile, at);
        detail->owner = kind_is_java(frame->kind) ? frame->owner : 0;
        if (profile->stacks.items[at].caller)
            add_once(&detail->callers, name_at(search, profile->stacks.items[at].caller), stack, weight);
        if (frame->line)
            add_once(&detail->lines, frame->line, stack, weight)->self += at == site ? weight.value : 0;
    }
    for (uint32_t at = search->callee[stack]; at; at = search->callee[profile->stacks.items[at].caller])
        add_once(&detail->callees, name_at(search, at), stack, weight);
}

bool method_detail_find(struct method_detail *detail, const struct stack_roles *roles,
                        const struct report_settings *settings) {
    const struct profile *profile = roles->profile;
    *detail = (struct method_detail){0};
    const uint32_t stacks = profile->stacks.count;
    struct search search = {detail,
                            profile,
                            roles,
                            calloc(profile->frames.count, sizeof(uint32_t)),
                            calloc(profile->frames.count + 1UL, sizeof(bool)),
                            calloc(stacks, sizeof(uint32_t)),
                            calloc(stacks, sizeof(uint32_t)),
                            calloc(stacks, sizeof(struct amount))};
    bool complete = search.frame_names && search.is_match && search.nearest && search.callee &&
                    search.weights && name_frames(&search, settings) &&
                    match_names(&search, settings->method);
    if (complete)
        link_stacks(&search, 0);
    for (uint32_t i = 0; complete && !detail->name && i < 2 * profile->events.count; i++)
        complete = choose_method(&search, i % profile->events.count, i >= profile->events.count);
    if (complete && detail->name)
        link_stacks(&search, detail->name);
    for (uint32_t stack = 1; complete && detail->name && stack < stacks; stack++)
        if (search.weights[stack].value > 0 && search.nearest[stack])
            add_stack(&search, stack);
    free(search.frame_names);
    free(search.is_match);
    free(search.nearest);
    free(search.callee);
    free(search.weights);
    return complete && groups_sort(&detail->callers, &detail->names) &&
           groups_sort(&detail->callees, &detail->names) && groups_sort(&detail->lines, NULL);
}

void method_detail_clear(struct method_detail *detail) {
    strings_clear(&detail->names);
    groups_clear(&detail->matches);
    groups_clear(&detail->callers);
    groups_clear(&detail->callees);
    groups_clear(&detail->lines);
}
