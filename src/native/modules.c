#include "native/modules.h"

#include "native/mapped_file.h"
#include "native/program_headers.h"

#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MAX_LINKS = 1 << 16, PAGE_BYTES = 4096 };
_Static_assert(PATH_MAX <= MODULE_HEAD_BYTES, "a path is copied through the workspace");

uint64_t module_hash_head(const void *head, size_t size) {
    return XXH3_64bits(head, size);
}

static uint64_t hash_mapped_head(const struct module *module, char *workspace) {
    peek_copy(workspace, module->low, module->id.head_size);
    return module_hash_head(workspace, module->id.head_size);
}

static void find_build_id(struct module *module, uintptr_t notes, size_t size) {
    const uintptr_t end = notes + (size < MODULE_HEAD_BYTES ? size : MODULE_HEAD_BYTES);
    while (notes + sizeof(Elf64_Nhdr) <= end) {
        Elf64_Nhdr note;
        peek_copy(&note, notes, sizeof note);
        const uintptr_t name = notes + sizeof note, content = name + ((note.n_namesz + 3UL) & ~3UL);
        if (note.n_type == NT_GNU_BUILD_ID && peek_starts_with(name, "GNU") &&
            note.n_descsz >= sizeof(uint64_t) && note.n_descsz <= BUILD_ID_MAX) {
            module->build_id_address = content;
            module->id.build_id_size = note.n_descsz;
            peek_copy(module->id.build_id, content, note.n_descsz);
        }
        notes = content + ((note.n_descsz + 3UL) & ~3UL);
    }
}

static bool read_headers(const struct modules *modules, struct module *module, uintptr_t segments) {
    const size_t count = peek16(module->low + offsetof(Elf64_Ehdr, e_phnum));
    if (!segments || !peek_starts_with(module->low, ELFMAG) || count > MAX_PROGRAM_HEADERS)
        return false;
    for (size_t i = 0; i < count; i++) {
        Elf64_Phdr segment;
        peek_copy(&segment, segments + i * sizeof segment, sizeof segment);
        const uintptr_t address = module->bias + segment.p_vaddr;
        if (segment.p_type == PT_LOAD && address + segment.p_memsz > module->high)
            module->high = address + segment.p_memsz;
        if (segment.p_type == PT_LOAD && address == module->low) {
            module->id.head_size =
                segment.p_filesz < MODULE_HEAD_BYTES ? (uint32_t)segment.p_filesz : MODULE_HEAD_BYTES;
            module->first_end = (address + segment.p_filesz + modules->page_size - 1) & -modules->page_size;
        }
        if (segment.p_type == PT_GNU_EH_FRAME)
            module->eh_frame_hdr = address;
        else if (segment.p_type == PT_DYNAMIC)
            module->dynamic = address;
        else if (segment.p_type == PT_NOTE)
            find_build_id(module, address, segment.p_filesz);
    }
    return module->id.head_size != 0 && module->high - module->low <= UINT32_MAX;
}

/* Two handlers may add the same module at once. Each copy is valid. */
static struct module *publish(struct modules *modules, const struct module *found, char *workspace_or_null) {
    uint32_t id = atomic_load(&modules->count);
    do {
        if (id == MODULES_MAX)
            return NULL;
    } while (!atomic_compare_exchange_weak(&modules->count, &id, id + 1));
    struct module *module = &modules->items[id];
    memcpy(module, found, offsetof(struct module, ready));
    if (workspace_or_null)
        module->id.head_hash = hash_mapped_head(module, workspace_or_null);
    atomic_store_explicit(&module->ready, true, memory_order_release);
    return module;
}

static void find_file(struct modules *modules, struct module *found, const char *loaded_as, char *workspace) {
    found->id.stamp = mapped_file_stamp(found->low, found->first_end, loaded_as, workspace);
    found->real_path = *workspace ? store_name(modules->store, workspace, strlen(workspace)) : found->path;
}

static uint64_t hash_link(uintptr_t link, char *workspace) {
    peek_copy(workspace, link, LINK_BYTES);
    return module_hash_head(workspace, LINK_BYTES);
}

/* The record also changes when other libraries come and go, so the module is often one that is known. */
static struct module *publish_once(struct modules *modules, const struct module *found, char *workspace) {
    for (uint32_t id = found->id.build_id_size ? 0 : atomic_load(&modules->count); id-- > 0;) {
        struct module *known = &modules->items[id];
        if (atomic_load_explicit(&known->ready, memory_order_acquire) && known->low == found->low &&
            known->path == found->path && known->id.stamp == found->id.stamp &&
            module_is_loaded(known, workspace)) {
            known->link = found->link;
            known->link_hash = found->link_hash;
            return known;
        }
    }
    return publish(modules, found, workspace);
}

static uintptr_t bias_of(uintptr_t link) {
    return peek64(link + offsetof(struct link_map, l_addr));
}

static uintptr_t dynamic_of(uintptr_t link) {
    return peek64(link + offsetof(struct link_map, l_ld));
}

/* The loader may be changing its list, so nothing read from it counts until the headers agree. */
static struct module *add_if_it_holds(struct modules *modules, uintptr_t link, uintptr_t header,
                                      uintptr_t address, char *workspace) {
    if (!link)
        return NULL;
    struct module found = {.low = header, .bias = bias_of(link)};
    if (!read_headers(modules, &found, program_headers_of(header, link)) || !module_holds(&found, address) ||
        found.dynamic != dynamic_of(link))
        return NULL;
    const size_t size = peek_string(workspace, peek64(link + offsetof(struct link_map, l_name)), PATH_MAX);
    found.path = store_name(modules->store, workspace, size + 1);
    find_file(modules, &found, found.path ? table_key(&modules->store->names, found.path).bytes : "",
              workspace);
    found.link = found.id.build_id_size ? 0 : link;
    found.link_hash = found.link ? hash_link(link, workspace) : 0;
    return publish_once(modules, &found, workspace);
}

/* Linkers put the symbol hash table just after the headers. */
static uintptr_t header_by_hash_table(uintptr_t link) {
    const uintptr_t dynamic = dynamic_of(link), bias = bias_of(link);
    const uintptr_t table = dynamic_address(dynamic, bias, DT_HASH);
    return (table ? table : dynamic_address(dynamic, bias, DT_GNU_HASH)) / PAGE_BYTES * PAGE_BYTES;
}

/* A library's header is at its bias, unless it was linked for a fixed address. Such a library is recognised
 * by its dynamic section, which is the first above its code. */
static struct module *discover(struct modules *modules, uintptr_t address, char *workspace) {
    uintptr_t below = 0, nearest_bias = 0, above = 0, nearest_dynamic = UINTPTR_MAX,
              link = modules->first_link;
    for (unsigned i = 0; link && i < MAX_LINKS;
         i++, link = peek64(link + offsetof(struct link_map, l_next))) {
        /* gVisor's vDSO is linked for a fixed address too, and has its dynamic section below its code. */
        const uintptr_t dynamic = dynamic_of(link),
                        bias = dynamic - modules->vdso < PAGE_BYTES ? modules->vdso : bias_of(link);
        if (bias <= address && bias > nearest_bias) {
            below = link;
            nearest_bias = bias;
        }
        if (dynamic > address && dynamic < nearest_dynamic) {
            above = link;
            nearest_dynamic = dynamic;
        }
    }
    struct module *module = add_if_it_holds(modules, below, nearest_bias, address, workspace);
    return module || !above
               ? module
               : add_if_it_holds(modules, above, header_by_hash_table(above), address, workspace);
}

bool module_is_loaded(const struct module *module, char *workspace) {
    if (module->permanent)
        return true;
    if (!module->id.build_id_size)
        return hash_mapped_head(module, workspace) == module->id.head_hash;
    const uint64_t mapped = peek64(module->build_id_address);
    return memcmp(&mapped, module->id.build_id, sizeof mapped) == 0;
}

const struct module *modules_find(struct modules *modules, uintptr_t address, char *workspace) {
    for (uint32_t id = atomic_load(&modules->count); id-- > 0;) {
        const struct module *module = &modules->items[id];
        if (atomic_load_explicit(&module->ready, memory_order_acquire) && module_holds(module, address) &&
            module_is_loaded(module, workspace) &&
            (module->permanent || !module->link || hash_link(module->link, workspace) == module->link_hash))
            return module;
    }
    return discover(modules, address, workspace);
}

void modules_mark_permanent(struct modules *modules, uintptr_t address) {
    char workspace[MODULE_HEAD_BYTES];
    const struct module *module = modules_find(modules, address, workspace);
    if (module)
        modules->items[module_id(modules, module)].permanent = true;
}

const struct module *modules_add_foreign(struct modules *modules, const struct module *copy,
                                         uintptr_t program_headers) {
    char workspace[MODULE_HEAD_BYTES];
    struct module found = {.low = copy->low,
                           .bias = copy->bias,
                           .path = copy->path,
                           .real_path = copy->path,
                           .id.stamp = open_file_stamp(copy->file),
                           .eh_frame_hdr = copy->eh_frame_hdr,
                           .foreign = true,
                           .file = copy->file,
                           .root = copy->root};
    return read_headers(modules, &found, program_headers) ? publish(modules, &found, workspace) : NULL;
}

static uint32_t copy_name(struct store *store, const struct store *from, uint32_t name) {
    const struct key text = name ? table_key(&from->names, name) : (struct key){0};
    return name ? store_name(store, text.bytes, text.size) : 0;
}

uint32_t modules_copy(struct modules *modules, const struct modules *from, uint32_t id) {
    const struct module *original = &from->items[id];
    for (uint32_t known = 0; known < atomic_load(&modules->count); known++) {
        const struct module *module = &modules->items[known];
        if (atomic_load(&module->ready) && module->low == original->low &&
            module->id.head_hash == original->id.head_hash && module->id.stamp == original->id.stamp)
            return known;
    }
    struct module copy = {0};
    memcpy(&copy, original, offsetof(struct module, debug_frame));
    copy.path = copy_name(modules->store, from->store, original->path);
    copy.real_path = copy_name(modules->store, from->store, original->real_path);
    const struct module *added = publish(modules, &copy, NULL);
    return added ? module_id(modules, added) : MODULES_MAX;
}

static uintptr_t executable_header(uintptr_t bias) {
    const Elf64_Phdr *segments = (const Elf64_Phdr *)getauxval(AT_PHDR);
    for (size_t i = 0; i < getauxval(AT_PHNUM); i++)
        if (segments[i].p_type == PT_LOAD && !segments[i].p_offset)
            return bias + segments[i].p_vaddr;
    return 0;
}

/* The loader's list gives the executable no name, and no base unless it is position-independent. */
static void add_executable(struct modules *modules, const struct link_map *link) {
    struct module found = {
        .low = executable_header(link->l_addr), .bias = link->l_addr, .permanent = true, .lacks_cfi = true};
    char workspace[MODULE_HEAD_BYTES];
    const ssize_t size = readlink("/proc/self/exe", workspace, sizeof workspace);
    found.path = store_name(modules->store, workspace, size > 0 ? (size_t)size : 0);
    if (!read_headers(modules, &found, getauxval(AT_PHDR)))
        return;
    find_file(modules, &found, "/proc/self/exe", workspace);
    publish(modules, &found, workspace);
}

struct modules *modules_new(struct store *store) {
    struct modules *modules = pages_reserve(sizeof *modules);
    if (!modules)
        return NULL;
    modules->store = store;
    modules->page_size = getauxval(AT_PAGESZ);
    modules->vdso = getauxval(AT_SYSINFO_EHDR);
    modules->rules.arena = &store->arena;
    modules->first_link = (uintptr_t)_r_debug.r_map;
    add_executable(modules, _r_debug.r_map);
    return modules;
}

void modules_free(struct modules *modules_or_null) {
    for (uint32_t id = 0; modules_or_null && id < modules_or_null->count; id++) {
        struct debug_frame *frames = modules_or_null->items[id].debug_frame;
        pages_release(frames, frames ? frames->mapped : 0);
    }
    pages_release(modules_or_null, sizeof *modules_or_null);
}
