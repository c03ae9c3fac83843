/* Frames joined by semicolons, blanks, and a count, or two counts for a comparison. An event and a thread may
 * stand before the frames. */
#include "base/hash_table.h"
#include "base/text.h"
#include "converter/fractions.h"
#include "converter/lines.h"
#include "converter/readers.h"
#include "perf/parse.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* The state of the parse after one of a line's frames. */
struct step {
    size_t end;
    struct sample sample;
    bool has_event;
};

struct collapsed {
    struct loader *loader;
    struct idmap frames;    /* by the hash of their text */
    uint32_t unknown_event; /* its row plus one, or 0 until it has a row */
    struct bytes previous;
    ARRAY(struct step) steps; /* of the previous line, which usually has the same prefix */
};

static uint32_t frame_row(struct collapsed *reader, const char *text, size_t size) {
    struct merger *merger = &reader->loader->merger;
    const uint64_t hash = XXH3_64bits(text, size);
    uint32_t row;
    if (!idmap_get(&reader->frames, hash, &row)) {
        row = merge_frame(merger, frame_from_text(merger, text, size));
        merger->profile->out_of_memory |= !idmap_put(&reader->frames, hash, row);
    }
    return row;
}

static bool take_event(struct loader *loader, const char *text, size_t size, struct step *step) {
    char name[PERF_TEXT_BYTES] = "";
    memcpy(name, text, size < sizeof name ? size : 0);
    const bool is_perfs = !strchr(name, ' ') && perf_looks_like_event(name);
    if (!*name || !(is_perfs || event_named(name) < EVENT_PERF ||
                    list_has_word("native " EVENT_NAME_CPU_TIME " " EVENT_NAME_UNKNOWN, name)))
        return false;
    step->sample.event = loader_event(loader, name, (struct event){.unit = UNIT_EVENTS});
    return step->has_event = true;
}

static uint32_t unknown_event(struct collapsed *reader) {
    if (!reader->unknown_event)
        reader->unknown_event =
            1 + loader_event(reader->loader, EVENT_NAME_UNKNOWN, (struct event){.unit = UNIT_EVENTS});
    return reader->unknown_event - 1;
}

/* The last frame of a line is always a frame. */
static void take(struct collapsed *reader, const char *text, size_t size, bool is_last, struct step *step) {
    struct merger *merger = &reader->loader->merger;
    if (!is_last && may_be_root(text, size, &step->sample) &&
        ((!step->has_event && take_event(reader->loader, text + 1, size - 2, step)) ||
         take_root(merger, text, size, &step->sample)))
        return;
    step->sample.stack = merge_stack(merger, step->sample.stack, frame_row(reader, text, size));
}

static size_t common_prefix(const char *line, size_t size, const struct bytes *previous) {
    enum { BLOCK = 64 };
    const size_t limit = size < previous->size ? size : previous->size;
    size_t same = 0;
    while (same + BLOCK <= limit && memcmp(line + same, previous->data + same, BLOCK) == 0)
        same += BLOCK;
    while (same < limit && (uint8_t)line[same] == previous->data[same])
        same++;
    return same;
}

static bool add_stack(struct collapsed *reader, const char *line, size_t size, uint64_t count) {
    const size_t same = common_prefix(line, size, &reader->previous);
    while (reader->steps.count && reader->steps.items[reader->steps.count - 1].end > same)
        reader->steps.count--;
    struct step step = reader->steps.count ? reader->steps.items[reader->steps.count - 1] : (struct step){0};
    for (const char *semicolon = line; semicolon;) {
        const char *text = line + step.end;
        semicolon = memchr(text, ';', size - step.end);
        step.end = semicolon ? (size_t)(semicolon + 1 - line) : size;
        take(reader, text, (size_t)((semicolon ? semicolon : line + size) - text), !semicolon, &step);
        if (semicolon && (reader->steps.count > MAX_STACK_DEPTH || !ARRAY_PUSH(&reader->steps, step)))
            return false;
    }
    reader->previous.size = same;
    bytes_add(&reader->previous, line + same, size - same);
    if (!step.has_event)
        step.sample.event = unknown_event(reader);
    step.sample.count = step.sample.value = count;
    loader_add(reader->loader, step.sample);
    return true;
}

/* Takes a number, and the blanks before it, off the end of the text. */
static bool take_count(const char *text, size_t *size, long double *count) {
    size_t start = *size;
    while (start && weight_may_have(text[start - 1]))
        start--;
    if (!start || !isblank((unsigned char)text[start - 1]) ||
        !weight_parse(text + start, *size - start, count))
        return false;
    for (*size = start; *size && isblank((unsigned char)text[*size - 1]);)
        --*size;
    return true;
}

static bool is_comment(const char *line, size_t size) {
    return !size || (*line == '#' && (size == 1 || line[1] == ' ' || line[1] == '#'));
}

/* A name can also end in a number, so nearly all of the first lines must have two counts. */
static bool has_two_counts(const struct input *input) {
    uint64_t with_count = 0, with_two = 0;
    struct cursor head = head_of(input);
    for (struct cursor line; head_next(&head, &line);) {
        const char *text = (const char *)line.at;
        size_t size = cursor_left(&line);
        long double count;
        if (!is_comment(text, size) && take_count(text, &size, &count)) {
            with_count++;
            with_two += take_count(text, &size, &count);
        }
    }
    return with_two && 10 * with_two >= 9 * with_count;
}

enum { LATER_SIDE, EARLIER_SIDE, BOTH_SIDES };

struct collapsed_file {
    struct lines lines;
    struct collapsed sides[BOTH_SIDES]; /* the earlier one has no loader unless it is wanted */
    unsigned counts;                    /* on each line */
    uint64_t numbered_leaves;
};

static void add_to_side(struct collapsed_file *file, unsigned side, const char *line, size_t size,
                        const long double counts[BOTH_SIDES]) {
    struct collapsed *reader = &file->sides[side];
    for (unsigned i = 0; i < file->counts; i++)
        scale_to_fit(reader->loader, counts[i]);
    const uint64_t count = weight_scaled(reader->loader, counts[side]);
    /* Some tools write a sample that has no frames. */
    if (count && !add_stack(reader, size ? line : NAME_UNKNOWN, size ? size : strlen(NAME_UNKNOWN), count))
        file->lines.fault = FAULT_TOO_DEEP;
}

/* Returns why the line is not a stack, or NULL. */
static const char *read_line(struct collapsed_file *file, const char *line, size_t size) {
    long double counts[BOTH_SIDES] = {0};
    if (is_comment(line, size))
        return NULL;
    if (!take_count(line, &size, &counts[LATER_SIDE]))
        return *line == '#' ? NULL : "it does not end in a space and a count";
    const bool has_two =
        take_count(line, file->counts == BOTH_SIDES ? &size : &(size_t){size}, &counts[EARLIER_SIDE]);
    if (file->counts == BOTH_SIDES && !has_two)
        return "it has one count, and the others have two";
    if (memchr(line, '\r', size))
        return "it has a carriage return inside";
    file->numbered_leaves += has_two;
    file->lines.used++;
    for (unsigned side = 0; side < file->counts; side++)
        if (counts[side] > (long double)INT64_MAX)
            file->lines.fault = "has a count that is too large";
        else if (file->sides[side].loader)
            add_to_side(file, side, line, size, counts);
    return NULL;
}

bool read_collapsed(struct input *input, struct loader *loader, struct error *error) {
    struct collapsed_file file = {.lines = {.input = input, .loader = loader},
                                  .sides = {{.loader = loader}, {.loader = loader->earlier}},
                                  .counts = has_two_counts(input) ? BOTH_SIDES : 1};
    size_t size;
    for (const char *line; (line = lines_next(&file.lines, &size)) != NULL;)
        lines_skip_if(&file.lines, read_line(&file, line, size));
    for (unsigned side = 0; side < BOTH_SIDES; side++) {
        idmap_clear(&file.sides[side].frames);
        free(file.sides[side].previous.data);
        free(file.sides[side].steps.items);
    }
    if (!lines_finish(&file.lines, "collapsed stacks, nor any other format that can be read", error))
        return false;
    loader->has_earlier = file.counts == BOTH_SIDES;
    if (loader->has_earlier && !loader->earlier)
        reader_warn(input, loader,
                    "its lines have two counts, as in a comparison; only the second, later one is read");
    else if (!loader->has_earlier && 2 * file.numbered_leaves > file.lines.used)
        reader_warn(input, loader,
                    "%" PRIu64 " of its %" PRIu64
                    " stacks end in two numbers. That is too few for a comparison, so "
                    "the first is read as part of a name",
                    file.numbered_leaves, file.lines.used);
    return true;
}
