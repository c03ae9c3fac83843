#include "cli/attach/reserve.h"

#include "format/wire.h"

#include <stdlib.h>

enum { SAMPLE_LIMIT = 1 << 19, MAX_BYTES = 1 << 30 };

void reserve_add(struct reserve *reserve, const char *bytes, size_t size) {
    struct merger *merger = &reserve->merger;
    if (!merger->profile)
        *merger =
            (struct merger){.profile = calloc(1, sizeof *merger->profile), .sample_limit = SAMPLE_LIMIT};
    struct profile *profile = merger->profile;
    const uint32_t samples = profile ? profile->samples.count : 0;
    if (!profile || profile->out_of_memory || !wire_extend(profile, bytes, size))
        return;
    reserve->table_bytes += size - (profile->samples.count - samples) * sizeof(struct sample);
    profile->out_of_memory =
        reserve->table_bytes + profile->samples.count * sizeof(struct sample) > MAX_BYTES;
    merger_keep_to_limit(merger);
}

struct profile *reserve_take(struct reserve *reserve) {
    struct profile *profile = reserve->merger.profile;
    merger_clear(&reserve->merger);
    *reserve = (struct reserve){0};
    if (profile && wire_is_whole(profile))
        return profile;
    profile_free(profile);
    return NULL;
}
