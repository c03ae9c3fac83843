/* The input is what an agent sends to the CLI: a whole profile, and then the pieces of a growing one. */
#include "cli/attach/reserve.h"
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
    struct reserve reserve = {0};
    reserve_add(&reserve, (const char *)data, size);
    reserve_add(&reserve, (const char *)data, size);
    struct profile *grown = reserve_take(&reserve);
    if (grown)
        use_profile(grown, size + 1);
    profile_free(grown);
    return 0;
}
