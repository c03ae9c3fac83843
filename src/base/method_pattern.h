/* Java methods as the user names them: pkg.Class.method, perhaps with a descriptor. A * at the end of the
 * class or of the method matches any suffix. */
#pragma once
#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum { MAX_METHOD_PATTERNS = 64, METHOD_PATTERN_BYTES = 4096 };

/* Zero-initialised is empty. It has no pointers, so it can be copied. */
struct method_patterns {
    uint32_t count, bytes_used;
    struct method_pattern {
        uint64_t threshold;                        /* of a traced method */
        uint16_t given, owner, method, descriptor; /* offsets in `text`; the owner has slashes */
        bool is_counted;                           /* its calls are counted, not timed */
    } items[MAX_METHOD_PATTERNS];
    char text[METHOD_PATTERN_BYTES];
};

/* Adds the first `size` bytes of the text. */
bool method_patterns_add(struct method_patterns *patterns, const char *text, size_t size, bool is_counted,
                         uint64_t threshold, struct error *error);

/* The class name is in the JVM's form, with slashes. */
bool method_pattern_fits_class(const struct method_patterns *patterns, uint32_t index, const char *owner);
bool method_pattern_fits_method(const struct method_patterns *patterns, uint32_t index, const char *name,
                                const char *descriptor);
