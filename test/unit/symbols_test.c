/* Where names come from when a file has no .symtab, and what finding them costs. */
#include "native/symbol_cache.h"
#include "native/symbol_tables.h"
#include "unit/binaries.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

static uint64_t private_at, exported_at;

static void copy_plugin(const char *build) {
    shell("cp '%s' lib.so", plugin_path(build));
    private_at = symbol_value("lib.so", "red_private");
    exported_at = symbol_value("lib.so", "red_call");
}

static char *name_in_file(const char *path, int root, uint64_t address) {
    const struct module module = foreign_module(path, root);
    char *name = name_in_module(&module, FAR_AWAY + address);
    close(module.file);
    return name;
}

TEST(a_debuglink_file_counts_only_with_its_crc) {
    copy_plugin("red_bare");
    split_off_debug_file(true);
    assert_owned_string(name_in_file("lib.so", -1, private_at), "red_private");
    shell("mkdir .debug && mv lib.debug .debug");
    assert_owned_string(name_in_file("lib.so", -1, private_at), "red_private");
    shell("echo >>.debug/lib.debug && mkfifo lib.debug");
    assert_null(name_in_file("lib.so", -1, private_at));
    assert_owned_string(name_in_file("lib.so", -1, exported_at), "red_call");
}

TEST(a_file_found_by_build_id_counts_only_with_that_id) {
    copy_plugin("red");
    split_off_debug_file(false);
    file_by_build_id();
    const int root = open("root", O_PATH);
    assert_null(name_in_file("lib.so", -1, private_at));
    assert_owned_string(name_in_file("lib.so", root, private_at), "red_private");
    shell("cp '%s' root/usr/lib/debug/.build-id/*/*.debug", plugin_path("tan"));
    assert_null(name_in_file("lib.so", root, private_at));
    close(root);
}

TEST(links_in_another_root_stay_inside_it) {
    copy_plugin("red");
    split_off_debug_file(false);
    shell("cp lib.debug outside");
    file_by_build_id();
    const int root = open("root", O_PATH);
    shell("set -- root/usr/lib/debug/.build-id/*/*.debug && mv $1 root/inside && ln -s /inside $1");
    assert_owned_string(name_in_file("lib.so", root, private_at), "red_private");
    shell("ln -sf \"$PWD/outside\" root/usr/lib/debug/.build-id/*/*.debug");
    assert_null(name_in_file("lib.so", root, private_at));
    shell("ln -sf ../../../../../../outside root/usr/lib/debug/.build-id/*/*.debug");
    assert_null(name_in_file("lib.so", root, private_at));
    close(root);
}

/* As Fedora makes it: only what is not exported. */
static void add_minidebug(const char *then) {
    split_off_debug_file(false);
    shell("objcopy -S --keep-symbol=red_private lib.debug mini && xz -0 mini && %s && "
          "objcopy --add-section .gnu_debugdata=mini.xz lib.so",
          then);
}

TEST(minidebuginfo_adds_to_the_exported_names_and_is_unpacked_once) {
    copy_plugin("red");
    add_minidebug("true");
    const struct module module = foreign_module("lib.so", -1);
    struct module_symbols known = {0};
    assert_owned_string(name_with(&known, &module, FAR_AWAY + exported_at), "red_call");
    shell("strip -R .gnu_debugdata -o bare.so lib.so && cat bare.so >lib.so");
    assert_owned_string(name_with(&known, &module, FAR_AWAY + private_at), "red_private");
    assert_null(name_in_file("lib.so", -1, private_at));
    symbols_clear(&known);
    close(module.file);
}

TEST(damaged_or_oversized_minidebuginfo_costs_only_its_own_names) {
    static const char *const harms[] = {
        "truncate -s -20 mini.xz", "(xz -dc mini.xz; head -c 65M /dev/zero) | xz -0 >big && mv big mini.xz"};
    _Static_assert(MINIDEBUG_MAX_BYTES < 65 << 20, "the second is too large");
    for (size_t i = 0; i < COUNT_OF(harms); i++) {
        shell("rm -f mini.xz");
        copy_plugin("red");
        add_minidebug(harms[i]);
        assert_null(name_in_file("lib.so", -1, private_at));
    }
    assert_owned_string(name_in_file("lib.so", -1, exported_at), "red_call");
}

/* Follows the three jumps of fixtures/stubs.S, and names each byte that the stubs are sure to have. */
static void check_stubs(const char *compiler) {
    static const char *const names[] = {"first@plt", "second@plt", "chosen@plt"};
    shell("%s -shared -nostdlib -o lib.so '%s'", compiler, fixture_path("stubs.S"));
    struct elf_file file = elf_file_open(open("lib.so", O_RDONLY));
    const Elf64_Shdr *text = elf_section_named(&file, ".text");
    const bool is_arm = file.machine == EM_AARCH64;
    const struct module module = foreign_module("lib.so", -1);
    struct module_symbols known = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        int32_t operand;
        assert_true(
            elf_file_read(&file, text->sh_offset + (is_arm ? 4 * i : 5 * i + 1), &operand, sizeof operand));
        const uint64_t stub =
            text->sh_addr + (is_arm ? 4 * i + (uint64_t)((int32_t)((uint32_t)operand << 6) >> 4)
                                    : 5 * i + 5 + (uint64_t)operand);
        for (unsigned byte = 0; byte < (is_arm ? 16 : 8); byte++)
            assert_owned_string(name_with(&known, &module, FAR_AWAY + stub + byte), names[i]);
    }
    assert_null(name_with(&known, &module, FAR_AWAY + elf_section_named(&file, ".plt")->sh_addr + 8));
    assert_null(name_with(&known, &module, FAR_AWAY + text->sh_addr + 64)); /* AArch64 has a $d here */
    assert_null(name_with(&known, &module, FAR_AWAY + text->sh_addr + 68)); /* and a $x */
    symbols_clear(&known);
    close(module.file);
    elf_file_close(&file);
}

TEST(x86_stubs_of_each_linker_have_their_targets_names) {
    check_stubs("cc");
    check_stubs("cc -DTAKE_ADDRESS");
    check_stubs("cc -DTAKE_ADDRESS -Wl,-z,ibtplt,-z,now");
    check_stubs("cc -fuse-ld=gold");
    check_stubs("cc -fuse-ld=lld");
}

TEST(aarch64_stubs_have_them_too_and_mapping_symbols_are_no_names) {
    check_stubs("clang --target=aarch64-linux-gnu -fuse-ld=lld");
    check_stubs("clang --target=aarch64-linux-gnu -fuse-ld=lld -Wl,-z,force-bti,-z,pac-plt 2>/dev/null");
}

TEST(so_do_those_of_gnu_ld_for_aarch64) {
    if (system("command -v aarch64-linux-gnu-gcc >/dev/null") != 0) {
        print_message("There is no cross compiler; scripts/setup.sh aarch64 installs it\n");
        skip();
    }
    check_stubs("aarch64-linux-gnu-gcc");
    check_stubs("aarch64-linux-gnu-gcc -Wl,-z,force-bti,-z,pac-plt 2>/dev/null");
}

TEST(a_file_that_is_written_over_under_its_descriptor_lends_no_names) {
    static const char *const builds[][2] = {{"red", "tan"}, {"red_bare", "tan_bare"}};
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        copy_plugin(builds[i][0]);
        const struct module module = foreign_module("lib.so", -1);
        shell("cat '%s' >lib.so", plugin_path(builds[i][1]));
        assert_null(name_in_module(&module, FAR_AWAY + private_at));
        assert_owned_string(name_in_file("lib.so", -1, private_at), "tan_private");
        close(module.file);
    }
}

TEST(only_a_new_function_costs_a_pass) {
    copy_plugin("red");
    void *library = plugin_open("./lib.so");
    const uintptr_t exported = (uintptr_t)plugin_symbol(library, "red_call");
    const struct module *module = modules_find(modules, exported, workspace);
    struct module_symbols known = {0};
    for (unsigned i = 0; i < 8; i++) {
        assert_owned_string(name_with(&known, module, module->low + exported_at + i), "red_call");
        assert_owned_string(name_with(&known, module, module->low + private_at + 8 - i), "red_private");
    }
    assert_int_equal(known.passes, 2);
    symbols_clear(&known);
    dlclose(library);
}

/* libc has aliases, stubs, and symbols inside others. */
TEST(remembered_answers_equal_fresh_ones) {
    enum { COUNT = 4000, STRETCH = 100 };
    const uintptr_t inside = (uintptr_t)dlsym(RTLD_NEXT, "abs");
    const struct module *libc = modules_find(modules, inside, workspace);
    const char *path = table_key(&store->names, libc->path).bytes;
    static struct symbol_query fresh[COUNT];
    struct module_symbols once = {0}, known = {0};
    uint64_t seed = 1, address = 0;
    for (size_t i = 0; i < COUNT; i++) {
        address =
            i % STRETCH ? address + 13 : seeded_below(&seed, (uint32_t)(libc->eh_frame_hdr - libc->low));
        fresh[i] = (struct symbol_query){.address = address};
    }
    symbols_sort(fresh, COUNT);
    assert_true(symbols_name_in_module(&once, libc, path, fresh, COUNT));
    unsigned named = 0;
    for (size_t round = 0; round < 40; round++) {
        struct symbol_query some[COUNT / 40];
        for (size_t i = 0; i < COUNT_OF(some); i++)
            some[i] = (struct symbol_query){.address = fresh[40 * i + round * 7 % 40].address};
        assert_true(symbols_name_in_module(&known, libc, path, some, COUNT_OF(some)));
        for (size_t i = 0; i < COUNT_OF(some); i++) {
            const struct symbol_query *right = &fresh[40 * i + round * 7 % 40];
            assert_string_equal(some[i].name ? some[i].name : "", right->name ? right->name : "");
            assert_int_equal(some[i].start, right->start);
            named += right->name != NULL;
        }
    }
    assert_true(named > COUNT / 10 && known.answers.count < COUNT / 2);
    symbols_clear(&once);
    symbols_clear(&known);
}

TEST(a_moment_without_descriptors_is_not_remembered) {
    const uintptr_t own = (uintptr_t)copy_plugin;
    const struct module *module = modules_find(modules, own, workspace);
    struct module_symbols known = {0};
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
    char *name = name_with(&known, module, own);
    setrlimit(RLIMIT_NOFILE, &limit);
    assert_null(name);
    assert_owned_string(name_with(&known, module, own), "copy_plugin");
    symbols_clear(&known);
}

TEST(the_cache_lasts_until_its_last_user_leaves) {
    struct symbol_cache cache = {0};
    struct symbol_query query = {.address = (uintptr_t)copy_plugin - modules->items[0].low};
    symbol_cache_enter(&cache);
    for (int user = 0; user < 2; user++) {
        symbol_cache_enter(&cache);
        assert_true(symbol_cache_name(&cache, modules, 0, "", &query, 1));
        assert_string_equal(query.name, "copy_plugin");
        symbol_cache_leave(&cache);
    }
    assert_int_equal(cache.modules.items[0].symbols.passes, 1);
    symbol_cache_leave(&cache);
    assert_null(cache.modules.items);
}

TEST(the_next_recording_inherits_the_answers) {
    struct symbol_cache caches[3] = {0};
    struct symbol_query query = {.address = (uintptr_t)copy_plugin - modules->items[0].low};
    assert_true(symbol_cache_name(&caches[0], modules, 0, "", &query, 1));
    const char *first = query.name;
    symbol_cache_hand_on(&caches[0], &caches[1]);
    symbol_cache_hand_on(&caches[1], &caches[2]);
    assert_true(symbol_cache_name(&caches[2], modules, 0, "", &query, 1));
    assert_ptr_equal(query.name, first);
    for (size_t i = 0; i < COUNT_OF(caches); i++)
        symbol_cache_clear(&caches[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        guarded_test(a_debuglink_file_counts_only_with_its_crc),
        guarded_test(a_file_found_by_build_id_counts_only_with_that_id),
        guarded_test(links_in_another_root_stay_inside_it),
        guarded_test(minidebuginfo_adds_to_the_exported_names_and_is_unpacked_once),
        guarded_test(damaged_or_oversized_minidebuginfo_costs_only_its_own_names),
        guarded_test(x86_stubs_of_each_linker_have_their_targets_names),
        guarded_test(aarch64_stubs_have_them_too_and_mapping_symbols_are_no_names),
        guarded_test(so_do_those_of_gnu_ld_for_aarch64),
        guarded_test(a_file_that_is_written_over_under_its_descriptor_lends_no_names),
        guarded_test(only_a_new_function_costs_a_pass),
        guarded_test(remembered_answers_equal_fresh_ones),
        guarded_test(a_moment_without_descriptors_is_not_remembered),
        guarded_test(the_cache_lasts_until_its_last_user_leaves),
        guarded_test(the_next_recording_inherits_the_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
