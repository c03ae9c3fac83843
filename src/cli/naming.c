#include "cli/naming.h"

#include "resolve/kernel_names.h"

bool naming_finish(struct profile *profile, bool with_lines, const struct lines_origin *origin) {
    static struct symbol_cache kernel = {.users = 1}; /* kept for the next process */
    kernel_names_add(profile, &kernel);
    if (!with_lines)
        profile->addresses.count = 0;
    return !profile->out_of_memory && lines_add(profile, origin);
}
