/* Finds the file that a module was loaded from, and its debug files. A file is used only if it is proved to
 * belong to the module. Not signal-safe. */
#pragma once
#include "native/elf_file.h"

#include <sys/types.h>

enum { BINARY_NO_PROCESS = -1 };

struct binary {
    struct binary_id id;
    const char *path;
    int file;          /* borrowed, or -1. It is checked too, since it may have been written over */
    int root;          /* a folder to search as the root before our own, or -1 */
    pid_t pid;         /* which may still have it mapped: PROC_SELF, another, or BINARY_NO_PROCESS */
    uint64_t low, end; /* its first mapping there */
};

/* Caches the checksums of candidate debug files between searches. Zero-initialised is empty. */
struct checksums {
    struct {
        uint64_t stamp;
        uint32_t crc;
    } files[4];
    unsigned count;
};

/* Opens the debug file with this build id, or gives -1. The path is that of the module, and is used only in
 * messages. */
typedef int debug_file_source(const struct binary_id *id, const char *path);

/* Adds a last place to look for debug files. The agent has none. */
void binary_set_last_source(debug_file_source *source);

/* The caller closes the result of each of these. It is ELF_FILE_NONE if nothing is found. */
struct elf_file binary_open(const struct binary *binary);

/* Finds a debug file that has the named section, by build id or by the .gnu_debuglink of `own`. */
struct elf_file binary_open_debug(const struct binary *binary, const struct elf_file *own,
                                  const char *section, struct checksums *checksums);

/* Opens the file that dwz has split from `debug`, by its .gnu_debugaltlink. */
struct elf_file binary_open_supplement(const struct binary *binary, const struct elf_file *debug);
