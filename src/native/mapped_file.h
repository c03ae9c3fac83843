/* Asks the kernel which file lies behind a mapping. Signal-safe. */
#pragma once
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

struct mapping_link {
    char text[80];
};

/* Its entry in map_files, which the process may read and root may open. A pid of 0 is this process. */
struct mapping_link mapping_link(pid_t pid, uint64_t low, uint64_t end);

/* A hash that identifies a version of a file. It is never 0, and does not change when the file is renamed or
 * deleted. */
uint64_t file_stamp(const struct stat *file);

/* The file_stamp of an open file, or 0. */
uint64_t open_file_stamp(int fd);

/* The stamp of the file that this process has mapped there, or 0. `loaded_as` is the loader's name for it.
 * `real_path` has PATH_MAX bytes, and gets the file's present path, or "". */
uint64_t mapped_file_stamp(uint64_t low, uint64_t end, const char *loaded_as, char *real_path);
