#include "base/log.h"
#include "base/proc.h"
#include "base/writer.h"
#include "unit/scratch.h"

#include <fcntl.h>
#include <sys/wait.h>

TEST(neither_a_child_nor_the_program_flushes_it) {
    const int fd = open("file", O_WRONLY | O_CREAT, 0600);
    struct writer out = writer_to_descriptor(fd);
    writer_add_text(&out, "once");
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0)
        _exit(fflush(NULL));
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_owned_string(read_whole_file("file", NULL), "");
    assert_true(writer_close(&out));
    assert_owned_string(read_whole_file("file", NULL), "once");
    close(fd);
}

TEST(closing_tells_of_an_earlier_failure) {
    const int fd = open("/dev/full", O_WRONLY);
    struct writer out = writer_to_descriptor(fd);
    writer_printf(&out, "%1000000s", "lost");
    writer_add_text(&out, "");
    errno = 0;
    assert_false(writer_close(&out));
    assert_int_equal(errno, ENOSPC);
    close(fd);
}

TEST(text_in_memory_is_whole_or_absent) {
    struct writer empty = {0}, large = {0}, cut = {0};
    assert_owned_string(writer_take_text(&empty), "");

    writer_printf(&large, "%100000s", "end");
    char *text = writer_take_text(&large);
    assert_int_equal(large.buffer.size, 100000);
    assert_string_equal(text + large.buffer.size - 4, " end");
    free(text);

    writer_add_text(&cut, "kept");
    cut.buffer.out_of_memory = true;
    writer_add_text(&cut, "dropped");
    assert_null(writer_take_text(&cut));
}

TEST(pieces_of_any_size_are_read_back_as_the_same_lines) {
    const int fd = open("file", O_WRONLY | O_CREAT, 0600);
    struct writer out = writer_to_descriptor(fd);
    uint64_t seed = 1, again = 1;
    for (int i = 0; i < 200; i++) {
        struct writer line = {0};
        writer_printf(&line, "%*d\n", 3 + (int)seeded_below(&seed, i % 20 ? 300 : 600000), i);
        writer_add(&out, line.buffer.data, line.buffer.size);
        free(line.buffer.data);
    }
    assert_true(writer_close(&out) && close(fd) == 0);
    struct line_reader lines = {.fd = open("file", O_RDONLY)};
    for (int i = 0; i < 200; i++) {
        const char *line = line_reader_next(&lines);
        assert_int_equal(strlen(line), 3 + seeded_below(&again, i % 20 ? 300 : 600000));
        assert_int_equal(strtol(line, NULL, 10), i);
    }
    assert_null(line_reader_next(&lines));
    line_reader_close(&lines);
}

TEST(a_log_stays_out_of_a_file_that_has_taken_its_descriptor) {
    const int fd = open("log", O_WRONLY | O_CREAT, 0600), data = open("data", O_WRONLY | O_CREAT, 0600);
    const struct log log = {LOG_INFO, descriptor_watch(fd), .may_be_replaced = true};
    log_line(&log, LOG_WARN, "first");
    dup2(data, fd);
    log_line(&log, LOG_WARN, "second");
    assert_owned_string(read_whole_file("log", NULL), "[WARN] first\n");
    assert_owned_string(read_whole_file("data", NULL), "");
    close(fd);
    close(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(neither_a_child_nor_the_program_flushes_it),
        cmocka_unit_test(closing_tells_of_an_earlier_failure),
        cmocka_unit_test(text_in_memory_is_whole_or_absent),
        scratch_test(pieces_of_any_size_are_read_back_as_the_same_lines),
        scratch_test(a_log_stays_out_of_a_file_that_has_taken_its_descriptor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
