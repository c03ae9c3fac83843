#include "converter/other_formats.h"

#include "base/text.h"
#include "converter/lines.h"

#define LEGACY_PPROF(kind)                                                                                   \
    "a " kind " in pprof's legacy format; convert it with: pprof -proto PROGRAM FILE >out.pb.gz"
#define COMPRESSED(name, tool) "compressed with " name "; pipe the output of " tool " -dc here"
#define BY_INFERNO(name, tool) name "; pipe the output of inferno-collapse-" tool " here"
#define ONLY_FOR_PEOPLE(name) name ", which lacks the full data; convert the profile that it was made from"
#define MAGIC(bytes) bytes, sizeof(bytes) - 1

const char *other_binary_format(const struct input *input) {
    static const struct {
        size_t offset;
        const char *magic;
        size_t size;
        const char *words;
    } formats[] = {
        {0, MAGIC("PERFILE2"), "perf's own file, perf.data; pipe the output of perf script -i FILE here"},
        {0, MAGIC("2ELIFREP"), "perf's own file, perf.data; pipe the output of perf script -i FILE here"},
        {0, MAGIC("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0"), LEGACY_PPROF("CPU profile")},
        {0, MAGIC("\0\0\0\0\3\0\0\0"), LEGACY_PPROF("CPU profile")},
        {0, MAGIC("Nettrace"),
         "a trace of .NET; convert it with: dotnet-trace convert --format speedscope FILE"},
        {0, MAGIC("gmon\1\0"),
         "gprof's gmon.out, which has no whole stacks; read it with: gprof PROGRAM FILE"},
        {0, MAGIC("JAVA PROFILE 1.0"),
         "an HPROF file, as a heap dump is; open it in Eclipse MAT or VisualVM"},
        {0, MAGIC("\177ELF"), "a program or a core dump in ELF, and no profile"},
        {0, MAGIC("PK\3\4"), "a zip archive; take the profile out with unzip"},
        {257, MAGIC("ustar\0"), "a tar archive; take the profile out with tar -xf"},
        {257, MAGIC("ustar  \0"), "a tar archive; take the profile out with tar -xf"},
        {0, MAGIC("\x28\xb5\x2f\xfd"), COMPRESSED("Zstandard", "zstd")},
        {0, MAGIC("\3757zXZ\0"), COMPRESSED("xz", "xz")},
        {0, MAGIC("\4\x22\x4d\x18"), COMPRESSED("LZ4", "lz4")},
        {4, MAGIC("1AY&SY"), COMPRESSED("bzip2", "bzip2")},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (input_left(input) >= formats[i].offset + formats[i].size &&
            memcmp(input->at + formats[i].offset, formats[i].magic, formats[i].size) == 0)
            return formats[i].words;
    return NULL;
}

/* A line begins with `start`, and has `part` somewhere. */
static const struct text_sign {
    const char *start, *part, *words;
} text_signs[] = {
    {"heap profile:", "@", LEGACY_PPROF("heap profile")},
    {"--- heapz ", "---", LEGACY_PPROF("heap profile")},
    {"--- contentionz ", "---", LEGACY_PPROF("profile of contention")},
    {"--- contention:", "", LEGACY_PPROF("profile of contention")},
    {"--- mutex:", "", LEGACY_PPROF("profile of contention")},
    {"--- threadz ", "---", LEGACY_PPROF("list of threads")},
    {"", " profile: total ", LEGACY_PPROF("profile of Go")},
    {"goroutine ",
     "]:", "a dump of goroutines; fetch /debug/pprof/goroutine without debug=, which gives pprof"},
    {"heap_v2/", "", "a heap profile of jemalloc; pipe the output of jeprof --collapsed PROGRAM FILE here"},
    {"v8-version,", "", "the log of node --prof; record with node --cpu-prof instead"},
    {"# callgrind format", "",
     "Callgrind's output, which has no whole stacks; read it with callgrind_annotate"},
    {"events: ", "", "Callgrind's output, which has no whole stacks; read it with callgrind_annotate"},
    {"time_unit: ", "", "Massif's output; read it with ms_print"},
    {"# tracer: ", "",
     "the output of ftrace; record with perf record -g, and pipe the output of perf script here"},
    {"# Total Lost Samples:", "", "the output of perf report; pipe the output of perf script here"},
    {"Analysis of sampling ", "(pid ", BY_INFERNO("the output of macOS's sample", "sample")},
    {"<trace-query-result>", "", BY_INFERNO("an export of xctrace", "xctrace")},
    {"Function Stack,", "", BY_INFERNO("a report of VTune", "vtune")},
    {"Level,Function Name,", "", BY_INFERNO("a call tree of Visual Studio", "vsprof")},
    {"", "Time and Allocation Profiling Report", BY_INFERNO("a profile of GHC", "ghcprof")},
    {"", "\tSymbol Name",
     "a call tree that was copied from Instruments; open it in speedscope, and export it"},
    {"@ ", " samples]", "a call graph of pmcstat; pipe the output of stackcollapse-pmc.pl here"},
    {"--- Execution profile", "---", ONLY_FOR_PEOPLE("a text report")},
    {"<svg", "", ONLY_FOR_PEOPLE("a picture in SVG")},
    {"<!DOCTYPE svg", "", ONLY_FOR_PEOPLE("a picture in SVG")},
    {"<?xml", "<svg", ONLY_FOR_PEOPLE("a picture in SVG")},
};

const char *other_text_format(const struct input *input) {
    enum { FIRST_LINES = 8 };
    struct cursor head = head_of(input);
    char line[HEAD_LINE_BYTES];
    /* A semicolon marks a collapsed stack, whose names may be anything. */
    for (unsigned i = 0; i < FIRST_LINES && head_next_text(&head, line); i++)
        for (const struct text_sign *sign = text_signs; sign < text_signs + COUNT_OF(text_signs); sign++)
            if (starts_with(line + indent_of(line), sign->start) && strstr(line, sign->part) &&
                (*sign->start == '<' || !strpbrk(line, ";{")))
                return sign->words;
    if (!input_begins(input, MAGIC("<!DOCTYPE html")))
        return NULL;
    if (input_shows(input, "\n    <title>Tree view</title>"))
        return ONLY_FOR_PEOPLE("async-profiler's tree view");
    if (input_shows(input, "id=\"executionsHeatmap\""))
        return "async-profiler's heat map; convert the JFR file that it was made from";
    return NULL;
}

#define BY_SPEEDSCOPE(name) name "; open it in speedscope, and export it"

const char *other_json_format(struct json whole) {
    static const struct {
        const char *key, *words;
    } formats[] = {
        {"sonde_report", ONLY_FOR_PEOPLE("a report of sonde's")},
        {"resourceProfiles", "OTLP in JSON; only its binary form, protobuf, can be read"},
        {"threadDump", "a thread dump in JSON; take it with jcmd PID Thread.dump_to_file -format=plain FILE"},
        {"traceEvents", BY_SPEEDSCOPE("a trace in Chrome's Trace Event format")},
        {"threads", BY_SPEEDSCOPE("a profile of Firefox")},
        {"profile", BY_SPEEDSCOPE("a profile of Firefox")},
        {"recording", BY_SPEEDSCOPE("a recording of Safari")},
        {"raw", BY_SPEEDSCOPE("a profile of Ruby's stackprof")},
        {"cost_centres", BY_SPEEDSCOPE("a profile of GHC")},
        {"snapshot", "a heap snapshot of V8; open it in Chrome's DevTools"},
    };
    if (json_is_list(whole))
        return BY_SPEEDSCOPE("a list in JSON, as in Chrome's Trace Event format");
    for (struct json key, value; json_next_member(&whole, &key, &value);)
        for (size_t i = 0; i < COUNT_OF(formats); i++)
            if (json_is_word(key, formats[i].key))
                return formats[i].words;
    return NULL;
}
