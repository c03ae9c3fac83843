/* sonde's unwinder, for a test in C++. */
#include "native/unwind.h"

void own_walk_prepare(void);
int own_walk(const ucontext_t *context, uintptr_t *addresses, int capacity);

static struct modules *modules;

void own_walk_prepare(void) {
    peek_guard_acquire();
    modules = modules_new(store_new(64 << 20));
}

/* Each address is within its instruction, or its call. Gives their number, or -1 if the walk broke. */
int own_walk(const ucontext_t *context, uintptr_t *addresses, int capacity) {
    static char workspace[TRACE_WORKSPACE_BYTES];
    struct trace trace = {.frames = addresses, .capacity = (uint32_t)capacity, .workspace = workspace};
    struct registers registers;
    registers_from_context(&registers, context);
    const enum unwind_end end =
        unwind_native(&(struct unwinder){.modules = modules}, &(struct stack_memory){4096, UINTPTR_MAX, 0},
                      &registers, &trace);
    for (uint32_t i = 0; i < trace.depth; i++)
        addresses[i] = modules->items[raw_id(addresses[i])].low + raw_low(addresses[i]);
    return end == UNWIND_ROOT ? (int)trace.depth : -1;
}
