#include "cli/collect/collector.h"
#include "native/modules.h"
#include "outside/outside.h"

#include <stdio.h>
#include <stdlib.h>

struct from_outside {
    struct collector collector;
    struct outside *outside;
};

static void take(struct profile *profile, const struct outside_origin *from, void *merged) {
    struct origin origin = {.pid = from->pid};
    snprintf(origin.name, sizeof origin.name, "%s", from->name);
    snprintf(origin.cgroup, sizeof origin.cgroup, "%s", from->cgroup);
    merged_profile_add_unnamed(merged, profile, &origin, &(struct lines_origin){-1, -1, from->modules});
}

struct outside *from_outside_sampler(const struct collector *collector) {
    return ((const struct from_outside *)collector)->outside;
}

static void maintain(struct collector *collector, struct merged_profile *merged) {
    struct outside *outside = from_outside_sampler(collector);
    collector->ending = outside_work(outside, (struct outside_sink){take, merged}) ? NULL : "Process exited";
    collector->samples = outside_samples(outside);
}

static bool serve(struct collector *collector, struct merged_profile *merged, struct error *error) {
    (void)error;
    maintain(collector, merged);
    return true;
}

static void hand_over(struct collector *collector, struct merged_profile *merged) {
    outside_hand_over(from_outside_sampler(collector), (struct outside_sink){take, merged});
}

static bool finish(struct collector *collector, struct merged_profile *merged, struct error *error) {
    (void)error;
    hand_over(collector, merged);
    return true;
}

static void release(struct collector *collector) {
    outside_free(from_outside_sampler(collector));
    free(collector);
}

struct collector *from_outside_start(const struct sampling_settings *settings, const char *agent_name_or_null,
                                     struct error *error) {
    struct from_outside *self = calloc(1, sizeof *self);
    if (!self)
        fail_memory(error);
    if (!self || !(self->outside = outside_new(settings, agent_name_or_null, error))) {
        free(self);
        return NULL;
    }
    self->collector = (struct collector){.descriptor = outside_descriptor(self->outside),
                                         .has_rings = true,
                                         .serve = serve,
                                         .finish = finish,
                                         .maintain = maintain,
                                         .end_period = hand_over,
                                         .release = release};
    return &self->collector;
}
