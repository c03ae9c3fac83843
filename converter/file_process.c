#include "converter/file_process.h"

#include "base/gauges.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* As a whole number. One that is a word of its own comes first, since a host's name may end in digits too. */
static const char *find_pid(const char *name, const char *number) {
    const char *after_letter = NULL;
    for (const char *at = name; (at = strstr(at, number)) != NULL; at++) {
        const unsigned char before = at > name ? (unsigned char)at[-1] : 0,
                            after = (unsigned char)at[strlen(number)];
        if (!isalnum(before) && !isalnum(after))
            return at;
        if (!after_letter && !isdigit(before) && !isdigit(after))
            after_letter = at;
    }
    return after_letter;
}

/* The process is named after the file. The name ends before the pid, so that a loop's files stay together. */
uint32_t process_label(struct merger *sum, const char *path, uint32_t pid) {
    const char *name = file_name_of(path);
    char number[16], value[300];
    snprintf(number, sizeof number, "%" PRIu32, pid);
    const char *at = pid ? find_pid(name, number) : NULL, *extension = strrchr(name, '.');
    int size = (int)((at ? at : extension && extension > name ? extension : strchr(name, '\0')) - name);
    while (size > 0 && strchr("-_.", name[size - 1]))
        size--;
    snprintf(value, sizeof value, "%.*s%s%s", size ? size : INT_MAX, size ? name : "process",
             pid ? " pid=" : "", pid ? number : "");
    char *text = text_to_utf8(value, strlen(value));
    sum->profile->out_of_memory |= !text;
    const struct label label = {0, merge_text(sum, "process"), merge_text(sum, text ? text : "")};
    free(text);
    return merge_label(sum, label);
}

/* Of the whole file, and not of one of its processes. */
static const char *own_fact(const struct profile *profile, const char *key) {
    for (const struct fact *fact = profile->facts.items; fact != ARRAY_END(&profile->facts); fact++)
        if (!fact->labels && strcmp(profile_text(profile, fact->key), key) == 0)
            return profile_text(profile, fact->value);
    return "";
}

/* The files of a loop can overlap a little, if they are of several processes. */
static bool follow_each_other(struct profile_times one, struct profile_times other) {
    const struct profile_times first = one.start < other.start ? one : other,
                               second = one.start < other.start ? other : one;
    return first.start && second.start - first.start >= first.duration / 2;
}

/* Pids repeat in containers. A page has none, nor has a profile of several processes. */
bool are_of_one_process(const struct profile *one, const struct profile *other) {
    static const char *const keys[] = {"host", "command", FACT_JVM_START};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(own_fact(one, keys[i]), own_fact(other, keys[i])) != 0)
            return false;
    return one->pid == other->pid && (one->pid || follow_each_other(one->times, other->times));
}
