/* Breakpoints and probes. */
#include "base/text.h"
#include "perf/host.h"
#include "perf/parser.h"

#include <ctype.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>

bool is_place(const char *text) {
    const struct span prefix = {text, text + strcspn(text, ":")};
    return *prefix.end && prefix.end[1] != ':' &&
           list_has_word("mem kprobe kretprobe uprobe uretprobe", word_of(prefix).text);
}

/* The last colon that is not half of C++'s two, or the end. */
static const char *last_colon(struct span text) {
    for (const char *at = text.end; at-- > text.begin;)
        if (*at == ':' && at[1] != ':' && (at == text.begin || at[-1] != ':'))
            return at;
    return text.end;
}

/* NAME[+OFFSET]. A plus that no digit follows is part of the name, as in libstdc++. */
static bool parse_offset(const struct parser *parser, struct span text, char name[PERF_TEXT_BYTES],
                         uint64_t *offset) {
    const char *plus = memrchr(text.begin, '+', (size_t)(text.end - text.begin));
    const bool has_offset = plus && isdigit((unsigned char)plus[1]);
    memcpy(name, word_of((struct span){text.begin, has_offset ? plus : text.end}).text, PERF_TEXT_BYTES);
    if (!*name)
        return refuse(parser, text, "A function or an address is missing");
    return !has_offset || parse_number(parser, (struct span){plus + 1, text.end}, offset);
}

static bool parse_access(const struct parser *parser, struct span text, struct perf_spec *spec) {
    for (const char *at = text.begin; at < text.end; at++) {
        if (!strchr("rwx", *at))
            return refuse(parser, (struct span){at, at + 1}, "Unknown access '%c'; use r, w, rw or x", *at);
        spec->access |= *at == 'r' ? HW_BREAKPOINT_R : *at == 'w' ? HW_BREAKPOINT_W : HW_BREAKPOINT_X;
    }
    return (spec->access && spec->access <= HW_BREAKPOINT_X) || refuse(parser, text, "Use r, w, rw or x");
}

/* ADDRESS or SYMBOL, then [+OFFSET][/LENGTH][:ACCESS] */
static bool parse_breakpoint(const struct parser *parser, struct span text, uint8_t usual_access,
                             struct perf_spec *spec) {
    const char *colon = last_colon(text);
    const struct span place = span_until((struct span){text.begin, colon}, "/"),
                      size = {place.end + 1, colon};
    uint64_t *address = &spec->code.config[1], *length = &spec->code.config[2], base = 0;
    spec->code.type = PERF_TYPE_BREAKPOINT;
    spec->access = colon == text.end ? usual_access : 0;
    if (!parse_offset(parser, place, spec->symbol, address) ||
        (colon < text.end && !parse_access(parser, (struct span){colon + 1, text.end}, spec)))
        return false;
    if (isdigit((unsigned char)*spec->symbol)) {
        if (!parse_number(parser, span_until(place, "+"), &base))
            return false;
        *spec->symbol = '\0';
    }
    *address += base;
    *length = spec->access == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
    return place.end == colon ||
           (parse_number(parser, size, length) && ((*length && *length <= 8 && !(*length & (*length - 1))) ||
                                                   refuse(parser, size, "The length is 1, 2, 4 or 8")));
}

bool parse_function(const struct parser *parser, struct span text, struct perf_spec *spec) {
    spec->is_bare_word = true;
    return parse_breakpoint(parser, text, HW_BREAKPOINT_X, spec);
}

/* PATH+OFFSET, PATH:FUNCTION[+OFFSET] or FUNCTION[+OFFSET] */
static bool parse_user_place(const struct parser *parser, struct span text, struct perf_spec *spec) {
    const char *colon = last_colon(text);
    uint64_t *offset = &spec->code.config[2];
    if (colon < text.end) {
        memcpy(spec->path, word_of((struct span){text.begin, colon}).text, sizeof spec->path);
        return parse_offset(parser, (struct span){colon + 1, text.end}, spec->symbol, offset);
    }
    if (span_until(text, "/").end == text.end)
        return parse_offset(parser, text, spec->symbol, offset);
    return parse_offset(parser, text, spec->path, offset) &&
           (*offset || refuse(parser, text, "Add a place in the file: PATH:FUNCTION or PATH+OFFSET"));
}

bool parse_place(const struct parser *parser, struct span text, struct perf_spec *spec) {
    const struct span prefix = span_until(text, ":"), rest = {prefix.end + (prefix.end < text.end), text.end};
    if (*text.begin == 'm')
        return parse_breakpoint(parser, rest, HW_BREAKPOINT_RW, spec);
    const bool in_kernel = *text.begin == 'k';
    const char *pmu = in_kernel ? "kprobe" : "uprobe";
    spec->kind = in_kernel ? PERF_KPROBE : PERF_UPROBE;
    if (!host_read_number(pmu_path("%s/type", pmu), &spec->code.type))
        return refuse(parser, prefix, "This kernel has no %ss; use %s", pmu,
                      in_kernel ? "a tracepoint" : "a breakpoint, such as -e FUNCTION");
    if (text.begin[1] == 'r')
        pmu_set_term(pmu, "retprobe", 1, &spec->code);
    return in_kernel ? parse_offset(parser, rest, spec->symbol, &spec->code.config[2])
                     : parse_user_place(parser, rest, spec);
}
