#include "resolve/raw_names.h"

#include "base/text.h"
#include "jvm/stubs.h"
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
    [MARKER_TRUNCATED] = NAME_TRUNCATED,
    [MARKER_NO_JAVA_FRAME] = NAME_NO_JAVA_FRAME,
    [MARKER_OVERFLOW] = NAME_OVERFLOW,
    [MARKER_NOT_SAMPLED] = "[not_sampled]",
    [MARKER_PINNED] = "[pinned]",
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
    const struct key path = stored_name(names, module->path);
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

static struct frame kernel_frame(struct raw_names *names, raw_frame address) {
    if (!names->sought_kernel)
        kernel_symbols_load(&names->kernel, "/proc/kallsyms");
    names->sought_kernel = true;
    const char *name = kernel_symbols_find(&names->kernel, address);
    return (struct frame){.kind = KIND_KERNEL,
                          .name = strings_add(&names->profile->strings, name ? name : "[kernel]")};
}

static struct frame describe(struct raw_names *names, raw_frame raw) {
    switch (raw_tag(raw)) {
    case RAW_MARKER:
        return (struct frame){.kind = raw_low(raw) == MARKER_PINNED ? KIND_NOTE : KIND_MARKER,
                              .name = strings_add(&names->profile->strings, marker_names[raw_low(raw)])};
    case RAW_STUB:
        return stub_frame(names, raw);
    case RAW_NATIVE:
        return (struct frame){
            .kind = KIND_NATIVE,
            .owner = raw_names_string(names, names->recording->modules->items[raw_id(raw)].path)};
    case RAW_CLASS:
        return class_frame(names, raw);
    case RAW_KERNEL:
        return kernel_frame(names, raw);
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
    return id;
}

static void name_native_frame(struct profile *profile, const struct symbol_query *query, const char *path) {
    struct frame *frame = &profile->frames.items[query->frame];
    const struct demangled cpp = query->name ? demangle(query->name) : (struct demangled){0};
    if (cpp.text) {
        frame->kind = KIND_CPP;
        frame->name = strings_add_bytes(&profile->strings, cpp.text, cpp.name_size);
        frame->signature =
            strings_add_bytes(&profile->strings, cpp.text + cpp.name_size, cpp.parameters_size);
        free(cpp.text);
    } else if (query->name) {
        frame->name = strings_add(&profile->strings, query->name);
    } else {
        char place[320];
        snprintf(place, sizeof place, "%.255s+0x%" PRIx64, file_name_of(path), query->start);
        frame->name = strings_add(&profile->strings, place);
    }
}

static void name_module(struct raw_names *names, const struct module *module, struct symbol_query *queries,
                        size_t count) {
    char *path = path_of(names, module);
    names->profile->out_of_memory |= !path;
    if (!path)
        return;
    symbols_name_in_module(module, path, queries, count);
    for (size_t i = 0; i < count; i++) {
        name_native_frame(names->profile, &queries[i], path);
        free(queries[i].name);
    }
    free(path);
}

/* Each address is still the whole raw frame, so sorting gathers them by module. */
static void name_native_frames(struct raw_names *names) {
    struct symbol_query *queries = names->native.items;
    symbols_sort(queries, names->native.count);
    for (uint32_t first = 0, end = 0; first < names->native.count; first = end) {
        const uint32_t module = raw_id(queries[first].address);
        for (; end < names->native.count && raw_id(queries[end].address) == module; end++)
            queries[end].address = raw_low(queries[end].address);
        name_module(names, &names->recording->modules->items[module], queries + first, end - first);
    }
}

void raw_names_settle(struct raw_names *names) {
    name_native_frames(names);
    names->native.count = 0;
    if (names->sought_kernel && !names->kernel.list.count)
        profile_add_note(names->profile,
                         "Kernel frames have no names here (sysctl kernel.kptr_restrict=0 shows them)");
}

void raw_names_clear(struct raw_names *names) {
    free(names->native.items);
    kernel_symbols_clear(&names->kernel);
    idmap_clear(&names->frame_ids);
}
