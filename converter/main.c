/* Works out which files are inputs, and where each output goes. */
#include "base/output.h"
#include "base/text.h"
#include "base/version.h"
#include "converter/convert.h"
#include "converter/patterns.h"
#include "options/extension.h"
#include "profile/strings.h"

#include <stdlib.h>
#include <sys/stat.h>

static bool is_folder(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISDIR(file.st_mode);
}

static bool spares_inputs(const struct conversion *conversion, uint32_t input_count, const char *output,
                          struct error *error) {
    struct stat old, input;
    for (uint32_t i = 0; i < input_count && stat(output, &old) == 0 && S_ISREG(old.st_mode); i++)
        if (stat(conversion->files.items[i], &input) == 0 && input.st_dev == old.st_dev &&
            input.st_ino == old.st_ino)
            return fail(error, "%s is an input too; name another output", output);
    return output_check(output, error);
}

static bool choose_format(struct conversion *conversion, const char *output_or_null, struct error *error) {
    struct report_settings *report = &conversion->options.report;
    struct stat old;
    const enum format by_name = output_or_null ? format_of_file(output_or_null) : FORMAT_NONE;
    /* As happens with *.jfr and no output. Merging two others into the last of their kind is as unlikely to
     * be meant. */
    const bool is_like_inputs = by_name == FORMAT_JFR
                                    ? report->format != FORMAT_JFR
                                    : by_name && !report->format &&
                                          conversion->files.count > 2U + conversion->diff &&
                                          by_name == format_of_file(conversion->files.items[0]);
    if (is_like_inputs && stat(output_or_null, &old) == 0)
        return fail(
            error,
            "%s would be taken as the output, and replaced. Name an output after it, or its format with -o",
            output_or_null);
    report->format = report->format ? report->format : by_name ? by_name : FORMAT_FLAMEGRAPH;
    report->format = report->format == FORMAT_FLAMEGRAPH && conversion->tree ? FORMAT_TREE : report->format;
    report->compressed |= output_or_null && ends_with(output_or_null, ".gz");
    return !conversion->diff || (report->format >= FORMAT_COLLAPSED && report->format <= FORMAT_HEATMAP) ||
           fail(error, "--diff can write html or collapsed");
}

/* The input's name with another extension. For the caller to free, or NULL. */
static char *output_in(const char *folder, const char *input, const struct conversion *conversion) {
    const struct report_settings *report = &conversion->options.report;
    const char *name = strcmp(input, "-") == 0 ? "stdin" : file_name_of(input);
    const size_t size = strlen(name) - (ends_with(name, ".gz") ? strlen(".gz") : 0);
    const char *dot = memrchr(name, '.', size);
    char *path;
    return asprintf(&path, "%s/%.*s%s%s", folder, (int)(dot && dot > name ? (size_t)(dot - name) : size),
                    name, conversion->diff ? ".diff" : "",
                    report->compressed ? ".pb.gz" : format_extension(report->format)) < 0
               ? NULL
               : path;
}

static bool convert_each(const struct conversion *conversion, uint32_t count, const char *folder,
                         struct error *error) {
    const uint32_t at_once = conversion->diff ? 2 : 1;
    struct strings taken = {0};
    bool done = true;
    for (uint32_t i = 0; done && i < count; i += at_once) {
        const char *const *inputs = &conversion->files.items[i];
        char *output = output_in(folder, inputs[at_once - 1], conversion);
        const uint32_t next = strings_end(&taken);
        if (!output)
            fail_memory(error);
        done = output &&
               (strings_add(&taken, output) == next ||
                fail(error, "Two inputs would both be written to %s", output)) &&
               spares_inputs(conversion, count, output, error) &&
               convert(conversion, inputs, at_once, output, error);
        if (done)
            fprintf(stderr, "Wrote %s\n", output);
        free(output);
    }
    strings_clear(&taken);
    return done;
}

static bool carry_out(struct conversion *conversion, struct error *error) {
    const uint32_t files = conversion->files.count, fewest = conversion->diff ? 2 : 1;
    if (files < fewest || (conversion->diff && files > fewest + 1))
        return fail(error, conversion->diff ? "--diff takes two inputs, and perhaps an output"
                                            : "Name an input; see --help");
    const uint32_t count = files > fewest ? files - 1 : files;
    const char *last = conversion->files.items[files - 1],
               *output = files > fewest || strcmp(last, "-") == 0 ? last : ".";
    const bool to_stream = strcmp(output, "-") == 0, to_folder = !to_stream && is_folder(output);
    if (!choose_format(conversion, to_stream || to_folder ? NULL : output, error) ||
        !patterns_check(&conversion->options.report, error))
        return false;
    if (to_folder)
        return convert_each(conversion, count, output, error);
    return (to_stream || spares_inputs(conversion, count, output, error)) &&
           convert(conversion, conversion->files.items, count, to_stream ? NULL : output, error);
}

int main(int argc, char *argv[]) {
    struct conversion conversion;
    struct error error;
    bool done = conversion_parse(&conversion, argc, argv, &error);
    if (done && conversion.help)
        conversion_write_usage(stdout);
    else if (done && conversion.version)
        puts("sonde-convert " SONDE_VERSION);
    else
        done = done && carry_out(&conversion, &error);
    if (!done) {
        char *text = text_to_utf8(error.text, strlen(error.text));
        if (text)
            text_make_one_line(text);
        fprintf(stderr, "%s\n", text ? text : "Out of memory");
        free(text);
    }
    conversion_clear(&conversion);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
