/* Helpers for strings: cleaning names from the target, which may hold any bytes, and formatting amounts. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { MAX_CHARACTER_BYTES = 4 };

/* Writes the character in UTF-8, even if it is a surrogate, and returns the end of the output. */
char *text_put_character(char *out, uint32_t code);

/* Returns valid UTF-8 for the caller to free, or NULL. Accepts the JVM's modified UTF-8, which spells an
 * emoji as two surrogates. NUL and whatever is not a character become U+FFFD. */
char *text_to_utf8(const char *bytes, size_t size);

/* Replaces each control character in valid UTF-8 with a space, except newlines. */
void text_make_plain_lines(char *text);

/* Like text_make_plain_lines, but also replaces newlines. */
void text_make_one_line(char *text);

/* Like text_make_one_line, but also replaces each semicolon with a bar, since semicolons separate the frames
 * in collapsed output. */
void text_make_one_field(char *text);

/* With three digits and a unit, as "61.2 ms", whatever the locale. */
struct duration_text {
    char text[32];
};
struct duration_text text_of_duration(uint64_t nanoseconds);

/* As "397.4 MB", where a KB has 1024 bytes. */
struct duration_text text_of_bytes(uint64_t bytes);

/* `list` has one space between its words. */
bool list_has_word(const char *list, const char *word);

/* The pattern must match the whole name, and may begin or end with *. Signal-safe. */
bool pattern_fits(const char *pattern, const char *name);

static inline bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix) {
    const size_t size = strlen(text), suffix_size = strlen(suffix);
    return size >= suffix_size && strcmp(text + size - suffix_size, suffix) == 0;
}

static inline const char *file_name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
