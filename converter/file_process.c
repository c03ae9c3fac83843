#include "converter/file_process.h"

#include "base/gauges.h"
#include "base/text.h"
#include "profile/frame_name.h"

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

static bool agree_on(const struct profile *one, const struct profile *other, const char *key) {
    const char *first = profile_fact(one, key), *second = profile_fact(other, key);
    return !first || !second || strcmp(first, second) == 0;
}

/* The value of a label that names a process with its pid, or NULL. */
static const char *process_in(const struct profile *profile, const struct label *label) {
    return label_is_process(profile, label) ? profile_text(profile, label->value) : NULL;
}

static bool has_process_labels(const struct profile *profile) {
    for (const struct label *label = profile->labels.items; label != ARRAY_END(&profile->labels); label++)
        if (process_in(profile, label))
            return true;
    return false;
}

static bool has_process_ending_with(const struct profile *profile, const char *end) {
    for (const struct label *label = profile->labels.items; label != ARRAY_END(&profile->labels); label++)
        if (process_in(profile, label) && ends_with(process_in(profile, label), end))
            return true;
    return false;
}

static bool has_command(const struct profile *profile, const char *command) {
    for (const struct fact *fact = profile->facts.items; fact != ARRAY_END(&profile->facts); fact++)
        if (strcmp(profile_text(profile, fact->key), "command") == 0 &&
            strcmp(profile_text(profile, fact->value), command) == 0)
            return true;
    return false;
}

/* The files of a loop can overlap a little, if they are of several processes. */
static bool follow_each_other(struct profile_times one, struct profile_times other) {
    const struct profile_times first = one.start < other.start ? one : other,
                               second = one.start < other.start ? other : one;
    return first.start && second.start - first.start >= first.duration / 2;
}

/* `sole` has no labels of processes. A page has no pid, so its command and its times must do. */
static bool has_process_of(const struct profile *sole, const struct profile *other) {
    const char *command = profile_fact(sole, "command");
    char pid[32];
    snprintf(pid, sizeof pid, " pid=%" PRIu32, sole->pid);
    if (sole->pid && has_process_labels(other))
        return has_process_ending_with(other, pid);
    if (!has_process_labels(other) && !agree_on(sole, other, FACT_JVM_START))
        return false;
    if (sole->pid && other->pid)
        return agree_on(sole, other, "command");
    return command && has_command(other, command) && follow_each_other(sole->times, other->times);
}

/* Pids repeat in containers, so the host counts too. */
bool share_a_process(const struct profile *one, const struct profile *other) {
    if ((one->pid && other->pid && one->pid != other->pid) || !agree_on(one, other, "host"))
        return false;
    if (!has_process_labels(one))
        return has_process_of(one, other);
    if (!has_process_labels(other))
        return has_process_of(other, one);
    for (const struct label *label = one->labels.items; label != ARRAY_END(&one->labels); label++)
        if (process_in(one, label) && has_process_ending_with(other, process_in(one, label)))
            return true;
    return false;
}
