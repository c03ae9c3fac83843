#include "base/text.h"
#include "unit/unit.h"
#include "unit/utf8.h"

#define BAD "\xef\xbf\xbd"

static char *repaired(const char *text) {
    return text_to_utf8(text, strlen(text));
}

TEST(valid_text_is_unchanged) {
    static const char edges[] =
        "a\x7f\xc2\x80\xdf\xbf\xe0\xa0\x80\xef\xbf\xbf\xf0\x90\x80\x80\xf4\x8f\xbf\xbf";
    assert_owned_string(repaired(edges), edges);
    assert_owned_string(repaired(""), "");
}

TEST(modified_utf8_is_converted) {
    assert_owned_string(repaired("<\xed\xa0\xbd\xed\xb8\x80>"), "<\xf0\x9f\x98\x80>");
    assert_owned_string(repaired("x\xc0\x80y"), "x" BAD "y");
    assert_owned_string(text_to_utf8("x\0y", 3), "x" BAD "y");
}

TEST(malformed_bytes_spare_their_neighbours) {
    assert_owned_string(repaired("\x80x\xffy"), BAD "x" BAD "y");
    assert_owned_string(repaired("x\xe2\x82"), "x" BAD BAD);
    assert_owned_string(repaired("\xc0\xbbx"), BAD "x"); /* an overlong semicolon */
    assert_owned_string(repaired("\xf4\x90\x80\x80x"), BAD "x");
    assert_owned_string(repaired("\xed\xa0\xbdx"), BAD "x");
    assert_owned_string(repaired("\xed\xb8\x80\xed\xa0\xbd"), BAD BAD);
}

TEST(any_bytes_become_text_that_needs_no_more_repair) {
    static const char alphabet[] = "\0x\x80\x8f\x90\xa0\xb0\xbf\xc0\xc2\xe0\xed\xed\xf0\xf4\xf5\xff";
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        const size_t size = 1 + seeded_below(&seed, 9);
        char *bytes = malloc(size);
        for (size_t i = 0; i < size; i++)
            bytes[i] = alphabet[seeded_below(&seed, sizeof alphabet - 1)];
        char *text = text_to_utf8(bytes, size);
        assert_true(is_utf8(text));
        assert_owned_string(repaired(text), text);
        free(text);
        free(bytes);
    }
}

static char *changed_by(void (*change)(char *)) {
    char *text = strdup("p;\n\x1b[\x7f\xc2\x9b\xe2\x80\xa8\xc3\xa9");
    change(text);
    return text;
}

TEST(control_characters_become_spaces) {
    assert_owned_string(changed_by(text_make_plain_lines), "p;\n [   \xc3\xa9");
    assert_owned_string(changed_by(text_make_one_line), "p;  [   \xc3\xa9");
    assert_owned_string(changed_by(text_make_one_field), "p|  [   \xc3\xa9");
}

TEST(only_whole_words_are_in_a_list) {
    assert_true(list_has_word("vm vmx fp", "vmx"));
    assert_true(list_has_word("vm vmx fp", "fp"));
    assert_false(list_has_word("vm vmx fp", "v"));
    assert_false(list_has_word("vm vmx fp", "vm vmx"));
    assert_false(list_has_word("vm vmx fp", ""));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(valid_text_is_unchanged),
        cmocka_unit_test(modified_utf8_is_converted),
        cmocka_unit_test(malformed_bytes_spare_their_neighbours),
        cmocka_unit_test(any_bytes_become_text_that_needs_no_more_repair),
        cmocka_unit_test(control_characters_become_spaces),
        cmocka_unit_test(only_whole_words_are_in_a_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
