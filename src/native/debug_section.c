#include "native/debug_section.h"

#include "base/text.h"
#include "native/loader.h"

#include <dlfcn.h>
#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { BY_ZLIB = 1, BY_ZSTD = 2, GNU_HEADER_BYTES = 12 };

static bool unzstd(void *to, size_t size, const void *from, size_t packed_size) {
    void *library = loader_is_stuck() ? NULL : dlopen("libzstd.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return false;
    size_t (*decompress)(void *, size_t, const void *, size_t) = dlsym(library, "ZSTD_decompress");
    const bool whole = decompress && decompress(to, size, from, packed_size) == size;
    dlclose(library);
    return whole;
}

static char *unpack(Elf64_Chdr header, const char *packed, size_t packed_size, size_t limit) {
    char *content = header.ch_size <= limit ? malloc(header.ch_size + 1) : NULL;
    uLongf size = header.ch_size;
    if (content && (header.ch_type == BY_ZLIB
                        ? uncompress((Bytef *)content, &size, (const Bytef *)packed, packed_size) == Z_OK &&
                              size == header.ch_size
                        : header.ch_type == BY_ZSTD && unzstd(content, size, packed, packed_size)))
        return content;
    free(content);
    return NULL;
}

char *debug_section_read(const struct elf_file *file, const char *name, size_t limit, size_t *size) {
    const Elf64_Shdr *section = elf_section_named(file, name);
    char *stored = elf_section_read(file, section, limit);
    const bool is_gnu = starts_with(name, ".zdebug");
    *size = stored ? section->sh_size : 0;
    if (!stored || !(is_gnu || section->sh_flags & SHF_COMPRESSED))
        return stored;
    Elf64_Chdr header = {0};
    const size_t header_size = is_gnu ? GNU_HEADER_BYTES : sizeof header;
    if (*size >= header_size && is_gnu) { /* "ZLIB", and the size */
        memcpy(&header.ch_size, stored + GNU_HEADER_BYTES - sizeof header.ch_size, sizeof header.ch_size);
        header = (Elf64_Chdr){.ch_type = BY_ZLIB, .ch_size = be64toh(header.ch_size)};
    } else if (*size >= header_size) {
        memcpy(&header, stored, sizeof header);
    }
    char *content = header.ch_type ? unpack(header, stored + header_size, *size - header_size, limit) : NULL;
    *size = content ? header.ch_size : 0;
    free(stored);
    return content;
}
