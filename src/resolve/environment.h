/* Copies what a recording has beside its samples into a profile: the series, the other processes, the facts
 * and the JDK's own recording. */
#pragma once
#include "resolve/raw_names.h"

/* How much has been copied. Zero it at first. */
struct environment_mark {
    uint64_t series_until, readings_until;
    uint32_t processes;
    size_t jdk_bytes;
};

/* Adds what is new, and all the facts. `epoch` turns the recording's times into times of day. The JDK's
 * recording comes only with the last piece. */
void environment_add(struct environment_mark *mark, struct raw_names *names, uint64_t epoch, bool is_last);
