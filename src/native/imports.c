#include "native/imports.h"

#include "native/program_headers.h"
#include "native/registers.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

static const Elf64_Phdr *segment_holding(const struct dl_phdr_info *module, uint32_t type,
                                         uintptr_t address) {
    for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++)
        if (segment->p_type == type && address - (module->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return segment;
    return NULL;
}

bool loaded_module_holds(const struct dl_phdr_info *module, uintptr_t address) {
    return segment_holding(module, PT_LOAD, address) != NULL;
}

/* The loader may still be working on the module. Then its slot is either not yet relocated, and left alone,
 * or writable. Only a page that the loader has finished with has its protection changed. */
void import_swap(const struct import *import, uintptr_t to) {
    const struct dl_phdr_info *module = import->module;
    if (poke_swap(import->slot, import->target, to))
        return;
    const size_t page_size = getauxval(AT_PAGESZ);
    void *page = (void *)(import->slot & -page_size);
    const Elf64_Phdr *relro = segment_holding(module, PT_GNU_RELRO, import->slot);
    const bool page_is_sealed =
        relro && (uintptr_t)page + page_size <= module->dlpi_addr + relro->p_vaddr + relro->p_memsz;
    if (page_is_sealed && peek64(import->slot) == import->target &&
        mprotect(page, page_size, PROT_READ | PROT_WRITE) == 0) {
        poke_swap(import->slot, import->target, to);
        mprotect(page, page_size, PROT_READ);
    }
}

static void visit_table(const struct dl_phdr_info *module, uintptr_t dynamic, uintptr_t begin, uintptr_t end,
                        import_visitor *visit, void *context) {
    const uintptr_t symbols = dynamic_address(dynamic, module->dlpi_addr, DT_SYMTAB);
    const uintptr_t strings = dynamic_address(dynamic, module->dlpi_addr, DT_STRTAB);
    for (uintptr_t at = begin; at < end; at += sizeof(Elf64_Rela)) {
        Elf64_Rela relocation;
        peek_copy(&relocation, at, sizeof relocation);
        const uint64_t type = ELF64_R_TYPE(relocation.r_info);
        const uintptr_t slot = module->dlpi_addr + relocation.r_offset;
        if ((type != RELOCATION_OF_CALL && type != RELOCATION_OF_ADDRESS && type != RELOCATION_IN_DATA) ||
            slot % sizeof slot)
            continue;
        Elf64_Sym symbol;
        peek_copy(&symbol, symbols + ELF64_R_SYM(relocation.r_info) * sizeof symbol, sizeof symbol);
        if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT)
            visit(&(struct import){module, slot, peek64(slot), strings + symbol.st_name,
                                   symbol.st_value ? module->dlpi_addr + symbol.st_value : 0,
                                   symbol.st_shndx != SHN_UNDEF, type == RELOCATION_IN_DATA},
                  context);
    }
}

void imports_each(const struct dl_phdr_info *module, import_visitor *visit, void *context) {
    uintptr_t dynamic = 0;
    for (unsigned i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
            dynamic = module->dlpi_addr + module->dlpi_phdr[i].p_vaddr;
    const uintptr_t calls = dynamic_address(dynamic, module->dlpi_addr, DT_JMPREL);
    visit_table(module, dynamic, calls, calls + dynamic_value(dynamic, DT_PLTRELSZ), visit, context);
    /* Code built with -fno-plt imports through the general table, after its many relative entries. */
    const uintptr_t general = dynamic_address(dynamic, module->dlpi_addr, DT_RELA);
    visit_table(module, dynamic, general + dynamic_value(dynamic, DT_RELACOUNT) * sizeof(Elf64_Rela),
                general + dynamic_value(dynamic, DT_RELASZ), visit, context);
}

struct redirection {
    const char *name;
    uintptr_t from, to;
    uintptr_t within; /* an address in the one module to change, or 0 */
    bool changed;
};

static void redirect_import(const struct import *import, void *context) {
    struct redirection *wanted = context;
    if (import->is_defined || import->is_in_data || !import_is_named(import, wanted->name))
        return;
    if (import->target == wanted->from || import_awaits_binding(import))
        import_swap(import, wanted->to);
    wanted->changed |= peek64(import->slot) == wanted->to;
}

static int redirect_in_module(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    const uintptr_t within = ((const struct redirection *)context)->within;
    if (within ? loaded_module_holds(module, within)
               : !loaded_module_holds(module, (uintptr_t)imports_redirect))
        imports_each(module, redirect_import, context);
    return 0;
}

void imports_redirect(const char *name, uintptr_t from, uintptr_t to) {
    loader_each_module(redirect_in_module, &(struct redirection){.name = name, .from = from, .to = to});
}

bool imports_redirect_within(uintptr_t address, const char *name, uintptr_t from, uintptr_t to) {
    struct redirection wanted = {.name = name, .from = from, .to = to, .within = address};
    loader_each_module(redirect_in_module, &wanted);
    return wanted.changed;
}

static int redirect_pointer(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    const struct redirection *wanted = context;
    if (loaded_module_holds(module, wanted->within))
        import_swap(&(struct import){module, wanted->within, .target = wanted->from}, wanted->to);
    return 0;
}

void pointer_redirect(uintptr_t slot, uintptr_t from, uintptr_t to) {
    loader_each_module(redirect_pointer, &(struct redirection){.from = from, .to = to, .within = slot});
}

static int read_generation(struct dl_phdr_info *module, size_t size, void *generation) {
    (void)size;
    *(uint64_t *)generation = module->dlpi_adds;
    return 1;
}

uint64_t imports_generation(void) {
    uint64_t generation = 0;
    loader_each_module(read_generation, &generation);
    return generation;
}
