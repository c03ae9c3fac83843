#include "cli/target/handler_setter.h"

#include "base/proc.h"
#include "base/rootfs.h"
#include "base/text.h"
#include "native/symtab.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SETTERS "sigaction __sigaction signal __sysv_signal sysv_signal bsd_signal ssignal sigset sigvec"

enum { MAX_TABLE_BYTES = 64 << 20 };

static bool imports_setter(const struct elf_file *file) {
    const struct symtab table = symtab_in_file(file, SHT_DYNSYM);
    Elf64_Sym *symbols =
        (Elf64_Sym *)elf_section_read(file, elf_section_of_type(file, SHT_DYNSYM), MAX_TABLE_BYTES);
    bool may = !symbols || !table.count;
    for (uint64_t i = 0; i < table.count && !may; i++) {
        char *name = symbols[i].st_shndx == SHN_UNDEF ? symtab_name(&table, &symbols[i]) : NULL;
        may = name && list_has_word(SETTERS, name);
        free(name);
    }
    free(symbols);
    return may;
}

/* libjvm lies in a folder of its own, within that of the JDK's other libraries. */
static void find_jdk_libraries(pid_t pid, char folder[PATH_MAX]) {
    struct maps maps;
    maps_open(&maps, pid);
    *folder = '\0';
    for (struct mapping mapping; !*folder && maps_next(&maps, &mapping);) {
        const char *name = file_name_of(mapping.path);
        const char *slash = starts_with(name, "libjvm.so") && name > mapping.path
                                ? memrchr(mapping.path, '/', (size_t)(name - 1 - mapping.path))
                                : NULL;
        if (slash)
            snprintf(folder, PATH_MAX, "%.*s", (int)(slash + 1 - mapping.path), mapping.path);
    }
    maps_close(&maps);
}

static bool may_set_handlers(const struct process *process, int root, const char *jdk_libraries,
                             const char *path) {
    const char *name = file_name_of(path);
    /* The JDK loads this when Java code looks up a function of the C library, to call it directly. */
    if (starts_with(name, "libsyslookup.so"))
        return true;
    if ((*jdk_libraries && starts_with(path, jdk_libraries)) || starts_with(name, "libsonde"))
        return false;
    struct elf_file file = elf_file_open(rootfs_read(root, process_inner_path(process, path)));
    const bool may = imports_setter(&file);
    elf_file_close(&file);
    return may;
}

bool handler_setter_find(const struct process *process, char file[PATH_MAX]) {
    char jdk_libraries[PATH_MAX];
    find_jdk_libraries(process->pid, jdk_libraries);
    const int root = process_open_root(process);
    struct maps maps;
    bool found = !maps_open(&maps, process->pid);
    snprintf(file, PATH_MAX, "code that is hidden from us");
    for (struct mapping mapping; !found && maps_next(&maps, &mapping);) {
        found = mapping.is_code && *mapping.path == '/' &&
                may_set_handlers(process, root, jdk_libraries, mapping.path);
        snprintf(file, PATH_MAX, "%s", mapping.path);
    }
    maps_close(&maps);
    close(root);
    return found;
}
