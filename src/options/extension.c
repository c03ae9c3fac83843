#include "options/extension.h"

#include "base/text.h"

static const struct {
    const char *text;
    enum format format;
} extensions[] = {
    {".html", FORMAT_FLAMEGRAPH},  {".collapsed", FORMAT_COLLAPSED},
    {".folded", FORMAT_COLLAPSED}, {".jfr", FORMAT_JFR},
    {".pprof", FORMAT_PPROF},      {".pb", FORMAT_PPROF},
    {".otlp", FORMAT_OTLP},        {".speedscope.json", FORMAT_SPEEDSCOPE},
    {".svg", FORMAT_SVG},
};

enum format format_of_file(const char *path) {
    const size_t size = strlen(path) - (ends_with(path, ".gz") ? strlen(".gz") : 0);
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (size >= strlen(extensions[i].text) &&
            starts_with(path + size - strlen(extensions[i].text), extensions[i].text))
            return extensions[i].format;
    return FORMAT_NONE;
}

const char *format_extension(enum format format) {
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (extensions[i].format == format)
            return extensions[i].text;
    return format == FORMAT_TREE || format == FORMAT_HEATMAP ? ".html" : ".txt";
}
