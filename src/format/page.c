/* Fills page/page.html with its scripts, its style, the options and the profile. */
#include "analysis/listing.h"
#include "base/text.h"
#include "format/digest_json.h"
#include "format/packed.h"
#include "format/report.h"
#include "profile/frame_name.h"

#include <stdlib.h>

enum { MOST_LISTED_CALLS = 500 };

struct page {
    const struct report_settings *settings;
    char *title, *summary, *notes;
    struct digest *digest;
    struct strings own_keys;
    struct bytes profile, baseline;
};

static void write_listing(struct json_writer *json, const struct listing *listing_or_null) {
    json_open(json, "source", '[');
    for (uint32_t i = 0; listing_or_null && i < listing_or_null->lines.count; i++) {
        const struct listed_line *line = &listing_or_null->lines.items[i];
        json_open(json, NULL, '[');
        json_add_text(json, NULL, strings_get(&listing_or_null->texts, line->class_name));
        json_add_integer(json, NULL, line->number);
        json_add_text(json, NULL, strings_get(&listing_or_null->texts, line->text));
        json_close(json, ']');
    }
    json_close(json, ']');
}

/* As PageOptions in page/state.js. */
static void write_options(const struct page *page, struct writer *out) {
    const struct report_settings *settings = page->settings;
    const struct {
        const char *name;
        bool on;
    } switches[] = {{"reverse", settings->reverse},
                    {"inverted", settings->inverted},
                    {"total", settings->total},
                    {"counts", settings->counts_asked},
                    {"threads", settings->threads},
                    {"pools", settings->pools},
                    {"holders", settings->holders},
                    {"lines", settings->style.lines},
                    {"tree", settings->format == FORMAT_TREE},
                    {"heat", settings->format == FORMAT_HEATMAP}};
    struct json_writer *const json = &(struct json_writer){out, .is_in_page = true};
    const locale_t locale = plain_numbers_begin();
    json_open(json, NULL, '{');
    json_add_text(json, "title", page->title);
    json_add_text(json, "search", settings->highlight ? settings->highlight : "");
    json_add_text(json, "group", settings->all_labels ? "*" : settings->group_key ? settings->group_key : "");
    json_open(json, "ownKeys", '[');
    for (uint32_t i = 0; i < strings_end(&page->own_keys); i++)
        json_add_text(json, NULL, strings_get(&page->own_keys, i));
    json_close(json, ']');
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        json_add_truth(json, switches[i].name, switches[i].on);
    json_add_number(json, "minWidth", settings->min_width);
    json_add_findings(json, page->digest);
    json_add_calls(json, page->digest, MOST_LISTED_CALLS);
    json_add_awaited_threads(json, "holderPlaces", &page->digest->holders);
    json_add_awaited_threads(json, "lateThreads", &page->digest->late_threads);
    if (settings->comparison)
        json_add_comparison(json, settings->comparison);
    write_listing(json, settings->listing);
    json_add_lines(json, "notes", page->notes);
    json_add_lines(json, "summary", page->summary);
    json_close(json, '}');
    plain_numbers_end(locale);
}

/* Drops only indentation and the comments that begin a line. That needs no parser, and saves two fifths. */
static void write_without_comments(const char *code, struct writer *out) {
    for (const char *end; *(code += strspn(code, " \n")); code = end) {
        end = starts_with(code, "/*") ? strstr(code, "*/") + strlen("*/") : strchr(code, '\n') + 1;
        if (!starts_with(code, "/*") && !starts_with(code, "//"))
            writer_add(out, code, (size_t)(end - code));
    }
}

static void fill_template(const struct page *page, struct writer *out) {
    static const char template[] = "page.html", opening[] = "/*{{", closing[] = "}}*/";
    const char *rest = page_file(template, sizeof template - 1);
    for (const char *marker; (marker = strstr(rest, opening)) != NULL;) {
        const char *name = marker + sizeof opening - 1, *end = strstr(name, closing);
        const char *file = page_file(name, (size_t)(end - name));
        const struct bytes *data = starts_with(name, "baseline") ? &page->baseline : &page->profile;
        writer_add(out, rest, (size_t)(marker - rest));
        if (file)
            write_without_comments(file, out);
        else if (starts_with(name, "options"))
            write_options(page, out);
        else if (data->size)
            writer_add(out, data->data, data->size);
        rest = end + sizeof closing - 1;
    }
    writer_add_text(out, rest);
}

bool write_page(const struct profile *profile, const struct report_settings *settings, struct writer *out) {
    struct page page = {.settings = settings,
                        .title = report_title(profile, settings),
                        .summary = summary_text(profile, SUMMARY_OF_EVENTS),
                        .notes = summary_text(profile, SUMMARY_NOTES),
                        .digest = digest_new(profile, settings, DIGEST_FOR_PAGE)};
    for (const struct label *label = profile->labels.items + 1;
         label < profile->labels.items + profile->labels.count; label++)
        if (label_is_own(profile, label))
            strings_add(&page.own_keys, profile_text(profile, label->key));
    const bool ready = !page.own_keys.out_of_memory && page.title && page.summary && page.notes &&
                       page.digest && pack_profile(profile, settings, &page.profile) &&
                       (!settings->baseline || pack_profile(settings->baseline, settings, &page.baseline));
    if (ready)
        fill_template(&page, out);
    free(page.profile.data);
    free(page.baseline.data);
    strings_clear(&page.own_keys);
    free(page.title);
    free(page.summary);
    free(page.notes);
    digest_free(page.digest);
    return ready;
}
