/* Where the CLI sends its profiles, and under which names. */
#include "base/text.h"
#include "options/push_limits.h"
#include "options/setters.h"

#include <ctype.h>
#include <stdlib.h>

enum { DEFAULT_PERIOD_SECONDS = 10 };

/* No message repeats the address, which may have been given with a secret in it. */
SETTER(set_push) {
    const char *host =
        starts_with(value, "http://") || starts_with(value, "https://") ? strchr(value, '/') + 2 : NULL;
    if (!host || *host == '/')
        return fail(error, "The address to push to must begin with http:// or https:// and a host");
    if (memchr(host, '@', strcspn(host, "/")) || strpbrk(host, "?#"))
        return fail(error, "The address to push to takes no user, password or query, since anyone can read a "
                           "command line; use SONDE_PUSH_BASIC_AUTH or SONDE_PUSH_HEADERS");
    options->push.url = value;
    options->push.protocol = ends_with(host, "/ingest")                   ? PUSH_PYROSCOPE
                             : ends_with(host, "/v1development/profiles") ? PUSH_OTLP
                                                                          : PUSH_NONE;
    return options->push.protocol ||
           fail(error,
                "The address to push to must end in /ingest (Pyroscope) or /v1development/profiles (OTLP)");
}

static bool has_only(const char *text, size_t size, const char *punctuation) {
    for (size_t i = 0; i < size; i++)
        if (!isalnum((unsigned char)text[i]) && !strchr(punctuation, text[i]))
            return false;
    return true;
}

static bool check_utf8(const char *label, int key_size, struct error *error) {
    char *repaired = text_to_utf8(label, strlen(label));
    if (!repaired)
        return fail_memory(error);
    const bool same = strcmp(repaired, label) == 0;
    free(repaired);
    return same || fail(error, "The value of the label %.*s is not UTF-8", key_size, label);
}

/* Pyroscope reads all labels from one string, which has no escapes. */
static bool check_label(const struct push_settings *push, uint32_t index, struct error *error) {
    const char *label = push->labels.items[index];
    const size_t key_size = strcspn(label, "=");
    if (!key_size || !label[key_size] || !label[key_size + 1] || !has_only(label, key_size, "_.") ||
        starts_with(label, "__"))
        return fail(error, "Invalid label '%s': use KEY=VALUE, with letters, digits, _ and . in the key",
                    label);
    for (uint32_t i = 0; i < index; i++)
        if (strncmp(label, push->labels.items[i], key_size + 1) == 0 ||
            (label_names_service(label) && label_names_service(push->labels.items[i])))
            return fail(error, "The label %.*s is given twice", (int)key_size, label);
    const char *value = label + key_size + 1;
    if (!check_utf8(label, (int)key_size, error))
        return false;
    if (push->protocol != PUSH_PYROSCOPE)
        return true;
    if (index == MAX_PUSH_LABELS)
        return fail(error, "Give Pyroscope at most %d labels", MAX_PUSH_LABELS);
    if (key_size > MAX_PUSH_KEY_BYTES || strlen(value) > MAX_PUSH_VALUE_BYTES)
        return fail(error, "Pyroscope takes at most %d bytes in a key and %d in a value", MAX_PUSH_KEY_BYTES,
                    MAX_PUSH_VALUE_BYTES);
    if (label_names_service(label) && !has_only(value, strlen(value), "_.-/"))
        return fail(error, "Invalid label '%s': Pyroscope takes letters, digits and _.-/ in that name",
                    label);
    return !strpbrk(value, ",{}") ||
           fail(error, "Invalid label '%s': Pyroscope takes no comma or brace in a value", label);
}

bool finish_push(struct options *options, struct error *error) {
    struct push_settings *push = &options->push;
    if (!push->url)
        return (!push->labels.count && !when_is_set(push->period)) ||
               fail(error, "--label and --period need --push");
    if (when_is_set(options->loop) || when_is_set(options->timeout) || options->sampling.window)
        return fail(error, "--push takes --period and -d, not --loop, --timeout or --keep");
    if (options->action != ACTION_COLLECT && !push->by_launcher)
        return fail(error, "Only the CLI can push, while it collects: sonde --push URL PID");
    if (options->file || options->report.format)
        return fail(error, "--push writes no file, so it takes neither -f nor -o");
    if (push->period.of_day)
        return fail(error, "--period takes a length of time, such as 10s");
    if (!when_is_set(push->period))
        push->period.seconds = DEFAULT_PERIOD_SECONDS;
    for (uint32_t i = 0; i < push->labels.count; i++)
        if (!check_label(push, i, error))
            return false;
    return true;
}
