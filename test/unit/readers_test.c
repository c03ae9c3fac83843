/* FUZZ_ROUNDS in the environment makes the last test longer. */
#include "base/clock.h"
#include "converter/readers.h"
#include "converter/reshape.h"
#include "format/packed.h"
#include "format/report.h"
#include "unit/every_event.h"
#include "unit/made_profile.h"
#include "unit/scratch.h"

#include <zlib.h>

static struct error error;

static struct conversion conversion_to(enum format format) {
    return (struct conversion){.options = {.report.format = format, .log_level = LOG_NONE}};
}

static struct bytes written(const struct profile *profile, enum format format) {
    struct writer out = {0};
    assert_true(report_write(
        profile, &(struct report_settings){.format = format, .style.annotated = true, .threads = true}, &out,
        &error));
    assert_non_null(writer_take_text(&out));
    return out.buffer;
}

/* The caller owns the result, if not NULL. */
static struct profile *read_back(struct bytes file, bool is_packed) {
    const struct conversion conversion = conversion_to(FORMAT_JFR);
    struct loader loader;
    assert_true(loader_init(&loader, &conversion, &error));
    if (!is_packed)
        scratch_write("input", file.data, file.size);
    const bool valid =
        is_packed ? read_packed(file.data, file.size, &loader, &error) && loader_finish(&loader, &error)
                  : read_any("input", &loader, &error);
    struct profile *profile = valid ? loader.merger.profile : NULL;
    loader.merger.profile = valid ? NULL : loader.merger.profile;
    loader_clear(&loader);
    return profile;
}

static struct profile *through(const struct profile *profile, enum format format) {
    const struct bytes file = written(profile, format);
    struct profile *back = read_back(file, false);
    if (!back)
        fail_msg("%s", error.text);
    free(file.data);
    return back;
}

static void check_lossless(enum format format) {
    struct profile *profile = every_event(), *back = through(profile, format);
    char *expected = describe_samples(profile), *text = rendered(profile, (struct report_settings){0});
    assert_owned_string(describe_samples(back), expected);
    assert_owned_string(rendered(back, (struct report_settings){0}), text);
    char *rest = describe_intervals_series_and_facts(profile);
    assert_contains(rest, "interval lock java/lang/Object");
    assert_owned_string(describe_intervals_series_and_facts(back), rest);
    free(rest);
    assert_memory_equal(&back->times, &profile->times, sizeof profile->times);
    free(text);
    free(expected);
    profile_free(back);
    profile_free(profile);
}

TEST(a_page_loses_nothing) {
    check_lossless(FORMAT_FLAMEGRAPH);
}

TEST(a_recording_loses_nothing) {
    check_lossless(FORMAT_JFR);
}

TEST(pprof_and_collapsed_keep_every_stack_and_count) {
    struct profile *profile = every_event(), *from_pprof = through(profile, FORMAT_PPROF),
                   *from_text = through(profile, FORMAT_COLLAPSED);
    const struct report_settings annotated = {.format = FORMAT_COLLAPSED,
                                              .threads = true,
                                              .style.annotated = true},
                                 dotted = {.format = FORMAT_COLLAPSED,
                                           .threads = true,
                                           .holders = true,
                                           .total = true,
                                           .style = {.dotted = true, .lines = true}};
    char *expected = rendered(profile, annotated), *expected_totals = rendered(profile, dotted);
    assert_owned_string(rendered(from_text, annotated), expected);
    assert_owned_string(rendered(from_pprof, dotted), expected_totals);
    free(expected);
    free(expected_totals);
    profile_free(from_text);
    profile_free(from_pprof);
    profile_free(profile);
}

/* Neither keeps how a frame ran, and speedscope has no labels. */
TEST(speedscope_and_otlp_keep_every_stack_thread_and_weight) {
    for (unsigned i = 0; i < 4; i++) {
        struct profile *profile = every_event();
        const bool is_otlp = i & 1;
        struct report_settings settings = {
            .format = is_otlp ? FORMAT_OTLP : FORMAT_SPEEDSCOPE, .total = i & 2, .style.dotted = true};
        for (uint32_t row = 0; !is_otlp && row < profile->samples.count; row++)
            profile->samples.items[row].labels = 0;
        for (uint32_t row = 0; row < profile->frames.count; row++)
            if (profile->frames.items[row].kind == KIND_KERNEL)
                profile->frames.items[row].kind = KIND_NATIVE;
        struct writer out = {0};
        assert_true(report_write(profile, &settings, &out, &error));
        assert_non_null(writer_take_text(&out));
        struct profile *back = read_back(out.buffer, false);
        assert_non_null(back);
        settings.format = FORMAT_COLLAPSED;
        settings.threads = true;
        settings.holders = settings.all_labels = is_otlp;
        char *expected = rendered(profile, settings);
        assert_owned_string(rendered(back, settings), expected);
        assert_true(!is_otlp || back->times.start == EXAMPLE_START);
        free(expected);
        free(out.buffer.data);
        profile_free(back);
        profile_free(profile);
    }
}

static struct bytes unpacked(const struct profile *profile) {
    struct bytes text = {0}, compressed = {0};
    assert_true(pack_profile(profile, &(struct report_settings){0}, &text));
    for (size_t at = 0, bits = 0; at < text.size && text.data[at] != '='; at++) {
        bits = bits << 6 | (size_t)(strchr(base64_digits, text.data[at]) - base64_digits);
        bytes_add(&compressed, &(uint8_t){(uint8_t)(bits >> (6 - at % 4 * 2))}, at % 4 != 0);
    }
    uLongf size = 1 << 16;
    uint8_t *data = malloc(size);
    assert_int_equal(uncompress(data, &size, compressed.data, compressed.size), Z_OK);
    free(text.data);
    free(compressed.data);
    return (struct bytes){.data = data, .size = size};
}

static void use_in_every_way(struct profile *profile, unsigned round) {
    static const enum format formats[] = {FORMAT_TEXT,      FORMAT_PPROF,      FORMAT_OTLP, FORMAT_SPEEDSCOPE,
                                          FORMAT_COLLAPSED, FORMAT_FLAMEGRAPH, FORMAT_SVG};
    struct conversion conversion = conversion_to(FORMAT_NONE);
    conversion.classify = round % 2;
    conversion.skip = conversion.grain = round % 3;
    assert_true(reshape(profile, &conversion, &error));
    free(written(profile, formats[round % COUNT_OF(formats)]).data);
}

static void fuzz(struct bytes seed_file, bool is_packed) {
    const char *asked = getenv("FUZZ_ROUNDS");
    const unsigned rounds = asked ? (unsigned)strtoul(asked, NULL, 10) : 1000;
    uint64_t seed = seed_file.size;
    unsigned accepted = 0;
    for (unsigned round = 0; round < rounds; round++) {
        struct bytes file = {.size = round % 8 ? seed_file.size
                                               : 1 + seeded_below(&seed, (uint32_t)seed_file.size)};
        file.data = memcpy(malloc(file.size), seed_file.data, file.size);
        corrupt(file.data, file.size, &seed);
        *error.text = '\0';
        struct profile *profile = read_back(file, is_packed);
        if (profile)
            use_in_every_way(profile, round);
        assert_true(profile || (*error.text && !strstr(error.text, "memory")));
        accepted += profile != NULL;
        profile_free(profile);
        free(file.data);
    }
    assert_in_range(accepted, rounds / 50, rounds - 1);
    free(seed_file.data);
}

TEST(damaged_input_is_refused_with_a_reason_or_is_safe_to_use) {
    static const char perf[] =
        "# header\njava main 12/13 [001] 50.000100: 250000 cpu-clock:u: \n"
        "\tffffffff81000010 vfs_read+0x10 ([kernel.kallsyms])\n\t7f10 Ljava/io/File;::list+0x4 "
        "(/tmp/perf-12.map)\n"
        "\t7f20 a::b(int (*)()) (/lib/a.so (deleted))\n\t7f30 [unknown] (/bin/java)\n\n"
        "  sh 14 50.2: 7 cycles: 4010 main+0x1 (/bin/sh)\n";
    struct profile *profile = every_event();
    fuzz(written(profile, FORMAT_JFR), false);
    fuzz(written(profile, FORMAT_PPROF), false);
    fuzz(written(profile, FORMAT_COLLAPSED), false);
    fuzz(written(profile, FORMAT_FLAMEGRAPH), false);
    fuzz(unpacked(profile), true);
    fuzz((struct bytes){.data = (uint8_t *)strdup(perf), .size = sizeof perf - 1}, false);
    profile_free(profile);
}

static uint64_t bound(const char *text) {
    struct time_bound parsed;
    const struct profile_times span = {.start = EXAMPLE_START, .duration = SECOND * 4 * 3600};
    return time_bound_parse("--from", text, &parsed, &error)
               ? (time_bound_within(parsed, span, 0) - EXAMPLE_START) / MILLISECOND
               : UINT64_MAX;
}

TEST(moments_count_from_the_start_the_end_the_epoch_or_midnight) {
    setenv("TZ", "UTC-1", 1); /* where the span starts at 23:13:20 */
    tzset();
    assert_int_equal(bound("1500"), 1500);
    assert_int_equal(bound("-1000"), 4 * 3600000 - 1000);
    assert_int_equal(bound("1700000000250"), 250);
    assert_int_equal(bound("23:13:21.5"), 1500);
    assert_int_equal(bound("00:13:20"), 3600000);
    assert_int_equal(bound("2023-11-14T23:14"), 40000);
    assert_int_equal(bound("5s"), 5000);
    assert_int_equal(bound("5x"), UINT64_MAX);
    assert_int_equal(bound(""), UINT64_MAX);
}

TEST(intervals_outside_the_window_do_not_push_out_those_inside) {
    struct conversion conversion = conversion_to(FORMAT_JFR);
    assert_true(time_bound_parse("--to", "10s", &conversion.to, &error));
    struct loader loader;
    assert_true(loader_init(&loader, &conversion, &error));
    loader.merger.sample_limit = 400;
    loader_set_span(&loader, (struct profile_times){.start = EXAMPLE_START, .duration = 1000 * SECOND});
    for (uint64_t i = 0; i < 1000; i++)
        loader_add_interval(&loader, (struct interval){.kind = merge_text(&loader.merger, "lock"),
                                                       .start = EXAMPLE_START + i * SECOND,
                                                       .duration = MILLISECOND});
    assert_true(loader_finish(&loader, &error));
    assert_int_equal(loader.merger.profile->intervals.count, 10);
    assert_int_equal(loader.merger.profile->facts.count, 0);
    loader_clear(&loader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_page_loses_nothing),
        scratch_test(a_recording_loses_nothing),
        scratch_test(pprof_and_collapsed_keep_every_stack_and_count),
        scratch_test(speedscope_and_otlp_keep_every_stack_thread_and_weight),
        cmocka_unit_test(moments_count_from_the_start_the_end_the_epoch_or_midnight),
        scratch_test(damaged_input_is_refused_with_a_reason_or_is_safe_to_use),
        cmocka_unit_test(intervals_outside_the_window_do_not_push_out_those_inside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
