/* The sections of a 64-bit ELF file, which may be corrupt. It is read, not mapped: a mapping faults when its
 * file is cut short. */
#pragma once
#include "base/binary_id.h"

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

/* ELF_FILE_NONE has no sections, and can be read and closed like any other. */
struct elf_file {
    int fd;
    const uint8_t *image; /* borrowed, in place of a descriptor */
    uint64_t size;
    uint16_t machine, section_count;
    Elf64_Shdr *sections;
    char *names;
    size_t names_size;
};
#define ELF_FILE_NONE ((struct elf_file){.fd = -1})

/* Takes the descriptor, which may be -1. */
struct elf_file elf_file_open(int fd);
struct elf_file elf_file_in_memory(const void *image, size_t size);
void elf_file_close(struct elf_file *file);

bool elf_file_read(const struct elf_file *file, uint64_t position, void *to, size_t size);

/* Each gives NULL unless the section's content lies within the file. */
const Elf64_Shdr *elf_section_at(const struct elf_file *file, uint32_t index);
const Elf64_Shdr *elf_section_named(const struct elf_file *file, const char *name);
const Elf64_Shdr *elf_section_of_type(const struct elf_file *file, uint32_t type);

const char *elf_section_name(const struct elf_file *file, const Elf64_Shdr *section);

/* The content and a NUL, for the caller to free. NULL if there is no section, or it is over the limit. */
char *elf_section_read(const struct elf_file *file, const Elf64_Shdr *section_or_null, size_t limit);

/* Sets the build id alone. False if the file has none. */
bool elf_build_id(const struct elf_file *file, struct binary_id *id);
