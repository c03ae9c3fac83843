#include "jvm/fast_refill.h"

const char fast_refill_hidden_objects[] = "Allocations";

/* The architecture does not let the instruction that holds the length change under a running thread. */
void fast_refill_allow_arrays(const struct hotspot *vm, bool allowed) {
    (void)vm, (void)allowed;
}
