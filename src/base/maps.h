/* The mappings of a process, as /proc lists them. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

struct mapping {
    uint64_t low, high, offset, inode;
    const char *path; /* or a word in brackets, or empty */
    bool is_code;
};

struct maps {
    FILE *in;
    char *line;
    size_t capacity;
};

/* Sets errno on failure, and then there is no mapping. Call maps_close either way. */
bool maps_open(struct maps *maps, pid_t pid);
void maps_close(struct maps *maps);

/* From the lowest. Its path lasts until the next call. */
bool maps_next(struct maps *maps, struct mapping *mapping);

/* Without the kernel's mark of a file that has been deleted. */
size_t mapping_path_size(const char *path);
