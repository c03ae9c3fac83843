/* speedscope's JSON: shared frames, and profiles that list either samples or the openings and closings of
 * frames. A sample has only a weight, so that is both its count and its value. */
#include "base/text.h"
#include "converter/fractions.h"
#include "converter/json.h"
#include "converter/names.h"
#include "converter/units.h"

#include <stdlib.h>

struct shared_frame {
    uint32_t row, name;
};

struct open_frame {
    uint32_t index, stack;
};

struct speedscope {
    struct loader *loader;
    struct merger *merger;
    bool is_ours;
    ARRAY(struct shared_frame) frames;

    /* Of the present profile */
    struct given_unit unit;
    struct sample common;
    ARRAY(struct open_frame) open;
};

static void read_frames(struct speedscope *reader, struct json list) {
    struct merger *merger = reader->merger;
    for (struct json item; json_next(&list, &item);) {
        json_t *object = json_parse(item);
        if (!json_is_string(json_object_get(object, "name")))
            json_fail(item, "a frame has no name");
        const uint32_t name = json_as_text(merger, json_object_get(object, "name"));
        const char *text = name ? profile_text(merger->profile, name) : NAME_UNKNOWN;
        struct frame frame = frame_from_text(merger, text, strlen(text));
        if (!kind_is_java(frame.kind))
            frame.owner = json_as_text(merger, json_object_get(object, "file"));
        const json_int_t line = json_integer_value(json_object_get(object, "line"));
        frame.line = line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
        merger->profile->out_of_memory |=
            !ARRAY_PUSH(&reader->frames, (struct shared_frame){merge_frame(merger, frame), name});
        json_decref(object);
    }
}

/* NULL after a failure. */
static const struct shared_frame *frame_at(const struct speedscope *reader, const json_t *index,
                                           struct json where) {
    const json_int_t number = json_is_integer(index) ? json_integer_value(index) : -1;
    if (number >= 0 && number < reader->frames.count)
        return &reader->frames.items[number];
    json_fail(where, "it refers to a frame that it does not have");
    return NULL;
}

static void add_weight(struct speedscope *reader, struct sample sample, long double weight,
                       struct json where) {
    if (weight < 0) {
        json_fail(where, "a weight is negative, or time runs backwards");
        return;
    }
    if (reader->unit.unit == UNIT_EVENTS)
        scale_to_fit(reader->loader, weight);
    sample.count = sample.value = reader->unit.unit == UNIT_EVENTS
                                      ? weight_scaled(reader->loader, weight)
                                      : weight_rounded(weight * (long double)reader->unit.factor);
    sample.stack = stack_from_frames(reader->merger, sample.stack, &(frame_list){0});
    if (sample.count)
        loader_add(reader->loader, sample);
}

static struct sample read_stack(struct speedscope *reader, struct json stack) {
    struct sample sample = reader->common;
    json_t *indexes = json_parse(stack);
    const size_t depth = json_array_size(indexes);
    if (!json_is_array(indexes) || depth > MAX_STACK_DEPTH)
        json_fail(stack, depth ? "a stack is too deep" : "a list is expected");
    const struct shared_frame *frame;
    for (size_t i = 0; i < depth && (frame = frame_at(reader, json_array_get(indexes, i), stack)) != NULL;
         i++) {
        const char *name = profile_text(reader->merger->profile, frame->name);
        const bool may_be_process = reader->is_ours && !i && depth > 1;
        struct sample root = {0};
        if (may_be_process && take_root(reader->merger, name, strnlen(name, MAX_ROOT_BYTES), &root) &&
            root.labels)
            sample.labels = root.labels;
        else
            sample.stack = merge_stack(reader->merger, sample.stack, frame->row);
    }
    json_decref(indexes);
    return sample;
}

static void read_sampled(struct speedscope *reader, struct json profile) {
    struct json stacks = json_member(profile, "samples"), weights = json_member(profile, "weights"), stack,
                weight;
    struct json previous = {.at = "", .end = NULL};
    struct sample sample = {0};
    if (!json_is_there(stacks))
        json_fail(profile, "a profile has no samples");
    while (json_next(&stacks, &stack) &&
           (json_next(&weights, &weight) || json_fail(stack, "a sample has no weight"))) {
        const size_t size = (size_t)(stack.end - stack.at);
        if (!previous.end || size != (size_t)(previous.end - previous.at) ||
            memcmp(stack.at, previous.at, size) != 0)
            sample = read_stack(reader, stack);
        previous = stack;
        add_weight(reader, sample, json_as_number(weight), weight);
    }
    if (json_next(&weights, &weight))
        json_fail(weight, "a weight has no sample");
}

static void open_or_close(struct speedscope *reader, const json_t *event, struct json where) {
    const struct shared_frame *frame = frame_at(reader, json_object_get(event, "frame"), where);
    if (!frame)
        return;
    const char *type = json_string_value(json_object_get(event, "type"));
    const uint32_t index = (uint32_t)(frame - reader->frames.items);
    const struct open_frame top =
        reader->open.count ? reader->open.items[reader->open.count - 1] : (struct open_frame){UINT32_MAX, 0};
    if (!type || (strcmp(type, "O") != 0 && strcmp(type, "C") != 0))
        json_fail(where, "an event neither opens nor closes a frame");
    else if (*type == 'C' && top.index != index)
        json_fail(where, "a frame is closed that is not the last one open");
    else if (*type == 'C')
        reader->open.count--;
    else if (reader->open.count == MAX_STACK_DEPTH)
        json_fail(where, "a stack is too deep");
    else
        reader->merger->profile->out_of_memory |= !ARRAY_PUSH(
            &reader->open, (struct open_frame){index, merge_stack(reader->merger, top.stack, frame->row)});
}

static void read_evented(struct speedscope *reader, struct json profile) {
    struct json events = json_member(profile, "events");
    if (!json_is_there(events))
        json_fail(profile, "a profile has no events");
    long double since = 0;
    for (struct json item; json_next(&events, &item);) {
        json_t *event = json_parse(item);
        const json_t *at = json_object_get(event, "at");
        if (!json_is_number(at))
            json_fail(item, "an event has no time");
        const long double now =
            json_is_integer(at) ? (long double)json_integer_value(at) : (long double)json_real_value(at);
        if (reader->open.count) {
            struct sample sample = reader->common;
            sample.stack = reader->open.items[reader->open.count - 1].stack;
            add_weight(reader, sample, now - since, item);
        }
        since = now;
        open_or_close(reader, event, item);
        json_decref(event);
    }
    if (reader->open.count)
        json_fail(profile, "a profile ends with frames that are still open");
}

/* Parses a thread's name as sonde writes it, such as "[main tid=7]" or "[worker virtual]". */
static void take_thread_name(struct speedscope *reader, const char *text) {
    struct merger *merger = reader->merger;
    const bool has_name = ends_with(text, " virtual]");
    if (!take_root(merger, text, strlen(text), &reader->common))
        reader->common.thread = merge_thread(
            merger,
            (struct thread){.name = strings_add_bytes(&merger->profile->strings, text + 1,
                                                      has_name ? strlen(text) - strlen("[ virtual]") : 0)});
}

/* In sonde's files, a profile's name gives the event and the thread. Any other name becomes a label. */
static void take_name(struct speedscope *reader, uint32_t name) {
    struct merger *merger = reader->merger;
    const char *text = profile_text(merger->profile, name), *thread = strstr(text, " ["),
               *event = EVENT_NAME_UNKNOWN;
    reader->common = (struct sample){0};
    if (reader->is_ours && name) {
        event = thread ? profile_text(merger->profile, strings_add_bytes(&merger->profile->strings, text,
                                                                         (size_t)(thread - text)))
                       : text;
        const bool threads_asked = merger->profile->threads_asked;
        if (thread)
            take_thread_name(reader, thread + 1);
        merger->profile->threads_asked = threads_asked;
    } else if (name) {
        reader->common.labels = merge_label(merger, (struct label){0, merge_text(merger, "profile"), name});
    }
    reader->common.event = loader_event(reader->loader, event, (struct event){.unit = reader->unit.unit});
}

static uint32_t text_member(struct merger *merger, struct json object, const char *key) {
    json_t *value = json_parse(json_member(object, key));
    const uint32_t text = json_as_text(merger, value);
    json_decref(value);
    return text;
}

void read_speedscope(struct json whole, struct loader *loader) {
    struct merger *merger = &loader->merger;
    struct speedscope reader = {
        .loader = loader,
        .merger = merger,
        .is_ours =
            starts_with(profile_text(merger->profile, text_member(merger, whole, "exporter")), "sonde@")};
    read_frames(&reader, json_member(json_member(whole, "shared"), "frames"));
    struct json profiles = json_member(whole, "profiles");
    for (struct json profile; json_next(&profiles, &profile);) {
        const struct json type = json_member(profile, "type");
        reader.unit = unit_named(profile_text(merger->profile, text_member(merger, profile, "unit")));
        take_name(&reader, text_member(merger, profile, "name"));
        if (json_is_word(type, "sampled"))
            read_sampled(&reader, profile);
        else if (json_is_word(type, "evented"))
            read_evented(&reader, profile);
        else
            json_fail(profile, "a profile is neither sampled nor evented");
    }
    free(reader.frames.items);
    free(reader.open.items);
}
