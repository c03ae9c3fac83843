/* The terms of pmu/term=value,.../ */
#include "base/text.h"
#include "perf/host.h"
#include "perf/names.h"
#include "perf/parser.h"

#include <ctype.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <unistd.h>

bool apply_pmu_event(const char *pmu, const char *name, struct perf_code *code) {
    struct perf_code named;
    if (strcmp(pmu, "software") == 0 && perf_code_named(name, &named) && named.type == PERF_TYPE_SOFTWARE) {
        *code = named;
        return true;
    }
    char terms[PERF_TEXT_BYTES], *rest;
    if (!host_read(pmu_path("%s/events/%s", pmu, name), terms))
        return false;
    for (char *term = strtok_r(terms, ",", &rest); term; term = strtok_r(NULL, ",", &rest)) {
        char *equals = strchr(term, '=');
        if (equals)
            *equals = '\0';
        pmu_set_term(pmu, term, equals ? strtoull(equals + 1, NULL, 0) : 1, code);
    }
    return true;
}

static bool refuse_term(const struct parser *parser, struct span key, const char *pmu_or_null) {
    const struct word word = word_of(key);
    struct nearest nearest = {.word = word.text};
    nearest_offer_words(&nearest, "period name acr_mask ratio-to-prev");
    if (!pmu_or_null)
        return refuse(parser, key, "Unknown term '%s'; this event takes period and name%s", word.text,
                      nearest_advice(&nearest).text);
    nearest_offer_words(&nearest, "config config1 config2");
    nearest_offer_files(&nearest, pmu_path("%s/format", pmu_or_null).text);
    nearest_offer_files(&nearest, pmu_path("%s/events", pmu_or_null).text);
    if (strcmp(pmu_or_null, "software") == 0)
        perf_offer_names(&nearest);
    return refuse(parser, key, "The PMU %s has no term or event '%s'%s", pmu_or_null, word.text,
                  nearest_advice(&nearest).text);
}

/* Avoids strtod, whose decimal point depends on the application's locale. */
static bool parse_ratio(const struct parser *parser, struct span text, double *ratio) {
    double digits = 0, scale = 1;
    const char *point = span_until(text, ".").end, *at = text.begin;
    for (; at < text.end && (at == point || isdigit((unsigned char)*at)); at++) {
        digits = at == point ? digits : digits * 10 + (*at - '0');
        scale *= at > point ? 10 : 1;
    }
    *ratio = digits / scale;
    return (at == text.end && *ratio > 0) || refuse(parser, text, "A ratio is a number above 0, such as 0.5");
}

/* An event that has one of perf's names takes these terms too, from the processor's PMU. */
static bool parse_reload(const struct parser *parser, struct span key, struct span value,
                         const char *pmu_or_null, struct perf_spec *spec) {
    const char *pmu = pmu_or_null ? pmu_or_null : perf_is_of_core(&spec->code) ? host_core_pmu() : NULL;
    if (!pmu || access(pmu_path("%s/format/acr_mask", pmu).text, F_OK) != 0)
        return refuse(parser, key, "%s needs a hardware event on a processor with auto counter reload",
                      word_of(key).text);
    if (strcmp(word_of(key).text, "ratio-to-prev") == 0)
        return parse_ratio(parser, value, &spec->ratio_to_previous);
    uint64_t mask;
    return parse_number(parser, value, &mask) &&
           (pmu_set_term(pmu, "acr_mask", mask, &spec->code) == TERM_SET ||
            refuse(parser, value, "The mask is too large"));
}

static bool parse_term(const struct parser *parser, struct span term, const char *pmu_or_null,
                       struct perf_spec *spec) {
    const struct span key = span_until(term, "=");
    const bool has_value = key.end < term.end;
    const struct span value = {key.end + has_value, term.end};
    const struct word name = word_of(key);
    if (strcmp(name.text, "name") == 0) {
        memcpy(spec->name, word_of(value).text, sizeof spec->name);
        return *spec->name || refuse(parser, term, "The name is empty");
    }
    if (strcmp(name.text, "period") == 0)
        return parse_number(parser, value, &spec->period) &&
               ((spec->period && spec->period <= INT64_MAX) ||
                refuse(parser, value, "A period is at least 1, and below 2^63"));
    if (strcmp(name.text, "freq") == 0)
        return refuse(parser, key, "sonde samples by period, not by frequency; use period=N");
    if (list_has_word("acr_mask ratio-to-prev", name.text))
        return parse_reload(parser, key, value, pmu_or_null, spec);
    if (!pmu_or_null)
        return refuse_term(parser, key, NULL);
    if (!has_value &&
        (apply_pmu_event(pmu_or_null, name.text, &spec->code) || parse_raw(name.text, &spec->code)))
        return true;
    uint64_t number = 1;
    if (has_value && !parse_number(parser, value, &number))
        return false;
    const enum term_result result = pmu_set_term(pmu_or_null, name.text, number, &spec->code);
    if (result == TERM_TOO_LARGE)
        return refuse(parser, value, "%s is too large for the term %s", word_of(value).text, name.text);
    return result == TERM_SET || refuse_term(parser, key, pmu_or_null);
}

/* async-profiler's CLI sends colons for the commas. */
bool parse_terms(const struct parser *parser, struct span terms, const char *pmu_or_null,
                 struct perf_spec *spec) {
    for (struct span term; terms.begin < terms.end; terms.begin = term.end + 1) {
        term = span_until(terms, ",:");
        if (!parse_term(parser, term, pmu_or_null, spec))
            return false;
    }
    return true;
}
