/* The agent's stdio on musl, where the linker sends these functions' calls here. musl lists every stream, and
 * keeps its lock across a fork: the program's fflush(NULL) would write our buffers to its own descriptors,
 * and a child's exit would wait for ever. A stream from here must reach no other function of libc. */
#pragma once
#include <stdio.h>

/* The Makefile reads the names from these lines. */
#define WRAPPER(name) __typeof__(name) wrap_##name __asm__("__wrap_" #name)
WRAPPER(fopencookie);
WRAPPER(fclose);
WRAPPER(ferror);
WRAPPER(fflush);
WRAPPER(fwrite);
WRAPPER(fputs);
WRAPPER(fputc);
WRAPPER(vfprintf);
WRAPPER(fprintf);
WRAPPER(fread);
WRAPPER(fgets);
WRAPPER(getline);

#define ORIGINAL(name) __typeof__(name) libc_##name __asm__("__real_" #name)
ORIGINAL(ferror);
ORIGINAL(fflush);
ORIGINAL(fwrite);
