#include "format/jfr/chunk.h"

#include "format/jfr/events.h"
#include "format/writers.h"
#include "profile/selection.h"

#include <stdlib.h>

bool jfr_append_chunk(const struct profile *profile, const struct report_settings *settings,
                      uint64_t *file_size, FILE *out) {
    struct profile selected;
    struct jfr_chunk chunk = {.profile = &selected};
    chunk.out.out_of_memory = !profile_select(profile, settings, NULL, &selected);
    const struct profile_times span = profile_span(&selected);
    chunk.start = span.start;
    jfr_begin_chunk(&chunk, settings, *file_size);
    jfr_add_run(&chunk, true);
    jfr_add_samples(&chunk);
    const size_t pools_offset = chunk.out.size;
    jfr_add_pools(&chunk.pools, &chunk.out, chunk.start - chunk.tick_origin, 0);
    jfr_clear_pools(&chunk.pools);
    if (!chunk.out.out_of_memory) {
        jfr_fill_header(chunk.out.data, &chunk, chunk.out.size, pools_offset, span.duration);
        *file_size += fwrite(chunk.out.data, 1, chunk.out.size, out);
    }
    free(selected.samples.items);
    free(chunk.out.data);
    return !chunk.out.out_of_memory;
}

bool write_jfr(const struct profile *profile, const struct report_settings *settings, FILE *out) {
    return jfr_append_chunk(profile, settings, &(uint64_t){0}, out);
}
