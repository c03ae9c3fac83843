#include "format/digest_json.h"

#include "analysis/listing.h"
#include "base/gauges.h"
#include "format/report.h"

enum { SCHEMA_VERSION = 1, MOST_ROWS = 25 };

static const char *const unit_names[UNIT_COUNT] = {"ns", "bytes", "events"};

void json_add_findings(struct json_writer *json, const struct digest *digest) {
    const struct profile *profile = &digest->profile;
    json_open(json, "findings", '[');
    for (uint32_t i = 0; i < digest->findings.list.count; i++) {
        const struct finding *finding = &digest->findings.list.items[i];
        json_open(json, NULL, '{');
        json_add_text(json, "rule", finding->rule);
        json_add_text(json, "statement", finding->statement);
        json_add_text(json, "evidence", finding->evidence);
        json_add_text(json, "advice", finding->advice);
        json_add_number(json, "share", finding->share);
        json_add_text(json, "event", profile_text(profile, profile->events.items[finding->event].name));
        json_add_text(json, "frame", finding->frame);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_split(struct json_writer *json, const struct time_split *split) {
    static const char *const keys[PART_COUNT] = {"running", "ready", "locks", "io",
                                                 "sleep",   "pause", "other", "unexplained"};
    json_add_integer(json, "duration", split->duration);
    json_open(json, "split", '{');
    for (enum part part = 0; part < PART_COUNT; part++)
        if (split->parts[part])
            json_add_integer(json, keys[part], split->parts[part]);
    json_close(json, '}');
}

static void write_slow_call(struct json_writer *json, const struct profile *profile,
                            const struct slow_call *call) {
    static const char *const outcomes[OUTCOME_COUNT] = {"returned", "threw", "unfinished"};
    const struct interval *interval = call->interval;
    const struct thread *thread = &profile->threads.items[interval->thread];
    json_open(json, NULL, '{');
    json_add_number(json, "start", (double)(int64_t)(interval->start - profile->times.start));
    write_split(json, &call->split);
    json_add_text(json, "outcome", outcomes[call_outcome(profile, interval->stack)]);
    json_add_text(json, "thread", profile_text(profile, thread->name));
    json_add_integer(json, "tid", thread->id);
    json_add_text(json, "virtual_thread", interval_label(profile, interval, LABEL_VIRTUAL_THREAD));
    json_add_text(json, "trace_id", interval_label(profile, interval, LABEL_TRACE_ID));
    json_close(json, '}');
}

static void write_slow_calls(struct json_writer *json, const struct profile *profile,
                             const struct slow_calls *slow, uint32_t most) {
    json_open(json, "slow", '{');
    json_add_integer(json, "count", slow->calls.count);
    json_open(json, "average", '{');
    write_split(json, &slow->average);
    json_close(json, '}');
    json_open(json, "slowest", '[');
    for (uint32_t i = 0; i < slow->calls.count && i < most; i++)
        write_slow_call(json, profile, &slow->calls.items[i]);
    json_close(json, ']');
    json_open(json, "places", '[');
    for (uint32_t i = 0; i < slow->places.count && i < MOST_ROWS; i++) {
        json_open(json, NULL, '{');
        json_add_text(json, "place", strings_get(&slow->texts, slow->places.items[i].text));
        json_add_integer(json, "time", slow->places.items[i].slow - slow->places.items[i].usual);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

void json_add_calls(struct json_writer *json, const struct digest *digest, uint32_t most_calls) {
    json_open(json, "calls", '[');
    for (const struct explained_name *name = digest->calls.names;
         name < digest->calls.names + digest->calls.count; name++) {
        const struct call_totals *totals = &name->totals;
        const struct {
            const char *key;
            uint64_t value;
        } numbers[] = {{"count", totals->count},
                       {"threw", totals->by_outcome[OUTCOME_THREW]},
                       {"unfinished", totals->by_outcome[OUTCOME_UNFINISHED]},
                       {"p50", totals->p50},
                       {"p90", totals->p90},
                       {"p99", totals->p99},
                       {"p999", totals->p999},
                       {"longest", totals->longest}};
        json_open(json, NULL, '{');
        json_add_text(json, "name", profile_text(&digest->profile, totals->name));
        json_add_text(json, "kind", profile_text(&digest->profile, totals->kind));
        for (size_t i = 0; totals->count && i < COUNT_OF(numbers); i++)
            json_add_integer(json, numbers[i].key, numbers[i].value);
        if (name->slow.calls.count)
            write_slow_calls(json, &digest->profile, &name->slow, most_calls);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void json_add_awaited_threads(struct json_writer *json, const char *key,
                              const struct awaited_threads *found) {
    json_open(json, key, '[');
    for (uint32_t i = 0; i < found->places.count && i < MOST_ROWS; i++) {
        json_open(json, NULL, '{');
        json_add_text(json, "place", strings_get(&found->texts, found->places.items[i].text));
        json_add_integer(json, "time", found->places.items[i].time);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_amount(struct json_writer *json, struct amount amount, double whole) {
    json_add_number(json, "value", amount.value);
    json_add_integer(json, "samples", amount.count);
    json_add_number(json, "share", share_of(amount.value, whole));
}

/* Each is the key for that member of a group, or NULL to leave it out. */
struct group_keys {
    const char *list, *name, *detail, *self, *members;
};

static void write_groups(struct json_writer *json, struct group_keys keys, const struct groups *groups,
                         const struct strings *names, double whole) {
    json_open(json, keys.list, '[');
    for (uint32_t i = 0; i < groups->list.count && i < MOST_ROWS; i++) {
        const struct group *group = &groups->list.items[i];
        json_open(json, NULL, '{');
        json_add_text(json, keys.name, strings_get(names, group->name));
        if (keys.detail && group->detail)
            json_add_text(json, keys.detail, strings_get(names, group->detail));
        write_amount(json, group->amount, whole);
        if (keys.self)
            json_add_number(json, keys.self, group->self);
        if (keys.members)
            json_add_integer(json, keys.members, group->members);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static bool write_tree(struct json_writer *json, const struct event_digest *event) {
    const struct breakdown *breakdown = &event->breakdown;
    ARRAY(uint32_t) chain = {0};
    bool complete = true;
    json_open(json, "tree", '[');
    for (const struct tree_line *line = event->tree.lines; line < event->tree.lines + event->tree.count;
         line++) {
        json_open(json, NULL, '{');
        json_add_integer(json, "depth", line->depth);
        write_amount(json, breakdown->nodes.items[line->first].total, breakdown_total(breakdown));
        json_open(json, "frames", '[');
        for (uint32_t node = line->last; node >= line->first; node = breakdown->nodes.items[node].parent)
            complete &= ARRAY_PUSH(&chain, breakdown->nodes.items[node].name);
        while (chain.count)
            json_add_text(json, NULL, breakdown_name(breakdown, chain.items[--chain.count]));
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
    ARRAY_FREE(&chain);
    return complete;
}

static bool write_event(struct json_writer *json, const struct profile *profile,
                        const struct event_digest *event) {
    const struct event *row = &profile->events.items[event->event];
    const struct breakdown *breakdown = &event->breakdown;
    const double whole = breakdown_total(breakdown);
    json_open(json, NULL, '{');
    json_add_text(json, "name", profile_text(profile, row->name));
    json_add_text(json, "unit", unit_names[row->unit]);
    json_add_integer(json, "samples", event->health.samples);
    json_add_integer(json, "lost", row->lost);
    json_add_integer(json, "broken", event->health.broken);
    json_add_number(json, "value", whole);
    json_add_number(json, "idle_value", breakdown->idle_total.value);
    write_groups(json, (struct group_keys){"self", "method", .detail = "detail"}, &breakdown->sites,
                 &breakdown->names, whole);
    write_groups(json, (struct group_keys){"total", "method", .self = "self"}, &breakdown->totals,
                 &breakdown->names, whole);
    const bool written = write_tree(json, event);
    write_groups(json, (struct group_keys){"pools", "name", .members = "threads"}, &breakdown->pools,
                 &breakdown->names, whole);
    write_groups(json, (struct group_keys){"processes", "name", .members = "processes"},
                 &breakdown->processes, &breakdown->names, whole);
    write_groups(json, (struct group_keys){"idle", "name", "method", .members = "threads"}, &breakdown->idle,
                 &breakdown->names, breakdown->idle_total.value);
    json_open(json, "growing", '[');
    for (uint32_t i = 0; i < event->growth.count; i++) {
        json_open(json, NULL, '{');
        json_add_text(json, "place", event->growth.items[i].text);
        json_add_number(json, "bytes_per_second", event->growth.items[i].bytes_per_second);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
    return written;
}

static void write_run(struct json_writer *json, const struct digest *digest) {
    static const char *const facts[][2] = {{"command", "command"}, {"host", "host"}, {"jvm", FACT_JVM}};
    const struct profile *profile = &digest->profile;
    json_open(json, "run", '{');
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (profile_fact(profile, facts[i][1]))
            json_add_text(json, facts[i][0], profile_fact(profile, facts[i][1]));
    json_add_integer(json, "start_ms", profile->times.start / MILLISECOND);
    json_add_integer(json, "duration", profile->times.duration);
    json_add_integer(json, "pauses", digest->pauses.count);
    json_add_integer(json, "paused", digest->pauses.time);
    json_open(json, "notes", '[');
    for (uint32_t i = 0; i < profile->notes.count; i++)
        json_add_text(json, NULL, profile_text(profile, profile->notes.items[i]));
    json_close(json, ']');
    json_close(json, '}');
}

static void write_resident(struct json_writer *json, const struct digest *digest) {
    const struct resident_size *first = &digest->resident.first, *last = &digest->resident.last;
    json_open(json, "resident", '[');
    for (uint32_t i = 0; i < first->count && i < last->count; i++) {
        json_open(json, NULL, '{');
        json_add_text(json, "kind",
                      profile_text(&digest->profile, last->points[i].name) + strlen(SERIES_RSS));
        json_add_integer(json, "first", first->points[i].value);
        json_add_integer(json, "last", last->points[i].value);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_method(struct json_writer *json, const struct digest *digest,
                         const struct listing *listing_or_null) {
    const struct method_detail *method = &digest->method;
    const struct profile *profile = &digest->profile;
    json_open(json, "method", '{');
    json_add_text(json, "name", strings_get(&method->names, method->name));
    json_add_text(json, "event", profile_text(profile, profile->events.items[method->event].name));
    write_amount(json, method->total, method->whole);
    json_add_number(json, "self", method->self.value);
    write_groups(json, (struct group_keys){"matches", .name = "method"}, &method->matches, &method->names,
                 method->whole);
    write_groups(json, (struct group_keys){"callers", .name = "method"}, &method->callers, &method->names,
                 method->whole);
    write_groups(json, (struct group_keys){"callees", .name = "method"}, &method->callees, &method->names,
                 method->whole);
    json_open(json, "lines", '[');
    for (uint32_t i = 0; i < method->lines.list.count && i < MOST_ROWS; i++) {
        const struct group *line = &method->lines.list.items[i];
        const char *code = listing_line(listing_or_null, profile_text(profile, method->owner), line->name);
        json_open(json, NULL, '{');
        json_add_integer(json, "line", line->name);
        write_amount(json, line->amount, method->whole);
        json_add_number(json, "self", line->self);
        if (code)
            json_add_text(json, "code", code);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void write_change(struct json_writer *json, const char *key, const struct comparison *comparison,
                         const struct change *change) {
    json_open(json, key, '{');
    if (change->name)
        json_add_text(json, "method", strings_get(&comparison->names, change->name));
    json_add_number(json, "before", change->means[BEFORE]);
    json_add_number(json, "after", change->means[AFTER]);
    json_add_number(json, "change", change->means[AFTER] - change->means[BEFORE]);
    if (change->means[BEFORE] > 0)
        json_add_number(json, "ratio", change->means[AFTER] / change->means[BEFORE]);
    json_add_number(json, "noise", change->noise);
    json_add_number(json, "sampling_deviation", change->sampling);
    json_add_truth(json, "exceeds_noise", change_exceeds_noise(change));
    json_add_truth(json, "fails", change->fails);
    json_close(json, '}');
}

void json_add_comparison(struct json_writer *json, const struct comparison *comparison) {
    json_open(json, "comparison", '{');
    for (enum side side = BEFORE; side < SIDES; side++) {
        json_open(json, side == BEFORE ? "before" : "after", '{');
        json_add_text(json, "name", strings_get(&comparison->names, comparison->sides[side].name));
        json_add_integer(json, "runs", comparison->sides[side].runs);
        json_add_number(json, "duration", comparison->sides[side].duration);
        json_close(json, '}');
    }
    json_add_truth(json, "in_shares", comparison->in_shares);
    if (comparison->has_limit)
        json_add_number(json, "limit", comparison->limit);
    json_add_truth(json, "fails", comparison->fails);
    json_open(json, "events", '[');
    for (const struct compared_event *event = comparison->events.items;
         event != ARRAY_END(&comparison->events); event++) {
        json_open(json, NULL, '{');
        json_add_text(json, "name", strings_get(&comparison->names, event->name));
        json_add_text(json, "unit", unit_names[event->unit]);
        json_add_number(json, "least_growth", event->least_growth);
        write_change(json, "total", comparison, &event->total);
        json_open(json, "methods", '[');
        for (uint32_t i = 0; i < event->methods.count; i++)
            write_change(json, NULL, comparison, &event->methods.items[i]);
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static bool write_digest(struct json_writer *json, const struct profile *profile,
                         const struct report_settings *settings) {
    struct digest *digest = digest_new(profile, settings, WHOLE_DIGEST);
    bool written = digest != NULL;
    if (!written)
        return false;
    write_run(json, digest);
    json_add_findings(json, digest);
    json_open(json, "events", '[');
    for (uint32_t i = 0; i < digest->events.count; i++)
        written &= write_event(json, &digest->profile, &digest->events.items[i]);
    json_close(json, ']');
    json_add_calls(json, digest, MOST_ROWS);
    json_add_awaited_threads(json, "holders", &digest->holders);
    json_add_awaited_threads(json, "late_threads", &digest->late_threads);
    write_resident(json, digest);
    if (digest->method.name)
        write_method(json, digest, settings->listing);
    digest_free(digest);
    return written;
}

bool write_digest_json(const struct profile *profile, const struct report_settings *settings,
                       struct writer *out) {
    struct json_writer json = {.out = out};
    const locale_t locale = plain_numbers_begin();
    json_open(&json, NULL, '{');
    json_add_integer(&json, "sonde_report", SCHEMA_VERSION);
    if (settings->comparison)
        json_add_comparison(&json, settings->comparison);
    const bool written = settings->comparison || write_digest(&json, profile, settings);
    json_close(&json, '}');
    writer_add_char(out, '\n');
    plain_numbers_end(locale);
    return written;
}
