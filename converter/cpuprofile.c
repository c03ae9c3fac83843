/* The .cpuprofile of V8, from Node and Chrome: a call tree, the node of each sample, and the samples' times.
 * The tree is a list of nodes with ids, or in older files one nested object. */
#include "base/clock.h"
#include "base/text.h"
#include "converter/fractions.h"
#include "converter/json.h"
#include "converter/names.h"

#include <stdlib.h>

struct node {
    uint64_t id, hits;
    uint32_t frame; /* 0 for the root */
    uint32_t stack;
    bool is_placed; /* it has its stack */
};

struct cpuprofile {
    struct loader *loader;
    struct merger *merger;
    uint32_t event;
    ARRAY(struct node) nodes;
    struct idmap places, parents; /* by id: its place in `nodes`, and its parent's id */
    ARRAY(uint32_t) path;
};

static void must_fit(struct cpuprofile *reader, bool fitted) {
    reader->merger->profile->out_of_memory |= !fitted;
}

/* 0 if it is missing or negative. */
static uint32_t small_number(const json_t *value) {
    const json_int_t number = json_integer_value(value);
    return number > 0 && number <= UINT32_MAX ? (uint32_t)number : 0;
}

/* An anonymous function is identified by its source location. */
static uint32_t frame_row(struct merger *merger, const json_t *call, uint32_t first_line) {
    const json_t *line = json_object_get(call, "lineNumber");
    struct frame frame = {.kind = KIND_NATIVE, .owner = json_as_text(merger, json_object_get(call, "url"))};
    frame.name = json_as_text(merger, json_object_get(call, "functionName"));
    frame.line = frame.owner && json_is_integer(line) && json_integer_value(line) >= 0
                     ? small_number(line) + 1 - first_line
                     : 0;
    if (!frame.name) {
        char name[300] = "(anonymous)";
        if (frame.owner)
            snprintf(name, sizeof name, "(anonymous %.255s:%u)",
                     file_name_of(profile_text(merger->profile, frame.owner)), frame.line);
        frame.name = merge_text(merger, name);
    }
    return strcmp(profile_text(merger->profile, frame.name), "(root)") == 0 ? 0 : merge_frame(merger, frame);
}

/* Jansson's limit on nesting bounds the recursion. */
static void add_node(struct cpuprofile *reader, const json_t *object, struct json where) {
    const json_t *id = json_object_get(object, "id"), *call = json_object_get(object, "callFrame"),
                 *parent = json_object_get(object, "parent"), *children = json_object_get(object, "children");
    const struct node node = {small_number(id), small_number(json_object_get(object, "hitCount")),
                              .frame = frame_row(reader->merger, call ? call : object, !call)};
    if (!json_is_integer(id) || idmap_get(&reader->places, node.id, &(uint32_t){0})) {
        json_fail(where, "a node has no id of its own");
        return;
    }
    must_fit(reader,
             ARRAY_PUSH(&reader->nodes, node) &&
                 idmap_put(&reader->places, node.id, reader->nodes.count - 1) &&
                 (!json_is_integer(parent) || idmap_put(&reader->parents, node.id, small_number(parent))));
    for (size_t i = 0; i < json_array_size(children); i++) {
        const json_t *child = json_array_get(children, i);
        if (json_is_object(child))
            add_node(reader, child, where);
        must_fit(reader, idmap_put(&reader->parents,
                                   small_number(json_is_object(child) ? json_object_get(child, "id") : child),
                                   (uint32_t)node.id));
    }
}

static void read_node(struct cpuprofile *reader, struct json item) {
    json_t *object = json_parse(item);
    if (object)
        add_node(reader, object, item);
    json_decref(object);
}

/* Nodes may come in any order, so a node's stack is made when it is first needed. */
static uint32_t stack_of(struct cpuprofile *reader, uint64_t id, struct json where) {
    uint32_t stack = 0, place, parent;
    for (reader->path.count = 0;; id = parent) {
        if (!idmap_get(&reader->places, id, &place))
            return json_fail(where, "it refers to a node that it does not have");
        if (reader->nodes.items[place].is_placed) {
            stack = reader->nodes.items[place].stack;
            break;
        }
        if (reader->path.count > MAX_STACK_DEPTH || !ARRAY_PUSH(&reader->path, place))
            return json_fail(where, "a stack is too deep, or its nodes form a ring");
        if (!idmap_get(&reader->parents, id, &parent))
            break;
    }
    while (reader->path.count) {
        struct node *node = &reader->nodes.items[reader->path.items[--reader->path.count]];
        node->stack = stack = node->frame ? merge_stack(reader->merger, stack, node->frame) : stack;
        node->is_placed = true;
    }
    return stack_from_frames(reader->merger, stack, &(frame_list){0});
}

static uint64_t nanoseconds(long double microseconds) {
    return microseconds > 0 ? weight_rounded(microseconds * MICROSECOND) : 0;
}

/* A sample lasts until the next one. V8's times sometimes go backwards, and then the earlier time is kept. */
static void read_samples(struct cpuprofile *reader, struct json whole, long double start, uint64_t end) {
    struct json ids = json_member(whole, "samples"), times = json_member(whole, "timeDeltas"), id, time;
    const bool has_deltas = json_is_there(times);
    times = has_deltas ? times : json_member(whole, "timestamps");
    struct sample last = {.event = reader->event};
    for (long double now = start;
         json_next(&ids, &id) && (json_next(&times, &time) || json_fail(id, "a sample has no time"));) {
        now = json_as_number(time) + (has_deltas ? now : 0);
        last.value = nanoseconds(now) > last.time ? nanoseconds(now) - last.time : 0;
        if (last.count)
            loader_add(reader->loader, last);
        const long double number = json_as_number(id);
        last.stack = stack_of(reader, number < 0 ? UINT64_MAX : weight_rounded(number), id);
        last.time += last.value;
        last.count = 1;
    }
    last.value = end > last.time ? end - last.time : 0;
    if (last.count)
        loader_add(reader->loader, last);
}

static void read_hits(struct cpuprofile *reader, struct json whole) {
    for (uint32_t i = 0; i < reader->nodes.count && !whole.file->failed; i++) {
        const struct node node = reader->nodes.items[i];
        if (node.hits)
            loader_add(reader->loader, (struct sample){.event = reader->event,
                                                       .stack = stack_of(reader, node.id, whole),
                                                       .count = node.hits,
                                                       .value = node.hits});
    }
}

void read_cpuprofile(struct json whole, struct loader *loader) {
    enum { MICROSECONDS_PER_SECOND = 1000000 };
    struct json nodes = json_member(whole, "nodes"), head = json_member(whole, "head"),
                samples = json_member(whole, "samples"), item;
    const bool has_times = json_next(&samples, &item) && (json_is_there(json_member(whole, "timeDeltas")) ||
                                                          json_is_there(json_member(whole, "timestamps")));
    struct cpuprofile reader = {
        .loader = loader,
        .merger = &loader->merger,
        .event = loader_event(loader, event_types[EVENT_CPU].name,
                              (struct event){.unit = has_times ? UNIT_NANOSECONDS : UNIT_EVENTS})};
    const long double unit = json_is_there(head) ? MICROSECONDS_PER_SECOND : 1,
                      start = unit * json_as_number(json_member(whole, "startTime"));
    const uint64_t first = nanoseconds(start),
                   end = nanoseconds(unit * json_as_number(json_member(whole, "endTime")));
    merge_times(reader.merger,
                (struct profile_times){.start = first, .duration = end > first ? end - first : 0});
    read_node(&reader, head);
    while (json_next(&nodes, &item))
        read_node(&reader, item);
    if (has_times)
        read_samples(&reader, whole, start, end);
    else
        read_hits(&reader, whole);
    free(reader.nodes.items);
    free(reader.path.items);
    idmap_clear(&reader.places);
    idmap_clear(&reader.parents);
}
