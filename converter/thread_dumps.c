/* Java thread dumps, one after another, perhaps among the lines of a log. Each thread that has Java frames
 * gives one wall-clock sample in each dump.
 *   "main" #1 prio=5 os_prio=0 tid=0x7f10 nid=0x4d2 waiting on condition
 *      java.lang.Thread.State: TIMED_WAITING (sleeping)
 *           at java.lang.Thread.sleep(java.base@17/Native Method)
 * Thread.dump_to_file begins a thread with #1 "main" instead. */
#include "base/clock.h"
#include "base/text.h"
#include "converter/lines.h"
#include "converter/readers.h"

#include <ctype.h>
#include <stdlib.h>

#define STATE_LINE "java.lang.Thread.State: "

struct thread_dumps {
    struct lines lines;
    struct merger *merger;
    uint32_t event;
    uint64_t time, time_on_last_line;
    bool in_thread;
    bool is_blocked, is_waiting, top_is_native;
    struct sample sample;
    frame_list frames, carrier; /* the second has those below a mounted virtual thread */
};

/* Returns the name in a thread's first line, or NULL. A deadlock report repeats stacks under "name":, and for
 * those it returns NULL too. */
static const char *name_in(const char *line, const char **end) {
    const char *quote = *line == '#' && after_digits(line + 1) > line + 1 && *after_digits(line + 1) == ' '
                            ? after_digits(line + 1) + 1
                            : line;
    if (*quote != '"')
        return NULL;
    *end = strstr(quote + 1, "\" Id="); /* here the quoted name of a lock's owner can follow */
    *end = *end ? *end : strrchr(quote, '"');
    return *end > quote && ((*end)[1] == ' ' || (quote > line && !(*end)[1])) ? quote + 1 : NULL;
}

/* Where the class begins, if the line is a frame, or NULL. */
static const char *frame_in(const char *line) {
    const char *text = line + indent_of(line);
    text += starts_with(text, "at ") ? strlen("at ") : 0;
    const char *bracket = strchr(text, '(');
    return text > line && bracket && strcspn(text, " ") > (size_t)(bracket - text) &&
                   memchr(text, '.', (size_t)(bracket - text))
               ? text
               : NULL;
}

bool looks_like_thread_dumps(const struct input *input) {
    struct cursor head = head_of(input);
    bool follows_name = false;
    for (char line[HEAD_LINE_BYTES]; head_next_text(&head, line);) {
        const char *end;
        if (starts_with(line, "Full thread dump ") ||
            (follows_name && (frame_in(line) || strstr(line, STATE_LINE))))
            return true;
        follows_name = name_in(line, &end) || (follows_name && strstr(line, "Carrying virtual thread"));
    }
    return false;
}

/* jstack gives the local time, and Thread.dump_to_file gives UTC. Returns 0 if the line is not a time. */
static uint64_t time_in(const char *line) {
    struct tm fields = {.tm_isdst = -1};
    const char *rest = isdigit((unsigned char)*line) ? strptime(line, "%Y-%m-%d", &fields) : NULL;
    rest = rest && (*rest == ' ' || *rest == 'T') ? strptime(rest + 1, "%H:%M:%S", &fields) : NULL;
    uint64_t fraction = 0;
    rest = rest ? after_fraction(rest, &fraction) : NULL;
    if (!rest || (*rest && strcmp(rest, "Z") != 0))
        return 0;
    const time_t seconds = *rest ? timegm(&fields) : mktime(&fields);
    return seconds > 0 && seconds < INT64_MAX / (time_t)SECOND ? (uint64_t)seconds * SECOND + fraction : 0;
}

/* Java calls a thread runnable while it waits in a native method, so I/O is recognised by its class. */
static enum thread_state state_of(const struct thread_dumps *reader) {
    const struct profile *profile = reader->merger->profile;
    const struct frame *top = &profile->frames.items[profile->stacks.items[reader->sample.stack].frame];
    const char *owner = profile_text(profile, top->owner), *name = profile_text(profile, top->name);
    if (reader->is_blocked)
        return STATE_MONITOR;
    if (strcmp(owner, "java/lang/Object") == 0 && starts_with(name, "wait"))
        return STATE_WAIT;
    if (starts_with(owner, "java/lang/") && starts_with(name, "sleep"))
        return STATE_SLEEP;
    if ((ends_with(owner, "/Unsafe") || strcmp(owner, "java/lang/VirtualThread") == 0) &&
        starts_with(name, "park"))
        return STATE_PARK;
    if (reader->is_waiting)
        return STATE_OTHER;
    if (reader->top_is_native &&
        (starts_with(owner, "sun/nio/") || starts_with(owner, "java/net/") || starts_with(owner, "java/io/")))
        return STATE_IO;
    return reader->top_is_native && strcmp(name, "waitForReferencePendingList") == 0 ? STATE_OTHER
                                                                                     : STATE_RUNNING;
}

static void end_thread(struct thread_dumps *reader) {
    if (reader->frames.count || reader->carrier.count) {
        const uint32_t below =
            reader->carrier.count ? stack_from_frames(reader->merger, 0, &reader->carrier) : 0;
        reader->sample.stack = stack_from_frames(reader->merger, below, &reader->frames);
        reader->sample.state = state_of(reader);
        loader_add(reader->lines.loader, reader->sample);
    }
    reader->in_thread = false;
}

static void read_state(struct thread_dumps *reader, const char *text) {
    reader->is_blocked |= strstr(text, " BLOCKED") != NULL;
    reader->is_waiting |= strstr(text, " WAITING") || strstr(text, " TIMED_WAITING");
}

/* Returns the kernel's id if the dump has it, or else the Java id. Virtual threads get no id. */
static uint32_t id_in(const char *line, const char *after_name) {
    static const char *const marks[] = {" nid=", " Id=", " t@", " #"};
    if (*line == '#')
        return starts_with(after_name, "\" virtual") ? 0 : (uint32_t)strtoul(line + 1, NULL, 10);
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *mark = strstr(after_name, marks[i]);
        if (mark)
            return (uint32_t)strtoul(mark + strlen(marks[i]), NULL, 0);
    }
    return 0;
}

static void begin_thread(struct thread_dumps *reader, const char *line, const char *name, const char *end) {
    end_thread(reader);
    const struct thread thread = {
        id_in(line, end),
        .name = strings_add_bytes(&reader->merger->profile->strings, name, (size_t)(end - name))};
    reader->sample = (struct sample){reader->event, merge_thread(reader->merger, thread),
                                     .time = reader->time, .count = 1, .value = 1};
    reader->is_blocked = reader->is_waiting = false;
    reader->in_thread = true;
    read_state(reader, end);
}

/* A loader and a module may come first, as in app//a.B.run. A slash before a digit is part of the name of a
 * hidden class. */
static void add_frame(struct thread_dumps *reader, char *text) {
    char *bracket = strchr(text, '('), *dot = memrchr(text, '.', (size_t)(bracket - text)), *owner = dot;
    while (owner > text && (owner[-1] != '/' || isdigit((unsigned char)*owner)))
        owner--;
    for (char *at = owner; at < dot; at++)
        if (*at == '.' || *at == '/')
            *at = *at == '.' ? '/' : '.';
    struct frame frame = frame_of_kind(reader->merger, owner, (size_t)(bracket - owner), KIND_JAVA);
    const char *colon = strchr(bracket, ':');
    frame.line = colon ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0;
    if (!reader->frames.count)
        reader->top_is_native = strstr(bracket, "Native Method") != NULL;
    reader->merger->profile->out_of_memory |=
        !ARRAY_PUSH(&reader->frames, merge_frame(reader->merger, frame));
    if (reader->frames.count + reader->carrier.count > MAX_STACK_DEPTH)
        reader->lines.fault = FAULT_TOO_DEEP;
}

static bool is_remark(const char *text) {
    return starts_with(text, "- ") || starts_with(text, "No compile task") ||
           starts_with(text, "Compiling: ") || starts_with(text, "Carrying virtual thread") ||
           starts_with(text, "Locked ownable synchronizers");
}

/* Returns why the line must be skipped, or NULL. */
static const char *read_within_thread(struct thread_dumps *reader, char *line) {
    const char *text = line + indent_of(line), *frame = frame_in(line);
    if (starts_with(text, STATE_LINE)) {
        read_state(reader, text);
    } else if (frame) {
        add_frame(reader, line + (frame - line));
    } else if (starts_with(text, "Mounted virtual thread") && !reader->carrier.count) {
        const frame_list empty = reader->carrier;
        reader->carrier = reader->frames;
        reader->frames = empty;
    } else if (strcmp(text, "...") == 0) {
        reader->merger->profile->out_of_memory |=
            !ARRAY_PUSH(&reader->frames, loader_marker(reader->lines.loader, NAME_TRUNCATED));
    } else if (!is_remark(text)) {
        return "it is no part of a thread's stack";
    }
    reader->lines.used++;
    return NULL;
}

/* Skips the text between threads without a warning, since a dump has much of it and may be part of a log. */
static const char *read_line(struct thread_dumps *reader, char *line) {
    const char *end, *name = name_in(line, &end);
    const uint64_t time = time_in(line);
    if (starts_with(line, "Full thread dump ") || (time && ends_with(line, "Z")))
        reader->time = time ? time : reader->time_on_last_line;
    reader->time_on_last_line = time;
    if (name)
        begin_thread(reader, line, name, end);
    else if (!*line || time || starts_with(line, "Full thread dump "))
        end_thread(reader);
    else if (reader->in_thread)
        return read_within_thread(reader, line);
    return NULL;
}

bool read_thread_dumps(struct input *input, struct loader *loader, struct error *error) {
    struct thread_dumps reader = {
        {.input = input, .loader = loader},
        &loader->merger,
        .event = loader_event(loader, event_types[EVENT_WALL].name, (struct event){.unit = UNIT_EVENTS})};
    size_t size;
    for (char *line; (line = lines_next(&reader.lines, &size)) != NULL;)
        lines_skip_if(&reader.lines, read_line(&reader, line));
    end_thread(&reader);
    free(reader.frames.items);
    free(reader.carrier.items);
    return lines_finish(&reader.lines, "a series of thread dumps", error);
}
