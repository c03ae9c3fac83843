/* Lines of source code, by the class whose file has them. */
#pragma once
#include "profile/profile.h"

struct listed_line {
    uint32_t class_name, text; /* in `texts`. The class is the outermost one, with slashes */
    uint32_t number;
};

struct listing {
    struct strings texts;
    ARRAY(struct listed_line) lines; /* those of one class lie together, in order */
};

/* The size of the outermost class's name in that of a frame's owner. */
static inline size_t outer_class_size(const char *owner) {
    const char *slash = strrchr(owner, '/'),
               *name = slash && !strchr("0123456789", slash[1]) ? slash + 1 : owner;
    return (size_t)(name - owner) + (*name ? 1 + strcspn(name + 1, "$") : 0);
}

/* NULL if it lacks that line. */
static inline const char *listing_line(const struct listing *listing_or_null, const char *owner,
                                       uint32_t number) {
    const size_t size = outer_class_size(owner);
    for (uint32_t i = 0; listing_or_null && i < listing_or_null->lines.count; i++) {
        const struct listed_line *line = &listing_or_null->lines.items[i];
        const char *name = strings_get(&listing_or_null->texts, line->class_name);
        if (line->number == number && strncmp(name, owner, size) == 0 && !name[size])
            return strings_get(&listing_or_null->texts, line->text);
    }
    return NULL;
}
