#include "options/file_pattern.h"

#include "base/local_time.h"
#include "base/text.h"
#include "base/writer.h"

#include <stdlib.h>
#include <string.h>

static void write_time(time_t time, struct writer *out) {
    struct tm local;
    char text[32];
    if (local_time(time, &local) && strftime(text, sizeof text, "%Y%m%d-%H%M%S", &local))
        writer_add_text(out, text);
}

/* For the caller to free, or NULL. */
static char *variable(const char *name, const char *end, pid_t pid, variable_reader *read) {
    char *copy = strndup(name, (size_t)(end - name)), *value = copy ? read(pid, copy) : NULL;
    free(copy);
    return value;
}

/* Returns the last character that it used. */
static const char *expand_one(const char *percent, const struct pattern_values *values, struct writer *out) {
    const char *closing = strchr(percent, '}');
    if (percent[1] == 'p') {
        writer_printf(out, "%d", values->pid);
    } else if (percent[1] == 't') {
        write_time(values->time, out);
    } else if (percent[1] == 'n') {
        const unsigned long modulus = percent[2] == '{' && closing ? strtoul(percent + 3, NULL, 10) : 0;
        writer_printf(out, "%lu", modulus ? values->sequence % modulus : values->sequence);
        return modulus ? closing : percent + 1;
    } else {
        writer_add_char(out, '%');
        return percent + (percent[1] == '%');
    }
    return percent + 1;
}

bool file_pattern_has(const char *pattern, char letter) {
    for (const char *at = pattern; (at = strchr(at, '%')) != NULL && at[1]; at += 2)
        if (at[1] == letter)
            return true;
    return false;
}

time_t file_pattern_time(struct loop_name *last, unsigned long sequence) {
    const time_t now = time(NULL), earliest = last->time + (sequence != last->sequence);
    *last = (struct loop_name){sequence, now > earliest ? now : earliest};
    return last->time;
}

char *file_pattern_expand(const char *pattern, const struct pattern_values *values) {
    struct writer path = {0}, *const out = &path;
    for (const char *at = pattern; *at; at++) {
        if (*at == '%')
            at = expand_one(at, values, out);
        else
            writer_add_char(out, *at);
    }
    return writer_take_text(out);
}

char *file_pattern_fill_variables(const char *pattern, pid_t pid, variable_reader *read) {
    struct writer filled = {0}, *const out = &filled;
    for (const char *at = pattern; *at; at++) {
        const char *closing = starts_with(at, "%{") ? strchr(at, '}') : NULL;
        if (!closing) {
            writer_add(out, at, starts_with(at, "%%") ? 2 : 1);
            at += starts_with(at, "%%");
            continue;
        }
        char *value = variable(at + 2, closing, pid, read);
        for (const char *letter = value; letter && *letter; letter++)
            writer_add(out, *letter == '%' ? "%%" : letter, *letter == '%' ? 2 : 1);
        free(value);
        at = closing;
    }
    return writer_take_text(out);
}
