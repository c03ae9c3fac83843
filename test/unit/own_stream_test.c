#include "base/memory_stream.h"
#include "base/own_stream.h"
#include "base/proc.h"
#include "unit/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

/* As its exit would, without the sanitizer's report. */
static void flush_in_a_child(FILE *stream) {
    const pid_t child = fork();
    if (child == 0) {
        fflush(stream);
        _exit(0);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
}

TEST(a_child_does_not_write_the_buffer_again) {
    FILE *out = own_stream_writing(open("file", O_WRONLY | O_CREAT, 0600));
    fputs("once", out);
    flush_in_a_child(out);
    assert_int_equal(fclose(out), 0);
    assert_owned_string(read_whole_file("file", NULL), "once");
}

TEST(a_child_does_not_move_the_reader) {
    scratch_write("file", "abc", 3);
    FILE *in = own_stream_reading(open("file", O_RDONLY));
    assert_int_equal(fgetc(in), 'a');
    flush_in_a_child(in);
    char rest[8] = "";
    assert_int_equal(fread(rest, 1, sizeof rest - 1, in), 2);
    assert_string_equal(rest, "bc");
    fclose(in);
}

/* An exit goes through the same list. */
TEST(flushing_every_stream_passes_ours_by) {
    struct bytes text = {0};
    FILE *out = memory_stream_open(&text);
    fputs("held", out);
    fflush(NULL);
    assert_int_equal(text.size, 0);
    assert_owned_string(memory_stream_close(out, &text), "held");
}

TEST(text_that_a_vfork_child_has_flushed_is_not_passed_off_as_whole) {
    static struct bytes text;
    static FILE *out;
    out = memory_stream_open(&text);
    fputs("lost", out);
    // NOLINTBEGIN(clang-analyzer-*,bugprone-*,cert-*): as a careless program does
    if (vfork() == 0) {
        fflush(out);
        _exit(0);
    }
    // NOLINTEND(clang-analyzer-*,bugprone-*,cert-*)
    wait(NULL);
    assert_null(memory_stream_close(out, &text));
}

TEST(closing_tells_of_an_earlier_failure) {
    FILE *out = own_stream_writing(open("/dev/full", O_WRONLY));
    fputs("lost", out);
    fflush(out);
    errno = 0;
    assert_int_equal(fclose(out), EOF);
    assert_int_equal(errno, ENOSPC);
}

TEST(text_in_memory_is_whole_or_absent) {
    struct bytes empty = {0}, large = {0}, cut = {0};
    assert_owned_string(memory_stream_close(memory_stream_open(&empty), &empty), "");

    FILE *out = memory_stream_open(&large);
    fprintf(out, "%100000s", "end");
    char *text = memory_stream_close(out, &large);
    assert_int_equal(large.size, 100000);
    assert_string_equal(text + large.size - 4, " end");
    free(text);

    out = memory_stream_open(&cut);
    fputs("kept", out);
    fflush(out);
    cut.out_of_memory = true;
    fputs("dropped", out);
    assert_null(memory_stream_close(out, &cut));
    assert_int_equal(cut.size, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_child_does_not_write_the_buffer_again),
        scratch_test(a_child_does_not_move_the_reader),
        cmocka_unit_test(flushing_every_stream_passes_ours_by),
        cmocka_unit_test(text_that_a_vfork_child_has_flushed_is_not_passed_off_as_whole),
        cmocka_unit_test(closing_tells_of_an_earlier_failure),
        cmocka_unit_test(text_in_memory_is_whole_or_absent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
