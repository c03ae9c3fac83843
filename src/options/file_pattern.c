#include "options/file_pattern.h"

#include "base/memory_stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void write_time(time_t time, FILE *out) {
    struct tm local;
    char text[32];
    if (localtime_r(&time, &local) && strftime(text, sizeof text, "%Y%m%d-%H%M%S", &local))
        fputs(text, out);
}

static void write_variable(const char *name, size_t size, const struct pattern_values *values, FILE *out) {
    char *copy = strndup(name, size), *value = copy ? values->environment(values->pid, copy) : NULL;
    fputs(value ? value : "", out);
    free(value);
    free(copy);
}

/* Returns the last character that it used. */
static const char *expand_one(const char *percent, const struct pattern_values *values, FILE *out) {
    const char *closing = strchr(percent, '}');
    if (percent[1] == 'p') {
        fprintf(out, "%d", values->pid);
    } else if (percent[1] == 't') {
        write_time(values->time, out);
    } else if (percent[1] == 'n') {
        const unsigned long modulus = percent[2] == '{' && closing ? strtoul(percent + 3, NULL, 10) : 0;
        fprintf(out, "%lu", modulus ? values->sequence % modulus : values->sequence);
        return modulus ? closing : percent + 1;
    } else if (percent[1] == '{' && closing) {
        write_variable(percent + 2, (size_t)(closing - percent - 2), values, out);
        return closing;
    } else {
        fputc('%', out);
        return percent + (percent[1] == '%');
    }
    return percent + 1;
}

time_t file_pattern_time(struct loop_name *last, unsigned long sequence) {
    const time_t now = time(NULL), earliest = last->time + (sequence != last->sequence);
    *last = (struct loop_name){sequence, now > earliest ? now : earliest};
    return last->time;
}

char *file_pattern_expand(const char *pattern, const struct pattern_values *values) {
    struct bytes path = {0};
    FILE *out = memory_stream_open(&path);
    if (!out)
        return NULL;
    for (const char *at = pattern; *at; at++) {
        if (*at == '%')
            at = expand_one(at, values, out);
        else
            fputc(*at, out);
    }
    return memory_stream_close(out, &path);
}
