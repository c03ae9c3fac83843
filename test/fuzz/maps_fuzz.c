/* The input is a process's list of mappings, from /proc. */
#include "base/proc.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct maps maps = {.lines.fd = file_with(data, size).fd};
    for (struct mapping mapping; maps_next(&maps, &mapping);)
        if (*mapping.path && !memmem(data, size, mapping.path, mapping_path_size(mapping.path)))
            abort();
    maps_close(&maps);
    return 0;
}
