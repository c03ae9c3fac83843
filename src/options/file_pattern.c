#include "options/file_pattern.h"

#include "base/writer.h"

#include <stdlib.h>
#include <string.h>

static void write_time(time_t time, struct writer *out) {
    struct tm local;
    char text[32];
    if (localtime_r(&time, &local) && strftime(text, sizeof text, "%Y%m%d-%H%M%S", &local))
        writer_add_text(out, text);
}

static void write_variable(const char *name, size_t size, const struct pattern_values *values,
                           struct writer *out) {
    char *copy = strndup(name, size), *value = copy ? values->environment(values->pid, copy) : NULL;
    writer_add_text(out, value ? value : "");
    free(value);
    free(copy);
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
    } else if (percent[1] == '{' && closing) {
        write_variable(percent + 2, (size_t)(closing - percent - 2), values, out);
        return closing;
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
