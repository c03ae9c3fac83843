/* Writes JSON. Each function takes the member's key, or NULL within an array and at the top. Call
 * plain_numbers_begin first. */
#pragma once
#include "base/writer.h"

struct json_writer {
    struct writer *out;
    bool is_in_page; /* then it also escapes what could end the script element that holds it */
    bool needs_comma;
};

/* `bracket` is one of { [ ] }. */
void json_open(struct json_writer *json, const char *key, char bracket);
void json_close(struct json_writer *json, char bracket);

void json_add_text(struct json_writer *json, const char *key, const char *text);
void json_add_bytes(struct json_writer *json, const char *key, const char *text, size_t size);
void json_add_integer(struct json_writer *json, const char *key, uint64_t number);
void json_add_number(struct json_writer *json, const char *key, double number);
void json_add_truth(struct json_writer *json, const char *key, bool truth);

/* An array with a string for each line. */
void json_add_lines(struct json_writer *json, const char *key, const char *lines);
