/* The formats that sonde writes. The agent, the CLI and the converter take their names and extensions from
 * here. */
#pragma once
#include <stdbool.h>

/* What a format can show. Each includes those before it. */
enum detail { DETAIL_STACKS, DETAIL_THREADS, DETAIL_ROUNDED_TIMES, DETAIL_TIMES };

// clang-format off
/* X(id, name, extensions, writer, detail, whether it can compare two profiles, help) */
#define EACH_FORMAT(X) \
    X(FLAMEGRAPH, "flamegraph", ".html", write_page, DETAIL_ROUNDED_TIMES, true, "A self-contained page; the default for .html") \
    X(TREE, "tree", ".html", write_page, DETAIL_ROUNDED_TIMES, true, "The same page, opened on the call tree") \
    X(HEATMAP, "heatmap", ".html", write_page, DETAIL_ROUNDED_TIMES, true, "The same page, opened on the heat map") \
    X(SVG, "svg", ".svg", write_svg, DETAIL_STACKS, false, "A flame graph as a picture; the default for .svg") \
    X(COLLAPSED, "collapsed", ".collapsed .folded", write_collapsed, DETAIL_STACKS, true, "One line per stack; the default for .collapsed and .folded") \
    X(JFR, "jfr", ".jfr", write_jfr, DETAIL_TIMES, false, "A Java Flight Recorder file; the default for .jfr") \
    X(PPROF, "pprof", ".pprof .pb", write_pprof, DETAIL_THREADS, false, "For go tool pprof; the default for .pb.gz and .pprof") \
    X(OTLP, "otlp", ".otlp", write_otlp, DETAIL_TIMES, false, "OpenTelemetry profiles; the default for .otlp") \
    X(SPEEDSCOPE, "speedscope", ".speedscope.json", write_speedscope, DETAIL_TIMES, false, "JSON for speedscope; the default for .speedscope.json") \
    X(REPORT, "report", ".report.txt", write_digest_text, DETAIL_TIMES, true, "Findings, top methods and a call tree in 60 lines; the CLI's default on a terminal") \
    X(JSON, "json", ".report.json", write_digest_json, DETAIL_TIMES, true, "The report for programs; the default for .report.json") \
    X(TEXT, "text", ".txt", write_text, DETAIL_STACKS, false, "The same as traces=100,flat=200; the default for .txt")
// clang-format on

#define FORMAT_ID(id, ...) FORMAT_##id,

/* FORMAT_NONE is written as text. A run that is started with it keeps enough for any format. */
enum format { FORMAT_NONE, EACH_FORMAT(FORMAT_ID) FORMAT_COUNT };

struct format_type {
    const char *extensions; /* separated by spaces; the first is the usual one */
    enum detail detail;
    bool compares;
};

extern const struct format_type format_types[FORMAT_COUNT];

/* Formats for which this is false show threads and lines only on request, and never times. */
static inline bool format_keeps_detail(enum format format) {
    return format_types[format].detail > DETAIL_STACKS;
}

static inline bool format_is_digest(enum format format) {
    return format == FORMAT_REPORT || format == FORMAT_JSON;
}

static inline bool format_is_page(enum format format) {
    return format_types[format].detail == DETAIL_ROUNDED_TIMES;
}

/* FORMAT_NONE if the extension names none. A final .gz is ignored. */
enum format format_of_file(const char *path);

struct report_settings;

/* Sets how many stacks and methods text lists when the user does not say. */
void report_list_defaults(struct report_settings *report);

/* Takes the format and the compression from the file's name, unless options have chosen them. */
void report_follow_file_name(struct report_settings *report, const char *path_or_null);
