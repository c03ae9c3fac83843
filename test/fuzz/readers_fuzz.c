/* The input is a file for the converter. What no reader takes is tried as a page's data, which mutations
 * cannot reach through its compression. */
#include "converter/readers.h"
#include "converter/reshape.h"
#include "fuzz/use_profile.h"

#include <unistd.h>

static bool convert_from(const char *path_or_null, const uint8_t *data, size_t size) {
    const struct conversion conversion = {.options = {.report.format = FORMAT_JFR, .log_level = LOG_NONE},
                                          .classify = size % 2};
    struct error error = {0};
    struct loader loader, earlier;
    if (!loader_init(&loader, &conversion, &error) || !loader_init(&earlier, &conversion, &error))
        abort();
    loader.earlier = &earlier;
    const bool valid =
        (path_or_null ? read_any(path_or_null, &loader, &error)
                      : read_packed(data, size, &loader, &error) && loader_finish(&loader, &error)) &&
        reshape(loader.merger.profile, &conversion, &error);
    if (valid)
        use_profile(loader.merger.profile, size);
    else if (!*error.text)
        abort();
    loader_clear(&loader);
    loader_clear(&earlier);
    return valid;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const struct memory_file file = file_with(data, size);
    if (!convert_from(file.path, data, size))
        convert_from(NULL, data, size);
    close(file.fd);
    return 0;
}
