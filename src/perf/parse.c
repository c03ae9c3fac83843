/* An event is BODY[/TERMS/][:MODIFIERS], and a group is {EVENT,...}[:MODIFIERS]. */
#include "perf/parse.h"

#include "base/text.h"
#include "perf/host.h"
#include "perf/names.h"
#include "perf/parser.h"

#include <linux/perf_event.h>

#define MODIFIERS "ukhpPS"
#define IDENTIFIER "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$"

enum { HIGHEST_PRECISION = 3 };

/* The slash that opens an event's terms, or where it ends. Others belong to a path or a length. */
static const char *find_terms(const char *text) {
    const bool has_other_slashes = is_place(text);
    for (;; text++) {
        text += strcspn(text, "/,}");
        if (*text != '/' || !has_other_slashes || text[1 + strspn(text + 1, IDENTIFIER)] == '=')
            return text;
    }
}

static const char *end_of_event(const char *text) {
    const char *terms = find_terms(text),
               *closing = *terms == '/' && !memchr(text, '(', (size_t)(terms - text)) ? strchr(terms + 1, '/')
                                                                                      : NULL;
    const char *last = closing ? closing : terms;
    return last + strcspn(last, ",}");
}

size_t perf_event_size(const char *list) {
    const char *brace = *list == '{' ? strchr(list, '}') : NULL, *last = brace ? brace : end_of_event(list);
    return (size_t)(last - list) + strcspn(last, ",");
}

bool perf_looks_like_event(const char *text) {
    const struct word head = word_of((struct span){text, text + strcspn(text, ",=#")});
    struct perf_code code;
    return strpbrk(head.text, "{:/") || perf_code_named(head.text, &code) || parse_raw(head.text, &code) ||
           tool_event_named(head.text) < TOOL_EVENTS;
}

static bool parse_modifiers(const struct parser *parser, struct span text, struct perf_spec *spec) {
    for (const char *at = text.begin; at < text.end; at++) {
        if (!strchr(MODIFIERS, *at))
            return refuse(parser, (struct span){at, at + 1}, "Unknown modifier '%c'; use u, k, h, p, P or S",
                          *at);
        if (strchr("ukh", *at) && !spec->modes_given)
            spec->modes_given = spec->exclude_user = spec->exclude_kernel = spec->exclude_hv = true;
        spec->exclude_user &= *at != 'u';
        spec->exclude_kernel &= *at != 'k';
        spec->exclude_hv &= *at != 'h';
        spec->most_precise |= *at == 'P';
        spec->leader_samples |= *at == 'S';
        if (*at == 'p' && ++spec->precision > HIGHEST_PRECISION)
            return refuse(parser, (struct span){at, at + 1}, "The highest precision is ppp");
    }
    if (spec->most_precise)
        spec->precision = HIGHEST_PRECISION;
    return true;
}

/* After a name of perf's, any colon begins the modifiers. Elsewhere it may be part of the name. */
static const char *find_modifiers(struct span text) {
    const struct span first = span_until(text, ":");
    if (perf_looks_like_event(word_of(first).text) && !is_place(text.begin))
        return first.end;
    const char *colon = memrchr(text.begin, ':', (size_t)(text.end - text.begin));
    if (!colon || colon == text.begin || colon[-1] == ':' || (colon == first.end && is_place(text.begin)))
        return text.end;
    return colon + 1 + strspn(colon + 1, MODIFIERS) >= text.end ? colon : text.end;
}

struct alias_search {
    struct nearest nearest;
    struct perf_code *code;
    bool found;
};

static void try_alias(const char *pmu, const char *event, void *context) {
    struct alias_search *search = context;
    nearest_offer(&search->nearest, event);
    if (!search->found && strcmp(event, search->nearest.word) == 0)
        search->found = host_read_number(pmu_path("%s/type", pmu), &search->code->type) &&
                        apply_pmu_event(pmu, event, search->code);
}

static bool find_tracepoint(struct span body, struct perf_code *code) {
    const struct span system = span_until(body, ":");
    uint32_t id;
    if (system.end == body.end ||
        !host_read_number(tracepoint_path("%s/%s/id", word_of(system).text,
                                          word_of((struct span){system.end + 1, body.end}).text),
                          &id))
        return false;
    *code = (struct perf_code){PERF_TYPE_TRACEPOINT, {id}};
    return true;
}

static bool refuse_tracepoint(const struct parser *parser, struct span body, const char *hint) {
    const struct span system = span_until(body, ":"), name = {system.end + 1, body.end};
    const struct word system_word = word_of(system), name_word = word_of(name);
    struct nearest nearest = {.word = system_word.text};
    perf_offer_names(&nearest);
    nearest_offer_words(&nearest, "mem trace kprobe kretprobe uprobe uretprobe");
    if (!*nearest.name && !*tracepoint_path(".").text)
        return refuse(
            parser, body,
            "Unknown event '%s'. Tracepoints need tracefs, which is not mounted or may not be read: "
            "as root, mount -t tracefs nodev /sys/kernel/tracing%s",
            word_of(body).text, hint);
    nearest_offer_files(&nearest, tracepoint_path(".").text);
    if (strcmp(nearest.name, system_word.text) != 0)
        return refuse(parser, system, "Unknown event '%s'%s%s", word_of(body).text,
                      nearest_advice(&nearest).text, *nearest.name ? "" : hint);
    nearest = (struct nearest){.word = name_word.text};
    nearest_offer_files(&nearest, tracepoint_path("%s", system_word.text).text);
    return refuse(parser, name, "Unknown tracepoint '%s'%s", word_of(body).text,
                  nearest_advice(&nearest).text);
}

/* Parses an event that has no built-in name: a tracepoint, an event of a PMU or a vendor, or else a
 * function. */
static bool parse_other(const struct parser *parser, struct span body, struct perf_spec *spec) {
    const struct word word = word_of(body);
    struct alias_search search = {.nearest.word = word.text, .code = &spec->code};
    perf_offer_names(&search.nearest);
    const bool is_miscased = *search.nearest.name && !search.nearest.distance;
    pmu_each_event(try_alias, &search);
    struct error hint = {0};
    if (search.found)
        return true;
    if (find_tracepoint(body, &spec->code) ||
        (!is_miscased &&
         parser->dictionary->find(parser->dictionary->context, word.text, &spec->code, &hint))) {
        memcpy(spec->lookup, word.text, sizeof spec->lookup);
        return true;
    }
    const char *stop = word.text + strspn(word.text, IDENTIFIER);
    if (!is_miscased && *word.text && (!*stop || *stop == '+' || starts_with(stop, "::")))
        return parse_function(parser, body, spec);
    if (strchr(word.text, ':'))
        return refuse_tracepoint(parser, body, hint.text);
    if (*stop == '.')
        return refuse(parser, body, "Unknown event '%s'%s", word.text, hint.text);
    return refuse(parser, body, "Unknown event '%s'%s", word.text,
                  *search.nearest.name ? nearest_advice(&search.nearest).text : "; see 'sonde list PID'");
}

static bool parse_body(const struct parser *parser, struct span body, struct perf_spec *spec) {
    const struct word word = word_of(body);
    if (is_place(word.text))
        return parse_place(parser, body, spec);
    if (starts_with(word.text, "trace:")) {
        spec->code.type = PERF_TYPE_TRACEPOINT;
        return parse_number(parser, (struct span){body.begin + strlen("trace:"), body.end},
                            spec->code.config);
    }
    if (list_has_word(OWN_EVENT_NAMES, word.text))
        return refuse(parser, body, "%s takes no modifiers and joins no group%s", word.text,
                      strcmp(word.text, "cpu") == 0 ? "; use cpu-clock" : "");
    spec->code.type = PERF_TYPE_RAW;
    return perf_code_named(word.text, &spec->code) || parse_raw(word.text, &spec->code) ||
           parse_other(parser, body, spec);
}

static bool parse_with_terms(const struct parser *parser, struct span body, struct span terms,
                             struct perf_spec *spec) {
    const struct word pmu = word_of(body);
    spec->code.type = PERF_TYPE_SOFTWARE;
    if (strcmp(pmu.text, "software") == 0 ||
        host_read_number(pmu_path("%s/type", pmu.text), &spec->code.type))
        return parse_terms(parser, terms, pmu.text, spec);
    if (strcmp(pmu.text, "cpu") == 0 && !host_has_core_pmu())
        return refuse(parser, body,
                      "This machine has no hardware PMU; use -e cpu to see where the time goes");
    if (!list_has_word("period name freq acr_mask ratio-to-prev", word_of(span_until(terms, "=")).text) &&
        !perf_looks_like_event(pmu.text)) {
        struct nearest nearest = {.word = pmu.text};
        nearest_offer_files(&nearest, pmu_path(".").text);
        return refuse(parser, body, "This machine has no PMU '%s'%s", pmu.text,
                      nearest_advice(&nearest).text);
    }
    return parse_body(parser, body, spec) && parse_terms(parser, terms, NULL, spec);
}

static enum perf_kind kind_of(const struct perf_code *code) {
    if (code->type != PERF_TYPE_SOFTWARE)
        return code->type == PERF_TYPE_BREAKPOINT   ? PERF_BREAKPOINT
               : code->type == PERF_TYPE_TRACEPOINT ? PERF_IN_KERNEL
                                                    : PERF_HARDWARE;
    switch (code->config[0]) {
    case PERF_COUNT_SW_CPU_CLOCK:
    case PERF_COUNT_SW_TASK_CLOCK:
        return PERF_CLOCK;
    case PERF_COUNT_SW_CONTEXT_SWITCHES:
    case PERF_COUNT_SW_CPU_MIGRATIONS:
    case PERF_COUNT_SW_CGROUP_SWITCHES:
        return PERF_IN_KERNEL;
    default:
        return PERF_FAULT;
    }
}

static bool refuse_sampling(const struct parser *parser, struct span text) {
    return refuse(parser, text, "%s is only counted, for the summary, and cannot be sampled",
                  word_of(span_until(text, ",")).text);
}

static bool add_tool(const struct parser *parser, struct span name, bool has_more,
                     struct perf_settings *settings) {
    const struct word word = word_of(name);
    const enum tool_event tool = tool_event_named(word.text);
    struct nearest nearest = {.word = word.text};
    for (enum tool_event other = 0; other < TOOL_EVENTS; other++)
        nearest_offer(&nearest, tool_event_names[other]);
    if (tool == TOOL_EVENTS)
        return refuse(parser, name, "Unknown tool event '%s'%s", word.text, nearest_advice(&nearest).text);
    settings->tools |= 1U << tool;
    return !has_more || refuse_sampling(parser, name);
}

static bool parse_event(const struct parser *parser, struct span text, struct perf_settings *settings) {
    if (text.end - text.begin >= PERF_TEXT_BYTES || text.begin == text.end)
        return refuse(parser, text, "An event has 1 to %d characters", PERF_TEXT_BYTES - 1);
    const char *opening = find_terms(text.begin);
    const bool has_terms = opening < text.end && *opening == '/';
    const struct span head = {text.begin, has_terms ? opening : text.end};
    const struct span body = {text.begin, find_modifiers(head)};
    const struct span terms = span_until((struct span){head.end + has_terms, text.end}, "/");
    if (has_terms && terms.end == text.end)
        return refuse(parser, terms, "The terms need a closing slash");
    const char *tail = terms.end + has_terms;
    if (has_terms && strcmp(word_of(body).text, "tool") == 0)
        return add_tool(parser, span_until(terms, ",:"),
                        span_until(terms, ",:").end < terms.end || tail < text.end, settings);
    if (tool_event_named(word_of(body).text) < TOOL_EVENTS)
        return add_tool(parser, body, body.end < text.end, settings);
    if (settings->count == MAX_PERF_EVENTS)
        return refuse(parser, text, "A run has at most %d perf events", MAX_PERF_EVENTS);
    struct perf_spec *spec = &settings->events[settings->count++];
    *spec = (struct perf_spec){0};
    memcpy(spec->name, word_of(text).text, sizeof spec->name);
    if (!(has_terms ? parse_with_terms(parser, body, terms, spec) : parse_body(parser, body, spec)))
        return false;
    spec->kind = spec->kind ? spec->kind : kind_of(&spec->code);
    return parse_modifiers(parser, (struct span){body.end + 1, head.end}, spec) &&
           parse_modifiers(parser, (struct span){tail + (*tail == ':'), text.end}, spec);
}

static bool parse_group(const struct parser *parser, struct span text, struct perf_settings *settings) {
    const struct span inside = span_until((struct span){text.begin + 1, text.end}, "{}");
    if (*inside.end != '}')
        return refuse(parser, (struct span){inside.end, inside.end}, "The group needs a closing brace");
    const uint32_t first = settings->count;
    struct span member = {NULL, text.begin}, tool_leader = {NULL, NULL};
    while (member.end < inside.end) {
        member = (struct span){member.end + 1, end_of_event(member.end + 1)};
        member.end = member.end < inside.end ? member.end : inside.end;
        if (!parse_event(parser, member, settings))
            return false;
        if (member.begin == inside.begin && settings->count == first)
            tool_leader = member;
    }
    const struct span modifiers = {inside.end + 1 + (inside.end[1] == ':'), text.end};
    struct perf_spec common = {0};
    if (!parse_modifiers(parser, modifiers, &common))
        return false;
    if (common.leader_samples && tool_leader.begin)
        return refuse_sampling(parser, tool_leader);
    for (uint32_t i = first; i < settings->count; i++) {
        if (!parse_modifiers(parser, modifiers, &settings->events[i]))
            return false;
        settings->events[i].leader_samples = settings->events[first].leader_samples;
    }
    return true;
}

bool perf_parse(struct perf_settings *settings, const char *text, const struct event_dictionary *dictionary,
                struct error *error) {
    const struct parser parser = {text, dictionary, error};
    const struct span all = {text, text + strlen(text)};
    const uint32_t first = settings->count;
    return (*text == '{' ? parse_group(&parser, all, settings) : parse_event(&parser, all, settings)) &&
           arrange_group(&parser, all, settings, first);
}
