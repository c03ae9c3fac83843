/* musl's loader knows a library by its file alone. So a copy that the CLI brought in, and is about to take
 * away, keeps that file open for later commands to load it by. */
#include "base/text.h"

#ifndef __GLIBC__
#include <dlfcn.h>
#include <fcntl.h>

__attribute__((constructor)) static void keep_own_file(void) {
    Dl_info own;
    if (dladdr((void *)keep_own_file, &own) &&
        (starts_with(file_name_of(own.dli_fname), "libsonde-") || starts_with(own.dli_fname, "/proc/")))
        open(own.dli_fname, O_RDONLY | O_CLOEXEC);
}
#endif
