/* On JDK 8, with a collector whose eden is one piece, C1's stubs take a new TLAB without calling the JVM, so
 * that nothing can see it. Needs the peek guard. */
#pragma once
#include "jvm/hotspot.h"
#include "jvm/layout.h"

static inline bool fast_refill_hides_instances(const struct hotspot *vm) {
    const struct layout *layout = &vm->layout;
    return layout->release == 8 && flag_is_on(layout, "FastTLABRefill", false) &&
           !flag_is_on(layout, "UseG1GC", false);
}

/* Names the allocations that still cannot be seen, for a message. */
extern const char fast_refill_hidden_objects[];

/* The array stubs call the JVM for arrays above a certain length. This sets that length to 0, or restores it.
 * It works only on x86-64. */
void fast_refill_allow_arrays(const struct hotspot *vm, bool allowed);
