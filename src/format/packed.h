/* A whole profile as a page holds it: tables of varints, compressed with zlib, in base64. Users keep pages,
 * so a change needs a new version, and the reader must go on taking the old ones. docs/formats.md has the
 * layout. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"
#include "base/settings.h"
#include "profile/profile.h"

enum { PACKED_VERSION = 2 };

enum packed_table {
    PACKED_HEAD,
    PACKED_STRINGS,
    PACKED_FRAMES,
    PACKED_CALLEES,
    PACKED_STACKS,
    PACKED_THREADS,
    PACKED_LABELS,
    PACKED_EVENTS,
    PACKED_SAMPLES,
    PACKED_NOTES,
    PACKED_INTERVALS, /* this and the rest are new in version 2 */
    PACKED_SERIES,
    PACKED_FACTS,
    PACKED_DURATIONS,
    PACKED_TABLES
};
enum { PACKED_MAX_COLUMNS = 10 };
extern const uint8_t packed_columns[PACKED_TABLES];

/* The markup around the profile in a page. */
#define PACKED_OPENING "<script id=\"profile\" type=\"application/octet-stream\">"

extern const char base64_digits[65];

/* Appends the selected samples, and only the rows that they use. False when memory runs out. */
bool pack_profile(const struct profile *profile, const struct report_settings *settings, struct bytes *out);

static inline uint64_t zigzag(uint64_t difference) {
    return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t unzigzag(uint64_t code) {
    return code >> 1 ^ -(code & 1);
}
