/* What kind of program the library has been preloaded into. Call before the program's own code runs. */
#pragma once
#include <stdbool.h>

/* Looks a symbol up in the whole process, and leaves no error for the program's dlerror. NULL if absent. */
void *program_symbol(const char *name);

/* Returns why the agent cannot run safely in it, as a clause that begins with "which", or NULL. */
const char *program_obstacle(void);

/* Whether the executable seems to have instructions of its own that change a signal's action or install a
 * seccomp filter. An executable with over 4 MB of code is not searched, since that would delay its start. */
bool program_bypasses_libc(void);

/* Go makes its own system calls, but with cgo it installs its handlers through the C library. */
bool program_is_go_with_cgo(void);

/* Makes Go's runtime end the process through _exit. */
void program_redirect_go_exit(void);
