#include "analysis/waits.h"

#include <stdlib.h>

#define NEARLY_ALL 0.95

/* What a thread has been seen doing, if that is only one thing. */
struct activity {
    uint32_t stack;
    bool varies;
    double time;
};

struct sample sample_with_state(const struct waits *waits, struct sample sample) {
    if (waits->is_wall && !sample.state && waits->roles->of_stacks[sample.stack].roles & ROLE_BLOCKS)
        sample.state = STATE_OTHER;
    return sample;
}

bool waits_find(struct waits *waits, const struct stack_roles *roles, uint32_t event, bool by_thread) {
    const struct profile *profile = roles->profile;
    *waits = (struct waits){roles, profile_event_id(profile, event) == EVENT_WALL, NULL};
    if (!waits->is_wall || !by_thread)
        return true;
    waits->activities = calloc(profile->threads.count, sizeof *waits->activities);
    for (uint32_t i = 0; waits->activities && i < profile->samples.count; i++) {
        const struct sample sample = sample_with_state(waits, profile->samples.items[i]);
        struct activity *activity = &waits->activities[sample.thread];
        if (sample.event != event)
            continue;
        const uint32_t own = roles->of_stacks[sample.stack].own;
        activity->varies |= !sample_is_blocked(&sample) || (activity->time > 0 && activity->stack != own);
        activity->stack = own;
        activity->time += (double)sample.value;
    }
    return waits->activities != NULL;
}

void waits_clear(struct waits *waits) {
    free(waits->activities);
    waits->activities = NULL;
}

static bool sleeps_throughout(const struct waits *waits, const struct sample *sample) {
    const uint64_t duration = waits->roles->profile->times.duration;
    const struct activity *activity =
        waits->activities && sample->thread ? &waits->activities[sample->thread] : NULL;
    return activity && sample->state != STATE_IO && !activity->varies && duration &&
           activity->time >= NEARLY_ALL * (double)duration;
}

/* A thread that waits for a lock or for input is not idle, however long it waits. */
bool sample_is_idle(const struct waits *waits, const struct sample *sample) {
    const struct stack_role role = waits->roles->of_stacks[sample->stack];
    if (!sample_is_blocked(sample))
        return role.roles & ROLE_IS_IDLE;
    if (role.roles & ROLE_AWAITS_WORK || work_of_jvm(waits->roles, sample))
        return true;
    if (sample->state == STATE_PAUSE || sample_awaits_lock(waits->roles->profile, sample))
        return false;
    return (!role.own && (role.roles & ROLE_JAVA || sample->state != STATE_IO)) ||
           sleeps_throughout(waits, sample);
}

uint32_t place_of_wait(const struct stack_roles *roles, uint32_t stack) {
    const struct stack_role role = roles->of_stacks[stack];
    if (role.own)
        return role.own;
    for (; roles->profile->stacks.items[stack].caller; stack = roles->profile->stacks.items[stack].caller) {
        const uint32_t kind = top_frame_of(roles->profile, stack)->kind;
        if (role.roles & ROLE_JAVA ? kind_is_java(kind) : kind == KIND_NATIVE || kind == KIND_CPP)
            break;
    }
    return stack;
}
