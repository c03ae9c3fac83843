/* Reads JSON a part at a time. Jansson's tree of a whole profile would take many times the file's size, so
 * these functions only find where a part lies, and Jansson parses each small one when it is needed. */
#pragma once
#include "converter/input.h"
#include "converter/loader.h"

#include <jansson.h>

struct json_file {
    const char *start;
    bool failed; /* see `error`; all lists and objects then read as ended */
    struct error error;
};

/* The text of one value. One that is missing has none, and reads as an empty list or object. */
struct json {
    struct json_file *file;
    const char *at, *end;
    bool is_begun; /* as a list or an object, of which this is the rest */
};

/* Records the failure unless there is an earlier one, and returns false. */
bool json_fail(struct json where, const char *what);

/* Each removes the next element or member from its first argument. */
bool json_next(struct json *list, struct json *element);
bool json_next_member(struct json *object, struct json *key, struct json *value);

struct json json_member(struct json object, const char *key);

/* For the caller to release with json_decref. NULL if the value is missing, or has failed. */
json_t *json_parse(struct json value);

/* If the value is not a number, this fails and returns 0. */
long double json_as_number(struct json value);

/* Returns a string id of the profile, or 0 if the value is not a string. */
uint32_t json_as_text(struct merger *merger, const json_t *string_or_null);

/* `word` must have no character that JSON escapes. */
bool json_is_word(struct json value, const char *word);

static inline bool json_is_there(struct json value) {
    return value.at != value.end;
}

static inline bool json_is_list(struct json value) {
    return json_is_there(value) && *value.at == '[';
}

/* The readers that read_json chooses from. They fail through json_fail. */
void read_speedscope(struct json whole, struct loader *loader);
void read_cpuprofile(struct json whole, struct loader *loader);
