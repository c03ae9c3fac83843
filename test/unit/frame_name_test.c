#include "profile/frame_name.h"
#include "unit/made_profile.h"
#include "unit/unit.h"

#define STYLE(...) ((struct name_style){__VA_ARGS__})

static char *spelled(enum frame_kind kind, const char *owner, const char *name, const char *signature,
                     struct name_style style) {
    struct profile *profile = made_profile();
    const uint32_t row = add_frame(profile, kind, owner, name, signature);
    profile->frames.items[row].line = kind_is_java(kind) ? 7 : 0;
    char *text = frame_name(profile, &profile->frames.items[row], &style);
    profile_free(profile);
    return text;
}

static char *java(const char *owner, struct name_style style) {
    return spelled(KIND_COMPILED, owner, "put", "(Lp/K;)V", style);
}

TEST(java_styles) {
    assert_owned_string(java("java/util/Map", STYLE(.libraries = true)), "java/util/Map.put");
    assert_owned_string(java("java/util/Map", STYLE(.dotted = true)), "java.util.Map.put");
    assert_owned_string(java("java/util/Map", STYLE(.simple = true)), "Map.put");
    assert_owned_string(java("Map", STYLE(.signatures = true)), "Map.put(Lp/K|)V");
    assert_owned_string(java("Map", STYLE(.lines = true)), "Map.put:7");
    assert_owned_string(java("", STYLE(.simple = true, .normalised = true)), "put");
}

TEST(the_number_of_a_hidden_class_is_no_package) {
    assert_owned_string(java("p/A$$Lambda.0x7f12", STYLE(.normalised = true)), "p/A$$Lambda.put");
    assert_owned_string(java("p/A$$Lambda$1/123", STYLE(.normalised = true, .simple = true)),
                        "A$$Lambda$1.put");
    assert_owned_string(java("p/A$$Lambda$1/123", STYLE(.simple = true)), "A$$Lambda$1/123.put");
    assert_owned_string(java("p/A$$Lambda$1/123", STYLE(.dotted = true)), "p.A$$Lambda$1/123.put");
    assert_owned_string(java("p/A$1", STYLE(.normalised = true)), "p/A$1.put");
}

TEST(native_styles) {
    assert_owned_string(spelled(KIND_CPP, "/lib/libx.so", "A::f", "(int)", STYLE(.lines = true)), "A::f");
    assert_owned_string(
        spelled(KIND_CPP, "/lib/libx.so", "A::f", "(int)", STYLE(.libraries = true, .signatures = true)),
        "libx.so`A::f(int)");
    assert_owned_string(spelled(KIND_STUB, "", "I2C/C2I", "", STYLE(.libraries = true, .dotted = true)),
                        "I2C/C2I");
}

TEST(suffixes) {
    const struct name_style plain = {0}, annotated = {.annotated = true};
    assert_string_equal(frame_suffix(KIND_INTERPRETED, &annotated), "_[0]");
    assert_string_equal(frame_suffix(KIND_C1, &annotated), "_[1]");
    assert_string_equal(frame_suffix(KIND_COMPILED, &annotated), "_[j]");
    assert_string_equal(frame_suffix(KIND_INLINED, &annotated), "_[i]");
    assert_string_equal(frame_suffix(KIND_NATIVE, &annotated), "");
    assert_string_equal(frame_suffix(KIND_INLINED, &plain), "");
    assert_string_equal(frame_suffix(KIND_KERNEL, &plain), "_[k]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(java_styles),
        cmocka_unit_test(the_number_of_a_hidden_class_is_no_package),
        cmocka_unit_test(native_styles),
        cmocka_unit_test(suffixes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
