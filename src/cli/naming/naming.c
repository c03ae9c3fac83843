#include "cli/naming/naming.h"

#include "base/text.h"
#include "cli/naming/debug_files.h"
#include "resolve/raw_names.h"

#include <stdlib.h>

/* A query's address holds its file too, so that sorting gathers them by file. */
enum { ADDRESS_BITS = 32 };

static bool is_only_offset(const struct profile *profile, const struct frame *frame) {
    const char *library = file_name_of(profile_text(profile, frame->owner)),
               *name = profile_text(profile, frame->name);
    return starts_with(name, library) && starts_with(name + strlen(library), "+0x");
}

static void name_in_file(struct profile *profile, const struct native_file *row,
                         const struct lines_origin *origin, struct symbol_query *queries, size_t count) {
    const char *path = profile_text(profile, row->path);
    struct elf_file file =
        binary_open(&(struct binary){row->id, path, -1, origin->root, origin->pid, row->low, row->end});
    /* No part of the module is mapped in our process. */
    const struct module module = {.high = UINT32_MAX,
                                  .id = row->id,
                                  .permanent = true,
                                  .foreign = true,
                                  .file = file.fd,
                                  .root = origin->root};
    struct module_symbols known = {0};
    profile->out_of_memory |= !symbols_name_in_module(&known, &module, path, queries, count);
    for (size_t i = 0; i < count; i++)
        if (queries[i].name)
            frame_set_answer(profile, &queries[i]);
    symbols_clear(&known);
    elf_file_close(&file);
}

/* From outside, the cache has been searched already. */
static bool may_find_more(const struct native_file *file, const struct lines_origin *origin) {
    return origin->root >= 0 || debug_files_may_download(&file->id) ||
           (!origin->modules && debug_files_are_cached(&file->id));
}

/* The CLI may find files that the agent could not: a deleted library, or a debug file outside the container
 * or from debuginfod. */
static void name_remaining_frames(struct profile *profile, const struct lines_origin *origin) {
    query_list list = {0};
    for (uint32_t i = 0; i < profile->addresses.count; i++) {
        const struct native_address place = profile->addresses.items[i];
        const struct symbol_query query = {.address = (uint64_t)place.file << ADDRESS_BITS | place.address,
                                           .frame = place.frame};
        if (place.address <= UINT32_MAX && is_only_offset(profile, &profile->frames.items[place.frame]))
            profile->out_of_memory |= !ARRAY_PUSH(&list, query);
    }
    symbols_sort(list.items, list.count);
    for (uint32_t first = 0, end = 0; first < list.count; first = end) {
        const uint64_t file = list.items[first].address >> ADDRESS_BITS;
        for (; end < list.count && list.items[end].address >> ADDRESS_BITS == file; end++)
            list.items[end].address &= UINT32_MAX;
        if (may_find_more(&profile->files.items[file], origin))
            name_in_file(profile, &profile->files.items[file], origin, list.items + first, end - first);
    }
    free(list.items);
}

bool naming_finish(struct profile *profile, bool with_lines, const struct lines_origin *origin) {
    static struct symbol_cache kernel = {.users = 1}; /* kept for the next process */
    kernel_names_add(profile, &kernel);
    debug_files_begin_downloads();
    name_remaining_frames(profile, origin);
    if (!with_lines)
        profile->addresses.count = 0;
    const bool finished = !profile->out_of_memory && lines_add(profile, origin);
    debug_files_end_downloads(profile);
    return finished;
}
