#include "native/program_headers.h"

#include "sigsafe/peek.h"

#include <link.h>
#include <stddef.h>

enum { SMALLEST_PAGE_BYTES = 4096 };

static bool leads_to_dynamic(uintptr_t table, unsigned count, uintptr_t link) {
    const uintptr_t dynamic =
        peek64(link + offsetof(struct link_map, l_ld)) - peek64(link + offsetof(struct link_map, l_addr));
    for (uintptr_t at = table; at < table + count * sizeof(Elf64_Phdr); at += sizeof(Elf64_Phdr))
        if (peek32(at) == PT_DYNAMIC && peek64(at + offsetof(Elf64_Phdr, p_vaddr)) == dynamic)
            return true;
    return false;
}

/* Each loader keeps their address in the private part of its record, at a place of its own. The address has
 * the file offset's low bits, so we need not follow words that lack those bits. */
uintptr_t program_headers_of(uintptr_t header, uintptr_t link) {
    if (!peek_starts_with(header, ELFMAG))
        return 0;
    const uint64_t offset = peek64(header + offsetof(Elf64_Ehdr, e_phoff));
    const unsigned count = peek16(header + offsetof(Elf64_Ehdr, e_phnum));
    if (offset < SMALLEST_PAGE_BYTES)
        return header + offset;
    for (size_t at = sizeof(struct link_map); count <= MAX_PROGRAM_HEADERS && at < LINK_BYTES;
         at += sizeof at) {
        const uintptr_t table = peek64(link + at);
        if (table > header && (table - offset) % SMALLEST_PAGE_BYTES == 0 &&
            leads_to_dynamic(table, count, link))
            return table;
    }
    return 0;
}
