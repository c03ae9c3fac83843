#include "agent/resolve.h"

#include "agent/raw_names.h"
#include "sigsafe/thread_record.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

struct resolver {
    const struct store *store;
    const uint32_t *event_rows;
    struct profile *profile;
    struct raw_names names;
    struct idmap stack_rows, thread_rows, label_rows;
    ARRAY(uint32_t) unresolved;
};

static uint32_t remember(struct resolver *resolver, struct idmap *rows, uint64_t key, uint32_t row) {
    resolver->profile->out_of_memory |= !idmap_put(rows, key, row);
    return row;
}

static uint32_t extend(struct resolver *resolver, uint32_t caller, raw_frame frame) {
    const struct stack stack = {caller, raw_names_frame(&resolver->names, frame)};
    return PROFILE_ADD(resolver->profile, stacks, stack);
}

static uint32_t stack_row(struct resolver *resolver, uint32_t stack) {
    const struct table *stacks = &resolver->store->stacks;
    uint32_t row = 0;
    for (; stack != STACK_EMPTY && !idmap_get(&resolver->stack_rows, stack, &row);
         stack = (uint32_t)table_key(stacks, stack).number)
        resolver->profile->out_of_memory |= !ARRAY_PUSH(&resolver->unresolved, stack);
    while (resolver->unresolved.count) {
        stack = resolver->unresolved.items[--resolver->unresolved.count];
        const struct key run = table_key(stacks, stack);
        for (size_t i = run.size / sizeof(raw_frame); i-- > 0;)
            row = extend(resolver, row, ((const raw_frame *)run.bytes)[i]);
        remember(resolver, &resolver->stack_rows, stack, row);
    }
    return row;
}

static uint32_t thread_row(struct resolver *resolver, uint32_t id) {
    uint32_t row = 0;
    if (!id || idmap_get(&resolver->thread_rows, id, &row))
        return row;
    const struct thread_record *record = thread_record_at(resolver->store, id);
    const struct thread thread = {
        (uint32_t)record->tid,
        raw_names_string(&resolver->names, record->java_name ? record->java_name : record->os_name)};
    return remember(resolver, &resolver->thread_rows, id, PROFILE_ADD(resolver->profile, threads, thread));
}

static uint32_t add_label(struct profile *profile, uint32_t previous, const char *key, const char *value) {
    const struct label label = {previous, strings_add(&profile->strings, key),
                                strings_add(&profile->strings, value)};
    return PROFILE_ADD(profile, labels, label);
}

static const char *policy_name(uint32_t policy) {
    static const char *const names[] = {
        [SCHED_OTHER] = "SCHED_OTHER", [SCHED_FIFO] = "SCHED_FIFO", [SCHED_RR] = "SCHED_RR",
        [SCHED_BATCH] = "SCHED_BATCH", [SCHED_IDLE] = "SCHED_IDLE", [SCHED_DEADLINE] = "SCHED_DEADLINE"};
    return policy < COUNT_OF(names) && names[policy] ? names[policy] : "SCHED_UNKNOWN";
}

static uint32_t labels_row(struct resolver *resolver, const struct sample_key *key) {
    const uint64_t both = (uint64_t)key->cpu << 32 | key->policy;
    uint32_t row = 0;
    if (!both || idmap_get(&resolver->label_rows, both, &row))
        return row;
    if (key->cpu) {
        char name[16];
        snprintf(name, sizeof name, "CPU-%d", key->cpu - 1);
        row = add_label(resolver->profile, row, "cpu", name);
    }
    if (key->policy)
        row = add_label(resolver->profile, row, "sched", policy_name(key->policy - 1));
    return remember(resolver, &resolver->label_rows, both, row);
}

static void add_sample(struct profile *profile, struct sample sample, const struct tally *tally) {
    sample.count = tally->count;
    sample.value = tally->value;
    profile->out_of_memory |= !ARRAY_PUSH(&profile->samples, sample);
}

static bool resolve_sample(uint32_t id, void *context) {
    struct resolver *resolver = context;
    const struct sample_key *key = table_key(&resolver->store->samples, id).bytes;
    const struct tally *tally = table_value(&resolver->store->samples, id);
    if (tally->count && resolver->event_rows[key->event] != NO_EVENT_ROW)
        add_sample(resolver->profile,
                   (struct sample){.event = resolver->event_rows[key->event],
                                   .thread = thread_row(resolver, key->thread),
                                   .labels = labels_row(resolver, key),
                                   .stack = stack_row(resolver, key->stack),
                                   .state = key->state,
                                   .holder = thread_row(resolver, key->holder)},
                   tally);
    return !resolver->profile->out_of_memory;
}

void resolve_samples(const struct recording *recording, const uint32_t event_rows[STORE_EVENTS],
                     struct profile *profile) {
    const struct store *store = recording->store;
    struct resolver resolver = {.store = store,
                                .event_rows = event_rows,
                                .profile = profile,
                                .names = {.recording = recording, .profile = profile}};
    table_each(&store->samples, resolve_sample, &resolver);
    for (unsigned event = 0; event < STORE_EVENTS; event++)
        if (store->totals[event].overflow.count && event_rows[event] != NO_EVENT_ROW)
            add_sample(profile,
                       (struct sample){.event = event_rows[event],
                                       .stack = extend(&resolver, 0, raw_marker(MARKER_OVERFLOW))},
                       &store->totals[event].overflow);
    raw_names_finish(&resolver.names);
    idmap_clear(&resolver.stack_rows);
    idmap_clear(&resolver.thread_rows);
    idmap_clear(&resolver.label_rows);
    free(resolver.unresolved.items);
}
