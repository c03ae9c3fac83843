#include "analysis/delays.h"
#include "base/clock.h"
#include "resolve/timeline.h"
#include "sigsafe/store.h"
#include "unit/unit.h"

#include <pthread.h>

enum { WRITERS = 4, EACH = 100000 };
static struct store *store;
static _Atomic unsigned writing;

static void *write_samples(void *unused) {
    const uint32_t entry = store_sample(store, &(struct sample_key){0});
    for (uint64_t i = 1; i <= EACH; i++)
        store_count(store, 0, entry, (struct timed_amount){.time = i, 1, i});
    writing--;
    return unused;
}

TEST(what_the_journal_has_no_room_for_is_counted_without_its_time) {
    store = store_new(1 << 20);
    pthread_t threads[WRITERS];
    writing = WRITERS + 1;
    write_samples(NULL);
    for (unsigned i = 0; i < WRITERS; i++)
        pthread_create(&threads[i], NULL, write_samples, NULL);
    uint64_t count = 0, value = 0;
    for (bool last = false; !last;) {
        last = !writing;
        for (struct timed_amount amount; journal_take(&store->journal, &amount);
             count++, value += amount.value)
            assert_int_equal(amount.time, amount.value);
    }
    for (unsigned i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    const struct tally *tally = table_value(&store->samples, store_sample(store, &(struct sample_key){0}));
    assert_true(count >= JOURNAL_SLOTS && tally->count >= EACH - JOURNAL_SLOTS);
    assert_int_equal(count + tally->count, (WRITERS + 1) * EACH);
    assert_int_equal(value + tally->value, (WRITERS + 1) * (uint64_t)EACH * (EACH + 1) / 2);
    store_free(store);
}

TEST(a_long_run_gets_coarser_and_keeps_its_totals) {
    enum { SAMPLES = 200000, ENTRIES = 50 };
    struct timeline *timeline = timeline_new(true, 0);
    for (uint32_t i = 0; i < SAMPLES; i++)
        assert_true(timeline_add(timeline, 1 + i % ENTRIES,
                                 (struct timed_amount){.time = 1000 * SECOND + i * MILLISECOND, 1, 7}));
    const uint64_t grain = timeline->rows.times.grain;
    uint64_t count = 0, early = 0;
    for (uint32_t i = 0; i < timeline->rows.samples.count; i++) {
        const struct sample *row = &timeline->rows.samples.items[i];
        assert_int_equal(row->value, 7 * row->count);
        count += row->count;
        early += row->time < 1100 * SECOND ? row->count : 0;
    }
    assert_in_range(timeline->rows.samples.count, 1000, 4096);
    assert_int_equal(count, SAMPLES);
    assert_in_range(early, SAMPLES / 2, SAMPLES / 2 + grain / MILLISECOND);
    timeline_free(timeline);
}

/* Small and large samples take turns, in step with the parts, and one is worth many parts. */
TEST(a_rate_limit_keeps_the_total_and_the_shares) {
    enum { ROUNDS = 400, PAIRS = 500, ALLOWED = 100, SMALL = 10, LARGE = 30, HUGE = 5007 };
    uint64_t by_entry[3] = {0};
    for (unsigned round = 0; round < ROUNDS; round++) {
        held_samples held = {0};
        for (uint32_t i = 0; i <= 2 * PAIRS; i++)
            assert_true(ARRAY_PUSH(
                &held, i < 2 * PAIRS ? (struct held_sample){i % 2, {.time = i, 1, i % 2 ? LARGE : SMALL}}
                                     : (struct held_sample){2, {.time = i, 1, HUGE}}));
        assert_false(rate_limit_thin(&held, 2 * PAIRS + 1));
        assert_true(rate_limit_thin(&held, ALLOWED));
        uint64_t total = 0;
        for (uint32_t i = 0; i < held.count; i++) {
            assert_int_equal(held.items[i].amount.count, 1);
            total += held.items[i].amount.value;
            by_entry[held.items[i].entry] += held.items[i].amount.value;
        }
        assert_in_range(held.count, 75, ALLOWED);
        assert_int_equal(total, PAIRS * (SMALL + LARGE) + HUGE);
        free(held.items);
    }
    assert_in_range(by_entry[0] / ROUNDS, PAIRS * SMALL * 93 / 100, PAIRS * SMALL * 107 / 100);
    assert_in_range(by_entry[2] / ROUNDS, HUGE * 98 / 100, HUGE * 102 / 100);
}

static void add_wait(struct timeline *timeline, uint32_t entry, uint64_t start, uint64_t duration) {
    timeline_add_interval(timeline, EVENT_LOCK, entry,
                          (struct timed_amount){.time = start, .value = duration});
}

TEST(short_spans_are_kept_and_neighbours_stay_apart) {
    struct timeline *timeline = timeline_new(true, 1 << 20);
    timeline_add_interval(timeline, EVENT_SPAN, 1,
                          (struct timed_amount){SECOND, .value = 1000, .cpu_share = WHOLE_SHARE / 2 + 1});
    timeline_add_interval(timeline, EVENT_SPAN, 1, (struct timed_amount){SECOND + 1000, .value = 5});
    assert_int_equal(timeline->rows.intervals.count, 2);
    assert_int_equal(timeline->rows.intervals.items[0].cpu, 500);
    assert_int_equal(timeline->rows.intervals.items[1].cpu, 0);
    timeline_free(timeline);
}

TEST(the_parts_of_a_wait_are_one_interval) {
    struct timeline *timeline = timeline_new(true, 1 << 20);
    add_wait(timeline, 1, SECOND, SECOND);
    add_wait(timeline, 2, 2 * SECOND, MILLISECOND - 1);
    add_wait(timeline, 1, 2 * SECOND, 5);
    add_wait(timeline, 1, 3 * SECOND, MILLISECOND);
    assert_int_equal(timeline->rows.intervals.count, 2);
    assert_int_equal(timeline->rows.intervals.items[0].duration, SECOND + 5);
    assert_int_equal(timeline->rows.intervals.items[1].start, 3 * SECOND);
    timeline_free(timeline);
}

TEST(a_full_timeline_keeps_the_longest_intervals) {
    struct timeline *timeline = timeline_new(true, 1 << 20);
    for (uint64_t i = 1; i <= 100000; i++)
        add_wait(timeline, 1, i * 10 * SECOND, i % 1000 ? MILLISECOND : SECOND);
    assert_int_equal(timeline->rows.intervals.count, 100);
    assert_int_equal(timeline->merger.shortest_interval, 2 * MILLISECOND);
    timeline_free(timeline);
}

TEST(pauses_give_way_only_to_pauses) {
    struct timeline *timeline = timeline_new(true, 0);
    for (uint64_t i = 1; i <= 5000; i++)
        timeline_add_interval(timeline, i % 50 ? EVENT_SPAN : EVENT_GC, 1,
                              (struct timed_amount){i * SECOND, .value = i % 50 ? SECOND / 2 : MICROSECOND});
    assert_int_equal(pauses_add_up(&timeline->rows).count, 100);
    struct profile *profile = profile_new();
    merger_state_losses(&timeline->merger, profile);
    assert_int_equal(profile->notes.count, 0);
    for (uint64_t i = 1; i <= 5000; i++)
        timeline_add_interval(timeline, EVENT_GC, 1, (struct timed_amount){i * SECOND, .value = i});
    merger_state_losses(&timeline->merger, profile);
    assert_int_equal(profile->notes.count, 1);
    profile_free(profile);
    timeline_free(timeline);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_spans_are_kept_and_neighbours_stay_apart),
        cmocka_unit_test(the_parts_of_a_wait_are_one_interval),
        cmocka_unit_test(a_full_timeline_keeps_the_longest_intervals),
        cmocka_unit_test(what_the_journal_has_no_room_for_is_counted_without_its_time),
        cmocka_unit_test(a_long_run_gets_coarser_and_keeps_its_totals),
        cmocka_unit_test(a_rate_limit_keeps_the_total_and_the_shares),
        cmocka_unit_test(pauses_give_way_only_to_pauses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
