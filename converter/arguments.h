/* The converter's command line. */
#pragma once
#include "converter/moment.h"
#include "options/options.h"

#include <stdio.h>

enum event_flag { FLAG_CPU, FLAG_WALL, FLAG_CPU_TIME, FLAG_ALLOC, FLAG_LIVE, FLAG_LOCK, EVENT_FLAGS };
extern const char *const event_flag_names[EVENT_FLAGS]; /* each is its event's name too */

/* Its strings are borrowed from argv. */
struct conversion {
    struct options options; /* only `report` is used; its patterns are regular expressions */
    pattern_list files;
    bool events[EVENT_FLAGS];
    bool cpu_unless_wall; /* --state runnable, which is how the JDK marks CPU samples */
    struct moment from, to;
    uint64_t skip, grain;
    bool by_process, diff, classify, tree, help, version;
};

/* Call conversion_clear either way. */
bool conversion_parse(struct conversion *conversion, int count, char *const *words, struct error *error);
void conversion_clear(struct conversion *conversion);

void conversion_write_usage(FILE *out);

static inline bool conversion_has_window(const struct conversion *conversion) {
    return conversion->from.kind || conversion->to.kind;
}
