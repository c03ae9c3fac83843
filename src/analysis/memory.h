/* Where memory keeps growing, and how the resident size has changed. */
#pragma once
#include "profile/profile.h"

enum { MOST_GROWING_PLACES = 3 };

struct growing_places {
    struct growing_place {
        char text[384];
        uint64_t steady; /* the lesser of its gains in the last two quarters of the run */
        double bytes_per_second;
    } items[MOST_GROWING_PLACES]; /* the steadiest first */
    uint32_t count;
    uint64_t held; /* by the whole event */
};

/* For an event whose samples are memory that is held. False when memory runs out. */
bool growing_places_find(struct growing_places *found, const struct profile *profile, uint32_t event);

/* The whole size of one process at one time. Its points for the kinds lie together. */
struct resident_size {
    const struct series_point *points;
    uint32_t count;
    uint64_t bytes;
};

/* Of the largest process. Processes share pages and come at different times, so their sizes cannot be added
 * up. */
struct resident_sizes {
    struct resident_size first, peak, last; /* they have no points if the profile has none */
    uint64_t limit;                         /* the cgroup's, or 0 */
    bool has_others;
};
struct resident_sizes resident_sizes_find(const struct profile *profile);
