#include "base/text.h"
#include "native/demangle.h"
#include "native/name_text.h"
#include "unit/unit.h"

#include <ctype.h>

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

/* The symbols are rustc's, and the names those of its own demangler. */
TEST(rust_legacy_names_lose_their_hash_and_escapes) {
    check("_ZN1k4main17h0123456789abcdefE", "k::main", "");
    check("_ZN1k4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE.llvm.42", "k::main::{{closure}}", "");
    check("_ZN55_$LT$k..W$LT$T$GT$$u20$as$u20$core..ops..drop..Drop$GT$4drop17h0123456789abcdefE",
          "<k::W<T> as core::ops::drop::Drop>::drop", "");
    check("_ZN1k13gr$uf6$$udf$e17h0123456789abcdefE", "k::größe", "");
    check("_ZN3Foo17h0123456789abcdefEv", "Foo::h0123456789abcdef", "()"); /* C++ after all */
}

TEST(rust_v0_paths) {
    check("_RNvCs1aBWwuGybLu_1k4main.llvm.42", "k::main", "");
    check("_RNCNvMs_Cs1aBWwuGybLu_1kINtB6_1WhE1m0B6_", "<k::W<u8>>::m::{closure#0}", "");
    check("_RNvXs0_Cs1aBWwuGybLu_1kINtB5_1WhENtNtNtCsgEmfK2I1SDS_4core3ops4drop4Drop4dropB5_",
          "<k::W<u8> as core::ops::drop::Drop>::drop", "");
    check("_RNSNvYNCNvCs1aBWwuGybLu_1k4main0INtNtNtCsgEmfK2I1SDS_4core3ops8function6FnOnceuE9call_"
          "once6vtableB8_",
          "<k::main::{closure#0} as core::ops::function::FnOnce<()>>::call_once::{shim:vtable#0}", "");
    check("_RNvCs1aBWwuGybLu_1ku9gre_6ka8i", "k::größe", "");
    check("_RNvCs1aBWwuGybLu_1ku9r8j6g957m", "k::数える", "");
}

TEST(rust_v0_types) {
    check("_RINvCs1aBWwuGybLu_1k1tAtj8_EB2_", "k::t::<[u16; 8]>", "");
    check("_RINvCs1aBWwuGybLu_1k1tTQShPeOTxEEEB2_", "k::t::<(&mut [u8], *const str, *mut (i64,))>", "");
    check("_RINvCs1aBWwuGybLu_1k1tFG0_UK8C_unwindRL1_hRL0_tEzEB2_",
          "k::t::<for<'a, 'b> unsafe extern \"C-unwind\" fn(&'a u8, &'b u16) -> !>", "");
    check("_RINvCs1aBWwuGybLu_1k1tDG_INtNtNtCsgEmfK2I1SDS_4core3ops8function2FnTRL0_hEEp6OutputhNtNtBu_"
          "6marker4SendEL_EB2_",
          "k::t::<dyn for<'a> core::ops::function::Fn<(&'a u8,), Output = u8> + core::marker::Send>", "");
}

TEST(rust_v0_constants) {
    check("_RINvCs1aBWwuGybLu_1k1iKnn5_Kca_Kb1_EB2_", "k::i::<-5, '\\n', true>", "");
    check("_RINvCs1aBWwuGybLu_1k1iKn10000000000000000000000000_Kce9_Kb0_EB2_",
          "k::i::<0x10000000000000000000000000, 'é', false>", "");
    check("_RINvCs1aBWwuGybLu_1k1sKRe6122c3bc_EB2_", "k::s::<\"a\\\"ü\">", "");
    check("_RINvCs1aBWwuGybLu_1k1pKVNtB2_1PS1xh1_1yb1_EKABw_h2_EKTh3_EKVNtNtB2_1E1AUKVNtBY_1BTan1_EKRh4_EB2_",
          "k::p::<{k::P { x: 1, y: true }}, {[1, 2]}, {(3,)}, {k::E::A}, {k::E::B(-1)}, {&4}>", "");
}

TEST(broken_rust_symbols_are_left_alone) {
    static const char *const symbols[] = {
        "_R", "_RNvC1k9main", "_RNvB_1a", "_RB_", "_RINvC1k1tRL1_hE", "_RNvC1ku1_", "_Read"};
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        assert_null(demangle(symbols[i]).text);
    char deep[4096] = "_RIC1k";
    memset(deep + strlen(deep), 'S', 4000);
    memcpy(deep + strlen(deep), "hE", 3);
    assert_null(demangle(deep).text);
}

static void check_cut(const char *symbol) {
    const struct demangled parts = demangle(symbol);
    assert_int_equal(parts.name_size, MAX_DEMANGLED);
    assert_true(ends_with(parts.text, "..."));
    free(parts.text);
}

/* Each type is a pair of the one before it. */
TEST(a_name_that_doubles_thirty_times_is_cut) {
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    char cpp[1024] = "_Z1f1aIiiE", rust[1024] = "_RIC1kTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTh";
    for (int i = 0; i < 30; i++) {
        sprintf(cpp + strlen(cpp), "S_IS%c_S%c_E", digits[i], digits[i]);
        sprintf(rust + strlen(rust), "B%c_E", tolower(digits[33 - i]));
    }
    check_cut(cpp);
    check_cut(rust);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(methods_and_operators),
        cmocka_unit_test(templates_and_lambdas),
        cmocka_unit_test(clones_count_as_their_function),
        cmocka_unit_test(names_without_parameters_stay_whole),
        cmocka_unit_test(other_symbols_are_left_alone),
        cmocka_unit_test(rust_legacy_names_lose_their_hash_and_escapes),
        cmocka_unit_test(rust_v0_paths),
        cmocka_unit_test(rust_v0_types),
        cmocka_unit_test(rust_v0_constants),
        cmocka_unit_test(broken_rust_symbols_are_left_alone),
        cmocka_unit_test(a_name_that_doubles_thirty_times_is_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
