#include "base/formats.h"

#include "base/settings.h"
#include "base/text.h"

#define FORMAT_TYPE(id, name, extensions, writer, detail, compares, help) {extensions, detail, compares},

const struct format_type format_types[FORMAT_COUNT] = {{"", DETAIL_TIMES, false}, EACH_FORMAT(FORMAT_TYPE)};

enum format format_of_file(const char *path) {
    const char *end = path + strlen(path) - (ends_with(path, ".gz") ? strlen(".gz") : 0);
    for (enum format format = FORMAT_NONE; format < FORMAT_COUNT; format++) {
        size_t size;
        for (const char *at = format_types[format].extensions; *at; at += size + (at[size] == ' ')) {
            size = strcspn(at, " ");
            if (size <= (size_t)(end - path) && memcmp(end - size, at, size) == 0)
                return format;
        }
    }
    return FORMAT_NONE;
}

void report_list_defaults(struct report_settings *report) {
    report->top_stacks = 100;
    report->top_methods = 200;
}

void report_follow_file_name(struct report_settings *report, const char *path_or_null) {
    report->compressed |= path_or_null && ends_with(path_or_null, ".gz");
    if (report->format)
        return;
    report->format = path_or_null ? format_of_file(path_or_null) : FORMAT_NONE;
    if (report->method && (!report->format || report->format == FORMAT_TEXT))
        report->format = FORMAT_REPORT;
    report_list_defaults(report);
}
