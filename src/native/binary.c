#include "native/binary.h"

#include "base/rootfs.h"
#include "base/text.h"
#include "native/mapped_file.h"
#include "native/modules.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_FOLDER "/usr/lib/debug"
enum { CHECKSUM_BYTES_PER_READ = 1 << 16 };

/* Opening a device or a pipe can have side effects, so the file's type is checked first. */
static int open_regular(const char *path) {
    struct stat file;
    const int place = open(path, O_PATH | O_CLOEXEC);
    if (place < 0)
        return -1;
    const int fd = fstat(place, &file) == 0 && S_ISREG(file.st_mode)
                       ? open(descriptor_path(place, NULL).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                       : -1;
    close(place);
    return fd;
}

struct search {
    const struct binary_id *id;
    const char *section; /* that a debug file must have */
    uint32_t crc;
    struct checksums *checksums; /* NULL unless the CRC is known */
    int root;
    bool (*fits)(const struct search *search, const struct elf_file *file);
    struct elf_file found;
};

static void try_file(struct search *search, int fd) {
    search->found = elf_file_open(fd);
    if (fd >= 0 && !search->fits(search, &search->found))
        elf_file_close(&search->found);
}

static void try_here(struct search *search, const char *path) {
    if (search->found.fd < 0)
        try_file(search, open_regular(path));
}

static void try_path(struct search *search, const char *path) {
    if (search->found.fd < 0 && search->root >= 0)
        try_file(search, rootfs_read(search->root, path));
    try_here(search, path);
}

/* `name` is taken from the folder of `beside`, with `prefix` before that and `inner` after it. */
static void try_beside(struct search *search, const char *prefix, const char *beside, const char *inner,
                       const char *name) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s%.*s%s%s", prefix, (int)(file_name_of(beside) - beside), beside, inner,
                 name) < (int)sizeof path)
        try_path(search, path);
}

static void try_build_id(struct search *search) {
    char id[2 * BUILD_ID_MAX + 1] = "", path[128];
    for (size_t i = 0; i < search->id->build_id_size; i++)
        snprintf(id + 2 * i, 3, "%02x", search->id->build_id[i]);
    snprintf(path, sizeof path, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2);
    if (*id)
        try_path(search, path);
}

static debug_file_source *last_source;

void binary_set_last_source(debug_file_source *source) {
    last_source = source;
}

static void try_last_source(struct search *search, const char *path) {
    if (search->found.fd < 0 && last_source && search->id->build_id_size)
        try_file(search, last_source(search->id, path));
}

static bool same_build(const struct binary_id *one, const struct binary_id *other) {
    return one->build_id_size == other->build_id_size &&
           memcmp(one->build_id, other->build_id, one->build_id_size) == 0;
}

static bool is_the_file(const struct search *search, const struct elf_file *file) {
    const struct binary_id *id = search->id;
    struct binary_id its;
    if (id->build_id_size && elf_build_id(file, &its))
        return same_build(id, &its);
    char head[MODULE_HEAD_BYTES];
    return id->stamp && open_file_stamp(file->fd) == id->stamp && id->head_size <= sizeof head &&
           elf_file_read(file, 0, head, id->head_size) &&
           module_hash_head(head, id->head_size) == id->head_hash;
}

struct elf_file binary_open(const struct binary *binary) {
    struct search search = {
        .id = &binary->id, .root = binary->root, .fits = is_the_file, .found = ELF_FILE_NONE};
    if (binary->file >= 0)
        try_file(&search, fcntl(binary->file, F_DUPFD_CLOEXEC, 0));
    if (binary->pid != BINARY_NO_PROCESS)
        try_here(&search, mapping_link(binary->pid, binary->low, binary->end).text);
    try_path(&search, binary->path);
    if (search.found.fd >= 0 || binary->pid == BINARY_NO_PROCESS)
        return search.found;
    /* Without root, we can still reach a file that was renamed, and the executable. */
    char renamed[PATH_MAX] = "";
    if (readlink(mapping_link(binary->pid, binary->low, binary->end).text, renamed, sizeof renamed - 1) > 0)
        try_path(&search, renamed);
    try_here(&search, proc_path(binary->pid, "exe").text);
    return search.found;
}

static bool has_checksum(const struct elf_file *file, uint32_t crc, struct checksums *known) {
    const uint64_t stamp = open_file_stamp(file->fd);
    for (size_t i = 0; i < COUNT_OF(known->files); i++)
        if (stamp && known->files[i].stamp == stamp)
            return known->files[i].crc == crc;
    uint8_t *piece = malloc(CHECKSUM_BYTES_PER_READ);
    uLong sum = 0;
    bool whole = piece != NULL;
    for (uint64_t at = 0; whole && at < file->size; at += CHECKSUM_BYTES_PER_READ) {
        const size_t size =
            file->size - at < CHECKSUM_BYTES_PER_READ ? file->size - at : CHECKSUM_BYTES_PER_READ;
        whole = elf_file_read(file, at, piece, size);
        sum = whole ? crc32(sum, piece, (uInt)size) : 0;
    }
    free(piece);
    const size_t slot = known->count++ % COUNT_OF(known->files);
    known->files[slot].stamp = whole ? stamp : 0;
    known->files[slot].crc = (uint32_t)sum;
    return whole && sum == crc;
}

static bool is_its_debug_file(const struct search *search, const struct elf_file *file) {
    struct binary_id its;
    if (search->section && !elf_section_named(file, search->section))
        return false;
    if (search->id->build_id_size && elf_build_id(file, &its))
        return same_build(search->id, &its);
    return search->checksums && has_checksum(file, search->crc, search->checksums);
}

struct elf_file binary_open_debug(const struct binary *binary, const struct elf_file *own,
                                  const char *section, struct checksums *checksums) {
    struct search search = {.id = &binary->id,
                            .section = section,
                            .root = binary->root,
                            .fits = is_its_debug_file,
                            .found = ELF_FILE_NONE};
    try_build_id(&search);
    /* A file name, padded to four bytes, and a CRC. */
    const Elf64_Shdr *link = elf_section_named(own, ".gnu_debuglink");
    char *name = elf_section_read(own, link, PATH_MAX);
    const size_t crc_at = name ? (strlen(name) + 4) & ~3UL : 0;
    if (name && crc_at + sizeof search.crc <= link->sh_size && !strchr(name, '/')) {
        memcpy(&search.crc, name + crc_at, sizeof search.crc);
        search.checksums = checksums;
        try_beside(&search, "", binary->path, "", name);
        try_beside(&search, "", binary->path, ".debug/", name);
        try_beside(&search, DEBUG_FOLDER, binary->path, "", name);
    }
    free(name);
    try_last_source(&search, binary->path);
    return search.found;
}

struct elf_file binary_open_supplement(const struct binary *binary, const struct elf_file *debug) {
    struct binary_id id = {0};
    struct search search = {
        .id = &id, .root = binary->root, .fits = is_its_debug_file, .found = ELF_FILE_NONE};
    /* A path, which may be relative to the debug file, and a build id. */
    const Elf64_Shdr *link = elf_section_named(debug, ".gnu_debugaltlink");
    char *path = elf_section_read(debug, link, PATH_MAX), own_path[PATH_MAX] = "";
    const size_t id_at = path ? strlen(path) + 1 : 0;
    if (path && id_at < link->sh_size && link->sh_size - id_at <= BUILD_ID_MAX) {
        id.build_id_size = (uint32_t)(link->sh_size - id_at);
        memcpy(id.build_id, path + id_at, id.build_id_size);
        try_build_id(&search);
        if (*path == '/' ||
            readlink(descriptor_path(debug->fd, NULL).text, own_path, sizeof own_path - 1) > 0)
            try_beside(&search, "", own_path, "", path);
        try_last_source(&search, path);
    }
    free(path);
    return search.found;
}
