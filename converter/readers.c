#include "converter/readers.h"

#include "format/jfr/schema.h"

static bool begins(const struct input *input, const char *bytes, size_t size) {
    return (size_t)(input->end - input->at) >= size && memcmp(input->at, bytes, size) == 0;
}

static format_reader *choose(const struct input *input, struct error *error) {
    enum { HEAD_OF_PAGE = 512 };
    const size_t size = (size_t)(input->end - input->at), head = size < HEAD_OF_PAGE ? size : HEAD_OF_PAGE;
    if (begins(input, JFR_MAGIC, sizeof JFR_MAGIC))
        return read_jfr;
    if (begins(input, "\xff\xfe", 2) || begins(input, "\xfe\xff", 2))
        fail(error, "it is in UTF-16; save it as UTF-8");
    else if (begins(input, "PERFILE2", 8))
        fail(error, "it is perf's own file; pipe the output of perf script here");
    else if (looks_like_pprof(input->at, size))
        return read_pprof;
    else if (memchr(input->at, 0, head))
        fail(error, "it is not JFR, pprof, a page of sonde's, or text");
    else if (memmem(input->at, head, "<!DOCTYPE html", 14))
        return read_page;
    else
        return looks_like_perf_script((const char *)input->at, size) ? read_perf_script : read_collapsed;
    return NULL;
}

bool read_any(const char *path, struct intake *intake, struct error *error) {
    struct input input;
    struct error cause;
    format_reader *read = input_open(&input, path, &cause) ? choose(&input, &cause) : NULL;
    const bool done = read && read(&input, intake, &cause) && intake_finish(intake, &cause);
    input_close(&input);
    return done || fail(error, "%s: %s", input.name, cause.text);
}
