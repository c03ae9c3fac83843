#include "cli/attach/partial_profile.h"

#include "format/wire.h"

#include <stdlib.h>

enum { SAMPLE_LIMIT = 1 << 19, MAX_BYTES = 1 << 30 };

static uint64_t timed_bytes(const struct profile *profile) {
    return profile->samples.count * sizeof(struct sample) + profile->frees.count * sizeof(struct block_free) +
           profile->intervals.count * sizeof(struct interval);
}

void partial_profile_add(struct partial_profile *partial, const char *bytes, size_t size) {
    struct merger *merger = &partial->merger;
    if (!merger->profile)
        *merger =
            (struct merger){.profile = calloc(1, sizeof *merger->profile), .sample_limit = SAMPLE_LIMIT};
    struct profile *profile = merger->profile;
    const uint32_t rows = profile ? profile->samples.count : 0;
    if (profile)
        profile_drop_snapshots(profile);
    if (profile && profile->samples.count < rows)
        row_index_clear(&merger->samples);
    const uint64_t timed_before = profile ? timed_bytes(profile) : 0;
    if (!profile || profile->out_of_memory || !wire_extend(profile, bytes, size))
        return;
    partial->table_bytes += size - (timed_bytes(profile) - timed_before);
    profile->out_of_memory = partial->table_bytes + timed_bytes(profile) > MAX_BYTES;
    merger_keep_to_limit(merger);
}

static struct profile *take_present(struct partial_profile *partial) {
    struct profile *profile = partial->merger.profile;
    const bool is_whole = profile && wire_is_whole(profile);
    if (is_whole)
        merger_finish(&partial->merger);
    else
        merger_clear(&partial->merger);
    partial->merger = (struct merger){0};
    partial->table_bytes = 0;
    if (is_whole)
        return profile;
    profile_free(profile);
    return NULL;
}

void partial_profile_begin_slice(struct partial_profile *partial) {
    profile_free(partial->earlier[EARLIER_SLICES - 1]);
    for (unsigned i = EARLIER_SLICES - 1; i > 0; i--)
        partial->earlier[i] = partial->earlier[i - 1];
    partial->earlier[0] = take_present(partial);
}

void partial_profile_clear(struct partial_profile *partial) {
    profile_free(take_present(partial));
    for (unsigned i = 0; i < EARLIER_SLICES; i++)
        profile_free(partial->earlier[i]);
    *partial = (struct partial_profile){0};
}

struct profile *partial_profile_take(struct partial_profile *partial, uint64_t window) {
    struct profile *present = take_present(partial), *newest = present ? present : partial->earlier[0];
    if (!window || !newest) {
        partial_profile_clear(partial);
        return present;
    }
    const uint64_t end = times_end(newest->times), from = end > window ? end - window : 0;
    struct merger merger = {.profile = profile_new()};
    bool whole = merger.profile != NULL;
    for (unsigned i = 0; whole && i <= EARLIER_SLICES; i++) {
        struct profile *slice = i ? partial->earlier[i - 1] : present;
        if (slice && (slice == newest || times_end(slice->times) > from))
            whole = window_add_slice(&merger, slice, from, slice == newest);
    }
    merger_finish(&merger);
    profile_free(present);
    partial_profile_clear(partial);
    if (!whole)
        profile_free(merger.profile);
    return whole ? merger.profile : NULL;
}
