#include "format/json_writer.h"

#include <inttypes.h>

static void write_string(const struct json_writer *json, const char *text, size_t size) {
    writer_add_char(json->out, '"');
    for (const char *at = text; at < text + size; at++) {
        if ((unsigned char)*at < 0x20 || *at == 0x7f || strchr(json->is_in_page ? "\"\\<>&" : "\"\\", *at))
            writer_printf(json->out, "\\u%04x", (unsigned)*at);
        else
            writer_add_char(json->out, *at);
    }
    writer_add_char(json->out, '"');
}

static void begin_value(struct json_writer *json, const char *key) {
    writer_add_text(json->out, json->needs_comma ? "," : "");
    json->needs_comma = true;
    if (key) {
        write_string(json, key, strlen(key));
        writer_add_char(json->out, ':');
    }
}

void json_open(struct json_writer *json, const char *key, char bracket) {
    begin_value(json, key);
    writer_add_char(json->out, bracket);
    json->needs_comma = false;
}

void json_close(struct json_writer *json, char bracket) {
    writer_add_char(json->out, bracket);
    json->needs_comma = true;
}

void json_add_bytes(struct json_writer *json, const char *key, const char *text, size_t size) {
    begin_value(json, key);
    write_string(json, text, size);
}

void json_add_text(struct json_writer *json, const char *key, const char *text) {
    json_add_bytes(json, key, text, strlen(text));
}

void json_add_integer(struct json_writer *json, const char *key, uint64_t number) {
    begin_value(json, key);
    writer_printf(json->out, "%" PRIu64, number);
}

void json_add_number(struct json_writer *json, const char *key, double number) {
    begin_value(json, key);
    writer_printf(json->out, number >= 1e6 || number <= -1e6 ? "%.0f" : "%.6g", number);
}

void json_add_truth(struct json_writer *json, const char *key, bool truth) {
    begin_value(json, key);
    writer_add_text(json->out, truth ? "true" : "false");
}

void json_add_lines(struct json_writer *json, const char *key, const char *lines) {
    json_open(json, key, '[');
    for (const char *line = lines, *end; (end = strchr(line, '\n')) != NULL; line = end + 1)
        json_add_bytes(json, NULL, line, (size_t)(end - line));
    json_close(json, ']');
}
