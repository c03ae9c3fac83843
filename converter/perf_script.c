/* What perf script prints: a heading for each sample, and under it a line for each frame, the leaf first.
 *   java 1234/1240 [002] 5071.204513:     250000 cpu-clock:pppH:
 *           7f01a2c3 Monitor::wait+0x1c (/usr/lib/libjvm.so) */
#include "base/text.h"
#include "converter/lines.h"
#include "converter/perf_heading.h"
#include "converter/readers.h"

#include <ctype.h>
#include <stdlib.h>

#define NOT_OF_PERF "it is neither a sample nor a frame of perf script"

struct perf {
    struct lines lines;
    struct merger *merger;
    enum { BETWEEN_SAMPLES, IN_SAMPLE, IN_RECORD } place;
    bool has_headings, has_full_headings; /* so far; a file keeps to one choice of fields */
    bool has_chain;                       /* else `frames` has what the heading gave */
    uint64_t doubtful_line; /* if not 0, a heading so short that it counts only if frames follow */
    struct sample sample;
    frame_list frames;
    uint32_t first_clock; /* a string */
};

/* An address, and perhaps more. */
static bool is_frame(const char *text) {
    text += indent_of(text);
    const size_t digits = strspn(text, HEX_DIGITS);
    return digits && digits <= ADDRESS_WIDTH && (!text[digits] || text[digits] == ' ');
}

/* A frame that has no tab, padding or library looks like any other word or number. */
static bool is_sure_frame(const char *text) {
    return is_frame(text) &&
           (*text == '\t' || ends_with(text, ")") || strspn(text, " " HEX_DIGITS) >= ADDRESS_WIDTH);
}

bool looks_like_perf_script(const struct input *input) {
    enum { FIRST_LINES = 50 };
    struct cursor head = head_of(input);
    char line[HEAD_LINE_BYTES];
    bool follows_heading = false;
    for (unsigned seen = 0; seen < FIRST_LINES && head_next_text(&head, line); seen += *line != '#') {
        struct perf_heading heading;
        const bool is_sure = perf_heading_parse(line, &heading);
        if (*line == '#')
            continue;
        if ((is_sure && heading.has_id && (heading.has_time || heading.is_record)) ||
            (is_sure && is_frame(heading.rest) && (!heading.event.size || is_sure_frame(heading.rest))) ||
            (is_sure_frame(line) &&
             (follows_heading || starts_with(line, "\t  ") || starts_with(line, "\tffff"))))
            return true;
        follows_heading = is_sure || heading.has_id;
    }
    return false;
}

/* Where the brackets that end the text open, or NULL. */
static char *last_brackets(const char *text, char *end) {
    for (long depth = 0; end > text && (depth || end[-1] == ')');) {
        end--;
        depth += (*end == ')') - (*end == '(');
        if (!depth)
            return end;
    }
    return NULL;
}

static char *before_offset(char *text, char *end) {
    char *plus = memrchr(text, '+', (size_t)(end - text));
    return plus && starts_with(plus, "+0x") && plus + 3 + strspn(plus + 3, HEX_DIGITS) >= end ? plus : end;
}

static bool is_kernel(uint64_t address, const char *library) {
    return address >> 63 || starts_with(library, "[kernel") ||
           starts_with(file_name_of(library), "vmlinux") || ends_with(library, ".ko");
}

static struct frame native_frame(struct merger *merger, uint64_t address, struct word name,
                                 const char *library) {
    struct frame frame = frame_from_text(merger, name.at, name.size);
    if (frame.kind == KIND_MARKER && *library == '/') { /* the stack is whole, and only the name is missing */
        char place[300];
        snprintf(place, sizeof place, "[%.255s]", file_name_of(library));
        frame = (struct frame){.kind = KIND_NATIVE, .name = merge_text(merger, place)};
    } else if (frame.kind != KIND_MARKER && is_kernel(address, library)) {
        return frame_of_kind(merger, name.at, name.size, KIND_KERNEL);
    }
    if ((frame.kind == KIND_NATIVE || frame.kind == KIND_CPP) && strcmp(library, "inlined") != 0)
        frame.owner = merge_text(merger, library);
    return frame;
}

static void add_frames(struct perf *perf, char *text) {
    char *name, number[24];
    const uint64_t address = strtoull(text, &name, 16);
    name += strspn(name, " ");
    char *end = name + strlen(name), *bracket = last_brackets(name, end);
    const char *library = "";
    if (bracket && (bracket == name || bracket[-1] == ' ')) {
        *before_offset(bracket, end - 1) = '\0';
        library = bracket + 1;
        end = bracket - (bracket > name);
    }
    snprintf(number, sizeof number, "0x%llx", (unsigned long long)address);
    const struct word word = end > name ? (struct word){name, (size_t)(before_offset(name, end) - name)}
                                        : (struct word){number, strlen(number)};
    if ((ends_with(library, ".map") || starts_with(file_name_of(library), "jitted-")) &&
        !starts_with(word.at, NAME_UNKNOWN))
        add_jit_frames(perf->merger, word.at, word.size, &perf->frames);
    else
        perf->merger->profile->out_of_memory |= !ARRAY_PUSH(
            &perf->frames, merge_frame(perf->merger, native_frame(perf->merger, address, word, library)));
    if (perf->frames.count > MAX_STACK_DEPTH)
        perf->lines.fault = FAULT_TOO_DEEP;
}

static void end_sample(struct perf *perf) {
    if (perf->place == IN_SAMPLE && perf->doubtful_line && !perf->frames.count) {
        lines_skip(&perf->lines, perf->doubtful_line, NOT_OF_PERF);
        perf->lines.used--;
    } else if (perf->place == IN_SAMPLE) {
        perf->sample.stack = stack_from_frames(perf->merger, 0, &perf->frames);
        merge_times(perf->merger, (struct profile_times){.start = perf->sample.time});
        loader_add(perf->lines.loader, perf->sample);
    }
    perf->place = BETWEEN_SAMPLES;
}

/* Each of the two clocks counts all the CPU time, in nanoseconds. Modifiers such as :u do not change which
 * event it is. */
static uint32_t event_row(struct perf *perf, const struct perf_heading *heading) {
    char name[PERF_TEXT_BYTES] = EVENT_NAME_UNKNOWN;
    if (heading->event.size)
        snprintf(name, sizeof name, "%.*s", (int)heading->event.size, heading->event.at);
    char *colon = strrchr(name, ':');
    if (colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")])
        *colon = '\0';
    const bool is_clock = starts_with(name, "cpu-clock") || starts_with(name, "task-clock");
    if (is_clock && !perf->first_clock)
        perf->first_clock = merge_text(perf->merger, name);
    const bool is_cpu =
        is_clock ? strcmp(name, profile_text(perf->merger->profile, perf->first_clock)) == 0
                 : list_has_word("cycles cpu-cycles cpu/cycles/ cpu_core/cycles/ cpu_atom/cycles/", name);
    return loader_event(
        perf->lines.loader, is_cpu ? event_types[EVENT_CPU].name : name,
        (struct event){.unit = is_clock && heading->has_period ? UNIT_NANOSECONDS : UNIT_EVENTS});
}

static void begin_sample(struct perf *perf, const struct perf_heading *heading) {
    end_sample(perf);
    const uint32_t name =
        heading->command.size
            ? strings_add_bytes(&perf->merger->profile->strings, heading->command.at, heading->command.size)
            : 0;
    perf->sample = (struct sample){
        .event = event_row(perf, heading),
        .thread =
            heading->thread ? merge_thread(perf->merger, (struct thread){heading->thread, .name = name}) : 0,
        .time = heading->time,
        .count = 1,
        .value = heading->has_period ? heading->period : 1};
    perf->place = IN_SAMPLE;
    perf->has_chain = false;
    perf->doubtful_line = 0;
}

/* What -F +srcline puts under a frame: "  shop.c:12", or "  libc.so.6[4f2a]" if it has no line. */
static bool take_source_line(struct perf *perf, const char *line) {
    if (!perf->frames.count || !starts_with(line, "  ") || isblank((unsigned char)line[2]))
        return false;
    const char *colon = strrchr(line, ':'), *end = colon ? after_digits(colon + 1) : NULL;
    if (!colon || end == colon + 1 || (*end && !starts_with(end, " (")))
        return strchr(line, '[') && (ends_with(line, "]") || ends_with(line, "] (inlined)"));
    uint32_t *row = &perf->frames.items[perf->frames.count - 1];
    struct frame frame = perf->merger->profile->frames.items[*row];
    frame.line = (uint32_t)strtoul(colon + 1, NULL, 10);
    *row = merge_frame(perf->merger, frame);
    return true;
}

static bool take_frame(struct perf *perf, char *line) {
    if (perf->place == BETWEEN_SAMPLES && !perf->has_headings && *line == '\t' && is_frame(line))
        begin_sample(perf, &(struct perf_heading){0});
    if (perf->place != IN_SAMPLE || !is_sure_frame(line))
        return false;
    perf->frames.count = perf->has_chain ? perf->frames.count : 0;
    perf->has_chain = true;
    add_frames(perf, line);
    return true;
}

static bool take_heading(struct perf *perf, char *line) {
    struct perf_heading heading;
    const bool is_sure = perf_heading_parse(line, &heading);
    if (heading.is_record) {
        end_sample(perf);
        perf->place = IN_RECORD;
        return true;
    }
    const bool is_full = is_sure && (heading.has_id || heading.has_time);
    if (!is_full && (perf->has_full_headings || (perf->place == IN_SAMPLE && perf->has_chain) ||
                     !(is_sure || heading.has_id) || (!is_sure && is_sure_frame(line))))
        return false;
    begin_sample(perf, &heading);
    perf->doubtful_line = is_full ? 0 : perf->lines.input->line_number;
    perf->has_headings = true;
    perf->has_full_headings |= is_full;
    if (is_frame(heading.rest))
        add_frames(perf, line + (heading.rest - line));
    return true;
}

/* Returns why the line must be skipped, or NULL. A blank line may come between a heading and its frames. */
static const char *read_line(struct perf *perf, char *line) {
    if (!*line && (perf->has_chain || !perf->has_full_headings))
        end_sample(perf);
    if (!*line || *line == '#' || *line == '|' || (perf->place == IN_RECORD && *line == '\t'))
        return NULL;
    if ((*line == '\t' || !take_heading(perf, line)) && !take_frame(perf, line) &&
        !take_source_line(perf, line))
        return NOT_OF_PERF;
    perf->lines.used++;
    return NULL;
}

bool read_perf_script(struct input *input, struct loader *loader, struct error *error) {
    struct perf perf = {{.input = input, .loader = loader}, .merger = &loader->merger};
    size_t size;
    for (char *line; (line = lines_next(&perf.lines, &size)) != NULL;)
        lines_skip_if(&perf.lines, read_line(&perf, line));
    end_sample(&perf);
    free(perf.frames.items);
    return lines_finish(&perf.lines, "the output of perf script", error);
}
