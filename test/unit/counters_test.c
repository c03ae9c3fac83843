#include "cli/target/counters.h"
#include "unit/unit.h"

/* An hsperfdata file with two text counters. */
static const struct file {
    uint8_t magic_and_version[8];
    uint32_t used, overflow, time[2], first_entry, entry_count;
    struct counter {
        uint32_t size, name_offset, length;
        uint8_t type_and_flags[4];
        uint32_t data_offset;
        char name[12], text[8];
    } counters[2];
} file = {{0xca, 0xfe, 0xc0, 0xc0, 1, 2, 0, 1},
          .used = sizeof file,
          .first_entry = 32,
          .entry_count = 2,
          .counters = {{40, 20, 8, {'B'}, 32, "sun.name.x", "other"},
                       {40, 20, 8, {'B'}, 32, "sun.name", "unending"}}};

TEST(a_counter_is_found_by_its_whole_name) {
    assert_owned_string(counter_text_in((const char *)&file, sizeof file, "sun.name.x"), "other");
    assert_owned_string(counter_text_in((const char *)&file, sizeof file, "sun.name"), "unending");
    assert_null(counter_text_in((const char *)&file, sizeof file, "sun"));
}

TEST(a_counter_that_is_cut_short_is_absent) {
    for (size_t size = 1; size < sizeof file; size++) {
        char *part = memcpy(malloc(size), &file, size);
        assert_null(counter_text_in(part, size, "sun.name"));
        free(part);
    }
}

TEST(corrupt_files_are_read_within_their_bounds) {
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        struct file damaged = file;
        corrupt(&damaged, sizeof damaged, &seed);
        char *text = counter_text_in((const char *)&damaged, sizeof damaged, "sun.name");
        assert_true(!text || strlen(text) < sizeof file);
        free(text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_counter_is_found_by_its_whole_name),
        cmocka_unit_test(a_counter_that_is_cut_short_is_absent),
        cmocka_unit_test(corrupt_files_are_read_within_their_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
