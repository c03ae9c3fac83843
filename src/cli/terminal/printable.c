#include "cli/terminal/printable.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

char *printable(const char *bytes, size_t size) {
    char *text = text_to_utf8(bytes, size);
    if (text)
        text_make_plain_lines(text);
    return text;
}

void make_printable(char *text, size_t size) {
    char *plain = text_to_utf8(text, strlen(text));
    if (plain)
        text_make_one_line(plain);
    snprintf(text, size, "%s", plain ? plain : "");
    free(plain);
}
