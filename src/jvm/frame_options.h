/* The frames that options add to a stack, or leave out. All but find_compilers are signal-safe. Needs the
 * peek guard. */
#pragma once
#include "jvm/walk.h"

/* Sets the walker's `compilers`. They stay empty if libjvm has no symbols. */
void find_compilers(struct walker *walker);

/* Inserts the method being compiled on top of the compiler's function, if the trace has that function. */
void insert_compiled_method(const struct walker *walker, uintptr_t thread, struct trace *trace);

/* Pushes the receiver's class, for a thread that was interrupted in a vtable or itable stub. */
void push_receiver(const struct walker *walker, const struct registers *registers, struct trace *trace);

void push_address(const struct walker *walker, uintptr_t pc, struct trace *trace);

/* Drops the JVM's own frames, among those from `first` on. */
void drop_frames_of_jvm(const struct walker *walker, struct trace *trace, uint32_t first);
