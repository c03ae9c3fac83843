#include "format/memory_summary.h"

#include "analysis/memory.h"
#include "base/clock.h"

static double megabytes(uint64_t bytes) {
    return (double)bytes / (1 << 20);
}

bool summarise_growth(const struct profile *profile, uint32_t event, struct writer *out) {
    struct growing_places places;
    const bool complete = growing_places_find(&places, profile, event);
    for (uint32_t i = 0; i < places.count; i++)
        writer_printf(out, "Still growing by %.3g MB/s: %s\n", places.items[i].bytes_per_second / (1 << 20),
                      places.items[i].text);
    return complete;
}

static void write_sizes(const char *caption, uint64_t first, uint64_t last, struct writer *out) {
    if (first || last)
        writer_printf(out, "  %-14.14s %8.1f to %8.1f\n", caption, megabytes(first), megabytes(last));
}

void summarise_resident_size(const struct profile *profile, struct writer *out) {
    enum { MOST_KINDS = 16, LEAST_PEAK = 8 << 20 };
    const struct resident_sizes sizes = resident_sizes_find(profile);
    const struct resident_size first = sizes.first, peak = sizes.peak, last = sizes.last;
    if (!peak.points)
        return;
    writer_add_text(out, "Resident MB");
    if (sizes.has_others)
        writer_printf(out, " of the largest process, %.100s",
                      profile_text(profile, profile->labels.items[peak.points->labels].value));
    writer_add_text(out, ", from the start to the end:\n");
    for (uint32_t i = 0; i < first.count && i < last.count && i < MOST_KINDS; i++)
        write_sizes(profile_text(profile, last.points[i].name) + strlen(SERIES_RSS), first.points[i].value,
                    last.points[i].value, out);
    write_sizes("in all", first.bytes, last.bytes, out);
    if (peak.points != first.points && peak.bytes - last.bytes > last.bytes / 4 + LEAST_PEAK)
        writer_printf(
            out, "It peaked at %.1f MB after %.1f s. To see that memory, end the run sooner, as with -d\n",
            megabytes(peak.bytes), (double)(peak.points->time - first.points->time) / SECOND);
    if (sizes.limit)
        writer_printf(out, "The cgroup's limit is %.1f MB\n", megabytes(sizes.limit));
}
