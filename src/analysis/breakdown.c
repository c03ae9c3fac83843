#include "analysis/breakdown.h"

#include "analysis/waits.h"
#include "base/text.h"
#include "profile/frame_name.h"
#include "profile/pools.h"

#include <stdio.h>
#include <stdlib.h>

#define NEARLY_ALL 0.95

struct builder {
    struct breakdown *breakdown;
    const struct stack_roles *roles;
    const struct profile *profile;
    enum event_id event;
    struct name_style style;
    uint32_t *frame_names, *stack_nodes, *thread_pools, *label_programs; /* each 0 until it is needed */
    struct waits waits;
    ARRAY(struct method_sum) methods;
    ARRAY(uint32_t) path;
    struct row_index node_index;
    bool failed;
};

/* Frees the text. */
static uint32_t add_name(struct builder *builder, char *text_or_null, uint32_t kind) {
    if (text_or_null)
        text_make_one_line(text_or_null);
    const uint32_t name =
        strings_add(&builder->breakdown->names, text_or_null && *text_or_null ? text_or_null : NAME_UNKNOWN);
    builder->failed |=
        !text_or_null || !name ||
        (name == builder->methods.count && !ARRAY_PUSH(&builder->methods, (struct method_sum){.kind = kind}));
    free(text_or_null);
    return name;
}

static uint32_t name_of_top(struct builder *builder, uint32_t stack) {
    const struct frame *frame = top_frame_of(builder->profile, stack);
    uint32_t *name = &builder->frame_names[builder->profile->stacks.items[stack].frame];
    if (!*name)
        *name = add_name(builder, frame_name(builder->profile, frame, &builder->style),
                         kind_is_class(frame->kind) ? KIND_NOTE : frame->kind);
    if (!builder->failed)
        builder->methods.items[*name].is_own |= builder->roles->of_stacks[stack].own == stack;
    return *name;
}

static uint32_t child_of(struct builder *builder, uint32_t parent, uint32_t name) {
    const struct node key = {parent, .name = name};
    return ROW_INTERN_BY(&builder->node_index, &builder->breakdown->nodes, &key,
                         offsetof(struct node, first_child));
}

static uint32_t node_of(struct builder *builder, uint32_t stack) {
    for (; stack && !builder->stack_nodes[stack]; stack = builder->profile->stacks.items[stack].caller)
        builder->failed |= !ARRAY_PUSH(&builder->path, stack);
    uint32_t node = builder->stack_nodes[stack];
    while (builder->path.count) {
        stack = builder->path.items[--builder->path.count];
        builder->stack_nodes[stack] = node = child_of(builder, node, name_of_top(builder, stack));
    }
    return node;
}

/* Without its brackets. */
static uint32_t pool_of(struct builder *builder, uint32_t thread) {
    if (thread && !builder->thread_pools[thread]) {
        char *caption = thread_caption(builder->profile, &builder->profile->threads.items[thread], "",
                                       &(struct report_settings){.pools = true});
        builder->thread_pools[thread] =
            add_name(builder, caption ? strndup(caption + 1, strlen(caption) - 2) : NULL, KIND_ROOT);
        free(caption);
    }
    return builder->thread_pools[thread];
}

static void add_to_process(struct builder *builder, const struct sample *sample) {
    const struct profile *profile = builder->profile;
    for (uint32_t at = sample->labels; at; at = profile->labels.items[at].previous) {
        const struct label *label = &profile->labels.items[at];
        const size_t size = builder->label_programs[at] ? 0 : label_program_size(profile, label);
        if (size)
            builder->label_programs[at] =
                add_name(builder, strndup(profile_text(profile, label->value), size), KIND_ROOT);
        if (builder->label_programs[at]) {
            struct groups *processes = &builder->breakdown->processes;
            group_add_member(processes,
                             groups_add(processes, builder->label_programs[at], 0, amount_of(sample)),
                             label->value);
            return;
        }
    }
}

static uint32_t name_of_state(struct builder *builder, const struct sample *sample) {
    char name[32];
    snprintf(name, sizeof name, "[%s]",
             sample->state != STATE_MONITOR && sample_awaits_lock(builder->profile, sample) ? "lock"
             : sample->state == STATE_OTHER                                                 ? "blocked"
                                            : state_name(sample->state));
    return add_name(builder, strdup(name), KIND_NOTE);
}

static void add_idle(struct builder *builder, const struct sample *sample) {
    struct breakdown *breakdown = builder->breakdown;
    const bool is_of_jvm = work_of_jvm(builder->roles, sample) != NULL;
    const uint32_t pool = is_of_jvm ? add_name(builder, strdup(NAME_JVM), KIND_NOTE)
                                    : pool_of(builder, sample->thread),
                   place = is_of_jvm ? 0 : name_of_top(builder, place_of_wait(builder->roles, sample->stack));
    group_add_member(&breakdown->idle, groups_add(&breakdown->idle, pool, place, amount_of(sample)),
                     sample->thread);
    amount_add(&breakdown->idle_total, amount_of(sample));
}

static void add_work(struct builder *builder, const struct sample *sample) {
    struct breakdown *breakdown = builder->breakdown;
    const bool is_in_wait = sample_is_in_wait(&builder->waits, sample),
               is_wait = is_in_wait || event_types[builder->event].has_duration;
    const bool counts_time = builder->profile->events.items[sample->event].unit != UNIT_BYTES;
    const char *work = counts_time ? work_of_jvm(builder->roles, sample) : NULL;
    const uint32_t site = stack_site(builder->profile, sample->stack),
                   top_kind = top_frame_of(builder->profile, sample->stack)->kind;
    const uint32_t method = work ? child_of(builder, 0, add_name(builder, strdup(work), KIND_NOTE))
                                 : node_of(builder, is_wait ? place_of_wait(builder->roles, site) : site);
    const uint32_t detail = work         ? 0
                            : is_in_wait ? name_of_state(builder, sample)
                            : site != sample->stack && top_kind != KIND_NATIVE
                                ? name_of_top(builder, sample->stack)
                                : 0;
    const uint32_t leaf = detail ? child_of(builder, method, detail) : method;
    amount_add(&breakdown->nodes.items[leaf].total, amount_of(sample));
    const uint32_t own = counts_time ? 0 : builder->roles->of_stacks[site].own;
    groups_add(&breakdown->sites, own ? name_of_top(builder, own) : breakdown->nodes.items[method].name,
               detail, amount_of(sample));
    if (sample->thread)
        group_add_member(
            &breakdown->pools,
            groups_add(&breakdown->pools, pool_of(builder, sample->thread), 0, amount_of(sample)),
            sample->thread);
    add_to_process(builder, sample);
}

static void link_nodes(struct breakdown *breakdown) {
    struct node *nodes = breakdown->nodes.items;
    for (uint32_t i = breakdown->nodes.count; i-- > 1;) {
        amount_add(&nodes[nodes[i].parent].total, nodes[i].total);
        nodes[i].next_sibling = nodes[nodes[i].parent].first_child;
        nodes[nodes[i].parent].first_child = i;
    }
}

/* `open` has, for each name, the outermost node of it on the way to the present one. */
static void add_up_methods(struct breakdown *breakdown, uint32_t *open, struct groups *calls) {
    const struct node *nodes = breakdown->nodes.items;
    for (uint32_t at = nodes->first_child; at;) {
        const uint32_t name = nodes[at].name, caller = nodes[nodes[at].parent].name;
        if (open[caller] == nodes[at].parent && name != caller && breakdown->methods[name].kind != KIND_NOTE)
            groups_add(calls, caller, name, nodes[at].total);
        if (!open[name]) {
            open[name] = at;
            amount_add(&breakdown->methods[name].total, nodes[at].total);
        }
        uint32_t next = nodes[at].first_child;
        for (; !next && at; next = nodes[at].next_sibling, at = nodes[at].parent)
            open[nodes[at].name] = open[nodes[at].name] == at ? 0 : open[nodes[at].name];
        at = next;
    }
}

static bool finish(struct builder *builder) {
    struct breakdown *breakdown = builder->breakdown;
    const uint32_t count = builder->methods.count;
    uint32_t *open = calloc(count, sizeof *open);
    struct groups calls = {0};
    const bool has_room = open != NULL;
    link_nodes(breakdown);
    if (has_room)
        add_up_methods(breakdown, open, &calls);
    for (uint32_t i = 0; i < calls.list.count; i++) {
        const struct group *call = &calls.list.items[i];
        struct method_sum *caller = &breakdown->methods[call->name],
                          *callee = &breakdown->methods[call->detail];
        caller->passes_on |= call->amount.value >= NEARLY_ALL * caller->total.value &&
                             call->amount.value >= NEARLY_ALL * callee->total.value &&
                             callee->is_own >= caller->is_own;
    }
    for (uint32_t i = 0; has_room && i < breakdown->sites.list.count; i++)
        amount_add(&breakdown->methods[breakdown->sites.list.items[i].name].self,
                   breakdown->sites.list.items[i].amount);
    for (uint32_t name = 1; has_room && name < count; name++) {
        const struct method_sum *method = &breakdown->methods[name];
        if (method->total.value > 0 && !method->passes_on &&
            (method->kind != KIND_NOTE || method->self.value > 0))
            groups_add(&breakdown->totals, name, 0, method->total)->self = method->self.value;
    }
    struct groups *const lists[] = {
        &calls,          &breakdown->sites, &breakdown->totals, &breakdown->pools, &breakdown->processes,
        &breakdown->idle};
    bool complete = has_room;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        complete &= groups_sort(lists[i], i ? &breakdown->names : NULL);
    groups_clear(&calls);
    free(open);
    return complete;
}

bool breakdown_build(struct breakdown *breakdown, const struct stack_roles *roles, uint32_t event,
                     struct name_style style) {
    const struct profile *profile = roles->profile;
    *breakdown = (struct breakdown){0};
    struct builder builder = {breakdown,
                              roles,
                              profile,
                              profile_event_id(profile, event),
                              style,
                              calloc(profile->frames.count, sizeof(uint32_t)),
                              calloc(profile->stacks.count, sizeof(uint32_t)),
                              calloc(profile->threads.count, sizeof(uint32_t)),
                              .label_programs = calloc(profile->labels.count, sizeof(uint32_t))};
    builder.failed = !builder.frame_names || !builder.stack_nodes || !builder.thread_pools ||
                     !builder.label_programs ||
                     !waits_find(&builder.waits, roles, event, !style.across_versions) ||
                     !ARRAY_PUSH(&builder.methods, (struct method_sum){.kind = KIND_ROOT}) ||
                     !ARRAY_PUSH(&breakdown->nodes, (struct node){0});
    for (uint32_t i = 0; i < profile->samples.count && !builder.failed; i++) {
        const struct sample sample = sample_with_state(&builder.waits, profile->samples.items[i]);
        if (sample.event == event)
            (sample_is_idle(&builder.waits, &sample) ? add_idle : add_work)(&builder, &sample);
    }
    breakdown->methods = builder.methods.items;
    const bool built = row_index_clear(&builder.node_index) && !builder.failed && finish(&builder);
    free(builder.frame_names);
    free(builder.stack_nodes);
    free(builder.thread_pools);
    free(builder.label_programs);
    waits_clear(&builder.waits);
    ARRAY_FREE(&builder.path);
    return built;
}

void breakdown_clear(struct breakdown *breakdown) {
    strings_clear(&breakdown->names);
    ARRAY_FREE(&breakdown->nodes);
    free(breakdown->methods);
    groups_clear(&breakdown->sites);
    groups_clear(&breakdown->totals);
    groups_clear(&breakdown->pools);
    groups_clear(&breakdown->processes);
    groups_clear(&breakdown->idle);
}
