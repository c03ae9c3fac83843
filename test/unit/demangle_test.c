#include "native/demangle.h"
#include "unit/unit.h"

static void check(const char *symbol, const char *name, const char *parameters) {
    const struct demangled parts = demangle(symbol);
    assert_owned_string(strndup(parts.text, parts.name_size), name);
    assert_owned_string(strndup(parts.text + parts.name_size, parts.parameters_size), parameters);
    free(parts.text);
}

TEST(methods_and_operators) {
    check("_ZNK3Foo3barEPKc", "Foo::bar", "(char const*) const");
    check("_ZN3FooclEi", "Foo::operator()", "(int)");
    check("_ZN3FoogtERKS_", "Foo::operator>", "(Foo const&)");
    check("_ZN12_GLOBAL__N_13runEPFviE", "(anonymous namespace)::run", "(void (*)(int))");
}

TEST(templates_and_lambdas) {
    check("_ZN3BoxIL4Kind1EE3getEv", "Box<(Kind)1>::get", "()");
    check("_ZZ3runiENKUlvE_clEv", "run(int)::{lambda()#1}::operator()", "() const");
}

TEST(clones_count_as_their_function) {
    check("_ZN3Foo3barEi.cold", "Foo::bar", "(int)");
    check("_ZN3Foo3barEi.isra.0.part.1", "Foo::bar", "(int)");
}

TEST(names_without_parameters_stay_whole) {
    check("_ZZ3runiE5count", "run(int)::count", "");
    check("_ZTW5countIL4Kind1EE", "TLS wrapper function for count<(Kind)1>", "");
}

TEST(other_symbols_are_left_alone) {
    assert_null(demangle("i").text); /* would be the type int */
    assert_null(demangle("_ZN3Foo").text);
    assert_null(demangle("").text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(methods_and_operators),
        cmocka_unit_test(templates_and_lambdas),
        cmocka_unit_test(clones_count_as_their_function),
        cmocka_unit_test(names_without_parameters_stay_whole),
        cmocka_unit_test(other_symbols_are_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
