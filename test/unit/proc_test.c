#include "base/proc.h"
#include "unit/scratch.h"

#include <errno.h>

TEST(status_fields_are_found_on_any_line) {
    static const char status[] = "Name:\tPid: 1\nPPid:\t7\nPid:\t 9\n";
    assert_string_equal(proc_status_field(status, "Pid"), "9\n");
    assert_ptr_equal(proc_status_field(status, "Name"), status + 6);
    assert_null(proc_status_field(status, "Nam"));
    assert_null(proc_status_field(status, "Uid"));
}

TEST(whole_files_keep_their_size_or_their_error) {
    size_t size;
    scratch_write("file", "x\0y", 3);
    char *content = read_whole_file("file", &size);
    assert_int_equal(size, 3);
    assert_memory_equal(content, "x\0y", 4);
    free(content);
    assert_null(read_whole_file(".", NULL));
    assert_int_equal(errno, EISDIR);
}

TEST(only_numbers_are_listed_as_ids) {
    scratch_write("12", "", 0);
    scratch_write("13x", "", 0);
    pid_list ids = {0};
    assert_true(proc_list_ids(".", &ids));
    assert_int_equal(ids.count, 1);
    assert_int_equal(ids.items[0], 12);
    free(ids.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(status_fields_are_found_on_any_line),
        scratch_test(whole_files_keep_their_size_or_their_error),
        scratch_test(only_numbers_are_listed_as_ids),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
