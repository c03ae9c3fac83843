#include "converter/json.h"

#include "converter/other_formats.h"
#include "converter/readers.h"

#include <stdlib.h>

static bool is_space(char character) {
    return character == ' ' || character == '\n' || character == '\r' || character == '\t';
}

static const char *after_space(const char *at, const char *end) {
    while (at < end && is_space(*at))
        at++;
    return at;
}

bool json_fail(struct json where, const char *what) {
    if (!where.file->failed)
        where.file->failed =
            !fail(&where.file->error, "at byte %td of its JSON, %s", where.at - where.file->start, what);
    return false;
}

/* Returns the closing quote, or `end`. */
static const char *end_of_string(const char *at, const char *end) {
    for (at++; at < end && *at != '"'; at++)
        at += *at == '\\' && at + 1 < end;
    return at;
}

static bool take_value(struct json *rest, struct json *value) {
    const char *at = after_space(rest->at, rest->end);
    *value = (struct json){.file = rest->file, .at = at, .end = at};
    unsigned depth = 0;
    for (; at < rest->end; at++) {
        if (!depth && (*at == ',' || *at == ':' || *at == ']' || *at == '}' || is_space(*at)))
            break;
        if (*at == '"' && (at = end_of_string(at, rest->end)) == rest->end)
            return json_fail(*value, "a value begins that is cut off");
        if ((*at == '[' || *at == '{') && ++depth > MAX_JSON_NESTING)
            return json_fail(*value, "a value is nested too deeply");
        if ((*at == ']' || *at == '}') && !--depth) {
            at++;
            break;
        }
    }
    rest->at = value->end = at;
    return depth ? json_fail(*value, "a value begins that is cut off")
                 : json_is_there(*value) || json_fail(*value, "a value is missing");
}

static bool take_mark(struct json *rest, char mark) {
    rest->at = after_space(rest->at, rest->end);
    const bool is_there = json_is_there(*rest) && *rest->at == mark;
    rest->at += is_there;
    return is_there;
}

/* Moves to the next part, if there is one. */
static bool advance(struct json *rest, const char brackets[2]) {
    if (rest->file->failed || !json_is_there(*rest))
        return false;
    const bool is_first = !rest->is_begun;
    rest->is_begun = true;
    if (is_first && !take_mark(rest, brackets[0]))
        return json_fail(*rest, *brackets == '[' ? "a list is expected" : "an object is expected");
    if (take_mark(rest, brackets[1]))
        return false;
    return is_first || take_mark(rest, ',') || json_fail(*rest, "a comma is expected");
}

bool json_next(struct json *list, struct json *element) {
    return advance(list, "[]") && take_value(list, element);
}

bool json_next_member(struct json *object, struct json *key, struct json *value) {
    return advance(object, "{}") && take_value(object, key) &&
           ((*key->at == '"' && take_mark(object, ':')) ||
            json_fail(*key, "a key and a colon are expected")) &&
           take_value(object, value);
}

bool json_is_word(struct json value, const char *word) {
    const size_t size = strlen(word);
    return (size_t)(value.end - value.at) == size + 2 && *value.at == '"' &&
           memcmp(value.at + 1, word, size) == 0;
}

struct json json_member(struct json object, const char *key) {
    const struct json missing = {.file = object.file, .at = object.at, .end = object.at};
    for (struct json name, value; json_next_member(&object, &name, &value);)
        if (json_is_word(name, key))
            return value.end - value.at == 4 && memcmp(value.at, "null", 4) == 0 ? missing : value;
    return missing;
}

json_t *json_parse(struct json value) {
    if (value.end - value.at > MAX_JSON_VALUE_BYTES)
        json_fail(value, "a single item is larger than 4 MB");
    if (value.file->failed || !json_is_there(value))
        return NULL;
    json_error_t error;
    json_t *parsed =
        json_loadb(value.at, (size_t)(value.end - value.at), JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    if (!parsed)
        json_fail(value, error.text);
    return parsed;
}

long double json_as_number(struct json value) {
    json_t *parsed = json_parse(value);
    if (!json_is_number(parsed))
        json_fail(value, "a number is expected");
    const long double number = json_is_integer(parsed) ? (long double)json_integer_value(parsed)
                                                       : (long double)json_real_value(parsed);
    json_decref(parsed);
    return number;
}

uint32_t json_as_text(struct merger *merger, const json_t *string_or_null) {
    return json_is_string(string_or_null)
               ? strings_add_bytes(&merger->profile->strings, json_string_value(string_or_null),
                                   json_string_length(string_or_null))
               : 0;
}

bool looks_like_json(const struct input *input) {
    const char *end = (const char *)input->end, *first = after_space((const char *)input->at, end),
               *second = first < end ? after_space(first + 1, end) : end;
    return second < end &&
           (*first == '{' ? *second == '"' || *second == '}' : *first == '[' && *second == '{');
}

static bool has(struct json object, const char *key) {
    return json_is_there(json_member(object, key));
}

static bool choose_and_read(struct json rest, struct loader *loader, struct error *error) {
    rest.at = after_space(rest.at, rest.end);
    struct json whole = rest;
    /* A Chrome trace may lack its closing bracket, and should still be recognised. */
    const char *other = json_is_list(rest) || take_value(&rest, &whole) ? other_json_format(whole) : NULL;
    if (other)
        return fail(error, "it is %s", other);
    if (after_space(rest.at, rest.end) != rest.end)
        json_fail(rest, "more follows its end; give each profile as a file of its own");
    if (has(whole, "shared") && has(whole, "profiles"))
        read_speedscope(whole, loader);
    else if (has(whole, "startTime") && (has(whole, "nodes") || has(whole, "head")))
        read_cpuprofile(whole, loader);
    else if (has(whole, "head"))
        return fail(error, "it is a heap profile of V8; open it in speedscope, and export it");
    else if (!whole.file->failed)
        return fail(error, "it is JSON, but neither speedscope's nor a .cpuprofile");
    return !whole.file->failed || fail(error, "%s", whole.file->error.text);
}

bool read_json(struct input *input, struct loader *loader, struct error *error) {
    struct bytes text = {0};
    bool done = input_rest(input, &text, error);
    struct json_file file = {.start = (const char *)text.data};
    done = done &&
           choose_and_read((struct json){&file, file.start, file.start + text.size, false}, loader, error);
    free(text.data);
    return done;
}
