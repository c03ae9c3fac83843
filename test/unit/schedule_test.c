#include "base/clock.h"
#include "base/local_time.h"
#include "options/schedule.h"
#include "unit/unit.h"

TEST(without_a_timeout_or_loop_nothing_is_ever_due) {
    struct schedule schedule = schedule_new((struct when){0}, (struct when){0});
    assert_int_equal(schedule_take_due(&schedule, UINT64_MAX - 1), DUE_NOTHING);
    assert_int_equal(schedule_next(&schedule, 5), 5);
}

TEST(loops_keep_their_rhythm_skip_what_they_missed_and_yield_to_the_end) {
    struct schedule schedule = schedule_new((struct when){.seconds = 50}, (struct when){.seconds = 10});
    const uint64_t start = schedule.end - 50 * SECOND;
    assert_int_equal(schedule_take_due(&schedule, start + 10 * SECOND - 1), DUE_NOTHING);
    assert_int_equal(schedule_take_due(&schedule, start + 10 * SECOND), DUE_LOOP);
    assert_int_equal(schedule_take_due(&schedule, start + 35 * SECOND), DUE_LOOP);
    assert_int_equal(schedule_take_due(&schedule, start + 35 * SECOND), DUE_NOTHING);
    assert_int_equal(schedule_next(&schedule, UINT64_MAX), start + 40 * SECOND);
    assert_int_equal(schedule_take_due(&schedule, start + 50 * SECOND), DUE_END);
}

static uint64_t hours_until_clock_shows(uint64_t hours_ahead) {
    setenv("TZ", "EAST-2", 1);
    tzset();
    const uint64_t local = (uint64_t)time(NULL) + (2 + hours_ahead) * 3600 + 1800;
    const struct schedule schedule = schedule_new((struct when){local % 86400, true, 0}, (struct when){0});
    return (schedule.end - clock_now()) / SECOND / 3600;
}

TEST(a_time_of_day_is_the_next_one_on_the_local_clock) {
    assert_int_equal(hours_until_clock_shows(0), 0);
    assert_int_equal(hours_until_clock_shows(23), 23);
}

TEST(our_dates_are_those_of_the_c_library) {
    for (time_t time = 0; time < 20000000000; time += 7654321) {
        struct tm ours = utc_time(time);
        const struct tm given = ours;
        assert_int_equal(timegm(&ours), time);
        assert_true(ours.tm_mday == given.tm_mday && ours.tm_mon == given.tm_mon);
    }
}

TEST(a_late_process_ends_its_periods_with_the_others) {
    struct schedule schedule = schedule_new((struct when){0}, (struct when){.seconds = 2});
    const uint64_t start = clock_now() - 4100 * MILLISECOND;
    schedule_count_loops_from(&schedule, start);
    assert_int_equal(schedule.next_loop, start + 6 * SECOND);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_timeout_or_loop_nothing_is_ever_due),
        cmocka_unit_test(loops_keep_their_rhythm_skip_what_they_missed_and_yield_to_the_end),
        cmocka_unit_test(a_time_of_day_is_the_next_one_on_the_local_clock),
        cmocka_unit_test(our_dates_are_those_of_the_c_library),
        cmocka_unit_test(a_late_process_ends_its_periods_with_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
