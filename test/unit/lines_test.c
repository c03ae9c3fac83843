/* The lines and inlined functions of fixtures/inlined.c, as compilers and packagers leave its DWARF. */
#include "cli/naming/lines.h"
#include "format/report.h"
#include "format/wire.h"
#include "profile/merge.h"
#include "resolve/raw_names.h"
#include "unit/binaries.h"
#include "unit/made_profile.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#define WITH_LINES "before;probe:21;middle:12;inner:8;after 1\n"
#define WITHOUT "before;probe;after 1\n"

static void build(const char *compiler) {
    shell("%s -O2 -shared -fPIC -o lib.so '%s'", compiler, fixture_path("inlined.c"));
}

static uint32_t call(struct profile *profile, uint32_t caller, const char *name) {
    const struct frame frame = {.kind = KIND_NATIVE, .name = strings_add(&profile->strings, name)};
    const struct stack stack = {caller, PROFILE_ADD(profile, frames, frame)};
    return PROFILE_ADD(profile, stacks, stack);
}

/* One sample in lib.so, as the CLI receives it once the library is closed. */
static struct profile *sample_library(void) {
    void *library = plugin_open("./lib.so");
    const uintptr_t pc = ((uintptr_t(*)(void))plugin_symbol(library, "probe"))() - 1;
    const struct module *module = modules_find(modules, pc, workspace);
    struct profile *profile = profile_new();
    const struct recording recording = {
        .store = store, .modules = modules, .symbols = &(struct symbol_cache){0}};
    struct raw_names names = {.recording = &recording, .profile = profile};
    const struct stack probe = {call(profile, 0, "before"),
                                raw_names_frame(&names, raw_make(RAW_NATIVE, module_id(modules, module),
                                                                 (uint32_t)(pc - module->low)))};
    const struct sample sample = {.stack = call(profile, PROFILE_ADD(profile, stacks, probe), "after"),
                                  .count = 1};
    PROFILE_ADD(profile, samples, sample);
    PROFILE_ADD(profile, events, (struct event){.name = strings_add(&profile->strings, "cpu")});
    raw_names_look_up(&names);
    raw_names_clear(&names);
    dlclose(library);
    size_t size;
    char *bytes = wire_bytes(profile, &size);
    profile_free(profile);
    profile = wire_read(bytes, size, &(struct error){0});
    free(bytes);
    return profile;
}

/* Frees the profile, and gives its collapsed stack, then its notes. */
static char *with_lines(struct profile *profile, int root, const struct modules *foreign) {
    const struct lines_origin origin = {-1, root, foreign};
    assert_true(lines_add(profile, &origin) && lines_add(profile, &origin) && profile_is_sound(profile));
    struct writer text = {0}, *out = &text;
    assert_true(report_write(profile,
                             &(struct report_settings){.format = FORMAT_COLLAPSED, .style.lines = true}, out,
                             &(struct error){0}));
    for (uint32_t i = 0; i < profile->notes.count; i++)
        writer_add_text(out, profile_text(profile, profile->notes.items[i]));
    profile_free(profile);
    return writer_take_text(out);
}

#define ABSENT                                                                                               \
    WITHOUT                                                                                                  \
    "No lines for lib.so: no debug information was found (build with -g, or install the debug package)"
#define DAMAGED WITHOUT "No lines for lib.so: the debug information is damaged or incomplete"

TEST(each_compiler_and_version_of_dwarf) {
    static const char *const compilers[] = {"gcc -g",           "gcc -gdwarf-3 -Wl,--build-id=none",
                                            "gcc -g -gz -flto", "gcc -g -gsplit-dwarf",
                                            "gcc -g -x c++",    "gcc -g -Wl,-Ttext-segment=0x50000000",
                                            "clang -g",         "clang -gdwarf-4 -x c++"};
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        build(compilers[i]);
        assert_owned_string(with_lines(sample_library(), -1, NULL), WITH_LINES);
    }
}

TEST(a_function_that_the_linker_dropped_lends_no_line) {
    shell("(cat '%s'; echo '__attribute__((visibility(\"hidden\"))) void dropped(void) {'; "
          "yes '__asm__(\"nop\");' | head -n 5000; echo }) >more.c && "
          "gcc -O2 -g -shared -fPIC -ffunction-sections -Wl,--gc-sections -o lib.so more.c",
          fixture_path("inlined.c"));
    assert_owned_string(with_lines(sample_library(), -1, NULL), "before;probe:21;middle:12;inner;after 1\n");
}

TEST(a_debug_file_serves_and_its_absence_is_explained) {
    build("gcc -g");
    split_off_debug_file(true);
    assert_owned_string(with_lines(sample_library(), -1, NULL), WITH_LINES);
    file_by_build_id();
    assert_owned_string(with_lines(sample_library(), -1, NULL), ABSENT);
    const int root = open("root", O_PATH);
    assert_owned_string(with_lines(sample_library(), root, NULL), WITH_LINES);
    close(root);
}

TEST(a_file_that_was_rebuilt_since_gives_no_lines) {
    static const char *const flags[] = {"gcc -g", "gcc -g -Wl,--build-id=none"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        build(flags[i]);
        struct profile *profile = sample_library();
        shell("(echo; cat '%s') >moved.c && %s -O2 -shared -fPIC -o lib.so moved.c",
              fixture_path("inlined.c"), flags[i]);
        assert_owned_string(with_lines(profile, -1, NULL), ABSENT);
    }
}

TEST(a_merge_keeps_addresses_and_joins_equal_ones) {
    build("gcc -g");
    struct merger merger = {.profile = profile_new()};
    struct profile *piece = sample_library();
    assert_true(profile_merge(&merger, piece));
    piece->samples.items[0].count = 0;
    assert_true(profile_merge(&merger, piece));
    assert_int_equal(merger.profile->frames.count, piece->frames.count);
    piece->addresses.items[0].address++;
    piece->samples.count = 0;
    assert_true(profile_merge(&merger, piece));
    assert_int_equal(merger.profile->frames.count, piece->frames.count + 1);
    assert_int_equal(merger.profile->files.count, 1);
    merger_clear(&merger);
    profile_free(piece);
    assert_owned_string(with_lines(merger.profile, -1, NULL), WITH_LINES);
}

TEST(a_kernel_address_has_no_file_to_look_in) {
    build("gcc -g");
    struct profile *profile = sample_library();
    PROFILE_ADD(profile, addresses, (struct native_address){UINT64_MAX, FILE_KERNEL, 1});
    assert_owned_string(with_lines(profile, -1, NULL), WITH_LINES);
}

TEST(a_foreign_module_needs_only_its_descriptor) {
    build("gcc -g");
    struct profile *profile = sample_library();
    struct module *module = &modules->items[profile->files.items[0].module];
    *module = foreign_module("lib.so", -1);
    unlink("lib.so");
    assert_owned_string(with_lines(profile, -1, modules), WITH_LINES);
    close(module->file);
}

TEST(what_dwz_has_moved_out_is_found_and_checked) {
    build("gcc -gdwarf-4");
    shell("cp lib.so twin.so && dwz -m common.debug -r lib.so twin.so");
    assert_owned_string(with_lines(sample_library(), -1, NULL), WITH_LINES);
    shell("cp twin.so common.debug");
    assert_owned_string(with_lines(sample_library(), -1, NULL), DAMAGED);
}

TEST(corrupt_dwarf_costs_only_lines) {
    enum { ROUNDS = 40 };
    build("gcc -g");
    struct elf_file file = elf_file_open(open("lib.so", O_RDWR));
    const Elf64_Shdr *info = elf_section_named(&file, ".debug_info");
    uint64_t seed = 1;
    unsigned right = 0;
    char *sound = elf_section_read(&file, info, SIZE_MAX), *bytes = malloc(info->sh_size);
    for (int round = 0; round < ROUNDS; round++) {
        corrupt(memcpy(bytes, sound, info->sh_size), info->sh_size, &seed);
        assert_int_equal(pwrite(file.fd, bytes, info->sh_size, (off_t)info->sh_offset), info->sh_size);
        char *text = with_lines(sample_library(), -1, NULL);
        assert_contains(text, "before;probe");
        assert_contains(text, ";after 1\n");
        right += strcmp(text, WITH_LINES) == 0;
        free(text);
    }
    assert_in_range(right, 1, ROUNDS - 1);
    free(sound);
    free(bytes);
    elf_file_close(&file);
}

TEST(an_interval_keeps_its_stack) {
    build("gcc -g");
    struct profile *profile = sample_library();
    PROFILE_ADD(profile, intervals,
                (struct interval){.stack = profile->samples.items[0].stack, .duration = 1});
    assert_true(lines_add(profile, &(struct lines_origin){-1, -1, NULL}));
    assert_string_equal(profile_text(profile, top_frame_of(profile, profile->intervals.items[0].stack)->name),
                        "after");
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        guarded_test(each_compiler_and_version_of_dwarf),
        guarded_test(a_function_that_the_linker_dropped_lends_no_line),
        guarded_test(a_debug_file_serves_and_its_absence_is_explained),
        guarded_test(a_file_that_was_rebuilt_since_gives_no_lines),
        guarded_test(a_merge_keeps_addresses_and_joins_equal_ones),
        guarded_test(a_kernel_address_has_no_file_to_look_in),
        guarded_test(a_foreign_module_needs_only_its_descriptor),
        guarded_test(what_dwz_has_moved_out_is_found_and_checked),
        guarded_test(corrupt_dwarf_costs_only_lines),
        guarded_test(an_interval_keeps_its_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
