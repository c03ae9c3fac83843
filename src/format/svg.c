/* A flame graph for each event, one below the other. page/svg.js adds zoom and search. */
#include "base/text.h"
#include "base/writer.h"
#include "format/report.h"
#include "profile/calltree.h"

#include <ctype.h>
#include <inttypes.h>
#include <regex.h>
#include <stdlib.h>

/* In pixels. */
enum { WIDTH = 1200, MARGIN = 10, ROW = 16, HEADING = 36, GLYPH = 7, PADDING = 3 };
#define NARROWEST 0.1
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct graph {
    struct calltree tree;
    uint64_t *totals; /* by call */
    uint64_t least;   /* that is drawn */
    uint32_t rows;
    const regex_t *highlight; /* or NULL */
};

/* From U+1100 on, most characters take two columns. page/svg.js counts in the same way. */
static size_t columns_of(const char *character) {
    const unsigned char first = (unsigned char)character[0];
    return (first & 0xc0) == 0x80                                                   ? 0
           : first > 0xe1 || (first == 0xe1 && (unsigned char)character[1] >= 0x84) ? 2
                                                                                    : 1;
}

/* A Java name that does not fit loses its package first. */
static const char *label_of(const char *name, size_t room) {
    size_t columns = 0;
    for (const char *at = name; *at; at++)
        columns += columns_of(at);
    const char *rest = name;
    for (size_t size; islower((unsigned char)*rest) &&
                      (size = strspn(rest, WORD_CHARACTERS), rest[size] == '/' || rest[size] == '.');)
        rest += size + 1;
    return columns > room && isupper((unsigned char)*rest) ? rest : name;
}

static void write_escaped(const char *text, size_t columns, struct writer *out) {
    for (const char *at = text; *at && columns >= columns_of(at); at++) {
        columns -= columns_of(at);
        if (starts_with(at, "\xef\xbf\xbe") || starts_with(at, "\xef\xbf\xbf")) { /* XML forbids these two */
            writer_add_char(out, '?');
            at += 2;
        } else if (strchr("<>&\"", *at)) {
            writer_printf(out, "&#%d;", *at);
        } else {
            writer_add_char(out, *at);
        }
    }
}

static bool measure(struct graph *graph, const struct profile *profile, uint32_t event,
                    const struct report_settings *settings) {
    const struct calltree *tree = &graph->tree;
    if (!calltree_build(&graph->tree, profile, event, settings,
                        settings->reverse ? FROM_LEAVES : FROM_ROOTS) ||
        !(graph->totals = calloc(tree->calls.count, sizeof *graph->totals)))
        return false;
    const bool counts_value = report_counts_value(profile, event, settings);
    for (uint32_t id = tree->calls.count; id-- > 1;) {
        const struct call *call = &tree->calls.items[id];
        graph->totals[id] = saturated_sum(graph->totals[id], counts_value ? call->value : call->count);
        graph->totals[call->parent] = saturated_sum(graph->totals[call->parent], graph->totals[id]);
    }
    const double share =
        settings->min_width / 100 > NARROWEST / WIDTH ? settings->min_width / 100 : NARROWEST / WIDTH;
    graph->least = 1 + (uint64_t)((double)graph->totals[0] * share * (1 - 1e-9));
    graph->rows = 1;
    for (uint32_t depth = 0, id = 0; (id = calltree_next(tree, id, &depth)) != 0;)
        if (graph->totals[id] >= graph->least && depth >= graph->rows)
            graph->rows = depth + 1;
    return true;
}

static const char *colour(uint32_t kind) {
    static const char *const colours[KIND_COUNT] = {
        [KIND_INTERPRETED] = "#c3eabd", [KIND_C1] = "#aed86e",     [KIND_COMPILED] = "#6cd070",
        [KIND_INLINED] = "#72d5d5",     [KIND_NATIVE] = "#f48680", [KIND_CPP] = "#efd95d",
        [KIND_STUB] = "#a1b9f2",        [KIND_KERNEL] = "#f99d4d", [KIND_MARKER] = "#bbb8b4",
        [KIND_ROOT] = "#c8d3e0",        [KIND_CLASS] = "#caacec",  [KIND_CLASS_OUTSIDE_TLAB] = "#caacec",
        [KIND_NOTE] = "#c8d3e0",        [KIND_JAVA] = "#6cd070"};
    return colours[kind];
}

static void write_frame(const struct graph *graph, uint32_t id, uint64_t start, uint64_t y, const char *unit,
                        struct writer *out) {
    const struct calltree *tree = &graph->tree;
    const uint32_t caption = tree->calls.items[id].caption;
    const char *name = id ? calltree_name(tree, caption) : "all";
    const double whole = graph->totals[0] ? (double)graph->totals[0] : 1,
                 share = id ? (double)graph->totals[id] / whole : 1,
                 x = MARGIN + (double)start / whole * (WIDTH - 2 * MARGIN),
                 width = share * (WIDTH - 2 * MARGIN);
    const bool matches = id && graph->highlight && regexec(graph->highlight, name, 0, NULL, 0) == 0;
    writer_add_text(out, matches ? "<g class=\"match\"><title>" : "<g><title>");
    write_escaped(name, SIZE_MAX, out);
    writer_printf(out,
                  " (%" PRIu64 " %s, %.2f%%)</title><rect x=\"%.4f\" y=\"%" PRIu64
                  "\" width=\"%.4f\" height=\"%d\" fill=\"%s\"/>"
                  "<text x=\"%.1f\" y=\"%" PRIu64 "\">",
                  graph->totals[id], unit, 100 * share, x, y, width, ROW - 1,
                  colour(id ? tree->captions.items[caption].kind : KIND_ROOT), x + PADDING, y + ROW - 4);
    const size_t room = (size_t)(width / GLYPH);
    write_escaped(label_of(name, room - 1), room > 3 ? room - 1 : 0, out);
    writer_add_text(out, "</text></g>\n");
}

static bool write_graph(const struct graph *graph, uint64_t top, bool downwards, const char *unit,
                        struct writer *out) {
    uint64_t *next_start = calloc(graph->rows + 1UL, sizeof *next_start); /* by depth */
    if (!next_start)
        return false;
    writer_add_text(out, "<g class=\"graph\">\n");
    uint32_t depth = 0, id = 0;
    do {
        if (depth >= graph->rows)
            continue;
        const uint64_t start = next_start[depth + 1] = next_start[depth];
        next_start[depth] += graph->totals[id];
        if (!id || graph->totals[id] >= graph->least)
            write_frame(graph, id, start, top + (uint64_t)ROW * (downwards ? depth : graph->rows - 1 - depth),
                        unit, out);
    } while ((id = calltree_next(&graph->tree, id, &depth)) != 0);
    writer_add_text(out, "</g>\n");
    free(next_start);
    return true;
}

static bool write_picture(const struct profile *profile, const struct report_settings *settings,
                          const struct graph *graphs, const char *title, struct writer *out) {
    static const char script[] = "svg.js";
    uint64_t height = MARGIN, top = 0;
    for (uint32_t i = 0; i < profile->events.count; i++)
        height += HEADING + (uint64_t)ROW * graphs[i].rows;
    writer_printf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" "
        "width=\"%d\" height=\"%" PRIu64 "\" "
        "font-family=\"monospace\" font-size=\"11.6\">\n<rect width=\"100%%\" height=\"100%%\" "
        "fill=\"#fff\"/>\n<style>.match rect { fill: #ee66e2 }</style>\n"
        "<text id=\"search\" x=\"%d\" y=\"24\" text-anchor=\"end\" cursor=\"pointer\" data-search=\"",
        WIDTH, height, WIDTH - MARGIN);
    char *search = text_to_utf8(settings->highlight ? settings->highlight : "",
                                settings->highlight ? strlen(settings->highlight) : 0);
    if (!search)
        return false;
    text_make_one_line(search);
    write_escaped(search, SIZE_MAX, out);
    free(search);
    writer_add_text(out, "\"/>\n");
    bool written = true;
    for (uint32_t i = 0; written && i < profile->events.count; i++) {
        char *event =
            strdup(profile->events.count > 1 ? profile_text(profile, profile->events.items[i].name) : "");
        if (!event)
            return false;
        text_make_one_line(event);
        writer_printf(out, "<text x=\"%d\" y=\"%" PRIu64 "\" font-family=\"sans-serif\" font-size=\"17\">",
                      MARGIN, top + 24);
        write_escaped(title, SIZE_MAX, out);
        writer_add_text(out, *event ? ": " : "");
        write_escaped(event, SIZE_MAX, out);
        writer_add_text(out, "</text>\n");
        free(event);
        written =
            write_graph(&graphs[i], top + HEADING, settings->reverse != settings->inverted,
                        report_counts_value(profile, i, settings) ? unit_name(profile, i) : "samples", out);
        top += HEADING + (uint64_t)ROW * graphs[i].rows;
    }
    writer_printf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", page_file(script, sizeof script - 1));
    return written;
}

bool write_svg(const struct profile *profile, const struct report_settings *settings, struct writer *out) {
    struct graph *graphs = calloc(profile->events.count, sizeof *graphs);
    char *title = report_title(profile, settings);
    bool written = graphs && title;
    /* Where scripts run, they search again, with all that JavaScript's patterns can say. */
    regex_t pattern;
    const bool highlights =
        settings->highlight && regcomp(&pattern, settings->highlight, REG_EXTENDED | REG_NOSUB) == 0;
    for (uint32_t i = 0; written && i < profile->events.count; i++) {
        graphs[i].highlight = highlights ? &pattern : NULL;
        written = measure(&graphs[i], profile, i, settings);
    }
    if (written) {
        text_make_one_line(title);
        const locale_t locale = plain_numbers_begin();
        written = write_picture(profile, settings, graphs, title, out);
        plain_numbers_end(locale);
    }
    for (uint32_t i = 0; graphs && i < profile->events.count; i++) {
        calltree_clear(&graphs[i].tree);
        free(graphs[i].totals);
    }
    if (highlights)
        regfree(&pattern);
    free(graphs);
    free(title);
    return written;
}
