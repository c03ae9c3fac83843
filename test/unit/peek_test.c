#include "sigsafe/peek.h"
#include "unit/unit.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE ((size_t)4096)

/* A writable page, followed by one that cannot be read. */
static char *page_before_hole(void) {
    char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + PAGE, PAGE, PROT_NONE);
    return memset(pages, 'x', PAGE);
}

TEST(loads_give_the_value_or_zero) {
    const uint64_t word = 0x8877665544332211;
    const int empty_file = memfd_create("empty", 0);
    const uintptr_t good = (uintptr_t)&word,
                    bad[] = {0, (uintptr_t)page_before_hole() + PAGE, UINT64_C(1) << 60, UINTPTR_MAX,
                             (uintptr_t)mmap(NULL, PAGE, PROT_READ, MAP_SHARED, empty_file,
                                             0) /* raises SIGBUS */};
    peek_guard_acquire();
    assert_int_equal(peek8(good), 0x11);
    assert_int_equal(peek16(good), 0x2211);
    assert_int_equal(peek32(good), 0x44332211);
    assert_int_equal(peek64(good), word);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(peek8(bad[i]) | peek16(bad[i]) | peek32(bad[i]) | peek64(bad[i]), 0);
    peek_guard_release();
    close(empty_file);
}

TEST(copies_stop_at_a_hole) {
    const uintptr_t hole = (uintptr_t)page_before_hole() + PAGE;
    char copy[16];
    peek_guard_acquire();
    peek_copy(copy, hole - 8, 16);
    assert_memory_equal(copy, "xxxxxxxx\0\0\0\0\0\0\0", 16);
    assert_int_equal(peek_string(copy, hole - 3, sizeof copy), 3);
    assert_int_equal(peek_string(copy, hole - 100, 3), 2);
    assert_string_equal(copy, "xx");
    assert_true(peek_starts_with(hole - 2, "xx"));
    assert_false(peek_starts_with(hole - 2, "xxx"));
    peek_guard_release();
}

TEST(a_swap_needs_the_expected_word_and_a_writable_page) {
    uintptr_t *word = (uintptr_t *)page_before_hole();
    *word = 1;
    peek_guard_acquire();
    assert_false(poke_swap((uintptr_t)word, 5, 2));
    assert_true(poke_swap((uintptr_t)word, 1, 2));
    mprotect(word, PAGE, PROT_READ);
    assert_false(poke_swap((uintptr_t)word, 2, 3));
    assert_false(poke_swap(0, 0, 3));
    assert_int_equal(*word, 2);
    peek_guard_release();
}

static volatile sig_atomic_t foreign_faults;

static void open_page(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)context;
    foreign_faults++;
    mprotect(info->si_addr, PAGE, PROT_READ);
}

static bool open_page_is_installed(void) {
    struct sigaction current;
    sigaction(SIGSEGV, NULL, &current);
    return current.sa_sigaction == open_page;
}

TEST(the_earlier_handler_gets_foreign_faults_and_its_place_back) {
    const volatile char *hole = page_before_hole() + PAGE;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = open_page, .sa_flags = SA_SIGINFO}, NULL);
    peek_guard_acquire();
    peek_guard_acquire();
    peek_guard_release();
    peek8((uintptr_t)hole);
    assert_int_equal(foreign_faults, 0);
    (void)*hole;
    assert_int_equal(foreign_faults, 1);
    assert_false(open_page_is_installed());
    peek_guard_release();
    assert_true(open_page_is_installed());
}

TEST(a_copied_stack_is_read_within_its_bounds) {
    const uintptr_t copy[] = {1, 2, 3, 4};
    const struct stack_memory stack = {0x1008, 0x1018, (uintptr_t)copy - 0x1000};
    assert_int_equal(stack_word(&stack, 0x1010, -1), 2);
    assert_int_equal(stack_word(&stack, 0x1010, 0), 3);
    assert_int_equal(stack_word(&stack, 0x1010, -2), 0);
    assert_int_equal(stack_word(&stack, 0x1010, 1), 0);
    assert_int_equal(stack_word(&stack, 0x1009, 0), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loads_give_the_value_or_zero),
        cmocka_unit_test(copies_stop_at_a_hole),
        cmocka_unit_test(a_swap_needs_the_expected_word_and_a_writable_page),
        cmocka_unit_test(the_earlier_handler_gets_foreign_faults_and_its_place_back),
        cmocka_unit_test(a_copied_stack_is_read_within_its_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
