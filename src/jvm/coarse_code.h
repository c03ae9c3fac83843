/* Finds the inlined methods from the records at safepoints alone, for code whose other records are missing or
 * false. Signal-safe; needs the peek guard. */
#pragma once
#include "jvm/debug_info.h"

struct shared_scope {
    uint32_t scope; /* 0 if only the compiled method is sure */
    bool same_bci;  /* if false, only the method and its callers are certain */
};

/* The inlined methods in coarse code, for the instruction that ends at `offset` or reaches past it. The
 * nearest record often belongs to another inlined method, so only what holds on both sides counts. */
struct shared_scope coarse_scope(const struct hotspot *vm, const struct blob *blob,
                                 const struct records *records, int32_t offset);

/* C2 renumbers the nodes of a large method. Without the fix for JDK-8201516 it leaves their scopes at the old
 * numbers, so that the records between safepoints name arbitrary inlined methods. */
static inline bool jvm_may_misplace_records(const struct layout *layout) {
    return layout->release == 11   ? layout->update < 21
           : layout->release == 17 ? layout->update < 8
                                   : layout->release < 21;
}

/* Whether that has happened to this nmethod. Slow. */
bool records_are_misplaced(const struct hotspot *vm, const struct blob *blob);
