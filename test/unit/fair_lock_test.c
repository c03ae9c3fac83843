#include "base/fair_lock.h"
#include "unit/unit.h"

#include <unistd.h>

static struct fair_lock lock = FAIR_LOCK_INITIALIZER;
static int turns;

static void *take_a_turn(void *unused) {
    fair_lock_take(&lock);
    turns++;
    fair_lock_release(&lock);
    return unused;
}

TEST(a_waiter_comes_before_a_holder_that_wants_it_again) {
    fair_lock_take(&lock);
    for (int round = 1; round <= 100; round++) {
        pthread_t waiter;
        pthread_create(&waiter, NULL, take_a_turn, NULL);
        while (pthread_mutex_trylock(&lock.next_in_line) == 0) {
            pthread_mutex_unlock(&lock.next_in_line);
            usleep(100);
        }
        fair_lock_release(&lock);
        fair_lock_take(&lock);
        assert_int_equal(turns, round);
        pthread_join(waiter, NULL);
    }
    fair_lock_release(&lock);
}

TEST(a_wait_that_runs_out_leaves_the_line) {
    const struct timespec past = {0, 0};
    fair_lock_take(&lock);
    assert_false(fair_lock_take_by(&lock, &past));
    fair_lock_release(&lock);
    assert_true(fair_lock_take_by(&lock, &past));
    assert_false(fair_lock_reset(&lock));
    assert_true(fair_lock_reset(&lock));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_waiter_comes_before_a_holder_that_wants_it_again),
        cmocka_unit_test(a_wait_that_runs_out_leaves_the_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
