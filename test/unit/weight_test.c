#include "source/alloc/weight.h"
#include "unit/unit.h"

#include <math.h>

enum { INTERVAL = 512 << 10 };

TEST(a_weight_is_the_size_over_the_chance_of_a_sample) {
    for (uint64_t size = 16; size < UINT64_C(1) << 34; size += size / 2) {
        const double wanted = (double)size / -expm1(-(double)size / INTERVAL);
        assert_in_range(weight_of_sample(size, INTERVAL), (uint64_t)(wanted * 0.9999),
                        (uint64_t)(wanted * 1.0001));
    }
}

TEST(a_debt_moves_only_the_part_that_stands_for_other_objects) {
    assert_true(weight_with_debt(64, INTERVAL, INTERVAL) > weight_of_sample(64, INTERVAL));
    assert_int_equal(weight_with_debt(64, INTERVAL, INT64_MIN), 64);
    assert_int_equal(weight_with_debt(1 << 30, INTERVAL, 1 << 30), 1 << 30);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_weight_is_the_size_over_the_chance_of_a_sample),
        cmocka_unit_test(a_debt_moves_only_the_part_that_stands_for_other_objects),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
