#include "base/text.h"

#include "base/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { REPLACEMENT = 0xfffd, HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATE_SPAN = 0x400 };

/* Consumes one sequence, or one byte if it is malformed. Surrogates are accepted. */
static uint32_t decode(const uint8_t **cursor, const uint8_t *end) {
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const uint8_t lead = *(*cursor)++;
    if (lead < 0x80)
        return lead ? lead : REPLACEMENT;
    const int more = (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
    if (more == 0 || lead > 0xf4 || end - *cursor < more)
        return REPLACEMENT;
    uint32_t code = lead & (0x3fU >> more);
    for (int i = 0; i < more; i++) {
        if (((*cursor)[i] & 0xc0) != 0x80)
            return REPLACEMENT;
        code = code << 6 | ((*cursor)[i] & 0x3f);
    }
    *cursor += more;
    return code < smallest[more] || code > 0x10ffff ? REPLACEMENT : code;
}

static uint32_t decode_joining_surrogates(const uint8_t **cursor, const uint8_t *end) {
    const uint32_t first = decode(cursor, end);
    if (first - HIGH_SURROGATE >= 2 * SURROGATE_SPAN)
        return first;
    const uint8_t *next = *cursor;
    const uint32_t second = next < end ? decode(&next, end) : 0;
    if (first >= LOW_SURROGATE || second - LOW_SURROGATE >= SURROGATE_SPAN)
        return REPLACEMENT;
    *cursor = next;
    return 0x10000 + (first - HIGH_SURROGATE) * SURROGATE_SPAN + (second - LOW_SURROGATE);
}

char *text_put_character(char *out, uint32_t code) {
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> (6 * more));
    for (int i = more - 1; i >= 0; i--)
        *out++ = (char)(0x80 | (code >> (6 * i) & 0x3f));
    return out;
}

char *text_to_utf8(const char *bytes, size_t size) {
    size_t ascii = 0;
    while (ascii < size && (uint8_t)(bytes[ascii] - 1) < 0x7f)
        ascii++;
    /* Not strndup: under nativemem, only a walk of the stack would tell its malloc from the program's. */
    char *text = malloc((ascii == size ? size : 3 * size) + 1);
    if (!text)
        return NULL;
    if (size && ascii == size) {
        text[size] = '\0';
        return memcpy(text, bytes, size);
    }
    char *out = text;
    for (const uint8_t *cursor = (const uint8_t *)bytes, *end = cursor + size; cursor < end;)
        out = text_put_character(out, decode_joining_surrogates(&cursor, end));
    *out++ = '\0';
    char *fitted = realloc(text, (size_t)(out - text));
    return fitted ? fitted : text;
}

static void blank_controls(char *text, uint32_t kept) {
    char *out = text;
    for (const uint8_t *cursor = (const uint8_t *)text, *end = cursor + strlen(text); cursor < end;) {
        const uint8_t *start = cursor;
        const uint32_t code = decode(&cursor, end);
        if ((code < 0x20 && code != kept) || (code >= 0x7f && code < 0xa0) || code == 0x2028 ||
            code == 0x2029)
            *out++ = ' ';
        else
            while (start < cursor)
                *out++ = (char)*start++;
    }
    *out = '\0';
}

void text_make_plain_lines(char *text) {
    blank_controls(text, '\n');
}

void text_make_one_line(char *text) {
    blank_controls(text, 0);
}

void text_make_one_field(char *text) {
    text_make_one_line(text);
    while ((text = strchr(text, ';')) != NULL)
        *text = '|';
}

bool list_has_word(const char *list, const char *word) {
    for (size_t size; *list; list += size + (list[size] == ' ')) {
        size = strcspn(list, " ");
        if (strlen(word) == size && memcmp(list, word, size) == 0)
            return true;
    }
    return false;
}

bool pattern_fits(const char *pattern, const char *name) {
    const bool any_start = *pattern == '*';
    pattern += any_start;
    size_t size = strlen(pattern);
    const bool any_end = size > 0 && pattern[size - 1] == '*';
    size -= any_end;
    const size_t name_size = strlen(name);
    if (any_start && any_end)
        return memmem(name, name_size, pattern, size) != NULL;
    if (name_size < size || (name_size > size && !any_start && !any_end))
        return false;
    return memcmp(any_start ? name + name_size - size : name, pattern, size) == 0;
}

struct duration_text text_of_duration(uint64_t nanoseconds) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    enum { DIGITS_TO_SECONDS = 9 };
    unsigned dropped = 0;
    uint64_t digits = nanoseconds;
    for (uint64_t divisor = 10; digits >= 1000 && dropped < DIGITS_TO_SECONDS; divisor *= 10, dropped++)
        digits = nanoseconds / divisor + (nanoseconds % divisor >= divisor / 2);
    const unsigned decimals = (3 - dropped % 3) % 3, whole = decimals == 2 ? 100 : decimals ? 10 : 1;
    struct duration_text duration;
    snprintf(duration.text, sizeof duration.text, "%" PRIu64 "%s%.*u %s", digits / whole, decimals ? "." : "",
             (int)decimals, (unsigned)(digits % whole), units[(dropped + 2) / 3]);
    return duration;
}

struct duration_text text_of_bytes(uint64_t bytes) {
    static const char *const units[] = {"KB", "MB", "GB", "TB"};
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && bytes >> (10 * unit + 20))
        unit++;
    const uint64_t tenths = (uint64_t)((double)bytes * 10 / (double)(UINT64_C(1024) << (10 * unit)) + 0.5);
    struct duration_text size;
    if (bytes < 1024)
        snprintf(size.text, sizeof size.text, "%" PRIu64 " B", bytes);
    else
        snprintf(size.text, sizeof size.text, "%" PRIu64 ".%" PRIu64 " %s", tenths / 10, tenths % 10,
                 units[unit]);
    return size;
}
