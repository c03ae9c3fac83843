#include "converter/perf_heading.h"

#include "base/clock.h"
#include "base/text.h"
#include "converter/lines.h"

#include <stdlib.h>

enum { MAX_WORDS = 24, PERIOD_WIDTH = 10 };

static bool is_made_of(struct word word, const char *characters) {
    return strspn(word.at, characters) >= word.size;
}

static bool is_number(struct word word) {
    return after_digits(word.at) == word.at + word.size;
}

static bool is_time(struct word word) {
    const char *point = after_digits(word.at), *colon = *point == '.' ? after_digits(point + 1) : word.at;
    return point > word.at && colon > point + 1 && *colon == ':' && colon + 1 == word.at + word.size;
}

static bool is_cpu(struct word word) {
    return word.size > 2 && *word.at == '[' && word.at[word.size - 1] == ']' &&
           is_made_of((struct word){word.at + 1, word.size - 2}, "-0123456789");
}

/* As 12, or 12/13, where either may be -1. */
static bool is_id(struct word word) {
    const char *end = after_digits(word.at + (*word.at == '-'));
    end = *end == '/' && end > word.at ? after_digits(end + 1 + (end[1] == '-')) : end;
    return end == word.at + word.size && end[-1] != '-' && end[-1] != '/';
}

static bool is_event(struct word word) {
    return word.size > 1 && word.at[word.size - 1] == ':';
}

static uint64_t time_of(const char *text) {
    char *at;
    const uint64_t seconds = strtoull(text, &at, 10);
    uint64_t fraction;
    after_fraction(at, &fraction);
    return saturated_sum(saturated_product(seconds, SECOND), fraction);
}

/* Parses from the right, since a command can contain spaces and numbers. */
static void read_owner(const struct word *words, size_t count, struct perf_heading *heading) {
    if (count > 2 && memchr(words[count - 1].at, ':', words[count - 1].size) &&
        is_made_of(words[count - 1], "0123456789:.") && is_made_of(words[count - 2], "0123456789-"))
        count -= 2; /* the date and the time of day */
    if (count > 1 && is_made_of(words[count - 1], "KUHGgMESp") &&
        (is_cpu(words[count - 2]) || is_id(words[count - 2])))
        count--; /* the mode */
    heading->has_id = count && is_cpu(words[count - 1]);
    count -= heading->has_id;
    if (count && is_id(words[count - 1])) {
        const struct word id = words[--count];
        const char *slash = memchr(id.at, '/', id.size);
        const long long thread = strtoll(slash ? slash + 1 : id.at, NULL, 10);
        heading->thread = thread > 0 && thread <= INT32_MAX ? (uint32_t)thread : 0;
        heading->has_id = true;
    }
    if (count)
        heading->command =
            (struct word){words->at, (size_t)(words[count - 1].at - words->at) + words[count - 1].size};
}

static void take_period(struct word word, struct perf_heading *heading) {
    heading->period = strtoull(word.at, NULL, 10);
    heading->has_period = true;
}

static void take_event(struct word word, struct perf_heading *heading) {
    heading->event = (struct word){word.at, word.size - 1};
    heading->rest = word.at + word.size;
}

/* perf pads a period to ten columns, an id to fewer, and an address to more. */
static size_t width_of(const struct word *word) {
    return (size_t)(word->at + word->size - word[-1].at) - word[-1].size - 1;
}

static void read_with_time(const struct word *words, size_t count, size_t at, struct perf_heading *heading) {
    read_owner(words, at, heading);
    heading->has_time = true;
    heading->time = time_of(words[at].at);
    if (at + 1 < count && is_number(words[at + 1]) &&
        (at + 2 == count || is_event(words[at + 2]) || width_of(&words[at + 1]) <= PERIOD_WIDTH))
        take_period(words[++at], heading);
    heading->rest = words[at].at + words[at].size;
    if (at + 1 < count && is_event(words[at + 1]))
        take_event(words[at + 1], heading);
}

static void read_without_time(const struct word *words, size_t count, struct perf_heading *heading) {
    const struct word *last = &words[count - 1];
    if (count > 1 && is_number(*last) && (is_cpu(last[-1]) || width_of(last) >= PERIOD_WIDTH))
        take_period(words[--count], heading);
    read_owner(words, count, heading);
}

bool perf_heading_parse(const char *line, struct perf_heading *heading) {
    *heading = (struct perf_heading){.rest = ""};
    struct word words[MAX_WORDS];
    size_t count = 0;
    for (const char *at = line + indent_of(line); *at && count < MAX_WORDS; at += indent_of(at)) {
        words[count] = (struct word){at, strcspn(at, " \t;")};
        at += words[count].size;
        if (*at == ';') /* as in a collapsed stack */
            break;
        heading->is_record |= starts_with(words[count++].at, "PERF_RECORD_");
    }
    for (size_t i = 0; i < count; i++) {
        if (is_time(words[i])) {
            read_with_time(words, count, i, heading);
            return true;
        }
    }
    for (size_t i = 0; i < count; i++) {
        struct perf_heading found = *heading;
        if (i && is_event(words[i]))
            read_without_time(words, i, &found);
        /* A frame can begin with a number and a word with a colon too. */
        if (is_event(words[i]) && ((i > 1 && found.has_id) || !words[i].at[words[i].size])) {
            take_event(words[i], &found);
            *heading = found;
            return true;
        }
    }
    for (size_t i = 1; i < count; i++) {
        if (is_made_of(words[i], HEX_DIGITS) && width_of(&words[i]) >= ADDRESS_WIDTH) {
            read_without_time(words, i, heading);
            heading->rest = words[i].at;
            return heading->has_id || heading->is_record;
        }
    }
    if (count && !words[count - 1].at[words[count - 1].size])
        read_without_time(words, count, heading);
    return heading->is_record;
}
