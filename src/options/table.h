/* Every option, once. It drives the agent's option string, the flags, --help and the reference page. */
#pragma once
#include "options/options.h"

enum option_group {
    GROUP_ACTION,
    GROUP_SAMPLING,
    GROUP_FORMAT,
    GROUP_OUTPUT,
    GROUP_PUSH,
    GROUP_LOG,
    GROUP_OBSOLETE,
    GROUP_COUNT
};

struct option;

/* `value` is NULL if none was given, and otherwise lives as long as the options. */
typedef bool option_setter(struct options *options, const struct option *option, const char *value,
                           struct error *error);

struct option {
    enum option_group group;
    const char *name;
    const char *flags; /* separated by spaces; NULL if there is none */
    const char *value; /* its name in the help; in brackets if the option string may omit it; NULL for none */
    option_setter *set;
    size_t argument; /* for the setter: a constant, or an offset in struct options */
    const char *help;
};

extern const struct option option_table[];
extern const size_t option_count;
extern const char *const option_group_titles[GROUP_COUNT];

/* Ignores case, and anything from an equals sign on. Both give NULL if there is none. */
const struct option *option_named(const char *item);
const struct option *option_with_flag(const char *flag);

/* What follows the name in a manual: " TIME" after a flag, "=TIME" or "[=TIME]" in an option string, or "".
 */
struct value_spelling {
    char text[48];
};
struct value_spelling option_value_spelling(const struct option *option, bool after_flag);
