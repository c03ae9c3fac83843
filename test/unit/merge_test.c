#include "base/clock.h"
#include "profile/merge.h"
#include "unit/every_event.h"
#include "unit/made_profile.h"
#include "unit/unit.h"

static void merge_and_free(struct merger *merger, struct profile *piece) {
    assert_true(profile_merge(merger, piece));
    profile_free(piece);
}

static void discard(struct merger *merger) {
    merger_clear(merger);
    profile_free(merger->profile);
}

TEST(one_piece_is_copied_whole) {
    struct merger merger = {.profile = profile_new()};
    struct profile *piece = every_event();
    char *expected = describe_samples(piece);
    merge_and_free(&merger, piece);
    assert_owned_string(describe_samples(merger.profile), expected);
    free(expected);
    discard(&merger);
}

TEST(equal_pieces_add_up_and_add_no_rows) {
    struct merger merger = {.profile = profile_new()};
    merge_and_free(&merger, every_event());
    const struct profile once = *merger.profile;
    for (int i = 1; i < 1000; i++)
        merge_and_free(&merger, every_event());
    const struct profile *sum = merger.profile;
    assert_int_equal(strings_end(&sum->strings), strings_end(&once.strings));
    assert_int_equal(sum->frames.count, once.frames.count);
    assert_int_equal(sum->stacks.count, once.stacks.count);
    assert_int_equal(sum->threads.count, once.threads.count);
    assert_int_equal(sum->labels.count, once.labels.count);
    assert_int_equal(sum->samples.count, once.samples.count);
    assert_int_equal(sum->notes.count, 1);
    assert_int_equal(sum->events.count, 5);
    assert_int_equal(sum->events.items[0].lost, 2000);
    assert_int_equal(sum->samples.items[1].count, 2000);
    assert_int_equal(sum->samples.items[1].value, 20 * SECOND);
    assert_int_equal(sum->times.cpu, 1000 * SECOND);
    discard(&merger);
}

TEST(a_profile_that_was_filled_directly_can_take_more) {
    struct merger merger = {.profile = varied_profile()};
    merge_and_free(&merger, varied_profile());
    assert_int_equal(merger.profile->samples.count, 2);
    assert_owned_string(rendered(merger.profile, (struct report_settings){.format = FORMAT_COLLAPSED}),
                        "[CPU-3];[SCHED_IDLE];[main tid=12];p/A.run;read 6\n[tid=13];[unknown];write 2\n");
    discard(&merger);
}

TEST(nameless_virtual_threads_stay_apart_from_no_thread) {
    struct merger merger = {.profile = profile_new()};
    struct profile *piece = made_profile();
    add_samples(piece, "a", 1)->thread = add_thread(piece, 0, "");
    add_samples(piece, "a", 2);
    merge_and_free(&merger, piece);
    assert_owned_string(rendered(merger.profile, (struct report_settings){.format = FORMAT_COLLAPSED}),
                        "[virtual threads];a 1\na 2\n");
    discard(&merger);
}

TEST(spans_join_and_durations_without_a_start_add_up) {
    struct merger merger = {.profile = profile_new()};
    merge_times(&merger, (struct profile_times){.duration = 5});
    merge_times(&merger, (struct profile_times){.duration = 6});
    assert_int_equal(merger.profile->times.duration, 11);
    merger.profile->times = (struct profile_times){0};
    merge_times(&merger, (struct profile_times){.start = 110, .duration = 10});
    merge_times(&merger, (struct profile_times){.start = 100, .duration = 10});
    assert_int_equal(merger.profile->times.start, 100);
    assert_int_equal(merger.profile->times.duration, 20);
    discard(&merger);
}

TEST(a_limit_makes_times_coarser_and_loses_no_sample) {
    enum { LIMIT = 400, SAMPLES = 50000 };
    struct merger merger = {.profile = made_profile(), .sample_limit = LIMIT};
    const uint32_t stack = add_samples(merger.profile, "a", 0)->stack;
    merger.profile->times = (struct profile_times){EXAMPLE_START + 1, .duration = SAMPLES * MILLISECOND};
    for (uint64_t i = 0; i < SAMPLES; i++) {
        merge_sample(&merger, (struct sample){
                                  .stack = stack, .time = EXAMPLE_START + 1 + i * MILLISECOND, .count = 1});
        assert_true(merger.profile->samples.count < LIMIT);
    }
    uint64_t count = 0;
    for (uint32_t i = 1; i < merger.profile->samples.count; i++) {
        count += merger.profile->samples.items[i].count;
        assert_true(merger.profile->samples.items[i].time >= merger.profile->times.start);
    }
    assert_int_equal(count, SAMPLES);
    assert_true(merger.profile->samples.count > LIMIT / 4);
    discard(&merger);
}

TEST(distinct_stacks_may_pass_the_limit) {
    struct merger merger = {.profile = made_profile(), .sample_limit = 8};
    const uint32_t frame = add_frame(merger.profile, KIND_NATIVE, "", "f", "");
    for (uint32_t i = 0, stack = 0; i < 100; i++) {
        stack = merge_stack(&merger, stack, frame);
        merge_sample(&merger, (struct sample){.stack = stack, .count = 1});
    }
    assert_int_equal(merger.profile->samples.count, 100);
    discard(&merger);
}

TEST(dropped_intervals_are_stated_once_by_the_highest_limit) {
    struct merger merger = {.profile = made_profile(), .sample_limit = 400};
    struct profile *profile = merger.profile;
    profile_state_shortest_interval(profile, 0);
    assert_int_equal(profile->facts.count, 0);
    profile_state_shortest_interval(profile, 2 * MILLISECOND);
    for (uint64_t i = 1; i <= 1000; i++)
        merge_interval(&merger, (struct interval){.start = i * SECOND, .duration = 5 * MILLISECOND});
    merger_finish(&merger);
    profile_state_shortest_interval(profile, 3 * MILLISECOND);
    assert_int_equal(profile->facts.count, 1);
    assert_string_equal(profile_text(profile, profile->facts.items[0].key), "shortest interval");
    assert_string_equal(profile_text(profile, profile->facts.items[0].value), "8 ms");
    discard(&merger);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_piece_is_copied_whole),
        cmocka_unit_test(equal_pieces_add_up_and_add_no_rows),
        cmocka_unit_test(a_profile_that_was_filled_directly_can_take_more),
        cmocka_unit_test(nameless_virtual_threads_stay_apart_from_no_thread),
        cmocka_unit_test(spans_join_and_durations_without_a_start_add_up),
        cmocka_unit_test(a_limit_makes_times_coarser_and_loses_no_sample),
        cmocka_unit_test(distinct_stacks_may_pass_the_limit),
        cmocka_unit_test(dropped_intervals_are_stated_once_by_the_highest_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
