#include "profile/health.h"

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
    uint32_t *markers = calloc(profile->stacks.count, sizeof *markers);
    if (!markers)
        return false;
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        const struct stack *stack = &profile->stacks.items[i];
        const struct frame *frame = &profile->frames.items[stack->frame];
        markers[i] =
            markers[stack->caller] || frame->kind != KIND_MARKER ? markers[stack->caller] : frame->name;
    }
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        if (sample->event != event)
            continue;
        health->samples += sample->count;
        health->value += sample->value;
        health->value_by_state[sample->state] += sample->value;
        const char *marker = profile_text(profile, markers[sample->stack]);
        if (strcmp(marker, NAME_TRUNCATED) == 0)
            health->truncated += sample->count;
        else if (strcmp(marker, NAME_OVERFLOW) == 0)
            health->overflowed += sample->count;
        else if (*marker && strcmp(marker, NAME_NO_JAVA_FRAME) != 0)
            count_break(health, marker, sample->count);
    }
    free(markers);
    return true;
}
