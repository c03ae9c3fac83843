#include "source/traps.h"
#include "unit/unit.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static bool is_writable(void *place) {
    const int zeros = open("/dev/zero", O_RDONLY);
    const bool was_written = read(zeros, place, 1) == 1;
    close(zeros);
    return was_written;
}

TEST(a_trap_on_the_page_of_a_window_leaves_it_writable) {
    char *page = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(traps_keep_writable((uintptr_t)page, 0) &&
                trap_replace((uintptr_t)page + 64, TRAP_UNDEFINED));
    assert_true(is_writable(page));
    assert_true(traps_keep_writable(0, 0) && trap_replace((uintptr_t)page + 64, 0));
    assert_false(is_writable(page));
    munmap(page, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_trap_on_the_page_of_a_window_leaves_it_writable)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
