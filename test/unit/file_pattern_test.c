#include "options/file_pattern.h"
#include "unit/unit.h"

static char *environment(pid_t pid, const char *name) {
    return pid == 42 && strcmp(name, "HOST") == 0 ? strdup("a%p") : NULL;
}

static char *expanded(const char *pattern) {
    setenv("TZ", "EAST-2", 1);
    tzset();
    char *filled = file_pattern_fill_variables(pattern, 42, environment);
    char *path = file_pattern_expand(filled, &(struct pattern_values){42, 86400 + 61, 7});
    free(filled);
    return path;
}

TEST(every_pattern_expands_once) {
    assert_owned_string(expanded("%p-%t.html"), "42-19700102-020101.html");
    assert_owned_string(expanded("%n,%n{5}"), "7,2");
    assert_owned_string(expanded("%{HOST}/%{UNSET}/%%p"), "a%p//%p");
}

TEST(anything_else_stays) {
    assert_owned_string(expanded("%x 100%"), "%x 100%");
    assert_owned_string(expanded("%{HOST"), "%{HOST");
    assert_owned_string(expanded("%n{5"), "7{5");
}

TEST(a_loop_never_gives_two_files_one_time) {
    const time_t ahead = time(NULL) + 1000;
    struct loop_name last = {.sequence = 4, .time = ahead};
    assert_int_equal(file_pattern_time(&last, 4), ahead);
    assert_int_equal(file_pattern_time(&last, 5), ahead + 1);
    last.time = 1;
    assert_in_range(file_pattern_time(&last, 6), ahead - 1000, ahead - 900);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_never_gives_two_files_one_time),
        cmocka_unit_test(every_pattern_expands_once),
        cmocka_unit_test(anything_else_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
