#include "base/hash_table.h"
#include "unit/unit.h"

TEST(agrees_with_an_array) {
    uint32_t model[500] = {0};
    struct idmap map = {0};
    uint64_t seed = 1;
    for (uint32_t step = 1; step < 20000; step++) {
        const uint64_t slot = seeded_below(&seed, COUNT_OF(model)), key = slot << 32 | slot % 3;
        uint32_t id = 0;
        assert_int_equal(idmap_get(&map, key, &id), model[slot] != 0);
        assert_int_equal(id, model[slot]);
        model[slot] = seeded_below(&seed, 3) ? step : 0;
        if (model[slot])
            assert_true(idmap_put(&map, key, step));
        else
            idmap_remove(&map, key);
    }
    idmap_clear(&map);
}

TEST(it_agrees_with_an_array_through_puts_and_removals) {
    uint32_t model[500] = {0}, id;
    struct idmap map = {0};
    uint64_t seed = 1;
    for (uint32_t step = 1; step < 50000; step++) {
        const uint32_t key = seeded_below(&seed, COUNT_OF(model)),
                       other = seeded_below(&seed, COUNT_OF(model));
        model[key] = seeded_below(&seed, 2) ? step : 0;
        if (model[key])
            assert_true(idmap_put(&map, key, step));
        else
            idmap_remove(&map, key);
        assert_int_equal(idmap_get(&map, other, &id) ? id : 0, model[other]);
    }
    idmap_clear(&map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_an_array_through_puts_and_removals),
        cmocka_unit_test(agrees_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
