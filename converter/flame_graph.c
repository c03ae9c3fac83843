/* async-profiler's flame graph in HTML. Its script lists the boxes depth first, each as a call on a line of
 * its own. From 3.0 on the names are in a list before them, and a call omits the arguments that can be
 * derived from the previous call. */
#include "base/text.h"
#include "converter/lines.h"
#include "converter/readers.h"

#include <errno.h>
#include <stdlib.h>

struct box {
    struct sample sample;
    uint64_t self; /* its width, less that of the boxes on it so far */
};

struct flame_graph {
    struct lines lines;
    struct merger *merger;
    enum { BEFORE_DATA, IN_NAMES, IN_BOXES, AFTER_DATA } part;
    const char *event_name;
    enum unit unit;
    uint32_t event;
    bool is_reversed, is_inverted, is_comparison;
    struct bytes name; /* the last one */
    ARRAY(uint32_t) names;
    struct idmap frames;    /* by name and type */
    ARRAY(struct box) open; /* by level */
    uint64_t width, reversed_frames;
};

#define FAULT_BOX "is not a box of the flame graph"

bool looks_like_flame_graph(const struct input *input) {
    return input_shows(input, "\tconst levels = Array(") &&
           (input_shows(input, "\tfunction f(key, level, left, width") ||
            input_shows(input, "\tfunction f(level, left, width"));
}

/* Only the default titles say what was counted, as in "Lock profile (ns)". */
static void read_title(struct flame_graph *graph, const char *title) {
    for (const struct event_type *type = event_types; type < event_types + EVENT_SPAN; type++) {
        const char *theirs = type == &event_types[EVENT_WALL] ? "Wall clock profile" : type->title;
        const char *rest = starts_with(title, theirs) ? title + strlen(theirs) : "";
        const bool is_total = starts_with(rest, type->unit == UNIT_BYTES ? " (bytes)<" : " (ns)<");
        if (is_total || *rest == '<' || starts_with(rest, " (calls)<")) {
            graph->event_name = type->name;
            graph->unit = is_total ? type->unit : UNIT_EVENTS;
        }
    }
}

static void read_setting(struct flame_graph *graph, const char *line) {
    const char *heading = strstr(line, "<h1");
    if (heading && (heading = strchr(heading, '>')) != NULL)
        read_title(graph, heading + 1);
    graph->is_reversed |= starts_with(line, "let reverse = true") || starts_with(line, "var reverse = true");
    graph->is_inverted |= starts_with(line, "let inverted = true");
    graph->is_comparison |= starts_with(line, "const maxdiff = ") && !strchr(line, '-');
}

/* Appends the text between single quotes, and gives what follows them, or NULL. */
static const char *unquote(const char *at, struct bytes *out) {
    if (*at != '\'')
        return NULL;
    for (at++; *at && *at != '\''; at++) {
        at += *at == '\\' && at[1];
        bytes_add(out, at, 1);
    }
    return *at ? at + 1 : NULL;
}

static uint32_t intern_name(struct flame_graph *graph) {
    graph->merger->profile->out_of_memory |= graph->name.out_of_memory;
    return strings_add_bytes(&graph->merger->profile->strings, (const char *)graph->name.data,
                             graph->name.size);
}

/* The first character of a name gives the length of the prefix that it shares with the previous name. */
static void read_name(struct flame_graph *graph, const char *line) {
    struct bytes own = {0};
    const bool is_first = !graph->names.count, is_quoted = unquote(line, &own) && own.size;
    const size_t shared = is_quoted && !is_first ? (size_t)own.data[0] - ' ' : 0;
    if (!is_quoted || shared > graph->name.size) {
        graph->lines.fault = "is not a name of the flame graph";
    } else {
        graph->name.size = shared;
        bytes_add(&graph->name, own.data + !is_first, own.size - !is_first);
        graph->merger->profile->out_of_memory |= !ARRAY_PUSH(&graph->names, intern_name(graph));
    }
    free(own.data);
}

static uint32_t reversed_stack(struct flame_graph *graph, uint32_t stack) {
    uint32_t turned = 0;
    while (stack && !graph->lines.fault) {
        const struct stack row = graph->merger->profile->stacks.items[stack];
        turned = merge_stack(graph->merger, turned, row.frame);
        stack = row.caller;
        if (++graph->reversed_frames > MAX_REVERSED_FRAMES)
            graph->lines.fault = "makes the reversed flame graph too large to turn round";
    }
    return turned;
}

static void close_boxes(struct flame_graph *graph, uint64_t level) {
    while (graph->open.count > level) {
        const struct box *box = &graph->open.items[--graph->open.count];
        if (!box->self)
            continue;
        struct sample sample = box->sample;
        sample.stack = stack_from_frames(
            graph->merger, graph->is_reversed ? reversed_stack(graph, sample.stack) : sample.stack,
            &(frame_list){0});
        sample.count = sample.value = box->self;
        loader_add(graph->lines.loader, sample);
    }
}

static void add_frame(struct flame_graph *graph, struct sample *sample, uint32_t name, uint64_t type) {
    static const uint32_t kinds[] = {KIND_INTERPRETED, KIND_COMPILED, KIND_INLINED, KIND_NATIVE,
                                     KIND_CPP,         KIND_KERNEL,   KIND_C1};
    const char *text = name ? profile_text(graph->merger->profile, name) : NAME_UNKNOWN;
    if (take_root(graph->merger, text, strnlen(text, MAX_ROOT_BYTES), sample))
        return;
    const uint32_t kind = type < COUNT_OF(kinds) && *text != '[' ? kinds[type] : KIND_COUNT;
    const uint64_t key = (uint64_t)name << 32 | kind;
    uint32_t row;
    if (!idmap_get(&graph->frames, key, &row)) {
        row = merge_frame(graph->merger, frame_of_kind(graph->merger, text, strlen(text), kind));
        graph->merger->profile->out_of_memory |= !idmap_put(&graph->frames, key, row);
    }
    sample->stack = merge_stack(graph->merger, sample->stack, row);
}

static void open_box(struct flame_graph *graph, uint64_t level, uint32_t name, uint64_t type) {
    if (level > graph->open.count || (!level && graph->open.count) || level > MAX_STACK_DEPTH + 1) {
        graph->lines.fault = level > MAX_STACK_DEPTH ? FAULT_TOO_DEEP : FAULT_BOX;
        return;
    }
    close_boxes(graph, level);
    struct box box = {.self = graph->width};
    if (level) {
        struct box *below = &graph->open.items[level - 1];
        if (box.self > below->self)
            graph->lines.fault = "has a box that is wider than the room for it";
        below->self -= box.self;
        box.sample = below->sample;
        add_frame(graph, &box.sample, name, type);
    } else {
        box.sample.event =
            loader_event(graph->lines.loader, graph->event_name, (struct event){.unit = graph->unit});
    }
    graph->merger->profile->out_of_memory |= !ARRAY_PUSH(&graph->open, box);
}

/* f(key, level, left, width), u(key, width) on the last box, or n(key, width) beside it. Before 3.0 it was
 * f(level, left, width, type, 'name'). Further arguments are ignored. */
static void read_box(struct flame_graph *graph, char *line) {
    enum { NUMBERS = 4, TYPE_BITS = 3 };
    uint64_t numbers[NUMBERS] = {0};
    char *at = line + 1;
    unsigned count = 0;
    errno = 0;
    while (count < NUMBERS && (*at == '(' || *at == ',') && after_digits(at + 1) > at + 1)
        numbers[count++] = strtoull(at + 1, &at, 10);
    const uint64_t key = numbers[0], width = numbers[*line == 'f' ? 3 : 1];
    const bool has_own_name = !graph->names.count && count == NUMBERS && *at == ',';
    graph->name.size = 0;
    if (errno || !ends_with(line, ")") || count < (*line == 'f' ? 3 : 1) ||
        (has_own_name ? !unquote(at + 1, &graph->name) : key >> TYPE_BITS >= graph->names.count)) {
        graph->lines.fault = FAULT_BOX;
    } else if (has_own_name) {
        graph->width = numbers[2];
        open_box(graph, numbers[0], intern_name(graph), numbers[3]);
    } else {
        graph->width = width ? width : graph->width;
        open_box(graph, *line == 'f' ? numbers[1] : graph->open.count - (*line == 'n' && graph->open.count),
                 graph->names.items[key >> TYPE_BITS], key & ((1 << TYPE_BITS) - 1));
    }
}

static void read_line(struct flame_graph *graph, char *line) {
    const bool is_box = *line && strchr("fun", *line) && line[1] == '(';
    if (graph->part == IN_NAMES && starts_with(line, "]")) {
        graph->part = IN_BOXES;
    } else if (graph->part == IN_NAMES) {
        read_name(graph, line);
    } else if (is_box && graph->part != AFTER_DATA) {
        graph->part = IN_BOXES;
        read_box(graph, line);
    } else if (graph->part == BEFORE_DATA) {
        graph->part = starts_with(line, "const cpool = [") ? IN_NAMES : BEFORE_DATA;
        read_setting(graph, line + indent_of(line));
    } else if (starts_with(line, "search(") || starts_with(line, "render(")) {
        graph->part = AFTER_DATA;
    } else if (graph->part == IN_BOXES && *line && !starts_with(line, "d=") &&
               !starts_with(line, "unpack(")) {
        graph->lines.fault = FAULT_BOX; /* it cannot be skipped, since each box depends on the last */
    }
}

bool read_flame_graph(struct input *input, struct loader *loader, struct error *error) {
    struct flame_graph graph = {{.input = input, .loader = loader},
                                &loader->merger,
                                .event_name = EVENT_NAME_UNKNOWN,
                                .unit = UNIT_EVENTS};
    size_t size;
    for (char *line; (line = lines_next(&graph.lines, &size)) != NULL;)
        read_line(&graph, line);
    if (!graph.lines.fault)
        close_boxes(&graph, 0);
    free(graph.name.data);
    free(graph.names.items);
    free(graph.open.items);
    idmap_clear(&graph.frames);
    if (!lines_finish(&graph.lines, "a flame graph", error))
        return false;
    if (graph.part != AFTER_DATA)
        return fail(error, "it is a flame graph of async-profiler's that is cut off");
    if (graph.is_comparison)
        reader_warn(input, loader, "it is a comparison; only the later profile is read");
    if (graph.is_inverted)
        reader_warn(input, loader,
                    "it is drawn from the top down. If --reverse made it so, the stacks that are read are "
                    "reversed too, "
                    "and -r -o collapsed turns them back");
    return true;
}
