/* An nmethod's debug information: records (HotSpot's PcDescs) that give pieces of its code a scope, which is
 * a place in a method that may be inlined into another scope. Signal-safe; needs the peek guard. */
#pragma once
#include "jvm/blob.h"

enum { MAX_INLINE_DEPTH = 256 };

/* In the order of their offsets in the code. Each covers the code that ends at its offset. */
struct records {
    const struct layout *layout;
    uintptr_t first;
    uint32_t count;
};

struct records records_of(const struct layout *layout, uintptr_t nmethod);

/* Returns the index of the first record whose offset is at least this one, or else the count. */
uint32_t records_find(const struct records *records, int32_t offset);

static inline int32_t record_offset(const struct records *records, uint32_t index) {
    return (int32_t)peek32(records->first + index * records->layout->pc_desc_size +
                           records->layout->pc_desc_pc.place);
}

/* 0 for the records that stand before and after the code, and past the count. */
static inline uint32_t record_scope(const struct records *records, uint32_t index) {
    return index < records->count ? peek32(records->first + index * records->layout->pc_desc_size +
                                           records->layout->pc_desc_scope.place)
                                  : 0;
}

/* The record that counts for the code of this one: itself, or a later one if C2 has overwritten its scope. */
uint32_t record_that_counts(const struct records *records, const struct blob *blob, uint32_t index);

/* How many of the records are those of calls and polls, which every nmethod has. */
uint32_t records_at_safepoints(const struct layout *layout, uintptr_t nmethod);

/* Whether the nmethod has only those records, as when it was compiled without DebugNonSafepoints. */
bool records_are_coarse(const struct records *records, uintptr_t nmethod);

struct scope {
    uint32_t caller; /* 0 in the compiled method itself */
    uintptr_t method;
    int32_t bci; /* negative for the method's entry */
};

struct scope scope_read(const struct layout *layout, uintptr_t nmethod, uint32_t scope);

/* Whether it belongs to the record of a call or a poll. */
bool scope_is_at_safepoint(const struct layout *layout, uintptr_t nmethod, uint32_t scope);

/* Whether C2 has given this scope to instructions that have none of their own. Its time is proportional to
 * the number of records. */
bool scope_is_default(const struct layout *layout, uintptr_t nmethod, uint32_t scope);
