#include "perf/parser.h"

#include <ctype.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct word word_of(struct span span) {
    struct word word;
    snprintf(word.text, sizeof word.text, "%.*s", (int)(span.end - span.begin), span.begin);
    return word;
}

struct span span_until(struct span span, const char *stops) {
    const char *stop = span.begin + strcspn(span.begin, stops);
    return (struct span){span.begin, stop < span.end ? stop : span.end};
}

bool refuse(const struct parser *parser, struct span bad, const char *format, ...) {
    static const char marks[] = "^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^";
    enum { MOST_BEFORE = 100 };
    char cause[600];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const char *shown = bad.begin - parser->text > MOST_BEFORE ? bad.begin - MOST_BEFORE : parser->text;
    return fail(parser->error, "%s\n  %.200s\n  %*s%.*s", cause, shown, (int)(bad.begin - shown), "",
                bad.end > bad.begin ? (int)(bad.end - bad.begin) : 1, marks);
}

bool parse_number(const struct parser *parser, struct span span, uint64_t *number) {
    const struct word word = word_of(span);
    char *rest;
    errno = 0;
    *number = strtoull(word.text, &rest, strncasecmp(word.text, "0x", 2) == 0 ? 16 : 10);
    return (isdigit((unsigned char)*word.text) && !*rest && !errno) ||
           refuse(parser, span, "'%s' is not a number of 64 bits", word.text);
}

bool parse_raw(const char *text, struct perf_code *code) {
    if (*text != 'r' || strcmp(text, "read") == 0) /* the function is meant */
        return false;
    const char *digits = text + (strncmp(text, "r0x", 3) == 0 ? 3 : 1);
    const size_t size = strspn(digits, "0123456789abcdefABCDEF");
    if (!size || size > 16 || digits[size])
        return false;
    code->config[0] = strtoull(digits, NULL, 16);
    return true;
}
