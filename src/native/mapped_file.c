#include "native/mapped_file.h"

#include <limits.h>
#include <stdbool.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static char *put_text(char *at, const char *text) {
    while (*text)
        *at++ = *text++;
    return at;
}

static char *put_number(char *at, uint64_t number, unsigned base) {
    if (number >= base)
        at = put_number(at, number / base, base);
    *at = "0123456789abcdef"[number % base];
    return at + 1;
}

struct mapping_link mapping_link(pid_t pid, uint64_t low, uint64_t end) {
    struct mapping_link link = {""};
    char *at = put_text(link.text, "/proc/");
    at = pid ? put_number(at, (uint32_t)pid, 10) : put_text(at, "self");
    put_number(put_text(put_number(put_text(at, "/map_files/"), low, 16), "-"), end, 16);
    return link;
}

uint64_t file_stamp(const struct stat *file) {
    const uint64_t parts[] = {file->st_ino, (uint64_t)file->st_size, (uint64_t)file->st_mtim.tv_sec,
                              (uint64_t)file->st_mtim.tv_nsec};
    return XXH3_64bits(parts, sizeof parts) | 1;
}

uint64_t open_file_stamp(int fd) {
    struct stat file;
    return fstat(fd, &file) == 0 ? file_stamp(&file) : 0;
}

uint64_t mapped_file_stamp(uint64_t low, uint64_t end, const char *loaded_as, char *real_path) {
    const struct mapping_link link = mapping_link(0, low, end);
    const ssize_t size = readlink(link.text, real_path, PATH_MAX - 1);
    real_path[size > 0 ? size : 0] = '\0';
    struct stat file;
    if (stat(real_path, &file) == 0)
        return file_stamp(&file);
    /* The loader's name may now refer to a newer file, unless it is a link in /proc to the deleted file
     * itself. */
    *real_path = '\0';
    const bool reached =
        stat(link.text, &file) == 0 || (stat(loaded_as, &file) == 0 && (size <= 0 || file.st_nlink == 0));
    return reached ? file_stamp(&file) : 0;
}
