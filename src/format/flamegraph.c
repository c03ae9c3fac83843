/* Fills page/page.html with its scripts, its style and the profile, as page/profile.js reads it. */
#include "base/text.h"
#include "format/page_files.h"
#include "format/summary.h"
#include "format/writers.h"
#include "profile/calltree.h"

#include <inttypes.h>
#include <stdlib.h>

struct page {
    const struct profile *profile;
    const struct report_settings *settings;
    struct calltree *trees; /* one for each event */
    char *title, *summary;
};

/* Also escapes what could end the script element that holds it. */
static void write_string(const char *text, size_t size, FILE *out) {
    fputc('"', out);
    for (const char *at = text; at < text + size; at++) {
        if ((unsigned char)*at < 0x20 || strchr("\"\\<>&", *at))
            fprintf(out, "\\u%04x", (unsigned)*at);
        else
            fputc(*at, out);
    }
    fputc('"', out);
}

static void write_header(const struct page *page, FILE *out) {
    const struct report_settings *settings = page->settings;
    fputs("{\"title\":", out);
    write_string(page->title, strlen(page->title), out);
    /* Not %f, which follows the application's locale. */
    fprintf(out, ",\"reverse\":%s,\"inverted\":%s,\"minWidth\":%" PRIu64 "e-6,\"summary\":[",
            settings->reverse ? "true" : "false", settings->inverted ? "true" : "false",
            (uint64_t)(settings->min_width * 2e6 + 1) / 2 /* to the nearest */);
    for (const char *line = page->summary, *end; (end = strchr(line, '\n')) != NULL; line = end + 1) {
        fputs(line == page->summary ? "" : ",", out);
        write_string(line, (size_t)(end - line), out);
    }
    fputc(']', out);
}

static void write_event(const struct page *page, uint32_t event, FILE *out) {
    static const char *const kinds[KIND_COUNT] = {[KIND_INTERPRETED] = "interpreted",
                                                  [KIND_C1] = "c1",
                                                  [KIND_COMPILED] = "compiled",
                                                  [KIND_INLINED] = "inlined",
                                                  [KIND_NATIVE] = "native",
                                                  [KIND_CPP] = "cpp",
                                                  [KIND_STUB] = "stub",
                                                  [KIND_KERNEL] = "kernel",
                                                  [KIND_MARKER] = "marker",
                                                  [KIND_ROOT] = "thread",
                                                  [KIND_CLASS] = "class",
                                                  [KIND_CLASS_OUTSIDE_TLAB] = "class",
                                                  [KIND_NOTE] = "thread"};
    const struct calltree *tree = &page->trees[event];
    const char *name = profile_text(page->profile, page->profile->events.items[event].name);
    fputs("{\"name\":", out);
    write_string(name, strlen(name), out);
    fprintf(out, ",\"unit\":\"%s\"", page->settings->total ? unit_name(page->profile, event) : "samples");
    fputs(",\n\"frames\":[", out);
    for (uint32_t i = 0; i < tree->captions.count; i++) {
        fputs(i ? ",\n[" : "[", out);
        write_string(calltree_name(tree, i), strlen(calltree_name(tree, i)), out);
        fprintf(out, ",\"%s\"]", kinds[tree->captions.items[i].kind]);
    }
    fputs("],\n\"nodes\":[", out);
    const char *separator = "";
    for (uint32_t depth = 0, id = 0; (id = calltree_next(tree, id, &depth)) != 0; separator = ",") {
        const struct call *call = &tree->calls.items[id];
        fprintf(out, "%s%u,%u,%" PRIu64, separator, depth - 1, call->caption,
                page->settings->total ? call->value : call->count);
    }
    fputs("]}", out);
}

static void write_data(const struct page *page, FILE *out) {
    write_header(page, out);
    for (uint32_t event = 0; event < page->profile->events.count; event++) {
        fputs(event ? ",\n" : ",\n\"events\":[", out);
        write_event(page, event, out);
    }
    fputs("]}", out);
}

static void fill_template(const struct page *page, FILE *out) {
    static const char template[] = "page.html", opening[] = "/*{{", closing[] = "}}*/";
    const char *rest = page_file(template, sizeof template - 1);
    for (const char *marker; (marker = strstr(rest, opening)) != NULL;) {
        const char *name = marker + sizeof opening - 1, *end = strstr(name, closing);
        const char *file = page_file(name, (size_t)(end - name));
        fwrite(rest, 1, (size_t)(marker - rest), out);
        if (file)
            fputs(file, out);
        else
            write_data(page, out);
        rest = end + sizeof closing - 1;
    }
    fputs(rest, out);
}

static const char *default_title(const struct profile *profile) {
    static const char *const titles[][2] = {{EVENT_NAME_CPU, "CPU profile"},
                                            {EVENT_NAME_WALL, "Wall-clock profile"},
                                            {EVENT_NAME_ALLOC, "Allocation profile"},
                                            {EVENT_NAME_LIVE, "Live object profile"},
                                            {EVENT_NAME_LOCK, "Lock profile"}};
    for (size_t i = 0; profile->events.count == 1 && i < COUNT_OF(titles); i++)
        if (strcmp(profile_text(profile, profile->events.items[0].name), titles[i][0]) == 0)
            return titles[i][1];
    return "Profile";
}

bool write_flamegraph(const struct profile *profile, const struct report_settings *settings, FILE *out) {
    const char *title = settings->title ? settings->title : default_title(profile);
    struct page page = {
        .profile = profile,
        .settings = settings,
        .trees = calloc(profile->events.count, sizeof *page.trees),
        .title = text_to_utf8(title, strlen(title)),
        .summary = summary_text(profile),
    };
    bool ready = page.trees && page.title && page.summary;
    for (uint32_t event = 0; ready && event < profile->events.count; event++)
        ready = calltree_build(&page.trees[event], profile, event, settings, KINDS_APART);
    if (ready)
        fill_template(&page, out);
    for (uint32_t event = 0; page.trees && event < profile->events.count; event++)
        calltree_clear(&page.trees[event]);
    free(page.trees);
    free(page.title);
    free(page.summary);
    return ready;
}
