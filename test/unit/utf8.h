/* A judge of UTF-8 that shares no code with the product. */
#pragma once
#include <iconv.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static inline bool is_utf8(const char *text) {
    static iconv_t converter;
    if (!converter)
        converter = iconv_open("UTF-16LE", "UTF-8"); /* refuses surrogates and what lies past U+10FFFF */
    size_t left = strlen(text), room = 2 * left + 2;
    char *wide = malloc(room), *out = wide, *in = (char *)text;
    const bool valid = iconv(converter, &in, &left, &out, &room) == 0;
    free(wide);
    return valid;
}
