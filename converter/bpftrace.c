/* The maps that bpftrace prints, where a key has stacks among its parts. Each map becomes an event.
 *   @reads[
 *       vfs_read+12
 *       do_syscall_64+90
 *   , postgres]: 5 */
#include "base/text.h"
#include "converter/fractions.h"
#include "converter/lines.h"
#include "converter/readers.h"

#include <ctype.h>
#include <stdlib.h>

struct bpftrace {
    struct lines lines;
    struct merger *merger;
    bool in_entry, has_stack;
    uint32_t map;  /* its name, as a string */
    uint32_t root; /* the stack of the other parts of the key */
    frame_list part, user, kernel;
    uint32_t depth;
    enum { MAP_UNSEEN, MAP_OF_OTHER_KEYS, MAP_OF_STACKS } maps[MAX_EVENT_KINDS]; /* by event */
};

/* Returns the start of the key if the line begins an entry, or else NULL. */
static const char *key_of(const char *line) {
    const char *at = line + (*line == '@');
    while (isalnum((unsigned char)*at) || *at == '_')
        at++;
    return *line == '@' && *at == '[' ? at + 1 : NULL;
}

bool looks_like_bpftrace(const struct input *input) {
    struct cursor head = head_of(input);
    for (char line[HEAD_LINE_BYTES]; head_next_text(&head, line);)
        if (key_of(line) && (ends_with(line, "[") || ends_with(line, ",") || strstr(line, "]: ")))
            return true;
    return false;
}

/* A kernel stack can be recognised only by its outermost function. */
static bool is_kernel_entry(const char *name) {
    static const char *const entries[] = {"entry_SYS",          "entry_INT80",          "asm_exc_",
                                          "asm_sysvec_",        "asm_common_interrupt", "ret_from_fork",
                                          "secondary_startup_", "common_startup_",      "el0t_",
                                          "el0_sync",           "__secondary_switched", "__primary_switched"};
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (starts_with(name, entries[i]))
            return true;
    return false;
}

/* The kernel stack goes on top, wherever it is in the key. Of two other stacks, the first goes on top. */
static void end_part(struct bpftrace *reader) {
    struct profile *profile = reader->merger->profile;
    const frame_list *part = &reader->part;
    const bool is_kernel =
        part->count &&
        is_kernel_entry(profile_text(profile, profile->frames.items[part->items[part->count - 1]].name));
    frame_list *whole = is_kernel ? &reader->kernel : &reader->user;
    for (uint32_t i = 0; i < part->count; i++) {
        struct frame frame = profile->frames.items[part->items[i]];
        frame.kind = is_kernel && !kind_is_java(frame.kind) ? KIND_KERNEL : frame.kind;
        profile->out_of_memory |= !ARRAY_PUSH(whole, merge_frame(reader->merger, frame));
    }
    reader->part.count = 0;
}

/* As "read+12", or in perf's mode "7f01a2c3 read+12 (/lib/libc.so.6)". */
static void add_frame(struct bpftrace *reader, const char *line) {
    const char *name = line + indent_of(line), *end = name + strlen(name), *space = strchr(name, ' ');
    if (*line == '\t' && space && name + strspn(name, HEX_DIGITS) == space) {
        name = space + 1;
        const char *library = end[-1] == ')' ? strstr(name, " (/") : NULL;
        library = library || end[-1] != ')' ? library : strstr(name, " ([");
        end = library ? library : end;
    }
    const char *plus = memrchr(name, '+', (size_t)(end - name));
    end = plus && plus > name && plus + 1 < end && after_digits(plus + 1) == end ? plus : end;
    reader->depth -= reader->part.count;
    add_jit_frames(reader->merger, name, (size_t)(end - name), &reader->part);
    reader->depth += reader->part.count;
    reader->has_stack = true;
}

/* The parts of the key that are not stacks become root frames, in their order. */
static void add_other_parts(struct bpftrace *reader, const char *at, const char *end) {
    end_part(reader);
    while (at < end && reader->depth <= MAX_STACK_DEPTH) {
        const char *comma = memchr(at, ',', (size_t)(end - at)), *stop = comma ? comma : end;
        at += indent_of(at);
        if (at < stop) {
            const struct frame frame = frame_of_kind(reader->merger, at, (size_t)(stop - at), KIND_NATIVE);
            reader->root = merge_stack(reader->merger, reader->root, merge_frame(reader->merger, frame));
            reader->depth++;
        }
        at = stop + 1;
    }
}

static void add_entry(struct bpftrace *reader, uint64_t count) {
    const char *name = profile_text(reader->merger->profile, reader->map);
    struct sample sample = {.count = count, .value = count, .stack = reader->root};
    sample.event = loader_event(reader->lines.loader, strcmp(name, "@") == 0 ? EVENT_NAME_UNKNOWN : name,
                                (struct event){.unit = UNIT_EVENTS});
    if (reader->user.count)
        sample.stack = stack_from_frames(reader->merger, sample.stack, &reader->user);
    sample.stack = stack_from_frames(reader->merger, sample.stack, &reader->kernel);
    if (reader->maps[sample.event] != MAP_OF_STACKS)
        reader->maps[sample.event] = reader->has_stack ? MAP_OF_STACKS : MAP_OF_OTHER_KEYS;
    if (count)
        loader_add(reader->lines.loader, sample);
}

/* Reads the rest of a line that is not a frame. Returns why the line must be skipped, or NULL. */
static const char *read_key(struct bpftrace *reader, const char *text) {
    const char *end = text + strlen(text), *colon = memrchr(text, ']', (size_t)(end - text));
    const bool is_last = colon && colon[1] == ':';
    add_other_parts(reader, text, is_last ? colon : end);
    if (!is_last)
        return NULL;
    reader->in_entry = false;
    const char *value = colon + 2 + indent_of(colon + 2);
    long double count;
    if (after_digits(value) != end || !weight_parse(value, (size_t)(end - value), &count))
        return "its value is not a count, so its stack is left out";
    add_entry(reader, weight_rounded(count));
    return NULL;
}

static const char *read_line(struct bpftrace *reader, const char *line) {
    const char *key = key_of(line), *reason = NULL;
    if (!*line || starts_with(line, "Attaching ") || starts_with(line, "Attached ") ||
        strcmp(line, "^C") == 0)
        return NULL;
    if (key) {
        reason = reader->in_entry ? "the entry before it has no end, and is left out" : NULL;
        reader->map = strings_add_bytes(&reader->merger->profile->strings, line, (size_t)(key - 1 - line));
        reader->root = reader->depth = reader->part.count = reader->user.count = reader->kernel.count = 0;
        reader->has_stack = false;
        reader->in_entry = true;
        lines_skip_if(&reader->lines, reason);
        reason = read_key(reader, key);
    } else if (reader->in_entry && isblank((unsigned char)*line)) {
        add_frame(reader, line);
    } else if (reader->in_entry && (*line == ',' || *line == ']')) {
        reason = read_key(reader, line);
    } else {
        reason = "it is no part of a map of stacks";
    }
    reader->lines.used += !reason;
    if (reader->depth > MAX_STACK_DEPTH)
        reader->lines.fault = FAULT_TOO_DEEP;
    return reason;
}

/* bpftrace also prints a script's helper maps, such as one of start times. */
static bool drop_other_maps(struct bpftrace *reader, struct error *error) {
    struct loader *loader = reader->lines.loader;
    const struct profile *profile = reader->merger->profile;
    bool has_stacks = false;
    for (uint32_t i = 0; i < MAX_EVENT_KINDS; i++)
        has_stacks |= reader->maps[i] == MAP_OF_STACKS;
    for (uint32_t i = 0; has_stacks && i < MAX_EVENT_KINDS && i < profile->events.count; i++) {
        if (reader->maps[i] != MAP_OF_OTHER_KEYS)
            continue;
        const char *name = profile_text(profile, profile->events.items[i].name);
        reader_warn(reader->lines.input, loader, "the map %s has no stacks, and is left out",
                    *name == '@' ? name : "@");
        loader_drop_event(loader, i);
        loader->sample_counts[i] = 0;
    }
    return has_stacks ||
           fail(error, "it is the output of bpftrace, but no map has kstack or ustack in its key");
}

bool read_bpftrace(struct input *input, struct loader *loader, struct error *error) {
    struct bpftrace reader = {{.input = input, .loader = loader}, .merger = &loader->merger};
    size_t size;
    for (const char *line; (line = lines_next(&reader.lines, &size)) != NULL;)
        lines_skip_if(&reader.lines, read_line(&reader, line));
    lines_skip_if(&reader.lines, reader.in_entry ? "its entry has no end, and is left out" : NULL);
    free(reader.part.items);
    free(reader.user.items);
    free(reader.kernel.items);
    return lines_finish(&reader.lines, "the stack counts of bpftrace", error) &&
           drop_other_maps(&reader, error);
}
