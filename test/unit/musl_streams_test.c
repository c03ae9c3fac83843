#include "agent/musl/streams.h"
#include "base/bytes.h"
#include "base/error.h"
#include "unit/unit.h"

#include <errno.h>

int libc_ferror(FILE *file) {
    return ferror(file);
}

int libc_fflush(FILE *file) {
    return fflush(file);
}

size_t libc_fwrite(const void *data, size_t size, size_t count, FILE *file) {
    return fwrite(data, size, count, file);
}

static ssize_t append(void *bytes, const char *data, size_t size) {
    bytes_add(bytes, data, size);
    return (ssize_t)size;
}

static int keep(void *cookie) {
    (void)cookie;
    return 0;
}

static ssize_t read_in(void *in, char *data, size_t size) {
    return (ssize_t)fread(data, 1, size, in);
}

static ssize_t refuse(void *cookie, char *data, size_t size) {
    (void)cookie, (void)size;
    *data = '\0';
    errno = EIO;
    return -1;
}

TEST(writing_gives_the_bytes_that_libc_does) {
    static char text[10000];
    struct bytes ours = {0}, libcs = {0};
    const cookie_io_functions_t functions = {.write = append, .close = keep};
    FILE *out = wrap_fopencookie(&ours, "w", functions), *reference = fopencookie(&libcs, "w", functions);
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++) {
        const uint32_t size = random_below(&seed, i % 10 ? 200 : sizeof text);
        memset(text, 'a' + i % 26, size);
        text[size] = '\0';
        assert_int_equal(wrap_fwrite(text, 1, size, out), fwrite(text, 1, size, reference));
        assert_int_equal(wrap_fputc(i, out), fputc(i, reference));
        assert_int_equal(wrap_fprintf(out, "%d %s", i, text), fprintf(reference, "%d %s", i, text));
        assert_true(wrap_fputs(text, out) >= 0 && fputs(text, reference) >= 0);
        if (i % 100 == 0) {
            assert_int_equal(wrap_fflush(out), fflush(reference));
            assert_int_equal(ours.size, libcs.size);
        }
    }
    assert_int_equal(wrap_fclose(out), fclose(reference));
    assert_int_equal(ours.size, libcs.size);
    assert_memory_equal(ours.data, libcs.data, libcs.size);
    free(ours.data);
    free(libcs.data);
}

/* Reads a line, a part of one or a block from each, and says whether there was any. */
static bool read_alike(FILE *in, FILE *reference, uint64_t *seed) {
    char ours[300] = "", libcs[300] = "", *our_line = NULL, *libcs_line = NULL;
    const uint32_t way = random_below(seed, 3), room = 2 + random_below(seed, sizeof ours - 2);
    size_t our_room = 0, libcs_room = 0;
    const ssize_t expected = way == 0   ? getline(&libcs_line, &libcs_room, reference)
                             : way == 1 ? fgets(libcs, (int)room, reference) != NULL
                                        : (ssize_t)fread(libcs, 1, room, reference);
    const ssize_t got = way == 0   ? wrap_getline(&our_line, &our_room, in)
                        : way == 1 ? wrap_fgets(ours, (int)room, in) != NULL
                                   : (ssize_t)wrap_fread(ours, 1, room, in);
    assert_int_equal(got, expected);
    assert_string_equal(ours, libcs);
    if (way == 0 && got > 0)
        assert_string_equal(our_line, libcs_line);
    free(our_line);
    free(libcs_line);
    return got > 0;
}

TEST(reading_gives_the_lines_that_libc_does) {
    static char text[30000];
    uint64_t seed = 2;
    for (uint32_t round = 0; round < 200; round++) {
        const uint32_t size = 1 + random_below(&seed, sizeof text);
        for (uint32_t i = 0; i < size; i++)
            text[i] = (char)(random_below(&seed, 2U << round % 14) ? 'a' + i % 26 : '\n');
        FILE *source = fmemopen(text, size, "r"), *reference = fmemopen(text, size, "r");
        FILE *in = wrap_fopencookie(source, "r", (cookie_io_functions_t){.read = read_in, .close = keep});
        while (read_alike(in, reference, &seed)) {
        }
        assert_false(wrap_ferror(in));
        assert_int_equal(wrap_fclose(in), 0);
        fclose(source);
        fclose(reference);
    }
}

TEST(a_failed_read_is_no_end_of_file) {
    FILE *in = wrap_fopencookie(NULL, "r", (cookie_io_functions_t){.read = refuse, .close = keep});
    char line[8];
    assert_null(wrap_fgets(line, sizeof line, in));
    assert_true(wrap_ferror(in));
    wrap_fclose(in);
}

TEST(text_that_could_not_be_formatted_fails_the_close) {
    struct bytes text = {0};
    FILE *out = wrap_fopencookie(&text, "w", (cookie_io_functions_t){.write = append, .close = keep});
    assert_int_equal(wrap_fprintf(out, "%ls", L"\u20ac"), EOF);
    errno = 0;
    assert_int_equal(wrap_fclose(out), EOF);
    assert_int_equal(errno, EILSEQ);
    free(text.data);
}

static int blocks;
int install_heap_hooks(
    void (*taken)(const volatile void *, size_t),
    void (*freed)(const volatile void *)) __asm__("__sanitizer_install_malloc_and_free_hooks");

static void count_block(const volatile void *block, size_t size) {
    (void)block, (void)size;
    blocks++;
}

static void ignore_block(const volatile void *block) {
    (void)block;
}

TEST(the_longest_error_is_formatted_without_the_heap) {
    struct error error = {0};
    memset(error.text, 'x', sizeof error.text - 1);
    FILE *out = wrap_fopencookie(NULL, "w", (cookie_io_functions_t){.close = keep});
    assert_true(install_heap_hooks(count_block, ignore_block));
    const int size = wrap_fprintf(out, "%s", error.text), taken = blocks;
    assert_int_equal(size, sizeof error.text - 1);
    assert_int_equal(taken, 0);
    wrap_fclose(out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writing_gives_the_bytes_that_libc_does),
        cmocka_unit_test(reading_gives_the_lines_that_libc_does),
        cmocka_unit_test(a_failed_read_is_no_end_of_file),
        cmocka_unit_test(text_that_could_not_be_formatted_fails_the_close),
        cmocka_unit_test(the_longest_error_is_formatted_without_the_heap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
