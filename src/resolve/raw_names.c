#include "resolve/raw_names.h"

#include "base/text.h"
#include "jvm/blob.h"
#include "native/demangle.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const marker_names[MARKER_COUNT] = {
    [MARKER_UNKNOWN] = "[unknown]",
    [MARKER_BREAK_COMPILED] = "[break_compiled]",
    [MARKER_BREAK_INTERPRETED] = "[break_interpreted]",
    [MARKER_BREAK_STUB] = "[break_stub]",
    [MARKER_BREAK_DEOPT] = "[break_deopt]",
    [MARKER_BREAK_CONTINUATION] = "[break_continuation]",
    [MARKER_BREAK_COPY] = "[break_stack_copy]",
    [MARKER_TRUNCATED] = NAME_TRUNCATED,
    [MARKER_NO_JAVA_FRAME] = NAME_NO_JAVA_FRAME,
    [MARKER_OVERFLOW] = NAME_OVERFLOW,
    [MARKER_NOT_SAMPLED] = NAME_NOT_SAMPLED,
    [MARKER_PINNED] = "[pinned]",
    [MARKER_THREW] = NAME_THREW,
    [MARKER_UNFINISHED] = NAME_UNFINISHED,
    [MARKER_NOTE] = NAME_OVERFLOW,
    [MARKER_MALLOC] = "malloc_hook",
    [MARKER_CALLOC] = "calloc_hook",
    [MARKER_REALLOC] = "realloc_hook",
    [MARKER_POSIX_MEMALIGN] = "posix_memalign_hook",
    [MARKER_ALIGNED_ALLOC] = "aligned_alloc_hook",
    [MARKER_NEW] = "new_hook",
    [MARKER_MMAP] = "mmap_hook",
    [MARKER_MUTEX] = "pthread_mutex_lock_hook",
    [MARKER_READ_LOCK] = "pthread_rwlock_rdlock_hook",
    [MARKER_WRITE_LOCK] = "pthread_rwlock_wrlock_hook",
    [MARKER_ADDRESS] = NAME_OVERFLOW,
};

static struct key stored_name(const struct raw_names *names, uint32_t stored) {
    return stored ? table_key(&names->recording->store->names, stored) : (struct key){0, "", 0};
}

uint32_t raw_names_string(struct raw_names *names, uint32_t stored) {
    const struct key name = stored_name(names, stored);
    return strings_add_bytes(&names->profile->strings, name.bytes, strnlen(name.bytes, name.size));
}

/* For the caller to free, or NULL. It may not be UTF-8, so it is not taken from the profile. */
static char *path_of(const struct raw_names *names, const struct module *module) {
    const struct key path = stored_name(names, module->real_path);
    return strndup(path.bytes, path.size);
}

/* Inside the JVM a hidden class is Foo+0x00007f12. */
static uint32_t class_string(struct profile *profile, const char *internal, size_t size) {
    char *name = strndup(internal, size), *plus = name ? strrchr(name, '+') : NULL;
    profile->out_of_memory |= !name;
    if (plus && starts_with(plus, "+0x"))
        *plus = '.';
    const uint32_t id = name ? strings_add(&profile->strings, name) : 0;
    free(name);
    return id;
}

static struct frame java_frame(struct raw_names *names, raw_frame raw) {
    static const enum frame_kind kinds[] = {[RAW_INTERPRETED] = KIND_INTERPRETED,
                                            [RAW_C1] = KIND_C1,
                                            [RAW_C2] = KIND_COMPILED,
                                            [RAW_INLINED] = KIND_INLINED};
    struct strings *strings = &names->profile->strings;
    const char *owner = raw_id(raw) ? stored_name(names, raw_id(raw)).bytes : "\0\0";
    const char *name = owner + strlen(owner) + 1, *signature = name + strlen(name) + 1;
    return (struct frame){kinds[raw_tag(raw)],
                          class_string(names->profile, owner, strlen(owner)),
                          strings_add(strings, name),
                          strings_add(strings, signature),
                          raw_line(raw),
                          raw_bci(raw)};
}

static uintptr_t stub_list(struct raw_names *names) {
    if (!names->sought_stub_list) {
        char workspace[MODULE_HEAD_BYTES];
        const struct module *libjvm = modules_find(names->recording->modules,
                                                   names->recording->walker.vm->address_in_libjvm, workspace);
        char *path = libjvm ? path_of(names, libjvm) : NULL;
        names->stub_list = path ? stubs_find_list(libjvm, path) : 0;
        names->sought_stub_list = true;
        free(path);
    }
    return names->stub_list;
}

static struct frame stub_frame(struct raw_names *names, raw_frame raw) {
    const struct hotspot *vm = names->recording->walker.vm;
    char name[128];
    const bool named =
        raw_low(raw) && stubs_name(vm, stub_list(names), vm->code_low + raw_low(raw), name, sizeof name);
    return (struct frame){.kind = KIND_STUB,
                          .name = named ? strings_add(&names->profile->strings, name)
                                        : raw_names_string(names, raw_id(raw))};
}

static struct frame class_frame(struct raw_names *names, raw_frame raw) {
    const struct key name = stored_name(names, raw_id(raw));
    if (!name.size)
        return (struct frame){.kind = KIND_NOTE,
                              .name = strings_add(&names->profile->strings, "[unknown_class]")};
    return (struct frame){.kind = raw_low(raw) ? KIND_CLASS_OUTSIDE_TLAB : KIND_CLASS,
                          .owner = class_string(names->profile, name.bytes, name.size)};
}

static struct frame describe(struct raw_names *names, raw_frame raw) {
    switch (raw_tag(raw)) {
    case RAW_MARKER:
        return (struct frame){
            .kind = raw_low(raw) >= MARKER_MALLOC   ? KIND_NATIVE
                    : raw_low(raw) >= MARKER_PINNED ? KIND_NOTE
                                                    : KIND_MARKER,
            .name = raw_id(raw) ? raw_names_string(names, raw_id(raw))
                                : strings_add(&names->profile->strings, marker_names[raw_low(raw)])};
    case RAW_STUB:
        return stub_frame(names, raw);
    case RAW_NATIVE:
        return (struct frame){
            .kind = KIND_NATIVE,
            .owner = raw_names_string(names, names->recording->modules->items[raw_id(raw)].path)};
    case RAW_CLASS:
        return class_frame(names, raw);
    case RAW_KERNEL:
        return (struct frame){.kind = KIND_KERNEL, .name = strings_add(&names->profile->strings, "[kernel]")};
    default:
        return java_frame(names, raw);
    }
}

uint32_t raw_names_frame(struct raw_names *names, raw_frame raw) {
    struct profile *profile = names->profile;
    uint32_t id;
    if (idmap_get(&names->frame_ids, raw, &id))
        return id;
    id = PROFILE_ADD(profile, frames, describe(names, raw));
    profile->out_of_memory |=
        !idmap_put(&names->frame_ids, raw, id) ||
        (raw_tag(raw) == RAW_NATIVE &&
         !ARRAY_PUSH(&names->native, (struct symbol_query){.address = raw, .frame = id}));
    if (raw_tag(raw) == RAW_KERNEL)
        PROFILE_ADD(profile, addresses, (struct native_address){raw, FILE_KERNEL, id});
    return id;
}

void frame_set_symbol(struct profile *profile, struct frame *frame, const char *symbol) {
    const struct demangled parts = demangle(symbol);
    frame->kind = parts.text ? KIND_CPP : KIND_NATIVE;
    frame->name = parts.text ? strings_add_bytes(&profile->strings, parts.text, parts.name_size)
                             : strings_add(&profile->strings, symbol);
    frame->signature =
        parts.text ? strings_add_bytes(&profile->strings, parts.text + parts.name_size, parts.parameters_size)
                   : 0;
    free(parts.text);
}

void frame_set_answer(struct profile *profile, const struct symbol_query *query) {
    struct frame *frame = &profile->frames.items[query->frame];
    if (query->name)
        frame_set_symbol(profile, frame, query->name);
    if (query->name && !query->is_stub)
        return;
    char *name;
    const int size = query->name ? asprintf(&name, "%s@plt", profile_text(profile, frame->name))
                                 : asprintf(&name, "%s+0x%" PRIx64,
                                            file_name_of(profile_text(profile, frame->owner)), query->start);
    profile->out_of_memory |= size < 0;
    if (size < 0)
        return;
    frame->name = strings_add(&profile->strings, name);
    frame->signature = 0;
    free(name);
}

static uint32_t file_row(struct raw_names *names, uint32_t id) {
    const struct module *module = &names->recording->modules->items[id];
    uint32_t row;
    if (idmap_get(&names->file_rows, id, &row))
        return row;
    const struct native_file file = {module->id, module->low, module->first_end,
                                     raw_names_string(names, module->real_path), id};
    row = PROFILE_ADD(names->profile, files, file);
    names->profile->out_of_memory |= !idmap_put(&names->file_rows, id, row);
    return row;
}

static void name_module(struct raw_names *names, uint32_t id, struct symbol_query *queries, size_t count) {
    struct profile *profile = names->profile;
    const struct module *module = &names->recording->modules->items[id];
    const uint32_t file = file_row(names, id);
    char *path = path_of(names, module);
    profile->out_of_memory |=
        !path ||
        !symbol_cache_name(names->recording->symbols, names->recording->modules, id, path, queries, count);
    free(path);
    for (size_t i = 0; i < count && !profile->out_of_memory; i++) {
        frame_set_answer(profile, &queries[i]);
        const struct native_address place = {module->low - module->bias + queries[i].address, file,
                                             queries[i].frame};
        profile->out_of_memory |= !ARRAY_PUSH(&profile->addresses, place);
    }
}

/* Each address is still the whole raw frame, so sorting gathers them by module. */
static void name_native_frames(struct raw_names *names) {
    struct symbol_query *queries = names->native.items;
    symbols_sort(queries, names->native.count);
    for (uint32_t first = 0, end = 0; first < names->native.count; first = end) {
        const uint32_t module = raw_id(queries[first].address);
        for (; end < names->native.count && raw_id(queries[end].address) == module; end++)
            queries[end].address = raw_low(queries[end].address);
        name_module(names, module, queries + first, end - first);
    }
}

void raw_names_look_up(struct raw_names *names) {
    if (!names->uses_symbols)
        symbol_cache_enter(names->recording->symbols);
    names->uses_symbols = true;
    name_native_frames(names);
    names->native.count = 0;
}

void raw_names_clear(struct raw_names *names) {
    free(names->native.items);
    if (names->uses_symbols)
        symbol_cache_leave(names->recording->symbols);
    idmap_clear(&names->file_rows);
    idmap_clear(&names->frame_ids);
}

void kernel_names_add(struct profile *profile, struct symbol_cache *cache) {
    symbol_cache_enter(cache);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->addresses.count; i++) {
        const struct native_address place = profile->addresses.items[i];
        const char *name =
            place.file == FILE_KERNEL ? symbol_cache_name_in_kernel(cache, place.address) : NULL;
        if (name)
            profile->frames.items[place.frame].name = strings_add(&profile->strings, name);
        if (place.file != FILE_KERNEL)
            profile->addresses.items[kept++] = place;
    }
    if (kept < profile->addresses.count && !cache->kernel.blocks.count)
        profile_add_note(profile,
                         "Kernel frames have no names here (sysctl kernel.kptr_restrict=0 shows them)");
    profile->addresses.count = kept;
    profile->out_of_memory |= profile->strings.out_of_memory;
    symbol_cache_leave(cache);
}

void add_names_without_cli(struct profile *profile, struct symbol_cache *cache, bool wants_lines) {
    kernel_names_add(profile, cache);
    if (wants_lines && profile->addresses.count)
        profile_add_note(profile,
                         "Native frames have no lines, since debug information is never read inside the "
                         "process. For those, let the sonde command write the file");
}
