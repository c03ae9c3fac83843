/* The aggregations that DTrace prints: indented frames, the leaf first, and under them a count. The other
 * parts of a key are indented less than the frames. BCC's tools print much the same.
 *   postgres
 *               libc.so.1`read+0xa
 *               postgres`main+0x51
 *                12 */
#include "base/text.h"
#include "converter/fractions.h"
#include "converter/lines.h"
#include "converter/readers.h"

#include <stdlib.h>

enum { KEY_INDENT = 2 };

struct dtrace {
    struct lines lines;
    struct merger *merger;
    uint32_t event;
    uint32_t root, root_depth; /* the stack of the other parts of the key */
    frame_list frames;
    uint64_t pending_lines;
};

static bool is_count(const char *text) {
    return *text && !*after_digits(text);
}

/* As "-     postgres (812)". */
static bool is_process_of_bcc(const char *text) {
    return starts_with(text, "-  ") && ends_with(text, ")");
}

static bool is_column_heading(const char *text) {
    return starts_with(text, "CPU ") && ends_with(text, "FUNCTION:NAME");
}

/* As "  0  64091     :tick-60s", from the probe that printed the aggregation. */
static bool is_probe(const char *text) {
    const char *id = after_digits(text), *name = after_digits(id + indent_of(id));
    return id > text && *id == ' ' && name > id + indent_of(id) && *name == ' ' && strchr(name, ':');
}

bool looks_like_dtrace(const struct input *input) {
    struct cursor head = head_of(input);
    bool has_frame = false;
    for (char line[HEAD_LINE_BYTES]; head_next_text(&head, line);) {
        const char *text = line + indent_of(line);
        if (is_column_heading(text) || (has_frame && *line == ' ' && is_count(text)))
            return true;
        has_frame = *line == ' ' &&
                    (has_frame || strchr(text, '`') || starts_with(text, "0x") || is_process_of_bcc(text));
    }
    return false;
}

static void add_root(struct dtrace *reader, const char *text, size_t size) {
    reader->root =
        merge_stack(reader->merger, reader->root,
                    merge_frame(reader->merger, frame_of_kind(reader->merger, text, size, KIND_NATIVE)));
    reader->root_depth++;
}

static void add_frame(struct dtrace *reader, const char *text) {
    struct merger *merger = reader->merger;
    const char *mark = strchr(text, '`'), *name = mark ? mark + 1 : text, *plus = strrchr(name, '+');
    const bool has_offset =
        plus && plus > name && starts_with(plus, "+0x") && !plus[3 + strspn(plus + 3, HEX_DIGITS)];
    const size_t size = has_offset ? (size_t)(plus - name) : strlen(name);
    if (!mark) {
        add_jit_frames(merger, name, size, &reader->frames);
        return;
    }
    struct frame frame = frame_of_kind(merger, name, size, strstr(name, "::") ? KIND_CPP : KIND_NATIVE);
    frame.owner = strings_add_bytes(&merger->profile->strings, text, (size_t)(mark - text));
    merger->profile->out_of_memory |= !ARRAY_PUSH(&reader->frames, merge_frame(merger, frame));
}

static void forget_entry(struct dtrace *reader) {
    reader->pending_lines = reader->frames.count = reader->root = reader->root_depth = 0;
}

static void end_entry(struct dtrace *reader, const char *digits) {
    long double weight;
    const uint64_t count =
        weight_parse(digits, strlen(digits), &weight) ? weight_rounded(weight) : UINT64_MAX;
    const struct sample sample = {.event = reader->event,
                                  .stack = stack_from_frames(reader->merger, reader->root, &reader->frames),
                                  .count = count,
                                  .value = count};
    if (count)
        loader_add(reader->lines.loader, sample);
    reader->lines.used += reader->pending_lines + 1;
    forget_entry(reader);
}

/* If a key does not end in a stack, its count follows on the same line. Returns that count's text, or
 * NULL. */
static const char *count_after_key(const char *text) {
    const char *space = strrchr(text, ' ');
    return space && space[-1] == ' ' && is_count(space + 1) ? space + 1 : NULL;
}

/* Returns why the line must be skipped, or NULL. A blank line can lie between the kernel and the user
 * stack. */
static const char *read_line(struct dtrace *reader, const char *line) {
    const char *text = line + indent_of(line), *count = count_after_key(text);
    if (!*text || is_column_heading(text) || is_probe(text) || starts_with(line, "dtrace: description ") ||
        strcmp(text, "^C") == 0 || strcmp(text, "--") == 0)
        return NULL;
    if (text == line)
        return "it is not indented, as frames and counts are";
    if (strstr(text, "-- Distribution --") || strstr(text, " |")) {
        forget_entry(reader);
        return "it belongs to a distribution, whose stack is left out";
    }
    if (*text == '-' && is_count(text + 1)) {
        forget_entry(reader);
        return "its count is negative, so its stack is left out";
    }
    if (is_count(text) && (text - line != KEY_INDENT || reader->pending_lines)) {
        end_entry(reader, text);
    } else if (count) {
        const char *end = count;
        while (end[-1] == ' ')
            end--;
        add_root(reader, text, (size_t)(end - text));
        end_entry(reader, count);
    } else {
        if (is_process_of_bcc(text))
            text += 1 + indent_of(text + 1);
        if (text > line + indent_of(line) ||
            (text - line <= KEY_INDENT && !strchr(text, '`') && !starts_with(text, "0x")))
            add_root(reader, text, strlen(text));
        else
            add_frame(reader, text);
        reader->pending_lines++;
    }
    if (reader->frames.count + reader->root_depth > MAX_STACK_DEPTH)
        reader->lines.fault = FAULT_TOO_DEEP;
    return NULL;
}

bool read_dtrace(struct input *input, struct loader *loader, struct error *error) {
    struct dtrace reader = {
        {.input = input, .loader = loader},
        &loader->merger,
        .event = loader_event(loader, EVENT_NAME_UNKNOWN, (struct event){.unit = UNIT_EVENTS})};
    size_t size;
    for (const char *line; (line = lines_next(&reader.lines, &size)) != NULL;)
        lines_skip_if(&reader.lines, read_line(&reader, line));
    lines_skip_if(&reader.lines, reader.pending_lines ? "its stack has no count, and is left out" : NULL);
    free(reader.frames.items);
    return lines_finish(&reader.lines, "the stack counts of DTrace", error);
}
