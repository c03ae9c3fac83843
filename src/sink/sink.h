/* Where a command's profiles and replies go: to files, over a socket, to a log or into memory. A request
 * picks its sinks when it is parsed. Not thread-safe. */
#pragma once
#include "base/error.h"
#include "profile/profile.h"

struct sink {
    /* Gets ready for the pieces of a new profile. False, or NULL, if the sink takes only whole ones. */
    bool (*begin)(struct sink *sink);
    /* Takes what the profile has gained. After a failure, the whole profile is due in the end. */
    bool (*append)(struct sink *sink, const struct profile *piece, bool is_last, struct error *error);
    /* Takes a whole profile, in place of any pieces. `more_follow` is for a loop or a period. */
    bool (*finish)(struct sink *sink, const struct profile *whole, bool more_follow, struct error *error);

    bool (*reply)(struct sink *sink, const char *text, struct error *error);
    void (*fail)(struct sink *sink, const struct error *error); /* NULL for files */
    void (*close)(struct sink *sink);                           /* may be NULL */

    /* With a window: the next piece is the last of its slice. May be NULL. */
    void (*end_slice)(struct sink *sink);

    bool pieces_make_file; /* a last piece replaces the whole profile */
    bool adds_names;       /* a CLI reads it, and adds kernel names and native lines */
    bool merges;           /* that CLI may have the samples of other processes too */
    enum { SINK_SAVED, SINK_SAVED_NO_BYTES, SINK_UNCONFIRMED } outcome; /* of the latest profile */
};
