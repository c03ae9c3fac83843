#include "cli/reserve.h"

#include "format/wire.h"

#include <stdlib.h>

enum { SAMPLE_LIMIT = 1 << 19 };

void reserve_add(struct reserve *reserve, const char *bytes, size_t size) {
    struct merger *merger = &reserve->merger;
    if (!merger->profile)
        *merger =
            (struct merger){.profile = calloc(1, sizeof *merger->profile), .sample_limit = SAMPLE_LIMIT};
    if (merger->profile && wire_extend(merger->profile, bytes, size))
        merger_keep_to_limit(merger);
}

struct profile *reserve_take(struct reserve *reserve) {
    struct profile *profile = reserve->merger.profile;
    merger_clear(&reserve->merger);
    reserve->merger.profile = NULL;
    if (profile && wire_is_whole(profile))
        return profile;
    profile_free(profile);
    return NULL;
}
