/* On JDK 8, with a collector whose eden is one piece, C1's stubs take a new TLAB without calling the JVM, so
 * that nothing can see it. Needs the peek guard. */
#pragma once
#include "jvm/hotspot.h"

bool fast_refill_hides_instances(const struct hotspot *vm);

/* The array stubs leave arrays past a length to the JVM. This sets that length to 0, or back. */
void fast_refill_allow_arrays(const struct hotspot *vm, bool allowed);
