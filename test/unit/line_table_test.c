/* Packed integers and line tables, as JDKs before 20 and since encode them. */
#include "jvm/method.h"
#include "jvm/packed.h"
#include "unit/unit.h"

static const struct layout old_jdk = {.release = 17, .has_line_table = 1},
                           new_jdk = {.release = 21, .has_line_table = 1};

static uint32_t unpacked(const struct layout *layout, const void *bytes, size_t size) {
    uintptr_t at = (uintptr_t)bytes;
    const uint32_t value = packed_read(layout, &at);
    assert_int_equal(at - (uintptr_t)bytes, size);
    return value;
}

TEST(known_integers) {
    assert_int_equal(unpacked(&old_jdk, "\xbf", 1), 191);
    assert_int_equal(unpacked(&old_jdk, "\xc0\x01", 2), 256);
    assert_int_equal(unpacked(&new_jdk, "\x01", 1), 0);
    assert_int_equal(unpacked(&new_jdk, "\xc0\x01", 2), 191);
}

static size_t pack(uint8_t *bytes, uint32_t value, uint32_t excluded) {
    const uint32_t single = 192 - excluded;
    size_t size = 0;
    for (; value >= single && size < 4; value = (value - single) / 64)
        bytes[size++] = (uint8_t)(192 + (value - single) % 64);
    bytes[size] = (uint8_t)(value + excluded);
    return size + 1;
}

TEST(integers_of_every_size_round_trip) {
    uint64_t seed = 1;
    for (uint32_t round = 0; round < 10000; round++) {
        const uint32_t value = ~seeded_below(&seed, UINT32_MAX) >> round % 32;
        uint8_t bytes[5];
        assert_int_equal(unpacked(&old_jdk, bytes, pack(bytes, value, 0)), value);
        assert_int_equal(unpacked(&new_jdk, bytes, pack(bytes, value, 1)), value);
    }
}

/* The flags, then: bci 0 is line 100, bci 4 line 101, bci 40 line 98 and, stepping back, bci 20 line 103. */
static void check_lines(const struct layout *layout, const char *bytes) {
    static const uint16_t lines[][2] = {{0, 100},  {3, 100},  {4, 101}, {19, 101},
                                        {20, 103}, {39, 103}, {40, 98}, {90, 98}};
    struct method method = {.constant_part = (uintptr_t)bytes, .code = (uintptr_t)bytes, .code_size = 1};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_int_equal(method_line(layout, &method, lines[i][0]), lines[i][1]);
    method.constant_part = (uintptr_t) "\x02"; /* no table */
    assert_int_equal(method_line(layout, &method, 4), 0);
}

TEST(lines_before_jdk_20) {
    check_lines(&old_jdk, "\x01\xff\x00\xc8\x00\x21\xff\x48\x05\xff\x27\x0a");
}

TEST(lines_since_jdk_20) {
    check_lines(&new_jdk, "\x01\xff\x01\xc9\x01\x21\xff\x49\x06\xff\x28\x0b");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_integers),
        cmocka_unit_test(integers_of_every_size_round_trip),
        cmocka_unit_test(lines_before_jdk_20),
        cmocka_unit_test(lines_since_jdk_20),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
