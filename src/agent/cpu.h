/* Each CPU's header has:
 *   system_call       makes one without the C library, and returns the kernel's own result
 *   SYSTEM_CALL_CODE  the instruction that makes a system call
 *   number_code       the first four bytes of the instruction that sets a system call's number
 *   GO_EXIT_CODE      the machine code of Go's runtime.exit
 *   write_jump        writes a jump that is no longer than GO_EXIT_CODE
 *   GO_EXIT_ENTRY     takes runtime.exit's argument, switches to the next of go_exit_stacks, and calls
 *                     go_exit_on_own_stack */
#pragma once
#ifdef __aarch64__
#include "agent/aarch64/cpu.h"
#else
#include "agent/x86_64/cpu.h"
#endif
