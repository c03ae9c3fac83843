#include "converter/lines.h"

#include "converter/readers.h"

#include <ctype.h>
#include <inttypes.h>

char *lines_next(struct lines *lines, size_t *size) {
    return lines->fault || lines->loader->merger.profile->out_of_memory ? NULL
                                                                        : input_line(lines->input, size);
}

void lines_skip(struct lines *lines, uint64_t number, const char *reason) {
    if (lines->skipped < COUNT_OF(lines->first_skipped))
        lines->first_skipped[lines->skipped] = (struct stray_line){number, reason};
    lines->skipped++;
}

bool lines_finish(struct lines *lines, const char *format, struct error *error) {
    const struct stray_line *strays = lines->first_skipped;
    const uint64_t listed = COUNT_OF(lines->first_skipped);
    if (lines->fault)
        return fail(error, "line %" PRIu64 " %s", lines->input->line_number, lines->fault);
    if (lines->input->failed)
        return fail(error, "%s", lines->input->failure.text);
    if (lines->skipped > lines->used)
        return fail(error,
                    "it is not %s: %" PRIu64 " of %" PRIu64 " lines do not fit. The first is line %" PRIu64
                    ": %s",
                    format, lines->skipped, lines->skipped + lines->used, strays->number, strays->reason);
    for (uint64_t i = 0; i < lines->skipped && i < listed; i++)
        reader_warn(lines->input, lines->loader, "line %" PRIu64 " is skipped: %s", strays[i].number,
                    strays[i].reason);
    if (lines->skipped > listed)
        reader_warn(lines->input, lines->loader, "%" PRIu64 " lines are skipped in all", lines->skipped);
    if (lines->skipped)
        merge_note(&lines->loader->merger, "Some lines of the input could not be read, and were skipped");
    return true;
}

struct cursor head_of(const struct input *input) {
    const uint8_t *newline = input->is_all_read ? NULL : memrchr(input->at, '\n', input_left(input));
    return (struct cursor){input->at, newline ? newline : input->end, false};
}

bool head_next(struct cursor *head, struct cursor *line) {
    if (!cursor_left(head))
        return false;
    const uint8_t *newline = memchr(head->at, '\n', cursor_left(head));
    *line = (struct cursor){head->at, newline ? newline : head->end, false};
    head->at = newline ? newline + 1 : head->end;
    while (cursor_left(line) && isspace(line->end[-1]))
        line->end--;
    return true;
}

bool head_next_text(struct cursor *head, char text[HEAD_LINE_BYTES]) {
    struct cursor line;
    if (!head_next(head, &line))
        return false;
    const size_t size = cursor_left(&line) < HEAD_LINE_BYTES ? cursor_left(&line) : HEAD_LINE_BYTES - 1;
    memcpy(text, line.at, size);
    text[size] = '\0';
    return true;
}
