#include "native/debug_frame.h"

#include "base/array.h"
#include "native/debug_section.h"
#include "native/symbol_tables.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const section_names[] = {".debug_frame", ".zdebug_frame"};
enum { MAX_BYTES = 256 << 20, SMALLEST_FDE_BYTES = 24 };

bool module_find_fde(const struct module *module, uintptr_t pc, struct fde *fde) {
    if (eh_frame_find(module->eh_frame_hdr, pc, fde))
        return true;
    const struct debug_frame *frames = module->debug_frame;
    uint32_t low = 0, high = frames ? frames->count : 0;
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if (module->low + frames->rows[middle].function <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low && debug_frame_read(frames->section, frames->rows[low - 1].record, module->bias, fde) &&
           pc - fde->function < fde->size;
}

static int by_function(const void *left, const void *right) {
    const uint32_t a = ((const struct debug_frame_row *)left)->function,
                   b = ((const struct debug_frame_row *)right)->function;
    return (a > b) - (a < b);
}

/* The linker leaves the records of functions that it has discarded, with an address of 0. */
static void make_rows(struct debug_frame *frames, size_t size, const struct module *module) {
    for (size_t record = 0; record + SMALLEST_FDE_BYTES <= size && frames->count < size / SMALLEST_FDE_BYTES;
         record += sizeof(uint32_t) + peek32(frames->section + record)) {
        struct fde fde;
        if (debug_frame_read(frames->section, record, module->bias, &fde) && fde.function != module->bias &&
            module_holds(module, fde.function))
            frames->rows[frames->count++] =
                (struct debug_frame_row){(uint32_t)(fde.function - module->low), (uint32_t)record};
    }
    qsort(frames->rows, frames->count, sizeof *frames->rows, by_function);
}

/* False if the file has none that can be used. */
static bool debug_frame_load(struct module *module, const struct elf_file *file) {
    size_t size = 0;
    char *content = NULL;
    for (size_t i = 0; !content && i < COUNT_OF(section_names); i++)
        content = debug_section_read(file, section_names[i], MAX_BYTES, &size);
    const size_t rows_bytes = size / SMALLEST_FDE_BYTES * sizeof(struct debug_frame_row),
                 mapped = sizeof(struct debug_frame) + rows_bytes + size;
    struct debug_frame *frames = content ? pages_reserve(mapped) : NULL;
    if (frames) {
        *frames = (struct debug_frame){
            mapped, (uintptr_t)memcpy((char *)frames->rows + rows_bytes, content, size), 0};
        make_rows(frames, size, module);
        module->debug_frame = frames;
    }
    free(content);
    return frames != NULL;
}

/* Go's .debug_frame does not say where the frame pointer is saved, nor where a thread changes stacks.
 * Following its code shows both. */
static void seek(struct module *module, const char *path) {
    const struct binary binary = module_binary(module, path);
    struct elf_file own = binary_open(&binary);
    bool is_done = elf_section_named(&own, ".go.buildinfo") || debug_frame_load(module, &own);
    for (size_t i = 0; !is_done && i < COUNT_OF(section_names); i++) {
        struct elf_file debug = binary_open_debug(&binary, &own, section_names[i], &(struct checksums){0});
        is_done = debug_frame_load(module, &debug);
        elf_file_close(&debug);
    }
    elf_file_close(&own);
}

bool debug_frames_load(struct modules *modules) {
    bool found = false;
    for (struct module *module = modules->items; module < modules->items + modules->count; module++) {
        if (!module->ready || !module->lacks_cfi || module->sought_debug_frame)
            continue;
        const struct key name =
            module->real_path ? table_key(&modules->store->names, module->real_path) : (struct key){0, "", 0};
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s", (int)name.size, (const char *)name.bytes);
        seek(module, path);
        module->sought_debug_frame = true;
        found |= module->debug_frame != NULL;
    }
    return found;
}
