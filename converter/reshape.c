#include "converter/reshape.h"

#include "converter/bounds.h"
#include "converter/classify.h"
#include "converter/patterns.h"

#include <stdlib.h>
#include <string.h>

static void skip_roots(struct merger *merger, uint64_t count) {
    struct profile *profile = merger->profile;
    const uint32_t rows = profile->stacks.count;
    struct shortened {
        uint32_t depth, row;
    } *stacks = calloc(rows, sizeof *stacks);
    profile->out_of_memory |= !stacks;
    if (!stacks)
        return;
    for (uint32_t i = 1; i < rows; i++) {
        const struct stack stack = profile->stacks.items[i];
        stacks[i].depth = stacks[stack.caller].depth + 1;
        stacks[i].row =
            stacks[i].depth > count ? merge_stack(merger, stacks[stack.caller].row, stack.frame) : 0;
    }
    const uint32_t nothing_left = merge_stack(
        merger, 0,
        merge_frame(merger, (struct frame){.kind = KIND_NOTE, .name = merge_text(merger, "[skipped]")}));
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        uint32_t *stack = &profile->samples.items[i].stack;
        *stack = stacks[*stack].row ? stacks[*stack].row : nothing_left;
    }
    for (uint32_t i = 0; i < profile->intervals.count; i++)
        profile->intervals.items[i].stack = stacks[profile->intervals.items[i].stack].row;
    free(stacks);
}

/* Each row's rounding error is carried to the next row, so the total stays within one grain. */
static void thin(struct profile *profile, uint64_t grain) {
    uint64_t carried[MAX_EVENT_KINDS] = {0};
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        struct sample sample = profile->samples.items[i];
        const uint64_t sum = carried[sample.event] + sample.count, count = sum - sum % grain;
        carried[sample.event] = sum % grain;
        if (!count)
            continue;
        const double value = (double)sample.value / (double)sample.count * (double)count;
        sample.value = value < (double)INT64_MAX ? (uint64_t)value : INT64_MAX;
        sample.count = count;
        profile->samples.items[kept++] = sample;
    }
    profile->samples.count = kept;
}

/* The order of the event types, with the JDK's CPU time after the wall clock. */
static unsigned rank(const struct profile *profile, const struct event *event) {
    const char *name = profile_text(profile, event->name);
    return strcmp(name, EVENT_NAME_CPU_TIME) == 0 ? 2 * EVENT_WALL + 1 : 2 * event_named(name);
}

/* In a comparison, an event that was recorded but has no samples is kept, and counts as 0. */
static bool is_compared_as_nothing(const struct profile *profile, uint32_t event,
                                   const struct conversion *conversion) {
    return conversion->diff && conversion->options.report.format != FORMAT_COLLAPSED &&
           profile->events.items[event].engine &&
           (!conversion->events || conversion->events & EVENT_BIT(profile_event_id(profile, event)));
}

static void arrange_events(struct profile *profile, const struct conversion *conversion) {
    const bool cpu_unless_wall = conversion->cpu_unless_wall;
    bool used[MAX_EVENT_KINDS] = {0}, has_wall = false;
    for (uint32_t i = 0; i < profile->samples.count; i++)
        used[profile->samples.items[i].event] = true;
    for (uint32_t i = 0; i < profile->events.count; i++)
        has_wall |= used[i] && profile_event_id(profile, i) == EVENT_WALL;
    for (uint32_t i = 0; i < profile->events.count; i++)
        used[i] |= is_compared_as_nothing(profile, i, conversion);
    struct event events[MAX_EVENT_KINDS];
    uint32_t places_plus_one[MAX_EVENT_KINDS] = {0}, count = 0, kept = 0;
    for (unsigned wanted = cpu_unless_wall && has_wall ? 2 * EVENT_WALL : 0; wanted <= 2 * EVENT_PERF;
         wanted++) {
        for (uint32_t i = 0; i < profile->events.count; i++) {
            if (used[i] && rank(profile, &profile->events.items[i]) == wanted) {
                events[count] = profile->events.items[i];
                places_plus_one[i] = ++count;
            }
        }
    }
    memcpy(profile->events.items, events, count * sizeof *events);
    profile->events.count = count ? count : 1;
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        struct sample sample = profile->samples.items[i];
        if (places_plus_one[sample.event]) {
            sample.event = places_plus_one[sample.event] - 1;
            profile->samples.items[kept++] = sample;
        }
    }
    profile->samples.count = kept;
}

/* Inputs can have one event in two units, which must not be added or confused. */
static void rename_duplicates(struct profile *profile) {
    for (struct event *event = profile->events.items; event != ARRAY_END(&profile->events); event++) {
        for (const struct event *earlier = profile->events.items; earlier < event; earlier++) {
            if (earlier->name != event->name)
                continue;
            char name[256];
            snprintf(name, sizeof name, "%.200s in %s", profile_text(profile, event->name),
                     unit_name(profile, (uint32_t)(event - profile->events.items)));
            event->name = strings_add(&profile->strings, name);
        }
    }
}

bool reshape(struct profile *profile, const struct conversion *conversion, struct error *error) {
    if (profile->events.count > MAX_EVENT_KINDS)
        return fail(error, "The inputs have more than %d kinds of event", MAX_EVENT_KINDS);
    const uint32_t rows = profile->samples.count;
    if (!patterns_apply(profile, &conversion->options.report, error))
        return false;
    if (profile->samples.count < rows)
        profile->times.cpu = 0; /* it covered all the samples */

    struct merger merger = {.profile = profile};
    if (conversion->classify)
        classify_samples(&merger);
    if (conversion->skip)
        skip_roots(&merger, conversion->skip);
    merger_clear(&merger);
    if (conversion->grain > 1)
        thin(profile, conversion->grain);
    arrange_events(profile, conversion);
    rename_duplicates(profile);
    return profile_is_sound(profile) || fail_memory(error);
}
