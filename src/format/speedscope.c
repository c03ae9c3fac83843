/* speedscope's own JSON: a sampled profile for each event and thread, in order of time. */
#include "base/text.h"
#include "base/version.h"
#include "format/json_writer.h"
#include "format/report.h"
#include "profile/frame_name.h"
#include "profile/pools.h"
#include "profile/selection.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct speedscope {
    const struct profile *profile;
    const struct report_settings *settings;
    struct writer *out;
    struct strings names;  /* a frame's number is one less than its name's */
    uint32_t *frame_names; /* 0 until it is first used */
    ARRAY(uint32_t) path;
    bool failed;
};

static void write_string(const char *text, struct writer *out) {
    json_add_text(&(struct json_writer){.out = out}, NULL, text);
}

static uint32_t add_name(struct speedscope *writer, char *owned_or_null) {
    writer->failed |= !owned_or_null;
    const uint32_t name =
        strings_add(&writer->names, owned_or_null && *owned_or_null ? owned_or_null : NAME_UNKNOWN);
    free(owned_or_null);
    return name;
}

static void write_stack(struct speedscope *writer, const struct sample *sample) {
    const struct profile *profile = writer->profile;
    for (uint32_t at = sample->stack; at; at = profile->stacks.items[at].caller) {
        const uint32_t frame = profile->stacks.items[at].frame;
        if (!writer->frame_names[frame])
            writer->frame_names[frame] = add_name(
                writer, frame_name(profile, &profile->frames.items[frame], &writer->settings->style));
        writer->failed |= !ARRAY_PUSH(&writer->path, writer->frame_names[frame]);
    }
    for (uint32_t at = sample->labels; at; at = profile->labels.items[at].previous) {
        if (!label_is_shown(profile, &profile->labels.items[at], writer->settings))
            continue;
        const uint32_t name =
            add_name(writer, label_caption(profile, &profile->labels.items[at], writer->settings));
        writer->failed |= !ARRAY_PUSH(&writer->path, name);
    }
    for (char separator = '['; writer->path.count; separator = ',')
        writer_printf(writer->out, "%c%u", separator, writer->path.items[--writer->path.count] - 1);
    writer_add_char(writer->out, ']');
}

static void write_name(struct speedscope *writer, uint32_t event, uint32_t thread) {
    const struct profile *profile = writer->profile;
    char *shown =
             thread ? thread_caption(profile, &profile->threads.items[thread], "", writer->settings) : NULL,
         *name;
    if ((thread && !shown) ||
        asprintf(&name, "%s%s%s", profile_text(profile, profile->events.items[event].name), shown ? " " : "",
                 shown ? shown : "") < 0) {
        writer->failed = true;
    } else {
        write_string(name, writer->out);
        free(name);
    }
    free(shown);
}

static void write_profile(struct speedscope *writer, uint32_t event, const struct sample *rows,
                          size_t count) {
    static const char *const units[UNIT_COUNT] = {"nanoseconds", "bytes", "none"};
    const bool total = report_counts_value(writer->profile, event, writer->settings);
    struct writer *out = writer->out;
    writer_add_text(out, "\n{\"type\":\"sampled\",\"name\":");
    write_name(writer, event, count ? rows->thread : 0);
    writer_printf(out, ",\"unit\":\"%s\",\"samples\":[",
                  units[total ? writer->profile->events.items[event].unit : UNIT_EVENTS]);
    for (size_t i = 0; i < count; i++) {
        writer_add_text(out, i ? "," : "");
        write_stack(writer, &rows[i]);
    }
    writer_add_text(out, "],\"weights\":[");
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t weight = total ? rows[i].value : rows[i].count;
        writer_printf(out, "%s%" PRIu64, i ? "," : "", weight);
        sum = saturated_sum(sum, weight);
    }
    writer_printf(out, "],\"startValue\":0,\"endValue\":%" PRIu64 "}", sum);
}

static int by_event_thread_and_time(const void *left, const void *right) {
    const struct sample *a = left, *b = right;
    const uint64_t keys[][2] = {
        {a->event, b->event}, {a->thread, b->thread}, {a->time, b->time}, {a->stack, b->stack}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

/* Gives each row the first thread of its pool. */
static void join_pools(struct speedscope *writer, struct sample *rows, size_t count) {
    const struct profile *profile = writer->profile;
    struct strings pools = {0};
    uint32_t *firsts = calloc(2 * (size_t)profile->threads.count, sizeof *firsts),
             *by_pool = firsts ? firsts + profile->threads.count : NULL;
    for (uint32_t i = 1; firsts && i < profile->threads.count; i++) {
        char *caption = thread_caption(profile, &profile->threads.items[i], "", writer->settings);
        const uint32_t pool = caption ? strings_add(&pools, caption) : 0;
        writer->failed |= !pool;
        firsts[i] = by_pool[pool] = by_pool[pool] ? by_pool[pool] : i;
        free(caption);
    }
    writer->failed |= !firsts;
    for (size_t i = 0; firsts && i < count; i++)
        rows[i].thread = firsts[rows[i].thread];
    strings_clear(&pools);
    free(firsts);
}

static void write_profiles(struct speedscope *writer, struct sample *rows, size_t count) {
    /* speedscope cannot open a file that has no profile at all. */
    if (count == 0) {
        write_profile(writer, 0, NULL, 0);
        return;
    }
    if (writer->settings->pools)
        join_pools(writer, rows, count);
    qsort(rows, count, sizeof *rows, by_event_thread_and_time);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && rows[end].event == rows[first].event && rows[end].thread == rows[first].thread)
            end++;
        writer_add_text(writer->out, first ? "," : "");
        write_profile(writer, rows[first].event, rows + first, end - first);
    }
}

static void write_file(struct speedscope *writer, const char *title, struct profile *selected) {
    struct writer *out = writer->out;
    writer_add_text(out, "{\"$schema\":\"https://www.speedscope.app/"
                         "file-format-schema.json\",\"exporter\":\"sonde@" SONDE_VERSION "\",\"name\":");
    write_string(title, out);
    writer_add_text(out, ",\"profiles\":[");
    write_profiles(writer, selected->samples.items, selected->samples.count);
    writer_add_text(out, "],\n\"shared\":{\"frames\":[");
    for (uint32_t i = 1; i < strings_end(&writer->names); i++) {
        writer_add_text(out, i > 1 ? ",\n{\"name\":" : "{\"name\":");
        write_string(strings_get(&writer->names, i), out);
        writer_add_char(out, '}');
    }
    writer_add_text(out, "]}}\n");
}

bool write_speedscope(const struct profile *profile, const struct report_settings *settings,
                      struct writer *out) {
    const char *given_title = settings->title ? settings->title : "sonde";
    char *title = text_to_utf8(given_title, strlen(given_title));
    struct profile selected;
    struct speedscope writer = {.profile = profile,
                                .settings = settings,
                                .out = out,
                                .frame_names = calloc(profile->frames.count, sizeof(uint32_t))};
    writer.failed = !profile_select(profile, settings, NULL, &selected) || !writer.frame_names || !title;
    if (!writer.failed)
        write_file(&writer, title, &selected);
    const bool complete = !writer.failed && !writer.names.out_of_memory;
    strings_clear(&writer.names);
    free(writer.frame_names);
    free(writer.path.items);
    profile_view_free(&selected);
    free(title);
    return complete;
}
