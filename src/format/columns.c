#include "format/columns.h"

#include "base/text.h"

#include <stdlib.h>

#define DOTS "..."

static bool continues_character(char byte) {
    return (byte & 0xc0) == 0x80;
}

/* It stops at the end of the line. */
static const char *after_characters(const char *text, size_t count) {
    for (; *text && *text != '\n' && (count || continues_character(*text)); text++)
        count -= !continues_character(*text);
    return text;
}

size_t count_characters(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += !continues_character(*text);
    return count;
}

size_t count_lines(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

void write_one_line(const char *text, struct writer *out) {
    for (; *text; text++)
        writer_add_char(out, *text == '\n' ? ' ' : *text);
}

void write_end_of(const char *text, size_t room, struct writer *out) {
    const size_t size = count_characters(text);
    if (size > room && room > strlen(DOTS))
        writer_printf(out, DOTS "%s", after_characters(text, size - room + strlen(DOTS)));
    else
        writer_add_text(out, text);
}

/* A table row that is too wide continues below its text column. What still does not fit is cut. */
static void write_wrapped(const char *line, struct writer *out) {
    enum { MOST_PARTS = 4, ROW_INDENT = 13, TEXT_INDENT = 2 };
    const int indent = *line == ' ' ? ROW_INDENT : TEXT_INDENT;
    for (int part = 0; part == 0 || (part < MOST_PARTS && *line != '\n'); part++) {
        const char *limit = after_characters(line, (size_t)(REPORT_WIDTH - (part ? indent : 0))),
                   *end = limit;
        while (end > line + ROW_INDENT && *end != '\n' && *end != ' ')
            end--;
        end = *end == '\n' || end > line + ROW_INDENT ? end : limit;
        writer_printf(out, "%*s%.*s\n", part ? indent : 0, "", (int)(end - line), line);
        line = end + strspn(end, " ");
    }
}

char *fit_to_width(const char *lines) {
    char *valid = text_to_utf8(lines, strlen(lines));
    if (!valid)
        return NULL;
    text_make_plain_lines(valid);
    struct writer out = {0};
    for (const char *line = valid, *end; (end = strchr(line, '\n')) != NULL; line = end + 1)
        write_wrapped(line, &out);
    free(valid);
    return writer_take_text(&out);
}

void write_first_lines(const char *lines, struct writer *out) {
    const bool fits = count_lines(lines) <= REPORT_LINES;
    const char *end = fits ? strchr(lines, '\0') : lines;
    for (size_t count = 1; !fits && count < REPORT_LINES; count++)
        end = strchr(end, '\n') + 1;
    writer_add(out, lines, (size_t)(end - lines));
    writer_add_text(out, fits ? "" : "The rest does not fit; -o json has it\n");
}
