#include "cli/counters.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 2 << 20, FIRST_ENTRY_AT = 24 };

struct entry {
    uint32_t size, name_offset, length;
    uint8_t type, flags, unit, variability;
    uint32_t data_offset;
};

char *counter_text_in(const char *bytes, size_t size, const char *name) {
    uint32_t first = 0;
    if (size >= FIRST_ENTRY_AT + sizeof first)
        memcpy(&first, bytes + FIRST_ENTRY_AT, sizeof first);
    struct entry entry;
    const size_t name_size = strlen(name) + 1;
    for (size_t at = first; at && at + sizeof entry <= size; at += entry.size) {
        memcpy(&entry, bytes + at, sizeof entry);
        if (entry.size < sizeof entry || entry.size > size - at)
            break;
        if (entry.name_offset + name_size <= entry.size && entry.data_offset < entry.size &&
            memcmp(bytes + at + entry.name_offset, name, name_size) == 0)
            return strndup(bytes + at + entry.data_offset, entry.size - entry.data_offset);
    }
    return NULL;
}

char *counter_text(const struct process *process, const char *name) {
    char *path = *process->counters_path ? process_path(process, process->counters_path) : NULL;
    const int fd = path ? open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;
    free(path);
    if (fd < 0)
        return NULL;
    char *bytes = malloc(MAX_FILE_BYTES);
    const ssize_t size = bytes ? read(fd, bytes, MAX_FILE_BYTES) : 0;
    char *text = size > 0 ? counter_text_in(bytes, (size_t)size, name) : NULL;
    free(bytes);
    close(fd);
    return text;
}
