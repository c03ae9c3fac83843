#include "converter/common_time.h"

#include "base/clock.h"
#include "converter/readers.h"

#include <stdlib.h>

/* perf and V8 count from boot, so their times are far smaller than times since the epoch. */
static bool is_date(uint64_t time) {
    return time > 1000000000 * SECOND;
}

static bool is_relative(struct time_bound bound) {
    return bound.kind && bound.kind != TIME_BOUND_FIXED;
}

static struct time_bound fixed(struct time_bound bound, struct profile_times span) {
    return bound.kind ? (struct time_bound){TIME_BOUND_FIXED, time_bound_within(bound, span, 0)} : bound;
}

static bool cover_input(const struct conversion *conversion, const char *path, FILE *copy_or_null,
                        struct profile_times *whole, struct error *error) {
    struct conversion quiet = *conversion;
    quiet.options.log_level = LOG_NONE;
    struct loader loader;
    bool done = loader_init(&loader, &quiet, error);
    loader.only_span = true;
    done = done && read_copy(path, copy_or_null, &loader, error);
    if (done && loader.span.start && whole->start && is_date(loader.span.start) != is_date(whole->start))
        done =
            fail(error,
                 "%s and the inputs before it have no common time for --from and --to: one clock counts from "
                 "the start of a machine, and the other gives dates",
                 path);
    if (done && loader.span.start)
        times_cover(whole, loader.span);
    loader_clear(&loader);
    return done;
}

bool common_time_find(struct common_time *common, const struct conversion *conversion,
                      const char *const *paths, uint32_t count, struct error *error) {
    *common = (struct common_time){.conversion = *conversion};
    if (count < 2 || !(is_relative(conversion->from) || is_relative(conversion->to)))
        return true;
    common->copies = calloc(count, sizeof(FILE *));
    if (!common->copies)
        return fail_memory(error);
    common->count = count;
    struct profile_times whole = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (input_is_pipe(paths[i]))
            common->copies[i] = input_copy(paths[i], error);
        if ((input_is_pipe(paths[i]) && !common->copies[i]) ||
            !cover_input(conversion, paths[i], common->copies[i], &whole, error))
            return false;
    }
    common->conversion.from = fixed(conversion->from, whole);
    common->conversion.to = fixed(conversion->to, whole);
    return true;
}

void common_time_clear(struct common_time *common) {
    for (uint32_t i = 0; i < common->count; i++)
        if (common->copies[i])
            fclose(common->copies[i]);
    free(common->copies);
}
