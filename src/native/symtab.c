#include "native/symtab.h"

#include "native/dynamic.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SYMBOLS_PER_READ = 2048, MAX_SYMBOLS = 1 << 26, MAX_NAME = 4096 };

/* Files are read, not mapped: a mapping faults when its file is cut short. */
static bool read_at(int fd, uint64_t position, void *to, size_t size) {
    if (fd < 0)
        peek_copy(to, position, size);
    return fd < 0 || TEMP_FAILURE_RETRY(pread(fd, to, size, (off_t)position)) == (ssize_t)size;
}

static bool find_section(struct symtab *table, int fd, uint32_t type) {
    Elf64_Ehdr header;
    if (fd < 0 || !read_at(fd, 0, &header, sizeof header))
        return false;
    for (unsigned i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section, strings;
        if (!read_at(fd, header.e_shoff + i * sizeof section, &section, sizeof section))
            return false;
        if (section.sh_type != type)
            continue;
        if (!read_at(fd, header.e_shoff + section.sh_link * sizeof strings, &strings, sizeof strings))
            return false;
        *table = (struct symtab){fd, section.sh_offset, section.sh_size / sizeof(Elf64_Sym),
                                 strings.sh_offset, strings.sh_size};
        return true;
    }
    return false;
}

static int open_for_reading(const char *path) {
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static int open_if_unchanged(const struct module *module, const char *path) {
    const int fd = open_for_reading(path);
    char head[MODULE_HEAD_BYTES];
    if (fd < 0 || (read_at(fd, 0, head, module->head_size) &&
                   module_hash_head(head, module->head_size) == module->head_hash))
        return fd;
    close(fd);
    return -1;
}

static int open_debug_file(const struct module *module) {
    char id[2 * BUILD_ID_MAX + 1] = "", path[128];
    for (size_t i = 0; i < module->build_id_size; i++)
        snprintf(id + 2 * i, 3, "%02x", module->build_id[i]);
    snprintf(path, sizeof path, "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
    return module->build_id_size ? open_for_reading(path) : -1;
}

/* The GNU hash table states no count: the last symbol ends the chain of the highest bucket. */
static uint64_t count_by_gnu_hash(uintptr_t table) {
    const uint32_t bucket_count = peek32(table), first_hashed = peek32(table + 4);
    const uintptr_t buckets = table + 16 + peek32(table + 8) * sizeof(uint64_t);
    uint64_t last = 0;
    for (uint64_t i = 0; i < bucket_count && i < MAX_SYMBOLS; i++) {
        const uint32_t first = peek32(buckets + 4 * i);
        last = first > last ? first : last;
    }
    if (last < first_hashed)
        return 0;
    const uintptr_t chains = buckets + 4 * ((uintptr_t)bucket_count - first_hashed);
    for (uint32_t hash; (hash = peek32(chains + 4 * last)) != 0 && hash % 2 == 0;)
        last++;
    return last + 1;
}

static bool find_in_memory(struct symtab *table, const struct module *module) {
    char workspace[MODULE_HEAD_BYTES];
    if (!module_is_loaded(module, workspace))
        return false;
    const uintptr_t hash = dynamic_address(module->dynamic, module->bias, DT_HASH);
    const uintptr_t gnu_hash = dynamic_address(module->dynamic, module->bias, DT_GNU_HASH);
    *table = (struct symtab){
        .fd = -1,
        .symbols = dynamic_address(module->dynamic, module->bias, DT_SYMTAB),
        .count = hash ? peek32(hash + 4) : count_by_gnu_hash(gnu_hash),
        .strings = dynamic_address(module->dynamic, module->bias, DT_STRTAB),
        .strings_size = dynamic_value(module->dynamic, DT_STRSZ),
    };
    return table->symbols != 0;
}

bool symtab_open(struct symtab *table, const struct module *module, const char *path) {
    const int file = open_if_unchanged(module, path), debug_file = open_debug_file(module);
    const bool found = find_section(table, file, SHT_SYMTAB) || find_section(table, debug_file, SHT_SYMTAB) ||
                       find_section(table, file, SHT_DYNSYM) || find_in_memory(table, module);
    if (file >= 0 && !(found && table->fd == file))
        close(file);
    if (debug_file >= 0 && !(found && table->fd == debug_file))
        close(debug_file);
    return found;
}

void symtab_close(struct symtab *table) {
    if (table->fd >= 0)
        close(table->fd);
}

void symtab_each(const struct symtab *table, void (*visit)(const Elf64_Sym *symbol, void *context),
                 void *context) {
    Elf64_Sym *batch = malloc(SYMBOLS_PER_READ * sizeof *batch);
    for (uint64_t done = 0; batch && done < table->count && done < MAX_SYMBOLS; done += SYMBOLS_PER_READ) {
        const size_t count = table->count - done < SYMBOLS_PER_READ ? table->count - done : SYMBOLS_PER_READ;
        if (!read_at(table->fd, table->symbols + done * sizeof *batch, batch, count * sizeof *batch))
            break;
        for (size_t i = 0; i < count; i++)
            if (batch[i].st_shndx != SHN_UNDEF && batch[i].st_name != 0)
                visit(&batch[i], context);
    }
    free(batch);
}

char *symtab_name(const struct symtab *table, const Elf64_Sym *symbol) {
    if (symbol->st_name >= table->strings_size)
        return NULL;
    char name[MAX_NAME];
    const uint64_t left = table->strings_size - symbol->st_name;
    const size_t size = left < sizeof name ? left : sizeof name;
    return read_at(table->fd, table->strings + symbol->st_name, name, size) ? strndup(name, size) : NULL;
}
