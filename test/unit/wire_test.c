#include "format/wire.h"
#include "unit/made_profile.h"
#include "unit/unit.h"
#include "unit/utf8.h"

static struct error error;

static char *varied_bytes(size_t *size) {
    struct profile *profile = varied_profile();
    char *bytes = wire_bytes(profile, size);
    profile_free(profile);
    return bytes;
}

/* A block of just that size lets ASan see a read past the end. */
static char *exact_copy(const char *bytes, size_t size) {
    return memcpy(malloc(size + !size), bytes, size);
}

TEST(a_round_trip_changes_nothing) {
    struct profile *sent = varied_profile();
    size_t size, size_again;
    char *bytes = wire_bytes(sent, &size);
    struct profile *received = wire_read(bytes, size, &error);
    assert_non_null(received);
    char *again = wire_bytes(received, &size_again),
         *expected = rendered(sent, (struct report_settings){.top_stacks = 9});
    assert_int_equal(size_again, size);
    assert_memory_equal(again, bytes, size);
    assert_owned_string(rendered(received, (struct report_settings){.top_stacks = 9}), expected);
    free(expected);
    free(again);
    free(bytes);
    profile_free(received);
    profile_free(sent);
}

TEST(every_truncation_and_a_trailing_byte_are_refused) {
    size_t size;
    char *bytes = varied_bytes(&size);
    for (size_t cut = 0; cut < size; cut++) {
        char *part = exact_copy(bytes, cut);
        assert_null(wire_read(part, cut, &error));
        free(part);
    }
    assert_null(wire_read(bytes, size + 1, &error)); /* the closing NUL */
    assert_contains(error.text, "damaged");
    free(bytes);
}

TEST(whatever_is_accepted_is_safe_for_every_writer) {
    enum { ROUNDS = 3000 };
    size_t size;
    char *bytes = varied_bytes(&size);
    uint64_t seed = 1;
    unsigned accepted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        char *damaged = exact_copy(bytes, size);
        corrupt(damaged, size, &seed);
        struct profile *profile = wire_read(damaged, size, &error);
        const bool styled = round % 2;
        struct report_settings settings = {.top_stacks = 9,
                                           .top_methods = 9,
                                           .style = {styled, styled, styled, styled, styled, styled, styled}};
        for (settings.format = FORMAT_TEXT; profile && settings.format <= FORMAT_SVG; settings.format++) {
            if (settings.format == FORMAT_JFR || settings.format == FORMAT_TREE ||
                settings.format == FORMAT_HEATMAP)
                continue; /* the first grows with the counts, and the others are the same page */
            char *text = rendered(profile, settings);
            assert_true(settings.format == FORMAT_PPROF || settings.format == FORMAT_OTLP || is_utf8(text));
            free(text);
        }
        accepted += profile != NULL;
        profile_free(profile);
        free(damaged);
    }
    assert_in_range(accepted, ROUNDS / 20, ROUNDS - 1);
    free(bytes);
}

TEST(pieces_add_up_to_the_whole) {
    struct profile *growing = made_profile(), *sum = calloc(1, sizeof *sum);
    struct wire_mark mark = {0};
    static const char *const paths[] = {"A.f;read", "A.f;write", "B.g"};
    size_t size;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        growing->samples.count = 0;
        add_samples(growing, paths[i], i + 1);
        char *bytes = wire_bytes_since(growing, &mark, &size);
        assert_true(wire_extend(sum, bytes, size));
        free(bytes);
    }
    assert_true(wire_is_whole(sum));
    assert_int_equal(sum->stacks.count, growing->stacks.count);
    assert_owned_string(rendered(sum, (struct report_settings){.format = FORMAT_COLLAPSED}),
                        "A.f;read 1\nA.f;write 2\nB.g 3\n");
    profile_free(sum);
    profile_free(growing);
}

TEST(the_empty_stack_and_the_empty_labels_must_be_empty) {
    for (int of_labels = 0; of_labels <= 1; of_labels++) {
        struct profile *profile = varied_profile();
        *(of_labels ? &profile->labels.items[0].value : &profile->stacks.items[0].frame) = UINT32_MAX;
        size_t size;
        char *bytes = wire_bytes(profile, &size);
        assert_null(wire_read(bytes, size, &error));
        free(bytes);
        profile_free(profile);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_add_up_to_the_whole),
        cmocka_unit_test(a_round_trip_changes_nothing),
        cmocka_unit_test(every_truncation_and_a_trailing_byte_are_refused),
        cmocka_unit_test(whatever_is_accepted_is_safe_for_every_writer),
        cmocka_unit_test(the_empty_stack_and_the_empty_labels_must_be_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
