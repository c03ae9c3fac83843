#include "jvm/fast_refill.h"

const char fast_refill_hidden_objects[] = "Allocations";

/* Does nothing: on AArch64, the instruction that holds the length must not be changed while a thread may be
 * running it. */
void fast_refill_allow_arrays(const struct hotspot *vm, bool allowed) {
    (void)vm, (void)allowed;
}
