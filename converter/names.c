#include "converter/names.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

static uint32_t kind_by_suffix(const char *text, size_t size) {
    static const char letters[] = "01jik";
    static const uint32_t kinds[] = {KIND_INTERPRETED, KIND_C1, KIND_COMPILED, KIND_INLINED, KIND_KERNEL};
    const char *letter = size > 4 && memcmp(text + size - 4, "_[", 2) == 0 && text[size - 1] == ']'
                             ? memchr(letters, text[size - 2], sizeof letters - 1)
                             : NULL;
    return letter ? kinds[letter - letters] : KIND_COUNT;
}

static bool is_marker(const char *text, size_t size) {
    char name[32] = "";
    memcpy(name, text, size < sizeof name ? size : 0);
    return starts_with(name, "[break_") ||
           (*name && list_has_word(NAME_UNKNOWN " " NAME_TRUNCATED " " NAME_OVERFLOW " " NAME_NO_JAVA_FRAME
                                                " [not_sampled] [stale_jmethodID]",
                                   name));
}

/* True for pkg/Class.method and pkg.Class.method, but not for libc.so.6 or Go's net/http.serve. */
static bool has_java_class(const char *text, const char *dot) {
    const char *name = dot;
    while (name > text && name[-1] != '/' && name[-1] != '.')
        name--;
    return *text != '/' && (isupper((unsigned char)*name) ||
                            (isdigit((unsigned char)*name) && memchr(text, '$', (size_t)(name - text))));
}

struct frame frame_of_kind(struct merger *merger, const char *text, size_t size, uint32_t kind) {
    struct strings *strings = &merger->profile->strings;
    const char *bracket = memchr(text, '(', size),
               *dot = memrchr(text, '.', bracket ? (size_t)(bracket - text) : size);
    dot = dot == text ? NULL : dot;
    if (kind == KIND_COUNT)
        kind = size && *text == '[' && text[size - 1] == ']'
                   ? (is_marker(text, size) ? KIND_MARKER : KIND_NOTE)
               : memmem(text, size, "::", 2)      ? KIND_CPP
               : dot && has_java_class(text, dot) ? KIND_JAVA
                                                  : KIND_NATIVE;
    if (!kind_is_java(kind) || !dot)
        return (struct frame){.kind = kind, .name = strings_add_bytes(strings, text, size)};
    const uint32_t owner = strings_add_bytes(strings, text, (size_t)(dot - text));
    return (struct frame){.kind = kind,
                          .owner = owner,
                          .name = strings_add_bytes(strings, dot + 1, (size_t)(text + size - dot - 1))};
}

struct frame frame_from_text(struct merger *merger, const char *text, size_t size) {
    const uint32_t kind = kind_by_suffix(text, size);
    return frame_of_kind(merger, text, size - (kind == KIND_COUNT ? 0 : strlen("_[j]")), kind);
}

/* Parses names such as Ljava/io/File;::list and Ljava/io/File;.list()V. For any other name, the result's kind
 * is KIND_COUNT. */
static struct frame frame_from_descriptor(struct merger *merger, const char *text, size_t size) {
    const char *end = text + size, *semicolon = size && *text == 'L' ? memchr(text, ';', size) : NULL;
    if (!semicolon || memchr(text, ' ', (size_t)(semicolon - text)))
        return (struct frame){.kind = KIND_COUNT};
    const char *name = semicolon + 1;
    while (name < end && (*name == ':' || *name == '.'))
        name++;
    const char *bracket = memchr(name, '(', (size_t)(end - name));
    struct strings *strings = &merger->profile->strings;
    const uint32_t owner = strings_add_bytes(strings, text + 1, (size_t)(semicolon - text - 1));
    return (struct frame){KIND_JAVA, owner,
                          .name =
                              strings_add_bytes(strings, name, (size_t)((bracket ? bracket : end) - name))};
}

static const char *after_java_name(const char *at, const char *end) {
    while (at < end && (isalnum((unsigned char)*at) || *at & 0x80 || (*at && strchr("_$./[]<>+", *at))))
        at++;
    return at;
}

/* HotSpot itself writes "int java.lang.String.hashCode()". What other compilers write stays whole. */
static struct frame jit_frame(struct merger *merger, const char *text, size_t size) {
    const struct frame described = frame_from_descriptor(merger, text, size);
    if (described.kind != KIND_COUNT)
        return described;
    const char *end = text + size, *space = after_java_name(text, end);
    if (space == end)
        return frame_from_text(merger, text, size);
    const char *bracket = after_java_name(space + 1, end);
    if (*space == ' ' && bracket < end && *bracket == '(' && end[-1] == ')' &&
        memchr(space, '.', (size_t)(bracket - space)))
        return frame_of_kind(merger, space + 1, (size_t)(bracket - space - 1), KIND_JAVA);
    return frame_of_kind(merger, text, size, memmem(text, size, "::", 2) ? KIND_CPP : KIND_NATIVE);
}

/* Inlined methods are joined by arrows. Returns the start of the last one. In any other name, an arrow is
 * part of the name. */
static const char *last_inlined(const char *text, const char *end) {
    for (const char *at = end; at - text > 2; at--)
        if (at[-2] == '-' && at[-1] == '>')
            return memmem(at, (size_t)(end - at), "::", 2) ? at : text;
    return text;
}

void add_jit_frames(struct merger *merger, const char *text, size_t size, frame_list *frames) {
    const char *end = text + size, *arrow = memmem(text, size, "->", 2);
    const bool is_chain = arrow && memmem(text, (size_t)(arrow - text), "::", 2) && !memchr(text, ' ', size);
    for (const char *part = NULL; part != text && frames->count <= MAX_STACK_DEPTH;) {
        end = part ? part - strlen("->") : end;
        part = is_chain ? last_inlined(text, end) : text;
        struct frame frame = jit_frame(merger, part, (size_t)(end - part));
        frame.kind = part == text ? frame.kind : KIND_INLINED;
        merger->profile->out_of_memory |= !ARRAY_PUSH(frames, merge_frame(merger, frame));
    }
}

uint32_t stack_from_frames(struct merger *merger, uint32_t caller, frame_list *frames) {
    while (frames->count)
        caller = merge_stack(merger, caller, frames->items[--frames->count]);
    return caller ? caller
                  : merge_stack(
                        merger, 0,
                        merge_frame(merger, frame_from_text(merger, NAME_UNKNOWN, strlen(NAME_UNKNOWN))));
}

static bool take_thread(struct merger *merger, const char *text, size_t size, struct sample *sample) {
    const char *end = text + size, *digits = end;
    while (digits > text && isdigit((unsigned char)digits[-1]))
        digits--;
    const char *label = digits - text >= 4 ? digits - 4 : NULL;
    if (!label || digits == end || end - digits > 9 || *digits == '0' || memcmp(label, "tid=", 4) != 0 ||
        (label > text && (label == text + 1 || label[-1] != ' ')))
        return false;
    const uint32_t name =
        strings_add_bytes(&merger->profile->strings, text, label > text ? (size_t)(label - 1 - text) : 0);
    sample->thread = merge_thread(merger, (struct thread){(uint32_t)strtoul(digits, NULL, 10), .name = name});
    return merger->profile->threads_asked = true;
}

/* A launched command's stacks begin with a frame such as [java pid=12]. */
static bool take_process(struct merger *merger, const char *text, size_t size, struct sample *sample) {
    const char *pid = memmem(text, size, " pid=", strlen(" pid="));
    if (!pid || sample->labels ||
        pid + strlen(" pid=") + strspn(pid + strlen(" pid="), "0123456789") != text + size)
        return false;
    const struct label label = {0, merge_text(merger, "process"),
                                strings_add_bytes(&merger->profile->strings, text, size)};
    sample->labels = merge_label(merger, label);
    return true;
}

bool take_root(struct merger *merger, const char *text, size_t size, struct sample *sample) {
    return may_be_root(text, size, sample) && (take_thread(merger, text + 1, size - 2, sample) ||
                                               take_process(merger, text + 1, size - 2, sample));
}
