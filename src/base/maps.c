#include "base/maps.h"

#include "base/own_stream.h"
#include "base/proc.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>

bool maps_open(struct maps *maps, pid_t pid) {
    *maps = (struct maps){.in = own_stream_reading(open(proc_path(pid, "maps").text, O_RDONLY | O_CLOEXEC))};
    return maps->in != NULL;
}

void maps_close(struct maps *maps) {
    if (maps->in)
        fclose(maps->in);
    free(maps->line);
}

/* LOW-HIGH rwxp OFFSET DEVICE INODE PATH */
bool maps_next(struct maps *maps, struct mapping *mapping) {
    const ssize_t size = maps->in ? getline(&maps->line, &maps->capacity, maps->in) : 0;
    if (size <= 0 || maps->line[size - 1] != '\n')
        return false;
    maps->line[size - 1] = '\0';
    char *at;
    mapping->low = strtoull(maps->line, &at, 16);
    mapping->high = strtoull(at + 1, &at, 16);
    mapping->is_code = at[strlen(" rw")] == 'x';
    mapping->offset = strtoull(at + strlen(" rwxp "), &at, 16);
    mapping->inode = strtoull(strchr(at + 1, ' '), &at, 10);
    mapping->path = at + strspn(at, " ");
    return true;
}

size_t mapping_path_size(const char *path) {
    static const char mark[] = " (deleted)";
    return strlen(path) - (ends_with(path, mark) ? strlen(mark) : 0);
}
