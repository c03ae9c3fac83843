#include "native/elf_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_NAMES_BYTES = 1 << 20, MAX_NOTES_BYTES = 4096 };

static bool holds(const struct elf_file *file, uint64_t position, uint64_t size) {
    return position <= file->size && size <= file->size - position;
}

bool elf_file_read(const struct elf_file *file, uint64_t position, void *to, size_t size) {
    if (!holds(file, position, size))
        return false;
    if (file->image)
        memcpy(to, file->image + position, size);
    return file->image || TEMP_FAILURE_RETRY(pread(file->fd, to, size, (off_t)position)) == (ssize_t)size;
}

static struct elf_file with_sections(struct elf_file file) {
    Elf64_Ehdr header;
    if (!elf_file_read(&file, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_CLASS] != ELFCLASS64 || !header.e_shnum)
        return file;
    const size_t size = header.e_shnum * sizeof *file.sections;
    file.machine = header.e_machine;
    file.sections = malloc(size);
    if (file.sections && elf_file_read(&file, header.e_shoff, file.sections, size))
        file.section_count = header.e_shnum;
    const Elf64_Shdr *names = elf_section_at(&file, header.e_shstrndx);
    file.names = elf_section_read(&file, names, MAX_NAMES_BYTES);
    file.names_size = file.names ? names->sh_size : 0;
    return file;
}

struct elf_file elf_file_open(int fd) {
    struct stat status;
    const bool is_open = fd >= 0 && fstat(fd, &status) == 0;
    return with_sections((struct elf_file){.fd = fd, .size = is_open ? (uint64_t)status.st_size : 0});
}

struct elf_file elf_file_in_memory(const void *image, size_t size) {
    return with_sections((struct elf_file){.fd = -1, .image = image, .size = size});
}

void elf_file_close(struct elf_file *file) {
    if (file->fd >= 0)
        close(file->fd);
    free(file->sections);
    free(file->names);
    *file = ELF_FILE_NONE;
}

const Elf64_Shdr *elf_section_at(const struct elf_file *file, uint32_t index) {
    if (!file->sections || index >= file->section_count)
        return NULL;
    const Elf64_Shdr *section = &file->sections[index];
    return section->sh_type != SHT_NOBITS && holds(file, section->sh_offset, section->sh_size) ? section
                                                                                               : NULL;
}

const char *elf_section_name(const struct elf_file *file, const Elf64_Shdr *section) {
    return section->sh_name < file->names_size ? file->names + section->sh_name : "";
}

const Elf64_Shdr *elf_section_named(const struct elf_file *file, const char *name) {
    for (uint32_t i = 0; i < file->section_count; i++)
        if (strcmp(elf_section_name(file, &file->sections[i]), name) == 0)
            return elf_section_at(file, i);
    return NULL;
}

const Elf64_Shdr *elf_section_of_type(const struct elf_file *file, uint32_t type) {
    for (uint32_t i = 0; i < file->section_count; i++)
        if (file->sections[i].sh_type == type)
            return elf_section_at(file, i);
    return NULL;
}

char *elf_section_read(const struct elf_file *file, const Elf64_Shdr *section_or_null, size_t limit) {
    const Elf64_Shdr *section = section_or_null;
    char *content = section && section->sh_size <= limit ? calloc(section->sh_size + 1, 1) : NULL;
    if (content && elf_file_read(file, section->sh_offset, content, section->sh_size))
        return content;
    free(content);
    return NULL;
}

static bool find_in_notes(const char *notes, size_t size, struct binary_id *id) {
    Elf64_Nhdr note;
    for (size_t at = 0; at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        const size_t name = at + sizeof note, content = name + ((note.n_namesz + 3UL) & ~3UL);
        if (note.n_type == NT_GNU_BUILD_ID && content + note.n_descsz <= size &&
            strcmp(notes + name, "GNU") == 0 && note.n_descsz && note.n_descsz <= BUILD_ID_MAX) {
            id->build_id_size = note.n_descsz;
            memcpy(id->build_id, notes + content, note.n_descsz);
            return true;
        }
        at = content + ((note.n_descsz + 3UL) & ~3UL);
    }
    return false;
}

bool elf_build_id(const struct elf_file *file, struct binary_id *id) {
    bool found = false;
    for (uint32_t i = 0; i < file->section_count && !found; i++) {
        const Elf64_Shdr *section = file->sections[i].sh_type == SHT_NOTE ? elf_section_at(file, i) : NULL;
        char *notes = elf_section_read(file, section, MAX_NOTES_BYTES);
        found = notes && find_in_notes(notes, section->sh_size, id);
        free(notes);
    }
    return found;
}
