/* The formats that we know and do not read. Each function gives words to follow "it is", with the name and
 * the way to convert it, or NULL. They look at the first bytes, and take none. */
#pragma once
#include "converter/input.h"
#include "converter/json.h"

const char *other_binary_format(const struct input *input);
const char *other_text_format(const struct input *input);

/* By the keys of the outermost object. */
const char *other_json_format(struct json whole);
