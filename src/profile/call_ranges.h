/* Finds what lies inside chosen calls and spans. A sample belongs to a call if it is of the same thread,
 * platform or virtual, and of the same time. */
#pragma once
#include "profile/profile.h"

/* The labels in a set that say which thread or span a row belongs to. Each is a string id, or 0. */
struct ownership {
    uint32_t process, virtual_thread, handed_as, handed_from, span;
};

struct call_range {
    uint64_t owner; /* a thread, or the work that a span has handed on */
    uint64_t start, end;
    uint32_t call; /* the caller's number for it */
};

struct call_ranges {
    const struct profile *profile;
    struct ownership *ownerships; /* by label */
    ARRAY(struct call_range) list;
    bool out_of_memory;
};

/* It borrows the profile. Call call_ranges_clear, also if out_of_memory is set. */
struct call_ranges call_ranges_new(const struct profile *profile);
void call_ranges_clear(struct call_ranges *ranges);

/* False if the interval has no thread. */
bool call_ranges_add(struct call_ranges *ranges, const struct interval *interval, uint32_t call);

/* Call after adding, and before searching. Of nested calls, it keeps only the outermost. */
void call_ranges_sort(struct call_ranges *ranges);

/* After sorting, adds what other threads did for the spans within the ranges, and sorts again. */
void call_ranges_add_handed_work(struct call_ranges *ranges);

/* Whether it begins in a range. */
bool call_ranges_hold(const struct call_ranges *ranges, const struct interval *interval);

/* Visits each part of the sample that lies in a range. A wait, or a wall sample that stands for a stretch of
 * time, is cut at the edges. */
typedef void part_visitor(const struct sample *part, uint32_t call, void *context);
void call_ranges_cut(const struct call_ranges *ranges, const struct sample *sample, enum event_id event,
                     part_visitor *visit, void *context);
