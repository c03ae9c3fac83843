/* Works out which files are inputs, and where each output goes. */
#include "base/hash_table.h"
#include "base/output.h"
#include "base/text.h"
#include "base/version.h"
#include "converter/convert.h"
#include "converter/patterns.h"
#include "profile/strings.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_HAS_GROWN = 3 };

static bool is_folder(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISDIR(file.st_mode);
}

/* The same for every name of a regular file. 0 for anything else. */
static uint64_t identity_of(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode)
               ? file.st_dev * UINT64_C(0x9e3779b97f4a7c15) + file.st_ino
               : 0;
}

static bool list_inputs(const struct conversion *conversion, uint32_t count, struct idmap *inputs,
                        struct error *error) {
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t identity = identity_of(conversion->files.items[i]);
        if (identity && !idmap_put(inputs, identity, i))
            return fail_memory(error);
    }
    return true;
}

static bool is_not_an_input(const struct idmap *inputs, const char *output, struct error *error) {
    if (idmap_get(inputs, identity_of(output), &(uint32_t){0}))
        return fail(error, "%s is an input too; name another output", output);
    return output_check(output, error);
}

static const char *extension_of(const char *path) {
    const char *dot = strrchr(file_name_of(path), '.');
    return dot ? dot : "";
}

/* Whether the last file is there already and is named like an input, as happens with *.jfr and no output. */
static bool seems_to_be_input(const struct conversion *conversion, const char *last) {
    const enum format asked = conversion->options.report.format, by_name = format_of_file(last);
    const char *first = conversion->files.items[0];
    const bool is_alike = by_name
                              ? by_name == format_of_file(first)
                              : *extension_of(last) && strcmp(extension_of(last), extension_of(first)) == 0;
    if (!identity_of(last) || (asked && asked == by_name))
        return false;
    if (by_name == FORMAT_JFR)
        return true;
    if (format_is_digest(asked))
        return is_alike || (by_name && by_name != FORMAT_TEXT && !format_is_digest(by_name));
    return is_alike && (asked || !by_name || conversion->files.count > 2U + conversion->diff);
}

static bool choose_format(struct conversion *conversion, const char *output_or_null, bool to_terminal,
                          struct error *error) {
    struct report_settings *report = &conversion->options.report;
    if (output_or_null && seems_to_be_input(conversion, output_or_null))
        return fail(error, "%s would be taken as the output, and replaced. Name an output after it%s",
                    output_or_null, report->format ? "" : ", or its format with -o");
    report_follow_file_name(report, output_or_null);
    if (!report->format && (to_terminal || conversion->fail_above >= 0))
        report->format = FORMAT_REPORT;
    if (!report->format || report->format == FORMAT_FLAMEGRAPH)
        report->format = conversion->tree ? FORMAT_TREE : FORMAT_FLAMEGRAPH;
    return options_check_report(report, error) &&
           (!conversion->diff || format_types[report->format].compares ||
            fail(error, "--diff can write html, collapsed, report or json"));
}

/* The input's name with another extension. For the caller to free, or NULL. */
static char *output_in(const char *folder, const char *input, const struct conversion *conversion) {
    const struct report_settings *report = &conversion->options.report;
    const char *end = strchr(input, '\0') - (ends_with(input, ".gz") ? strlen(".gz") : 0);
    while (end > input && end[-1] == '/')
        end--;
    const char *slash = memrchr(input, '/', (size_t)(end - input)), *name = slash ? slash + 1
                                                                            : strcmp(input, "-") == 0
                                                                                ? "stdin"
                                                                                : input;
    const size_t size = slash || name == input ? (size_t)(end - name) : strlen(name);
    const char *dot = memrchr(name, '.', size);
    const char *extension = report->compressed ? ".pb.gz" : format_types[report->format].extensions;
    char *path;
    return asprintf(&path, "%s/%.*s%s%.*s", folder, (int)(dot && dot > name ? (size_t)(dot - name) : size),
                    name, conversion->diff ? ".diff" : "", (int)strcspn(extension, " "), extension) < 0
               ? NULL
               : path;
}

static bool convert_each(const struct conversion *conversion, uint32_t count, const struct idmap *all_inputs,
                         const char *folder, bool *has_grown, struct error *error) {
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
               is_not_an_input(all_inputs, output, error) &&
               convert(conversion, inputs, at_once, output, has_grown, error);
        if (done)
            fprintf(stderr, "Wrote %s\n", output);
        free(output);
    }
    strings_clear(&taken);
    return done;
}

static bool carry_out(struct conversion *conversion, bool *has_grown, struct error *error) {
    const uint32_t files = conversion->files.count, fewest = conversion->diff ? 2 : 1;
    if (files < fewest || (conversion->diff && files > fewest + 1))
        return fail(error, conversion->diff ? "--diff takes two inputs, and perhaps an output"
                                            : "Name an input; see --help");
    const char *last = conversion->files.items[files - 1];
    const bool has_output = files > fewest && !(format_is_digest(conversion->options.report.format) &&
                                                !conversion->diff && seems_to_be_input(conversion, last));
    const uint32_t count = files - has_output;
    const char *output = has_output || strcmp(last, "-") == 0 ? last : ".";
    const bool is_stream = strcmp(output, "-") == 0, is_folder_named = !is_stream && is_folder(output);
    if (!choose_format(conversion, is_stream || is_folder_named ? NULL : output,
                       is_stream && isatty(STDOUT_FILENO), error) ||
        !patterns_check(&conversion->options.report, error))
        return false;
    /* A report goes to standard output unless an output is named. */
    const bool to_stream = is_stream || (!has_output && format_is_digest(conversion->options.report.format)),
               to_folder = is_folder_named && !to_stream;
    struct idmap inputs = {0};
    bool done = list_inputs(conversion, count, &inputs, error);
    if (to_folder)
        done = done && convert_each(conversion, count, &inputs, output, has_grown, error);
    else
        done =
            done && (to_stream || is_not_an_input(&inputs, output, error)) &&
            convert(conversion, conversion->files.items, count, to_stream ? NULL : output, has_grown, error);
    idmap_clear(&inputs);
    return done;
}

int main(int argc, char *argv[]) {
    struct conversion conversion;
    struct error error;
    bool has_grown = false, done = conversion_parse(&conversion, argc, argv, &error);
    if (done && conversion.help)
        conversion_write_usage(stdout);
    else if (done && conversion.version)
        puts("sonde-convert " SONDE_VERSION);
    else
        done = done && carry_out(&conversion, &has_grown, &error);
    done = done &&
           ((fflush(stdout) == 0 && !ferror(stdout)) || fail_errno(&error, "Cannot write standard output"));
    if (!done) {
        char *text = text_to_utf8(error.text, strlen(error.text));
        if (text)
            text_make_one_line(text);
        fprintf(stderr, "%s\n", text ? text : "Out of memory");
        free(text);
    }
    conversion_clear(&conversion);
    return !done ? EXIT_FAILURE : has_grown ? EXIT_HAS_GROWN : EXIT_SUCCESS;
}
