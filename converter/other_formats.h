/* Recognises formats that we do not read. Each function returns the words that follow "it is" in the error,
 * with the format's name and how to convert it, or NULL. They look at the first bytes without consuming
 * them. */
#pragma once
#include "converter/input.h"
#include "converter/json.h"

const char *other_binary_format(const struct input *input);
const char *other_text_format(const struct input *input);

/* Decides by the keys of the outermost object. */
const char *other_json_format(struct json whole);
