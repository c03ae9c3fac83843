/* What the parts of the parser share. Private to this folder. */
#pragma once
#include "perf/parse.h"

/* A part of the text. */
struct span {
    const char *begin, *end;
};

/* A copy of a span, with a NUL after it. The parser refuses any event that is too long for this. */
struct word {
    char text[PERF_TEXT_BYTES];
};

struct parser {
    const char *text;
    const struct event_dictionary *dictionary;
    struct error *error;
};

struct word word_of(struct span span);

/* Up to the first of these characters, or all. */
struct span span_until(struct span span, const char *stops);

/* Sets the error, and returns false. */
bool refuse(const struct parser *parser, struct span bad, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Decimal, or hexadecimal after 0x. */
bool parse_number(const struct parser *parser, struct span span, uint64_t *number);

/* The letter r and hexadecimal digits. */
bool parse_raw(const char *text, struct perf_code *code);

/* What stands between slashes. Without a PMU, only the terms that every event has are allowed. */
bool parse_terms(const struct parser *parser, struct span terms, const char *pmu_or_null,
                 struct perf_spec *spec);

/* Applies the terms of an event that a PMU names. False, with no error, if it has none of that name. */
bool apply_pmu_event(const char *pmu, const char *name, struct perf_code *code);

/* Orders and completes the events from `first` on, which are one group or one event, and sets their leader.
 */
bool arrange_group(const struct parser *parser, struct span text, struct perf_settings *settings,
                   uint32_t first);

/* Whether the text begins as a breakpoint or a probe does. */
bool is_place(const char *text);
bool parse_place(const struct parser *parser, struct span text, struct perf_spec *spec);
bool parse_function(const struct parser *parser, struct span text, struct perf_spec *spec);
