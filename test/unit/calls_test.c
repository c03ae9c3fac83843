/* Traced calls and spans: their names, their percentiles, and what lies inside them. */
#include "base/method_pattern.h"
#include "base/text.h"
#include "format/report.h"
#include "profile/merge.h"
#include "profile/slow_calls.h"
#include "profile/within_calls.h"
#include "sigsafe/random.h"
#include "sigsafe/store.h"
#include "source/trace/durations.h"
#include "unit/made_profile.h"
#include "unit/unit.h"

#define START (1000 * SECOND)
#define PERIOD (10 * MILLISECOND)
enum { WALL = 1, THREAD = 1, OTHER_THREAD = 2 };

static bool fits(const char *pattern, const char *owner, const char *name, const char *descriptor) {
    static struct method_patterns patterns;
    patterns = (struct method_patterns){0};
    assert_true(method_patterns_add(&patterns, pattern, strlen(pattern), false, 0, &(struct error){0}));
    return method_pattern_fits_class(&patterns, 0, owner) &&
           method_pattern_fits_method(&patterns, 0, name, descriptor);
}

TEST(a_pattern_names_a_class_a_method_and_perhaps_a_descriptor) {
    assert_true(fits("a.B$C.run", "a/B$C", "run", "(I)V"));
    assert_false(fits("a.B.run", "a/B$C", "run", "()V"));
    assert_false(fits("a.B.run", "a/B", "running", "()V"));
    assert_true(fits("a.*.<in*", "a/b/C", "<init>", "()V"));
    assert_true(fits("*.*", "C", "f", "()V"));
    assert_true(fits("a.B.run(Ljava/time/Duration;)V", "a/B", "run", "(Ljava/time/Duration;)V"));
    assert_false(fits("a.B.run(I)V", "a/B", "run", "(J)V"));
    static const char *const malformed[] = {
        "run", ".run", "a.B.", "a.*.B.run", "a.B.*un", "a.B.run(Ljava.lang.String;)V", "a.B.(I)V"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++) {
        static struct method_patterns patterns;
        struct error error;
        assert_false(method_patterns_add(&patterns, malformed[i], strlen(malformed[i]), false, 0, &error));
        assert_true(starts_with(error.text, "Unexpected format for tracing target"));
    }
}

TEST(a_duration_has_three_digits) {
    assert_string_equal(text_of_duration(0).text, "0 ns");
    assert_string_equal(text_of_duration(999).text, "999 ns");
    assert_string_equal(text_of_duration(1050).text, "1.05 us");
    assert_string_equal(text_of_duration(61249999).text, "61.2 ms");
    assert_string_equal(text_of_duration(999500000).text, "1.00 s");
    assert_string_equal(text_of_duration(86400 * SECOND).text, "86400 s");
}

static void keep_row(const struct timed_name *name, enum call_outcome outcome, uint64_t duration,
                     uint64_t count, void *merger) {
    merge_durations(merger,
                    (struct duration_count){merge_text(merger, "trace"), merge_text(merger, name->text),
                                            outcome, duration, count});
}

static int ascending(const void *left, const void *right) {
    return (*(const uint64_t *)left > *(const uint64_t *)right) -
           (*(const uint64_t *)left < *(const uint64_t *)right);
}

static void assert_within_a_hundredth(uint64_t value, uint64_t truth) {
    assert_in_range(value, truth - truth / 100, truth + truth / 100);
}

TEST(percentiles_are_within_a_hundredth_at_every_scale) {
    enum { CALLS = 2000 };
    struct timed_name *name = timed_name_for(EVENT_TRACE, "a.B.run", 0);
    assert_ptr_equal(timed_name_for(EVENT_TRACE, "a.B.run", 0), timed_name_numbered(name->number));
    for (unsigned bits = 4; bits < 46; bits++) {
        uint64_t durations[CALLS];
        for (unsigned i = 0; i < CALLS; i++) {
            durations[i] = random_at(bits * CALLS + i) >> (64 - bits) >> i % 4;
            assert_true(durations_add(name, i, i % 10 ? OUTCOME_RETURNED : OUTCOME_THREW, durations[i]));
        }
        qsort(durations, CALLS, sizeof *durations, ascending);
        struct merger merger = {.profile = made_profile()};
        durations_drain(keep_row, &merger);
        call_totals_list totals = {0};
        assert_true(calls_add_up(merger.profile, &totals));
        assert_int_equal(totals.count, 1);
        assert_int_equal(totals.items->count, CALLS);
        assert_int_equal(totals.items->by_outcome[OUTCOME_THREW], CALLS / 10);
        assert_within_a_hundredth(totals.items->p50, durations[999]);
        assert_within_a_hundredth(totals.items->p90, durations[1799]);
        assert_within_a_hundredth(totals.items->p99, durations[1979]);
        assert_within_a_hundredth(totals.items->p999, durations[1997]);
        assert_within_a_hundredth(totals.items->longest, durations[1999]);
        free(totals.items);
        merger_clear(&merger);
        profile_free(merger.profile);
    }
}

TEST(ids_give_way_as_the_store_fills_and_the_longest_go_last) {
    struct store *store = store_new(1 << 20);
    assert_true(store_has_room_for_ids(store, 0));
    assert_int_equal(store->shortest_with_ids, 0);
    arena_take(&store->arena, 1 << 18);
    assert_false(store_has_room_for_ids(store, 15 * MILLISECOND));
    assert_true(store_has_room_for_ids(store, 16 * MILLISECOND));
    assert_int_equal(store->shortest_with_ids, 16 * MILLISECOND);
    arena_take(&store->arena, 1 << 18);
    assert_false(store_has_room_for_ids(store, 3600 * SECOND));
    store_free(store);
}

static struct profile *with_wall_clock(void) {
    struct profile *profile = made_profile();
    PROFILE_ADD(profile, events,
                (struct event){.name = strings_add(&profile->strings, "wall"), .interval = PERIOD});
    add_thread(profile, 11, "worker");
    add_thread(profile, 12, "other");
    profile->times = (struct profile_times){.start = START, .duration = 10 * SECOND};
    return profile;
}

static uint32_t label(struct profile *profile, uint32_t previous, const char *key, const char *value) {
    const uint32_t key_id = strings_add(&profile->strings, key);
    return PROFILE_ADD(profile, labels,
                       (struct label){previous, key_id, strings_add(&profile->strings, value)});
}

/* The times are in milliseconds. Both results are borrowed until the next addition. */
static struct interval *add_call(struct profile *profile, const char *kind, const char *name, uint64_t start,
                                 uint64_t duration) {
    const uint32_t kind_id = strings_add(&profile->strings, kind);
    const uint32_t row = PROFILE_ADD(profile, intervals,
                                     (struct interval){kind_id, strings_add(&profile->strings, name), THREAD,
                                                       .start = START + start * MILLISECOND,
                                                       .duration = duration * MILLISECOND});
    return &profile->intervals.items[row];
}

static struct sample *add_ticks(struct profile *profile, const char *path, enum thread_state state,
                                uint64_t first, uint64_t count) {
    struct sample *sample = add_samples(profile, path, count);
    *sample = (struct sample){WALL,
                              THREAD,
                              .stack = sample->stack,
                              state,
                              .time = START + first * MILLISECOND,
                              .count = count,
                              .value = count * PERIOD};
    return sample;
}

static void assert_kept(struct profile *profile, struct report_settings settings, const char *expected) {
    settings.format = FORMAT_COLLAPSED;
    assert_owned_string(rendered(profile, settings), expected);
}

TEST(a_stretch_of_wall_time_is_cut_at_the_edges_of_a_span) {
    struct profile *profile = with_wall_clock();
    add_ticks(profile, "long_wait", STATE_IO, 5, 40);
    add_ticks(profile, "long_wait", STATE_IO, 5, 40)->thread = OTHER_THREAD;
    add_call(profile, "span", "read", 100, 100);
    add_call(profile, "span", "read", 150, 20);
    add_call(profile, "span", "write", 300, 30);
    assert_kept(profile, (struct report_settings){.tag = "read"}, "[wall];[worker tid=11];long_wait 10\n");
    assert_kept(profile, (struct report_settings){.has_latency = true, .latency = 30 * MILLISECOND},
                "[wall];[worker tid=11];long_wait 13\n");
    assert_kept(profile,
                (struct report_settings){.has_latency = true, .latency = 31 * MILLISECOND, .tag = "write"},
                "");
    profile_free(profile);
}

TEST(a_wait_just_before_or_after_a_call_is_not_in_it) {
    struct profile *profile = with_wall_clock();
    add_ticks(profile, "before", STATE_PARK, 5, 11);
    add_ticks(profile, "inside", STATE_MONITOR, 108, 6);
    add_ticks(profile, "after", STATE_PARK, 155, 9);
    add_call(profile, "trace", "a.B.run", 100, 55);
    assert_kept(profile, (struct report_settings){.has_latency = true}, "[wall];[worker tid=11];inside 6\n");
    profile_free(profile);
}

TEST(virtual_threads_and_handed_work_are_told_by_their_labels) {
    struct profile *profile = with_wall_clock();
    const uint32_t ours = label(profile, 0, LABEL_VIRTUAL_THREAD, "7"),
                   first = label(profile, 0, LABEL_HANDED_FROM, "1");
    add_call(profile, "span", "request", 100, 100)->labels = label(profile, ours, LABEL_HANDED_AS, "1");
    struct interval *inner = add_call(profile, "span", "part", 120, 30);
    inner->thread = OTHER_THREAD;
    inner->labels = label(profile, first, LABEL_HANDED_AS, "2");
    add_ticks(profile, "own", STATE_PARK, 110, 1)->labels = ours;
    add_ticks(profile, "neighbour", STATE_PARK, 110, 1)->labels =
        label(profile, 0, LABEL_VIRTUAL_THREAD, "8");
    add_ticks(profile, "carrier", STATE_RUNNING, 110, 1);
    add_ticks(profile, "handed", STATE_RUNNING, 130, 1)->labels = first;
    add_ticks(profile, "late", STATE_RUNNING, 230, 1)->labels = first;
    add_ticks(profile, "twice", STATE_RUNNING, 130, 1)->labels = label(profile, 0, LABEL_HANDED_FROM, "2");
    add_ticks(profile, "unrelated", STATE_RUNNING, 130, 1)->labels =
        label(profile, 0, LABEL_HANDED_FROM, "3");
    assert_kept(
        profile, (struct report_settings){.has_latency = true, .latency = 50 * MILLISECOND},
        "[wall];[worker tid=11];handed 1\n[wall];[worker tid=11];own 1\n[wall];[worker tid=11];twice 1\n");
    profile_free(profile);
}

TEST(a_slow_call_is_split_and_compared_with_the_usual_ones) {
    struct profile *profile = with_wall_clock();
    add_call(profile, "trace", "a.B.run", 100, 100)->cpu = 20 * MILLISECOND;
    add_ticks(profile, "a/B.run;a/B.work", STATE_RUNNING, 105, 4);
    add_ticks(profile, "a/B.run;a/Rates.get", STATE_MONITOR, 145, 6);
    add_ticks(profile, "a/B.run;a/B.work", STATE_RUNNING, 1000, 40);
    add_ticks(profile, "a/Pool.idle", STATE_PARK, 2000, 40);
    const struct interval *call = profile->intervals.items;
    struct slow_calls found;
    assert_true(slow_calls_find(&found, profile, &(struct call_totals){call->kind, call->name, .count = 11}));
    const uint64_t *parts = found.calls.items->split.parts;
    assert_int_equal(parts[PART_RUNNING], 20 * MILLISECOND);
    assert_int_equal(parts[PART_READY], 20 * MILLISECOND);
    assert_int_equal(parts[PART_LOCKS], 60 * MILLISECOND);
    assert_int_equal(found.places.count, 2);
    assert_string_equal(strings_get(&found.texts, found.places.items[0].text), "monitor  B.run > Rates.get");
    assert_int_equal(found.places.items[0].slow - found.places.items[0].usual, 60 * MILLISECOND);
    assert_int_equal(found.places.items[1].slow, found.places.items[1].usual);
    slow_calls_clear(&found);
    profile_free(profile);
}

TEST(time_that_no_sample_covers_stays_unexplained) {
    struct profile *profile = with_wall_clock();
    add_call(profile, "span", "request", 100, 1000);
    add_ticks(profile, "a/B.read", STATE_IO, 105, 10);
    const struct interval *call = profile->intervals.items;
    struct slow_calls found;
    assert_true(
        slow_calls_find(&found, profile, &(struct call_totals){.kind = call->kind, .name = call->name}));
    assert_int_equal(found.average.parts[PART_IO], 100 * MILLISECOND);
    assert_int_equal(found.average.parts[PART_UNKNOWN], 900 * MILLISECOND);
    slow_calls_clear(&found);
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pattern_names_a_class_a_method_and_perhaps_a_descriptor),
        cmocka_unit_test(a_duration_has_three_digits),
        cmocka_unit_test(percentiles_are_within_a_hundredth_at_every_scale),
        cmocka_unit_test(ids_give_way_as_the_store_fills_and_the_longest_go_last),
        cmocka_unit_test(a_stretch_of_wall_time_is_cut_at_the_edges_of_a_span),
        cmocka_unit_test(a_wait_just_before_or_after_a_call_is_not_in_it),
        cmocka_unit_test(virtual_threads_and_handed_work_are_told_by_their_labels),
        cmocka_unit_test(a_slow_call_is_split_and_compared_with_the_usual_ones),
        cmocka_unit_test(time_that_no_sample_covers_stays_unexplained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
