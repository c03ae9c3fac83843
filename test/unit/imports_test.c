#include "native/imports.h"
#include "sigsafe/peek.h"
#include "unit/guarded.h"

#include <dlfcn.h>
#include <unistd.h>

static pid_t stand_in(void) {
    return -8;
}

static void check_redirection(const char *build) {
    const uint64_t generation = imports_generation();
    void *library = plugin_open(plugin_path(build));
    assert_true(imports_generation() > generation);
    int (*parent)(void) = plugin_symbol(library, "plugin_parent");
    const uintptr_t real = (uintptr_t)plugin_symbol(library, "getppid");
    imports_redirect("getppid", real, (uintptr_t)stand_in);
    assert_int_equal(parent(), -7);
    assert_true(getppid() >= 0); /* the caller's own module is left alone */
    imports_redirect("getppid", (uintptr_t)stand_in, real);
    assert_int_equal(parent(), getppid() + 1);
    imports_redirect("getppi", real, (uintptr_t)stand_in);
    imports_redirect("getppid", real + 1, (uintptr_t)stand_in);
    assert_int_equal(parent(), getppid() + 1);
    dlclose(library);
}

TEST(an_import_that_is_not_yet_bound) {
    check_redirection("red");
}

TEST(an_unbound_import_of_a_module_at_its_fixed_address) {
    check_redirection("fixed");
}

TEST(an_import_on_a_sealed_page) {
    check_redirection("tan");
}

TEST(an_import_without_a_plt) {
    check_redirection("red_bare");
}

TEST(a_sealed_page_is_sealed_again) {
    void *library = plugin_open(plugin_path("tan"));
    const uintptr_t real = (uintptr_t)plugin_symbol(library, "getppid");
    const struct module *module =
        modules_find(modules, (uintptr_t)plugin_symbol(library, "tan_call"), workspace);
    imports_redirect("getppid", real, (uintptr_t)stand_in);
    uintptr_t slot = module->dynamic;
    while (slot < module->high && peek64(slot) != (uintptr_t)stand_in)
        slot += sizeof slot;
    assert_true(slot < module->high);
    assert_false(poke_swap(slot, (uintptr_t)stand_in, real));
    imports_redirect("getppid", (uintptr_t)stand_in, real);
    dlclose(library);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        guarded_test(an_import_that_is_not_yet_bound),
        guarded_test(an_unbound_import_of_a_module_at_its_fixed_address),
        guarded_test(an_import_on_a_sealed_page),
        guarded_test(an_import_without_a_plt),
        guarded_test(a_sealed_page_is_sealed_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
