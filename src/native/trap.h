/* Takes control at the start of a function. One instruction is replaced by one store, so no thread can be in
 * the middle of it. It raises SIGILL, which the JVM keeps unblocked on all its threads. A breakpoint would
 * kill one that has blocked SIGTRAP. Each CPU's header has:
 * - trap_site: the instruction to replace, at which the arguments are still in their registers;
 * - trap_can_displace: whether it is one that trap_resume can stand in for;
 * - trap_resume: does to the handler's context what that instruction would have done. */
#pragma once
#ifdef __aarch64__
#include "native/aarch64/trap.h"
#else
#include "native/x86_64/trap.h"
#endif
