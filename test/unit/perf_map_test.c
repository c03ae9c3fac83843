#include "outside/perf_map.h"
#include "unit/unit.h"

enum { ROOMY = 1 << 20 };

static void add(struct perf_map *map, const char *text) {
    perf_map_add(map, text, strlen(text));
}

static const char *name_at(const struct perf_map *map, uintptr_t address) {
    const struct jit_function *function = perf_map_find(map, address);
    return function ? function->name : "(none)";
}

TEST(a_line_names_its_range_and_no_more) {
    struct perf_map map = {.max_bytes = ROOMY};
    add(&map, "1000 10 JS:*f /a b.js:1:2\n0x2000\t0x8  py::g\r\n");
    assert_string_equal(name_at(&map, 0xfff), "(none)");
    assert_string_equal(name_at(&map, 0x1000), "JS:*f /a b.js:1:2");
    assert_string_equal(name_at(&map, 0x100f), "JS:*f /a b.js:1:2");
    assert_string_equal(name_at(&map, 0x1010), "(none)");
    assert_string_equal(name_at(&map, 0x2007), "py::g");
    assert_string_equal(name_at(&map, UINTPTR_MAX), "(none)");
    perf_map_clear(&map);
}

TEST(a_line_counts_only_once_it_has_ended) {
    struct perf_map map = {.max_bytes = ROOMY};
    add(&map, "1000 10 ha");
    assert_string_equal(name_at(&map, 0x1000), "(none)");
    add(&map, "lf\n");
    assert_string_equal(name_at(&map, 0x1000), "half");
    perf_map_skip_line(&map);
    add(&map, "2000 10 tail of a line\n3000 10 whole\n");
    assert_string_equal(name_at(&map, 0x2000), "(none)");
    assert_string_equal(name_at(&map, 0x3000), "whole");
    perf_map_clear(&map);
}

TEST(a_senseless_line_costs_only_itself) {
    struct perf_map map = {.max_bytes = ROOMY};
    add(&map, "\n10\n10 10\n10 10 \n10 0 empty\n-10 20 negative\n10 -1 negative\n10z 10 letter\n"
              "ffffffffffffffff 20 wraps\n10 fffffffffffffffff huge\n");
    assert_int_equal(map.bytes, 0);
    add(&map, "10 10 ");
    for (int i = 0; i < 1000; i++)
        add(&map, "0123456789");
    add(&map, "\n20 10 next\n");
    assert_int_equal(strlen(name_at(&map, 0x10)), PERF_MAP_LINE_BYTES - sizeof "10 10 ");
    assert_string_equal(name_at(&map, 0x20), "next");
    perf_map_clear(&map);
}

/* Against a plain array, in pieces of any size. With too little room, a name may be missing but never stale.
 */
static void check_against_model(size_t max_bytes, uint64_t seed) {
    enum { SPACE = 2048, LINES = 3000 };
    uint32_t model[SPACE + 64] = {0};
    struct perf_map map = {.max_bytes = max_bytes};
    for (uint32_t line = 1; line <= LINES; line++) {
        const uint32_t start = seeded_below(&seed, SPACE), size = 1 + seeded_below(&seed, 40);
        for (uint32_t at = start; at < start + size; at++)
            for (uint32_t old = model[at], i = at < 64 ? 0 : at - 64;
                 old && i < COUNT_OF(model) && i < at + 64; i++)
                model[i] = model[i] == old ? 0 : model[i];
        for (uint32_t at = start; at < start + size; at++)
            model[at] = line;
        char text[64];
        const uint32_t length = (uint32_t)snprintf(text, sizeof text, "%x %x %u\n", start, size, line),
                       cut = seeded_below(&seed, length);
        perf_map_add(&map, text, cut);
        perf_map_add(&map, text + cut, length - cut);
        assert_true(map.bytes <= max_bytes);
    }
    assert_int_equal(map.has_left_out, max_bytes < ROOMY);
    for (uint32_t at = 0; at < COUNT_OF(model); at++) {
        const struct jit_function *function = perf_map_find(&map, at);
        if (function || !map.has_left_out)
            assert_int_equal(function ? strtoul(function->name, NULL, 10) : 0, model[at]);
    }
    perf_map_clear(&map);
}

TEST(later_lines_replace_what_they_overlap) {
    check_against_model(ROOMY, 1);
}

TEST(a_full_map_keeps_to_its_limit_and_gives_no_stale_name) {
    check_against_model(2000, 2);
}

TEST(corrupt_text_gives_only_sound_entries) {
    uint64_t seed = 3;
    struct perf_map map = {.max_bytes = 4000};
    unsigned found = 0;
    for (int round = 0; round < 20000; round++) {
        char text[] = "100 20 one\n180 ff two\n7fffffffffffffff 8000000000000000 three\n";
        corrupt(text, sizeof text - 1, &seed);
        perf_map_add(&map, text, 1 + seeded_below(&seed, sizeof text - 1));
        const uintptr_t address = seeded_below(&seed, 0x300);
        const struct jit_function *function = perf_map_find(&map, address);
        assert_true(map.bytes <= map.max_bytes);
        assert_true(!function || (address - function->start < function->size && *function->name &&
                                  !strchr(function->name, '\n')));
        found += function != NULL;
    }
    assert_true(found > 1000);
    perf_map_clear(&map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_names_its_range_and_no_more),
        cmocka_unit_test(a_line_counts_only_once_it_has_ended),
        cmocka_unit_test(a_senseless_line_costs_only_itself),
        cmocka_unit_test(later_lines_replace_what_they_overlap),
        cmocka_unit_test(a_full_map_keeps_to_its_limit_and_gives_no_stale_name),
        cmocka_unit_test(corrupt_text_gives_only_sound_entries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
