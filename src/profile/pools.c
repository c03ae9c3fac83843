#include "profile/pools.h"

#include "base/writer.h"
#include "profile/frame_name.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

static bool ends_in_number(const char *name) {
    return *name && (isdigit((unsigned char)name[strlen(name) - 1]) || name[strlen(name) - 1] == '*');
}

/* If a name ends in a number, that number identifies the thread and becomes *. Other numbers then identify
 * the pool and stay, unless they are as long as a hash. In any other name, every number that is not part of a
 * word becomes *. page/names.js has the same rule. */
char *pool_name(const char *thread_name) {
    enum { DIGITS_OF_HASH = 6 };
    const bool is_counted = ends_in_number(thread_name);
    struct writer out = {0};
    for (const char *at = thread_name; *at;) {
        const size_t digits = strspn(at, "0123456789");
        const bool is_in_word = at > thread_name && isalpha((unsigned char)at[-1]);
        if (digits >= DIGITS_OF_HASH || (digits && (is_counted ? !at[digits] : !is_in_word)))
            writer_add_char(&out, '*');
        else
            writer_add(&out, at, digits ? digits : 1);
        at += digits ? digits : 1;
    }
    return writer_take_text(&out);
}

char *thread_caption(const struct profile *profile, const struct thread *thread, const char *prefix,
                     const struct report_settings *settings) {
    if (!settings->pools)
        return thread_name(profile, thread, prefix);
    char *pool = pool_name(profile_text(profile, thread->name)), *text;
    const char *rest = thread->id     ? (thread->name ? "" : "unnamed threads")
                       : thread->name ? " virtual"
                                      : "virtual threads";
    const bool made = pool && asprintf(&text, "[%s%s%s]", prefix, pool, rest) >= 0;
    free(pool);
    return made ? text : NULL;
}

size_t label_program_size(const struct profile *profile, const struct label *label) {
    const char *value = profile_text(profile, label->value), *pid = strstr(value, " pid=");
    return strcmp(profile_text(profile, label->key), "process") != 0 ? 0
           : pid                                                     ? (size_t)(pid - value)
                                                                     : strlen(value);
}

char *label_caption(const struct profile *profile, const struct label *label,
                    const struct report_settings *settings) {
    const size_t size = settings->pools ? label_program_size(profile, label) : 0;
    char *text;
    if (!size)
        return label_name(profile, label);
    return asprintf(&text, "[%.*s]", (int)size, profile_text(profile, label->value)) < 0 ? NULL : text;
}

void profile_rename_by_pool(struct profile *profile) {
    for (uint32_t i = 1; i < profile->threads.count; i++) {
        char *pool = pool_name(profile_text(profile, profile->threads.items[i].name));
        profile->out_of_memory |= !pool;
        profile->threads.items[i].name = strings_add(&profile->strings, pool ? pool : "");
        free(pool);
    }
    for (struct label *label = profile->labels.items + 1;
         label < profile->labels.items + profile->labels.count; label++) {
        const size_t size = label_program_size(profile, label);
        if (size)
            label->value = strings_add_bytes(&profile->strings, profile_text(profile, label->value), size);
    }
}
