#include "outside/address_space.h"

#include "base/proc.h"
#include "base/rootfs.h"
#include "base/text.h"
#include "native/mapped_file.h"
#include "native/program_headers.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#define VDSO "[vdso]"

/* The kernel's records and /proc have different names for it. */
static bool is_anonymous(const struct mapping *mapping) {
    return !mapping->inode &&
           (!*mapping->path || strcmp(mapping->path, "//anon") == 0 || starts_with(mapping->path, "[anon"));
}

/* Some JITs map their code twice, to write it and to run it. But a program can be in such a file too. */
static bool is_memory_file(const struct mapping *mapping) {
    return starts_with(mapping->path, "/memfd:") || starts_with(mapping->path, "/dev/zero");
}

static int if_same_file(int fd, const struct mapping *mapping) {
    struct stat file;
    if (fd < 0 || (fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_ino == mapping->inode))
        return fd;
    close(fd);
    return -1;
}

/* A link in /proc also reaches a file that has been deleted. It is not opened before its kind is known. */
static int open_through(const char *link, const struct mapping *mapping) {
    const int place = if_same_file(open(link, O_PATH | O_CLOEXEC), mapping);
    const int fd =
        place < 0 ? -1 : open(descriptor_path(place, NULL).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    close(place);
    return fd;
}

static int open_mapped(const struct space *space, const struct mapping *mapping) {
    int fd = open_through(mapping_link(space->pid, mapping->low, mapping->high).text, mapping);
    if (fd < 0)
        fd = open_through(proc_path(space->pid, "exe").text, mapping);
    if (fd < 0)
        fd = if_same_file(rootfs_read(space->root, mapping->path), mapping);
    return fd < 0 ? open_through(mapping->path, mapping) : fd;
}

/* The kernel gives every 64-bit process the same vDSO, so ours serves as the copy. */
static bool make_copy(struct space *space, const struct mapping *mapping, struct copied_file *copy) {
    if (strcmp(mapping->path, VDSO) == 0) {
        const uintptr_t vdso = getauxval(AT_SYSINFO_EHDR);
        copy->image =
            (struct image){.low = vdso, .bias = vdso, .program_headers = program_headers_of(vdso, 0)};
    } else if ((copy->file = open_mapped(space, mapping)) < 0 || !image_map(&copy->image, copy->file)) {
        return false;
    }
    const size_t size = mapping_path_size(mapping->path);
    const struct module module = {.low = copy->image.low,
                                  .bias = copy->image.bias,
                                  .eh_frame_hdr = copy->image.made_index,
                                  .path = store_name(space->modules->store, mapping->path, size),
                                  .file = copy->file,
                                  .root = space->root};
    return modules_add_foreign(space->modules, &module, copy->image.program_headers) != NULL;
}

static void release_copy(const struct copied_file *copy) {
    image_unmap(&copy->image);
    close(copy->file);
    free(copy->path);
}

/* We hold each file open, so its inode cannot pass to another. A file that is rewritten in place gets another
 * stamp. */
static const struct copied_file *copy_of(struct space *space, const struct mapping *mapping) {
    struct stat file;
    for (const struct copied_file *copy = space->files.items; copy != ARRAY_END(&space->files); copy++)
        if (copy->inode == mapping->inode && strcmp(copy->path, mapping->path) == 0 &&
            (fstat(copy->file, &file) != 0 || file_stamp(&file) == copy->stamp))
            return copy;
    struct copied_file copy = {.inode = mapping->inode, .path = strdup(mapping->path), .file = -1};
    if (copy.path && make_copy(space, mapping, &copy)) {
        copy.stamp = fstat(copy.file, &file) == 0 ? file_stamp(&file) : 0;
        if (ARRAY_PUSH(&space->files, copy))
            return &space->files.items[space->files.count - 1];
    }
    release_copy(&copy);
    if (!*space->unreadable && !is_memory_file(mapping))
        snprintf(space->unreadable, sizeof space->unreadable, "%s", mapping->path);
    return NULL;
}

static void copy_region(struct space *space, struct region *region) {
    const struct mapping *mapping = &region->mapping;
    const struct copied_file *copy = copy_of(space, mapping);
    uintptr_t addend = 0;
    region->state =
        copy && image_place_code(&copy->image, mapping->offset, &addend) ? REGION_COPIED : REGION_UNREADABLE;
    if (!copy && is_memory_file(mapping))
        region->state = REGION_GENERATED;
    region->shift = addend + mapping->offset - mapping->low;
}

const struct region *space_region_at(struct space *space, uintptr_t address) {
    for (uint32_t i = space->regions.count; i-- > 0;) {
        struct region *region = &space->regions.items[i];
        if (address < region->mapping.low || address >= region->mapping.high)
            continue;
        if (region->state == REGION_UNTOUCHED)
            copy_region(space, region);
        return region;
    }
    return NULL;
}

static uintptr_t to_copy(struct foreign_code *code, uintptr_t address) {
    const struct region *region = space_region_at((struct space *)code, address);
    return region && region->state == REGION_COPIED ? address + region->shift : 0;
}

/* V8 maps the builtins in its executable once more, near its own code. The perf map has only the first place.
 */
static bool find_in_file(struct space *space, const struct mapping *file, uintptr_t address,
                         struct jit_function *function) {
    for (uint32_t i = 0; i < space->regions.count; i++) {
        const struct mapping *other = &space->regions.items[i].mapping;
        const uint64_t within = address - file->low + file->offset - other->offset;
        if (other->inode == file->inode && within < other->high - other->low &&
            jit_names_find(&space->jit, space->root, other->low + within, function)) {
            function->start += address - (other->low + within);
            return true;
        }
    }
    return false;
}

bool space_find_generated(struct space *space, uintptr_t address, struct jit_function *function) {
    const struct region *region = space->has_generated ? space_region_at(space, address) : NULL;
    *function = (struct jit_function){0};
    if (!region || region->state != REGION_GENERATED)
        return region && region->mapping.inode && find_in_file(space, &region->mapping, address, function);
    jit_names_find(&space->jit, space->root, address, function);
    return true;
}

void space_expire_generated(struct space *space) {
    jit_names_expire(&space->jit);
    code_cache_expire(&space->generated);
}

static bool is_generated(struct foreign_code *code, uintptr_t address) {
    return space_find_generated((struct space *)code, address, &(struct jit_function){0});
}

static int open_root(pid_t pid) {
    return open(proc_path(proc_living_thread(pid), "root").text, O_PATH | O_CLOEXEC);
}

void space_init(struct space *space, pid_t pid) {
    *space = (struct space){.code = {to_copy, is_generated}, .pid = pid, .root = open_root(pid)};
    jit_names_init(&space->jit, pid);
}

void space_init_forked(struct space *space, pid_t pid, const struct space *parent) {
    *space = (struct space){.code = parent->code,
                            .pid = pid,
                            .root = fcntl(parent->root, F_DUPFD_CLOEXEC, 0),
                            .has_generated = parent->has_generated,
                            .is_stale = parent->is_stale};
    jit_names_init_forked(&space->jit, pid, &parent->jit);
    for (uint32_t i = 0; i < parent->regions.count; i++) {
        struct region region = parent->regions.items[i];
        region.state = region.state == REGION_GENERATED ? REGION_GENERATED : REGION_UNTOUCHED;
        if (!(region.mapping.path = strdup(region.mapping.path)) || !ARRAY_PUSH(&space->regions, region))
            free((char *)region.mapping.path);
    }
}

static void forget_regions(struct space *space) {
    while (space->regions.count)
        free((char *)space->regions.items[--space->regions.count].mapping.path);
}

/* The process may have entered a container, so reopen its root. The modules have borrowed the descriptor, so
 * it must keep its number. */
void space_begin_program(struct space *space, uint64_t time) {
    forget_regions(space);
    space->has_generated = space->has_new_jvm = false;
    code_cache_clear(&space->generated);
    jit_names_begin_program(&space->jit, time);
    const int root = open_root(space->pid);
    if (root >= 0 && space->root >= 0)
        dup3(root, space->root, O_CLOEXEC);
    if (space->root >= 0)
        close(root);
    else
        space->root = root;
}

void space_forget_copies(struct space *space) {
    while (space->files.count)
        release_copy(&space->files.items[--space->files.count]);
    for (uint32_t i = 0; i < space->regions.count; i++)
        if (space->regions.items[i].state != REGION_GENERATED)
            space->regions.items[i].state = REGION_UNTOUCHED;
    space->modules = NULL;
}

void space_clear(struct space *space) {
    jit_names_clear(&space->jit);
    code_cache_clear(&space->generated);
    forget_regions(space);
    space_forget_copies(space);
    free(space->regions.items);
    free(space->files.items);
    close(space->root);
}

/* A JIT may change the protection of page after page, and each change is reported. */
static bool extend_generated(struct space *space, const struct mapping *mapping) {
    for (uint32_t i = 0; i < space->regions.count; i++) {
        struct mapping *old = &space->regions.items[i].mapping;
        if (is_anonymous(old) && old->low <= mapping->high && mapping->low <= old->high) {
            old->low = mapping->low < old->low ? mapping->low : old->low;
            old->high = mapping->high > old->high ? mapping->high : old->high;
            return true;
        }
    }
    return false;
}

/* What a region had beyond the new one stays, as after mprotect, unless it is of another file. A JIT may map
 * a file into the middle of its own code. */
void space_add(struct space *space, const struct mapping *mapping) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < space->regions.count; i++) {
        const struct mapping *old = &space->regions.items[i].mapping;
        const bool overlaps = old->low < mapping->high && mapping->low < old->high;
        const bool is_covered = old->low >= mapping->low && old->high <= mapping->high;
        if (is_covered || (overlaps && old->inode != mapping->inode && !is_anonymous(old)))
            free((char *)old->path);
        else
            space->regions.items[kept++] = space->regions.items[i];
    }
    space->regions.count = kept;
    struct region region = {.mapping = *mapping,
                            .state = is_anonymous(mapping) ? REGION_GENERATED : REGION_UNTOUCHED};
    space->has_generated |= is_anonymous(mapping) || is_memory_file(mapping);
    space->has_new_jvm |= starts_with(file_name_of(mapping->path), "libjvm.so");
    if (is_anonymous(mapping) && extend_generated(space, mapping))
        return;
    char *path = mapping->inode || is_anonymous(mapping) || strcmp(mapping->path, VDSO) == 0
                     ? strdup(mapping->path)
                     : NULL;
    region.mapping.path = path;
    if (path && !ARRAY_PUSH(&space->regions, region))
        free(path);
}

void space_read(struct space *space) {
    space->is_stale = false;
    struct maps maps;
    maps_open(&maps, proc_living_thread(space->pid));
    for (struct mapping mapping; maps_next(&maps, &mapping);)
        if (mapping.is_code)
            space_add(space, &mapping);
    maps_close(&maps);
}
