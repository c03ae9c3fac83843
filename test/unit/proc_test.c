#include "base/cgroup.h"
#include "base/proc.h"
#include "unit/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

TEST(status_fields_are_found_on_any_line) {
    static const char status[] = "Name:\tPid: 1\nPPid:\t7\nPid:\t 9\n";
    assert_string_equal(proc_status_field(status, "Pid"), "9\n");
    assert_ptr_equal(proc_status_field(status, "Name"), status + 6);
    assert_null(proc_status_field(status, "Nam"));
    assert_null(proc_status_field(status, "Uid"));
}

TEST(the_inner_id_is_the_last_of_its_line) {
    assert_int_equal(proc_status_inner_id("Pid:\t900\nNSpid:\t900\t41\t7\n5"), 7);
    assert_int_equal(proc_status_inner_id("NSpid:\t900"), 900);
    assert_int_equal(proc_status_inner_id("Pid:\t900\n"), 0);
}

TEST(a_mapping_of_a_deleted_file_is_listed_with_its_whole_path) {
    scratch_write("a b.so", "x", 1);
    const size_t page = (size_t)getpagesize();
    const int fd = open("a b.so", O_RDONLY);
    char *path = realpath("a b.so", NULL), *low = mmap(NULL, page, PROT_READ, MAP_PRIVATE, fd, (off_t)page);
    assert_int_equal(unlink(path), 0);
    struct maps maps;
    struct mapping mapping = {0};
    assert_true(maps_open(&maps, PROC_SELF));
    while (mapping.low != (uintptr_t)low)
        assert_true(maps_next(&maps, &mapping));
    assert_true(mapping.high == mapping.low + page && mapping.offset == page && mapping.inode &&
                !mapping.is_code);
    assert_int_equal(mapping_path_size(mapping.path), strlen(path));
    assert_memory_equal(mapping.path, path, strlen(path));
    maps_close(&maps);
    munmap(low, page);
    close(fd);
    free(path);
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

TEST(a_controller_is_found_anywhere_in_its_list) {
    assert_string_equal(cgroup_find_controller("5:cpuset:/a\n4:cpuacct,cpu:/b", "cpu"), "cpu:/b");
    assert_string_equal(cgroup_find_controller("4:cpu,cpuacct:/b", "cpu"), "cpu,cpuacct:/b");
    assert_null(cgroup_find_controller("4:cpuacct:/a\n0::/cpu", "cpu"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(status_fields_are_found_on_any_line),
        scratch_test(the_inner_id_is_the_last_of_its_line),
        scratch_test(a_mapping_of_a_deleted_file_is_listed_with_its_whole_path),
        scratch_test(whole_files_keep_their_size_or_their_error),
        scratch_test(only_numbers_are_listed_as_ids),
        cmocka_unit_test(a_controller_is_found_anywhere_in_its_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
