#include "profile/calltree.h"
#include "unit/made_profile.h"
#include "unit/unit.h"

/* A path of up to four calls from a, b and c is a number in base four. */
enum { PATHS = 256 };

static uint32_t add_random_path(struct profile *profile, uint64_t *seed, uint64_t count) {
    char text[8] = "";
    uint32_t path = 0;
    for (size_t i = 0, depth = 1 + seeded_below(seed, 4); i < depth; i++) {
        const uint32_t letter = seeded_below(seed, 3);
        text[2 * i] = "abc"[letter];
        text[2 * i + 1] = i + 1 < depth ? ';' : '\0';
        path = 4 * path + letter + 1;
    }
    add_samples(profile, text, count);
    return path;
}

TEST(equal_paths_merge_and_siblings_are_in_order) {
    struct profile *profile = made_profile();
    uint64_t seed = 1, model[PATHS] = {0}, total = 0, seen = 0;
    for (uint64_t count = 1; count < 300; total += count++)
        model[add_random_path(profile, &seed, count)] += count;
    struct calltree tree;
    assert_true(calltree_build(&tree, profile, 0, &(struct report_settings){0}, FROM_ROOTS));
    uint32_t path_at[5] = {0};
    for (uint32_t depth = 0, id = 0; (id = calltree_next(&tree, id, &depth)) != 0;) {
        const struct call *call = &tree.calls.items[id];
        const uint32_t path =
            4 * path_at[depth - 1] + (uint32_t)(*calltree_name(&tree, call->caption) - 'a') + 1;
        assert_true(path > path_at[depth]);
        path_at[depth] = path;
        assert_int_equal(call->count, model[path]);
        seen += call->count;
    }
    assert_int_equal(seen, total);
    assert_int_equal(tree.value, total * SAMPLE_VALUE);
    calltree_clear(&tree);
    profile_free(profile);
}

TEST(kinds_of_one_method_merge) {
    struct profile *profile = made_profile();
    add_samples_at(profile, add_frame(profile, KIND_C1, "A", "f", ""), 1);
    add_samples_at(profile, add_frame(profile, KIND_COMPILED, "A", "f", ""), 2);
    assert_owned_string(rendered(profile, (struct report_settings){.format = FORMAT_COLLAPSED}), "A.f 3\n");
    profile_free(profile);
}

TEST(one_stack_appears_under_each_of_its_threads) {
    struct profile *profile = made_profile();
    struct sample sample = *add_samples(profile, "a;b", 1);
    const uint32_t threads[] = {add_thread(profile, 1, "t"), 0, add_thread(profile, 1, "t")};
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        sample.thread = threads[i];
        assert_true(ARRAY_PUSH(&profile->samples, sample));
    }
    assert_owned_string(rendered(profile, (struct report_settings){.format = FORMAT_COLLAPSED}),
                        "[t tid=1];a;b 2\na;b 2\n");
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_paths_merge_and_siblings_are_in_order),
        cmocka_unit_test(kinds_of_one_method_merge),
        cmocka_unit_test(one_stack_appears_under_each_of_its_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
