/* Who is to write the file of a detached run. */
#pragma once
#include "base/error.h"

#include <sys/types.h>

enum outlet {
    OUTLET_TARGET,
    OUTLET_RELAY,      /* the target would not put it where the caller means */
    OUTLET_OWN_FOLDER, /* the target, in a folder of its own that the caller cannot write */
};

enum outlet outlet_choose(const char *pattern, pid_t pid);
