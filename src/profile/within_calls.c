#include "profile/within_calls.h"

#include "base/text.h"
#include "profile/call_ranges.h"
#include "profile/calls.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct choice {
    struct profile *profile;
    const struct report_settings *settings;
    struct call_ranges ranges;
    ARRAY(struct sample) kept;
    uint64_t calls, without_thread, without_time;
};

static bool is_chosen(const struct choice *choice, uint32_t name, uint64_t duration) {
    const char *tag = choice->settings->tag;
    return duration >= choice->settings->latency &&
           (!tag || strcmp(profile_text(choice->profile, name), tag) == 0);
}

static void choose(struct choice *choice, const struct interval *call) {
    if (!is_chosen(choice, call->name, call->duration))
        return;
    choice->calls++;
    choice->without_thread += !call_ranges_add(&choice->ranges, call, 0);
}

/* A short call has no interval, but its sample gives the same information as long as times are not
 * rounded. */
static void choose_calls(struct choice *choice) {
    struct profile *profile = choice->profile;
    for (uint32_t i = 0; i < profile->intervals.count; i++)
        if (interval_is_call(profile, &profile->intervals.items[i]))
            choose(choice, &profile->intervals.items[i]);
    for (uint32_t i = 0; i < profile->samples.count && !profile->times.grain; i++) {
        const struct sample *sample = &profile->samples.items[i];
        if (sample->value < SHORTEST_CALL_INTERVAL && sample->value >= choice->settings->latency &&
            sample->count == 1 && sample->time && profile_event_id(profile, sample->event) == EVENT_TRACE)
            choose(choice,
                   &(struct interval){.name = choice->settings->tag ? call_name(profile, sample->stack) : 0,
                                      .thread = sample->thread,
                                      .labels = sample->labels,
                                      .start = sample->time,
                                      .duration = sample->value});
    }
    call_ranges_sort(&choice->ranges);
    call_ranges_add_handed_work(&choice->ranges);
}

static void keep(const struct sample *part, uint32_t call, void *context) {
    (void)call;
    struct choice *choice = context;
    choice->profile->out_of_memory |= !ARRAY_PUSH(&choice->kept, *part);
}

/* A span's label needs neither its interval nor a time. */
static bool has_tag_as_label(const struct choice *choice, uint32_t labels) {
    const uint32_t span = choice->ranges.ownerships[labels].span;
    return span && choice->settings->tag && is_chosen(choice, span, 0);
}

static void keep_rows(struct choice *choice) {
    struct profile *profile = choice->profile;
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        if (has_tag_as_label(choice, sample->labels))
            keep(sample, 0, choice);
        else if (sample->time)
            call_ranges_cut(&choice->ranges, sample, profile_event_id(profile, sample->event), keep, choice);
        else
            choice->without_time += sample->count;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->intervals.count; i++)
        if (call_ranges_hold(&choice->ranges, &profile->intervals.items[i]) ||
            event_is_pause(interval_event(profile, &profile->intervals.items[i])))
            profile->intervals.items[kept++] = profile->intervals.items[i];
    profile->intervals.count = kept;
    ARRAY_FREE(&profile->samples);
    profile->samples.items = choice->kept.items;
    profile->samples.count = choice->kept.count;
    profile->samples.capacity = choice->kept.capacity;
    profile->times.cpu = 0; /* it covered all the samples */
}

/* Uses the histogram of durations, which is accurate to 1%. Short spans without samples are left out on
 * purpose. */
static uint64_t count_expected(const struct choice *choice) {
    const struct profile *profile = choice->profile;
    uint64_t expected = 0;
    for (uint32_t i = 0; i < profile->durations.count; i++) {
        const struct duration_count *row = &profile->durations.items[i];
        const uint64_t at_least = row->duration - row->duration / 100;
        if (is_chosen(choice, row->name, at_least) &&
            (at_least >= SHORTEST_CALL_INTERVAL ||
             event_named(profile_text(profile, row->kind)) == EVENT_TRACE))
            expected += row->count;
    }
    return expected;
}

static void note_count(struct profile *profile, uint64_t count, const char *rest) {
    char note[192];
    snprintf(note, sizeof note, "%" PRIu64 " %s", count, rest);
    profile_add_note(profile, count ? note : "");
}

static void add_notes(const struct choice *choice) {
    struct profile *profile = choice->profile;
    const struct report_settings *settings = choice->settings;
    char text[512], least[48] = "", named[300] = "";
    if (settings->latency)
        snprintf(least, sizeof least, " of at least %s", text_of_duration(settings->latency).text);
    if (settings->tag)
        snprintf(named, sizeof named, " named %.256s", settings->tag);
    snprintf(text, sizeof text, "calls and spans%s%s", named, least);
    profile_add_fact(profile, FACT_SELECTION, text);
    snprintf(text, sizeof text,
             "This is only what happened in calls and spans%s%s, of which %" PRIu64 " were recorded", named,
             least, choice->calls);
    profile_add_note(profile, text);
    const uint64_t expected = count_expected(choice);
    note_count(profile, expected > choice->calls ? expected - choice->calls : 0,
               "more were counted but not recorded: they were below their threshold, or too many");
    note_count(profile, choice->without_thread, "of them are left out, because their thread is not known");
    note_count(profile, choice->without_time, "samples are left out, because they have no time");
    const char *shortest = profile_fact(profile, FACT_SHORTEST_INTERVAL);
    snprintf(text, sizeof text, "Calls and spans under %.40s may be missing", shortest ? shortest : "");
    profile_add_note(profile,
                     shortest && strtoull(shortest, NULL, 10) > settings->latency / MILLISECOND ? text : "");
    snprintf(text, sizeof text, "The samples' times are rounded to %s, which blurs the edges of calls",
             text_of_duration(profile->times.grain).text);
    profile_add_note(profile, profile->times.grain ? text : "");
}

static bool has_calls(const struct profile *profile) {
    for (uint32_t i = 0; i < profile->intervals.count; i++)
        if (interval_is_call(profile, &profile->intervals.items[i]))
            return true;
    for (uint32_t i = 0; i < profile->samples.count; i++)
        if (profile->samples.items[i].time && profile->samples.items[i].value < SHORTEST_CALL_INTERVAL &&
            profile_event_id(profile, profile->samples.items[i].event) == EVENT_TRACE)
            return true;
    return profile->durations.count != 0;
}

bool profile_keep_within_calls(struct profile *profile, const struct report_settings *settings) {
    const bool had_calls = has_calls(profile);
    struct choice choice = {profile, settings, .ranges = call_ranges_new(profile)};
    choose_calls(&choice);
    if (!choice.ranges.out_of_memory) {
        keep_rows(&choice);
        add_notes(&choice);
    }
    profile->out_of_memory |= choice.ranges.out_of_memory;
    call_ranges_clear(&choice.ranges);
    profile_add_note(profile,
                     had_calls ? "" : "The run had no traced call and no span; name a method with --trace");
    return had_calls || profile->samples.count;
}
