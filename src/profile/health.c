#include "profile/health.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

static void count_break(struct health *health, const char *marker, uint64_t samples) {
    health->broken += samples;
    unsigned reason = 0;
    while (reason < health->break_reasons && health->breaks[reason].marker != marker)
        reason++;
    if (reason == MAX_BREAK_REASONS)
        return;
    health->break_reasons += reason == health->break_reasons;
    health->breaks[reason].marker = marker;
    health->breaks[reason].samples += samples;
}

bool health_measure(struct health *health, const struct profile *profile, uint32_t event) {
    *health = (struct health){0};
    struct stack_health {
        uint32_t marker;
        bool is_coarse;
    } *by_stack = calloc(profile->stacks.count, sizeof *by_stack);
    if (!by_stack)
        return false;
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        const struct stack *stack = &profile->stacks.items[i];
        const struct frame *frame = &profile->frames.items[stack->frame];
        by_stack[i] = by_stack[stack->caller];
        if (!by_stack[i].marker && frame->kind == KIND_MARKER)
            by_stack[i].marker = frame->name;
        by_stack[i].is_coarse |= frame->bci == BCI_COARSE;
    }
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        if (sample->event != event)
            continue;
        health->samples += sample->count;
        health->value += sample->value;
        health->value_by_state[sample->state] += sample->value;
        health->coarse += by_stack[sample->stack].is_coarse ? sample->count : 0;
        if (!by_stack[sample->stack].marker)
            continue;
        const char *marker = profile_text(profile, by_stack[sample->stack].marker);
        if (strcmp(marker, NAME_TRUNCATED) == 0)
            health->truncated += sample->count;
        else if (strcmp(marker, NAME_OVERFLOW) == 0)
            health->overflowed += sample->count;
        else if (strcmp(marker, NAME_NO_JAVA_FRAME) != 0)
            count_break(health, marker, sample->count);
    }
    free(by_stack);
    return true;
}

/* With fewer than a hundred samples due, a gap may be chance. */
bool health_misses_cpu_time(const struct health *health, const struct profile *profile, uint32_t event) {
    const uint64_t cpu = profile->times.cpu;
    return cpu / 100 > profile->events.items[event].interval && cpu > health->value + SECOND / 10 &&
           health->value < cpu - cpu / 10;
}
