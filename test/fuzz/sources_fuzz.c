/* The input is a jar for --source. The profile has samples in a few lines of p/App.java. */
#include "fuzz/fuzz.h"
#include "listing/read_listing.h"
#include "unit/every_event.h"

static char path[] = "/tmp/sonde-fuzz-XXXXXX";

static void remove_file(void) {
    unlink(path);
}

/* Not a file in memory, which has no real path. */
static void write_file(const uint8_t *data, size_t size) {
    static int fd = -1;
    if (fd < 0 && ((fd = mkstemp(path)) < 0 || atexit(remove_file) != 0))
        abort();
    if (pwrite(fd, data, size, 0) != (ssize_t)size || ftruncate(fd, (off_t)size) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct profile *profile;
    if (!profile)
        profile = every_event();
    write_file(data, size);
    struct listing listing;
    const pattern_list paths = {.items = (const char *[]){path}, .count = 1};
    if (!listing_read(&listing, profile, &paths, LOG_TO_STDERR(LOG_NONE)))
        abort();
    for (uint32_t i = 0; i < listing.lines.count; i++)
        if (strpbrk(strings_get(&listing.texts, listing.lines.items[i].text), "\r\n"))
            abort();
    listing_clear(&listing);
    return 0;
}
