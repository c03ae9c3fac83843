#include "unit/read_file.h"

#include "converter/load.h"
#include "format/report.h"
#include "unit/scratch.h"

#include <unistd.h>

static void convert_into(const struct conversion *conversion, struct writer *out) {
    struct error error = {0};
    struct profile *baseline, *profile = load_with_baseline(conversion, conversion->files.items,
                                                            conversion->files.count, &baseline, &error);
    struct report_settings settings = conversion->options.report;
    settings.baseline = baseline;
    settings.style.annotated = true;
    if (profile)
        assert_true(report_write(profile, &settings, out, &error));
    writer_add_text(out, error.text);
    profile_free(baseline);
    profile_free(profile);
}

const char *converted_files(const char *flags_and_paths) {
    static char result[1 << 13];
    char *line = strdup(flags_and_paths), *words[32] = {"sonde-convert", "-o", "collapsed"};
    int count = 3;
    for (char *rest = line, *word; (word = strtok_r(rest, " ", &rest)) != NULL;)
        words[count++] = word;
    struct conversion conversion;
    assert_true(conversion_parse(&conversion, count, words, &(struct error){0}));

    const int warnings = memfd_create("warnings", 0), saved = dup(STDERR_FILENO);
    struct writer out = {0};
    dup2(warnings, STDERR_FILENO);
    convert_into(&conversion, &out);
    dup2(saved, STDERR_FILENO);
    const ssize_t size = pread(warnings, result, sizeof result / 2, 0);
    assert_true(size >= 0);
    char *text = writer_take_text(&out);
    snprintf(result + size, sizeof result / 2, "%s", text);
    free(text);
    close(warnings);
    close(saved);
    conversion_clear(&conversion);
    free(line);
    return result;
}

const char *converted_bytes(const char *flags, const void *bytes, size_t size) {
    char line[256];
    snprintf(line, sizeof line, "%s input", flags);
    scratch_write("input", bytes, size);
    return converted_files(line);
}

const char *converted(const char *flags, const char *text) {
    return converted_bytes(flags, text, strlen(text));
}
