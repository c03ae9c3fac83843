#include "profile/call_path.h"

#include "base/text.h"
#include "profile/calls.h"
#include "profile/frame_name.h"

#include <stdlib.h>

enum { OWN_FRAMES = 3 };

bool owner_starts_with(const char *owner, const char *prefix) {
    for (; *prefix; owner++, prefix++)
        if (*owner != *prefix && !(*owner == '.' && *prefix == '/'))
            return false;
    return true;
}

bool owner_is_of_jdk(const char *owner) {
    static const char *const packages[] = {"java/", "javax/", "jdk/", "sun/", "com/sun/"};
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (owner_starts_with(owner, packages[i]))
            return !owner_starts_with(owner, "com/sun/tools/");
    return false;
}

/* Not every file says which library a frame is of. */
static bool is_of_runtime(const char *file, const char *name) {
    static const char *const libraries[] = {"libc.",    "libc-",     "libpthread", "ld-musl",
                                            "ld-linux", "libstdc++", "libgcc_s",   "[vdso"};
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (starts_with(file, libraries[i]))
            return true;
    return !*file && (starts_with(name, "__") || starts_with(name, "pthread_") ||
                      starts_with(name, "futex") || ends_with(name, "_hook"));
}

bool frame_is_own(const struct profile *profile, const struct frame *frame, bool has_java) {
    const char *owner = profile_text(profile, frame->owner);
    if (has_java)
        return kind_is_java(frame->kind) && !owner_is_of_jdk(owner);
    return (frame->kind == KIND_NATIVE || frame->kind == KIND_CPP) &&
           !is_of_runtime(file_name_of(owner), profile_text(profile, frame->name));
}

static void write_frames(const struct profile *profile, const uint32_t *rows, unsigned count,
                         struct writer *out) {
    while (count-- > 0) {
        char *name = frame_name(profile, top_frame_of(profile, rows[count]),
                                &(struct name_style){.simple = true, .normalised = true});
        writer_printf(out, "%s%s", name ? name : "?", count ? " > " : "");
        free(name);
    }
}

bool call_path_write(const struct profile *profile, uint32_t stack, const char *method_or_null,
                     struct writer *out) {
    uint32_t outermost = 0;
    bool has_java = false;
    for (uint32_t at = stack; at; at = profile->stacks.items[at].caller) {
        has_java |= kind_is_java(top_frame_of(profile, at)->kind);
        if (method_or_null && frame_is_of_call(profile, top_frame_of(profile, at), method_or_null))
            outermost = at;
    }
    if (method_or_null && !outermost)
        return false;
    uint32_t rows[1 + OWN_FRAMES] = {stack};
    unsigned own = 0;
    bool has_callee = false;
    for (uint32_t at = stack; at && own < OWN_FRAMES;
         at = at == outermost ? 0 : profile->stacks.items[at].caller) {
        const struct frame *frame = top_frame_of(profile, at);
        if (at == outermost || frame_is_own(profile, frame, has_java)) {
            rows[has_callee + own++] = at;
        } else if (!own && (kind_is_java(frame->kind) || (!has_java && frame->kind != KIND_KERNEL))) {
            rows[0] = at;
            has_callee = true;
        }
    }
    write_frames(profile, rows, has_callee + own ? has_callee + own : 1, out);
    return true;
}

bool stack_takes_lock(const struct profile *profile, uint32_t stack) {
    for (uint32_t at = stack; at; at = profile->stacks.items[at].caller) {
        const char *owner = profile_text(profile, top_frame_of(profile, at)->owner);
        const char *name = profile_text(profile, top_frame_of(profile, at)->name);
        if (class_is_lock(owner) ||
            (strstr(name, "lock") && (strstr(name, "pthread_mutex_") || strstr(name, "pthread_rwlock_")) &&
             !strstr(name, "unlock")))
            return true;
        if (kind_is_java(top_frame_of(profile, at)->kind) && !owner_is_of_jdk(owner))
            break;
    }
    return false;
}
