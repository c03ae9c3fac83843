#include "base/writer.h"
#include "native/kernel_symbols.h"
#include "native/symbols.h"
#include "unit/scratch.h"

#include <inttypes.h>
#include <stdio.h>

#define KERNEL UINT64_C(0xffffffff00000000)

TEST(each_address_gets_the_nearest_code_symbol_below_it) {
    static const char list[] = "ffffffff00001000 T _stext\n"
                               "ffffffff00001000 T startup\n"
                               "ffffffff00002000 t do_read\n"
                               "ffffffff00002008 d a_variable\n"
                               "nonsense\n"
                               "ffffffff00009000 t late\t[ext4]\n"
                               "ffffffff00008000 W early\t[xfs]";
    static const struct {
        uint64_t offset;
        const char *name;
    } cases[] = {{0x9001, "late"},    {0xfff, "(null)"},   {0x1fff, "startup"}, {0x2000, "do_read"},
                 {0x2010, "do_read"}, {0x2010, "do_read"}, {0x8fff, "early"}};
    scratch_write("kallsyms", list, sizeof list - 1);
    struct kernel_symbols symbols = {0};
    kernel_symbols_load(&symbols, "kallsyms");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *name = kernel_symbols_find(&symbols, KERNEL + cases[i].offset);
        assert_string_equal(name ? name : "(null)", cases[i].name);
    }
    kernel_symbols_clear(&symbols);
}

TEST(a_long_list_in_any_order_names_every_address) {
    enum { COUNT = 5000, STRIDE = 7919, SIZE = 48 };
    struct writer list = {0};
    for (uint64_t i = 0; i < COUNT; i++)
        writer_printf(&list, "%" PRIx64 " t function_%" PRIu64 "\n", KERNEL + i * STRIDE % COUNT * SIZE,
                      i * STRIDE % COUNT);
    char *text = writer_take_text(&list), expected[32];
    scratch_write("kallsyms", text, strlen(text));
    free(text);
    struct kernel_symbols symbols = {0};
    kernel_symbols_load(&symbols, "kallsyms");
    assert_true(symbols.blocks.count > 5);
    for (uint64_t i = 0; i < COUNT; i++) {
        snprintf(expected, sizeof expected, "function_%" PRIu64, i);
        assert_string_equal(kernel_symbols_find(&symbols, KERNEL + i * SIZE), expected);
        assert_string_equal(kernel_symbols_find(&symbols, KERNEL + i * SIZE + SIZE - 1), expected);
    }
    kernel_symbols_clear(&symbols);
}

TEST(a_missing_list_or_hidden_addresses_name_nothing) {
    static const char list[] = "0000000000000000 T startup\n0000000000000000 t do_read\n";
    struct kernel_symbols symbols = {0};
    scratch_write("kallsyms", list, sizeof list - 1);
    kernel_symbols_load(&symbols, "kallsyms");
    kernel_symbols_load(&symbols, "missing");
    assert_null(kernel_symbols_find(&symbols, KERNEL));
}

TEST(an_empty_array_of_queries_is_no_undefined_behaviour) {
    symbols_sort(NULL, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(each_address_gets_the_nearest_code_symbol_below_it),
        scratch_test(a_long_list_in_any_order_names_every_address),
        scratch_test(a_missing_list_or_hidden_addresses_name_nothing),
        scratch_test(an_empty_array_of_queries_is_no_undefined_behaviour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
