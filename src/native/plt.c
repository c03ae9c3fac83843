#include "native/plt.h"

#include "base/text.h"
#include "native/symtab.h"

enum { RELOCATIONS_PER_READ = 256 };

/* Zeros where the section has nothing. */
static void read_code(const struct elf_file *file, const Elf64_Shdr *section, uint64_t address, void *to,
                      size_t size) {
    const uint64_t at = address - section->sh_addr, left = at < section->sh_size ? section->sh_size - at : 0;
    memset(to, 0, size);
    elf_file_read(file, section->sh_offset + at, to, size < left ? size : left);
}

/* A stub is jmp *slot(%rip), in 8 bytes with padding, or in 16 after any of endbr64, mold's load of an index
 * into r11, and bnd. */
static uint64_t x86_slot(const struct elf_file *file, const Elf64_Shdr *section, uint64_t address,
                         struct plt_stub *stub) {
    uint8_t code[32];
    const uint64_t offset = address - section->sh_addr;
    read_code(file, section, address - offset % 8, code, 8);
    const bool is_short =
        (code[0] == 0xff && code[6] == 0x66 && code[7] == 0x90) || (code[0] == 0xf2 && code[7] == 0x90);
    const size_t size = is_short ? 8 : 16;
    stub->start = address - offset % size;
    stub->end = stub->start + size;
    read_code(file, section, stub->start, code, sizeof code);
    size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += memcmp(code + at, "\x41\xbb", 2) == 0 ? 6 : 0;
    at += code[at] == 0xf2;
    int32_t distance;
    memcpy(&distance, code + at + 2, sizeof distance);
    return memcmp(code + at, "\xff\x25", 2) == 0 ? stub->start + at + 6 + (uint64_t)distance : 0;
}

/* A stub is [bti c;] adrp x16; ldr x17, [x16, #slot]; add; [autia1716;] br x17. */
static uint64_t aarch64_slot(const struct elf_file *file, const Elf64_Shdr *section, uint64_t address,
                             struct plt_stub *stub) {
    enum { LONGEST = 6 };
    const uint32_t bti_c = 0xd503245f, br_x17 = 0xd61f0220;
    uint32_t code[LONGEST];
    uint64_t adrp = address & ~3UL;
    read_code(file, section, adrp, code, sizeof code);
    adrp += code[0] == bti_c ? 4 : 0;
    for (unsigned back = 0; back < LONGEST - 1; back++, adrp -= 4) {
        read_code(file, section, adrp, code, sizeof code);
        if ((code[0] & 0x9f00001f) != 0x90000010 || (code[1] & 0xffc003ff) != 0xf9400211)
            continue;
        const uint64_t sign = 1 << 20,
                       pages = (((code[0] >> 5 & 0x7ffff) << 2 | (code[0] >> 29 & 3)) ^ sign) - sign,
                       slot = (adrp & ~0xfffUL) + (pages << 12) + (code[1] >> 10 & 0xfff) * 8UL;
        stub->end = adrp + (code[3] == br_x17 ? 16 : 20);
        read_code(file, section, adrp - 4, code, sizeof *code);
        stub->start = code[0] == bti_c ? adrp - 4 : adrp;
        return slot;
    }
    return 0;
}

static bool find_relocation(const struct elf_file *file, const Elf64_Shdr *section, uint64_t slot,
                            Elf64_Rela *found) {
    Elf64_Rela batch[RELOCATIONS_PER_READ];
    /* Linkers put those that have symbols last. */
    for (uint64_t left = section->sh_size / sizeof *batch; left;) {
        const size_t count = left < RELOCATIONS_PER_READ ? left : RELOCATIONS_PER_READ;
        left -= count;
        if (!elf_file_read(file, section->sh_offset + left * sizeof *batch, batch, count * sizeof *batch))
            return false;
        for (size_t i = 0; i < count; i++)
            if (batch[i].r_offset == slot)
                return *found = batch[i], true;
    }
    return false;
}

static bool find_target(const struct elf_file *file, uint64_t slot, struct plt_stub *stub) {
    for (uint32_t i = file->section_count; i-- > 0;) {
        const Elf64_Shdr *section = elf_section_at(file, i);
        Elf64_Rela relocation;
        if (!section || section->sh_type != SHT_RELA || !(section->sh_flags & SHF_ALLOC) ||
            !find_relocation(file, section, slot, &relocation))
            continue;
        if (ELF64_R_TYPE(relocation.r_info) ==
            (file->machine == EM_X86_64 ? R_X86_64_IRELATIVE : R_AARCH64_IRELATIVE))
            stub->resolver = (uint64_t)relocation.r_addend;
        else
            stub->target = symtab_name_at(file, SHT_DYNSYM, ELF64_R_SYM(relocation.r_info));
        break;
    }
    return stub->target || stub->resolver;
}

static const Elf64_Shdr *section_around(const struct elf_file *file, uint64_t address) {
    for (uint32_t i = 0; i < file->section_count; i++) {
        const Elf64_Shdr *section = &file->sections[i];
        if (address - section->sh_addr < section->sh_size &&
            list_has_word(".plt .plt.sec .plt.got .iplt", elf_section_name(file, section)))
            return elf_section_at(file, i);
    }
    return NULL;
}

bool plt_find(const struct elf_file *file, uint64_t address, struct plt_stub *stub) {
    const Elf64_Shdr *section = section_around(file, address);
    if (!section)
        return false;
    *stub = (struct plt_stub){0};
    const uint64_t slot =
        (file->machine == EM_X86_64 ? x86_slot : aarch64_slot)(file, section, address, stub);
    if (!slot || address >= stub->end || !find_target(file, slot, stub))
        *stub = (struct plt_stub){.start = address, .end = address + 1};
    return true;
}
