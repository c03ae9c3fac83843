/* The input is what an agent sends to the CLI: a whole profile, and then the pieces of a growing one. */
#include "base/clock.h"
#include "cli/attach/partial_profile.h"
#include "format/wire.h"
#include "fuzz/use_profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct error error = {0};
    struct profile *whole = wire_read((const char *)data, size, &error);
    if (whole)
        use_profile(whole, size);
    else if (!*error.text)
        abort();
    profile_free(whole);
    struct partial_profile partial = {0};
    partial_profile_add(&partial, (const char *)data, size);
    if (size % 4 == 0)
        partial_profile_begin_slice(&partial);
    partial_profile_add(&partial, (const char *)data, size);
    struct profile *grown = partial_profile_take(&partial, size % 2 ? 0 : SECOND);
    if (grown)
        use_profile(grown, size + 1);
    profile_free(grown);
    return 0;
}
