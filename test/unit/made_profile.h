/* Profiles made up by tests, and what the writers make of them. */
#pragma once
#include "base/settings.h"
#include "format/wire.h"

enum { SAMPLE_VALUE = 10000000 };

/* Has one CPU event and no samples. The caller owns it. */
struct profile *made_profile(void);

/* These return the new row. */
uint32_t add_frame(struct profile *profile, enum frame_kind kind, const char *owner, const char *name,
                   const char *signature);
uint32_t add_thread(struct profile *profile, uint32_t id, const char *name);

/* `path` runs from the root, parted by semicolons. A name with a dot is a compiled Java method, one in
 * brackets a marker, any other a native function. The result is borrowed until the next addition. */
struct sample *add_samples(struct profile *profile, const char *path, uint64_t count);
struct sample *add_samples_at(struct profile *profile, uint32_t frame, uint64_t count);

/* Uses every table of a profile. */
struct profile *varied_profile(void);

/* For the caller to free. */
char *rendered(const struct profile *profile, struct report_settings settings);

/* What wire_send would send, and then a NUL that is not counted. For the caller to free. */
char *wire_bytes_since(const struct profile *profile, struct wire_mark *mark, size_t *size);

static inline char *wire_bytes(const struct profile *profile, size_t *size) {
    return wire_bytes_since(profile, &(struct wire_mark){0}, size);
}
