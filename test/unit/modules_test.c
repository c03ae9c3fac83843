/* Libraries that come, go and change, and the names that their addresses get. */
#include "base/proc.h"
#include "native/symbols.h"
#include "sigsafe/peek.h"
#include "unit/guarded.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

struct plugin {
    void *library;
    uintptr_t exported, private;
    const struct module *module;
};

static void install(const char *build) {
    size_t size;
    char *bytes = read_whole_file(plugin_path(build), &size);
    scratch_write("plugin.so", bytes, size);
    free(bytes);
}

static struct plugin load_from(const char *path, const char *exported) {
    struct plugin plugin = {.library = plugin_open(path)};
    plugin.exported = (uintptr_t)plugin_symbol(plugin.library, exported);
    plugin.private = ((uintptr_t(*)(void))plugin_symbol(plugin.library, "plugin_private"))();
    plugin.module = modules_find(modules, plugin.exported, workspace);
    assert_non_null(plugin.module);
    return plugin;
}

static struct plugin load(const char *build, const char *exported) {
    install(build);
    return load_from("./plugin.so", exported);
}

TEST(the_executable_and_the_vdso_are_modules_and_the_stack_is_not) {
    const uintptr_t own = (uintptr_t)install, vdso = getauxval(AT_SYSINFO_EHDR);
    assert_owned_string(name_in_module(modules_find(modules, own, workspace), own + 1), "install");
    assert_int_equal(modules_find(modules, vdso + 100, workspace)->low, vdso);
    assert_null(modules_find(modules, (uintptr_t)__builtin_frame_address(0), workspace));
    assert_null(modules_find(modules, 0, workspace));
}

TEST(a_late_library_is_added_once_and_keeps_its_names_when_closed) {
    const struct plugin red = load("red", "red_call");
    assert_ptr_equal(modules_find(modules, red.private, workspace), red.module);
    assert_int_equal(modules->count, 2);
    dlclose(red.library);
    assert_null(modules_find(modules, red.private, workspace));
    assert_owned_string(name_in_module(red.module, red.private + 1), "red_private");
}

TEST(a_library_linked_for_a_fixed_address_is_found_there_and_elsewhere) {
    const struct plugin in_place = load("fixed", "red_call");
    assert_int_equal(in_place.module->bias, 0);
    assert_owned_string(name_in_module(in_place.module, in_place.private), "red_private");
    void *moved = plugin_open(plugin_path("fixed"));
    const uintptr_t address = (uintptr_t)plugin_symbol(moved, "red_call");
    assert_owned_string(name_in_module(modules_find(modules, address, workspace), address), "red_call");
    dlclose(moved);
    dlclose(in_place.library);
}

static void check_succession(const char *first, const char *second) {
    const struct plugin red = load(first, "red_call");
    dlclose(red.library);
    const struct plugin tan = load(second, "tan_call");
    assert_int_equal(tan.module->low, red.module->low);
    assert_ptr_not_equal(tan.module, red.module);
    assert_owned_string(name_in_module(tan.module, tan.exported), "tan_call");
    assert_null(name_in_module(red.module, red.exported)); /* its file and its memory are now another's */
    dlclose(tan.library);
}

TEST(a_library_at_a_closed_ones_address_is_another_module) {
    check_succession("red", "tan");
}

TEST(that_also_holds_without_build_ids) {
    check_succession("red_bare", "tan_bare");
}

TEST(a_deleted_or_replaced_library_keeps_its_exported_names) {
    static const char *const builds[][2] = {{"red", "red_call"},
                                            {"tan", "tan_call"}}; /* GNU and SysV hashes */
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        const struct plugin plugin = load(builds[i][0], builds[i][1]);
        unlink("plugin.so");
        assert_owned_string(name_in_module(plugin.module, plugin.exported), builds[i][1]);
        install(builds[1 - i][0]);
        assert_owned_string(name_in_module(plugin.module, plugin.exported), builds[i][1]);
        assert_null(name_in_module(plugin.module, plugin.private));
        dlclose(plugin.library);
    }
}

TEST(root_reaches_a_deleted_library_whole) {
    if (!use_privileges(true)) {
        print_message("Opening /proc/self/map_files needs CAP_SYS_ADMIN\n");
        skip();
    }
    static const char *const builds[] = {"red", "red_bare"};
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        const struct plugin red = load(builds[i], "red_call");
        install("tan");
        assert_owned_string(name_in_module(red.module, red.private), "red_private");
        dlclose(red.library);
    }
}

TEST(a_library_is_followed_when_it_is_renamed_or_the_folder_changes) {
    const struct plugin red = load("red_bare", "red_call");
    assert_int_equal(rename("plugin.so", "old.so"), 0);
    install("tan_bare");
    assert_owned_string(name_in_module(red.module, red.private), "red_private");
    dlclose(red.library);
    const struct plugin tan = load("tan", "tan_call");
    dlclose(tan.library);
    char *folder = getcwd(NULL, 0);
    assert_int_equal(chdir("/"), 0);
    char *name = name_in_module(tan.module, tan.private);
    assert_int_equal(chdir(folder), 0);
    assert_owned_string(name, "tan_private");
    free(folder);
}

TEST(a_library_in_a_memfd_has_its_names) {
    const int fd = memfd_create("plugin", 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    shell("cat '%s' >%s", plugin_path("red_bare"), path);
    const struct plugin red = load_from(path, "red_call");
    assert_owned_string(name_in_module(red.module, red.private), "red_private");
    dlclose(red.library);
    close(fd);
}

/* Two files without build ids that differ in one name, which is not loaded. */
static void make_twins(void) {
    shell("objcopy --redefine-sym red_private=one_private '%s' one.so && "
          "objcopy --redefine-sym one_private=two_private one.so two.so && cmp -n 12000 one.so two.so",
          plugin_path("red_bare"));
}

TEST(a_twin_that_replaces_the_file_lends_no_names) {
    make_twins();
    const struct plugin one = load_from("./one.so", "red_call");
    assert_int_equal(rename("two.so", "one.so"), 0);
    assert_null(name_in_module(one.module, one.private));
    modules->count = 1; /* as if it were first sampled now */
    const struct module *late = modules_find(modules, one.private, workspace);
    assert_owned_string(name_in_module(late, one.exported), "red_call");
    dlclose(one.library);
    assert_null(name_in_module(late, one.private));
}

TEST(a_twin_at_the_same_address_is_another_module) {
    make_twins();
    const struct plugin one = load_from("./one.so", "red_call");
    dlclose(one.library);
    const struct plugin two = load_from("./two.so", "red_call");
    dlclose(two.library);
    assert_int_equal(two.private, one.private);
    assert_owned_string(name_in_module(one.module, one.private), "one_private");
    assert_owned_string(name_in_module(two.module, two.private), "two_private");
}

TEST(that_also_holds_for_the_same_path_and_inode) {
    make_twins();
    const int from = open("two.so", O_RDONLY), to = open("one.so", O_WRONLY);
    const struct plugin one = load_from("./one.so", "red_call");
    dlclose(one.library);
    assert_true(sendfile(to, from, NULL, 1 << 20) > 0);
    const struct plugin two = load_from("./one.so", "red_call");
    assert_int_equal(two.private, one.private);
    assert_owned_string(name_in_module(two.module, two.private), "two_private");
    assert_null(name_in_module(one.module, one.private));
    dlclose(two.library);
    close(from);
    close(to);
}

TEST(a_library_without_a_build_id_stays_one_module_as_it_comes_and_goes) {
    install("red_bare");
    for (int i = 0; i < 20; i++) {
        const struct plugin red = load_from("./plugin.so", "red_call");
        void *other = plugin_open(plugin_path("tan"));
        assert_ptr_equal(modules_find(modules, red.private, workspace), red.module);
        dlclose(other);
        dlclose(red.library);
    }
    assert_int_equal(modules->count, 2);
}

TEST(aliases_sizeless_routines_gaps_and_variables) {
    const struct plugin red = load("red", "red_call");
    const uintptr_t sizeless = (uintptr_t)plugin_symbol(red.library, "sizeless");
    assert_owned_string(name_in_module(red.module, sizeless - 1), "plain");
    assert_owned_string(name_in_module(red.module, sizeless + 2), "sizeless");
    assert_null(name_in_module(red.module, sizeless + 3));
    assert_int_equal(peek64(symbols_find_variable(red.module, "plugin.so", "plugin_secret", 8)), 42);
    assert_int_equal(symbols_find_variable(red.module, "plugin.so", "plugin_secret", 4), 0);
    dlclose(red.library);
}

TEST(a_file_cut_short_falls_back_on_memory) {
    const struct plugin red = load("red", "red_call");
    install("red");
    assert_int_equal(truncate("plugin.so", 5000), 0);
    assert_owned_string(name_in_module(red.module, red.exported), "red_call");
    dlclose(red.library);
}

TEST(corrupt_symbol_tables_cost_only_their_names) {
    enum { TAIL_BYTES = 3000, ROUNDS = 500 }; /* the symbols, their names and the section headers */
    const struct plugin red = load("red", "red_call");
    uint64_t seed = 1;
    unsigned right = 0;
    for (int round = 0; round < ROUNDS; round++) {
        size_t size;
        char *bytes = read_whole_file(plugin_path("red"), &size);
        for (int i = 0; i < 20; i++)
            corrupt(bytes + size - TAIL_BYTES, TAIL_BYTES, &seed);
        scratch_write("plugin.so", bytes, size);
        char *name = name_in_module(red.module, red.private);
        right += name && strcmp(name, "red_private") == 0;
        free(name);
        free(bytes);
    }
    assert_in_range(right, 1, ROUNDS - 1);
    dlclose(red.library);
}

TEST(corrupt_program_headers_never_claim_a_foreign_address) {
    enum { HEADER_BYTES = 700, ROUNDS = 2000 };
    static _Alignas(4096) char copy[1 << 15];
    const struct plugin red = load("red", "red_call");
    const uintptr_t original = red.module->low, low = (uintptr_t)copy, own = (uintptr_t)install;
    /* The start of a struct link_map: bias, name, dynamic section and next. */
    const uintptr_t link[] = {low, (uintptr_t) "copy", low + red.module->dynamic - red.module->low, 0};
    modules->first_link = (uintptr_t)link;
    uint64_t seed = 1;
    unsigned accepted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        modules->count = 0;
        peek_copy(copy, original, HEADER_BYTES);
        corrupt(copy, HEADER_BYTES, &seed);
        const struct module *module = modules_find(modules, low + 4096, workspace);
        accepted += module != NULL;
        assert_null(modules_find(modules, own, workspace));
        if (module)
            free(name_in_module(module, low + 4096));
    }
    assert_in_range(accepted, 1, ROUNDS - 1);
    dlclose(red.library);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        guarded_test(the_executable_and_the_vdso_are_modules_and_the_stack_is_not),
        guarded_test(a_late_library_is_added_once_and_keeps_its_names_when_closed),
        guarded_test(a_library_linked_for_a_fixed_address_is_found_there_and_elsewhere),
        guarded_test(a_library_at_a_closed_ones_address_is_another_module),
        guarded_test(that_also_holds_without_build_ids),
        guarded_test(a_deleted_or_replaced_library_keeps_its_exported_names),
        guarded_test(root_reaches_a_deleted_library_whole),
        guarded_test(a_library_is_followed_when_it_is_renamed_or_the_folder_changes),
        guarded_test(a_library_in_a_memfd_has_its_names),
        guarded_test(a_twin_that_replaces_the_file_lends_no_names),
        guarded_test(a_twin_at_the_same_address_is_another_module),
        guarded_test(that_also_holds_for_the_same_path_and_inode),
        guarded_test(a_library_without_a_build_id_stays_one_module_as_it_comes_and_goes),
        guarded_test(aliases_sizeless_routines_gaps_and_variables),
        guarded_test(a_file_cut_short_falls_back_on_memory),
        guarded_test(corrupt_symbol_tables_cost_only_their_names),
        guarded_test(corrupt_program_headers_never_claim_a_foreign_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
