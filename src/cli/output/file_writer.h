/* Decides who writes the file of a detached run. */
#pragma once
#include <sys/types.h>

enum file_writer {
    WRITTEN_BY_TARGET,
    WRITTEN_BY_RELAY,          /* the target would not put it where the caller means */
    WRITTEN_IN_TARGETS_FOLDER, /* the target, in a folder of its own that the caller cannot write */
};

enum file_writer choose_file_writer(const char *pattern, pid_t pid);
