#include "format/report.h"
#include "unit/made_profile.h"
#include "unit/unit.h"
#include "unit/utf8.h"

#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#define AS(...) ((struct report_settings){.format = __VA_ARGS__})

static size_t occurrences(const char *text, char wanted) {
    size_t count = 0;
    for (; *text; text++)
        count += *text == wanted;
    return count;
}

/* The content of the page's data element, cut as a browser cuts it. */
static char *page_data(const struct profile *profile, struct report_settings settings) {
    static const char opening[] = "type=\"application/json\">";
    char *page = rendered(profile, settings);
    assert_true(is_utf8(page));
    assert_null(strstr(page, "/*{{"));
    const char *data = strstr(page, opening) + sizeof opening - 1;
    char *copy = strndup(data, (size_t)(strstr(data, "</script") - data));
    free(page);
    return copy;
}

TEST(collapsed_has_labels_then_the_thread_then_frames) {
    struct profile *profile = varied_profile();
    assert_owned_string(rendered(profile, AS(FORMAT_COLLAPSED)),
                        "[CPU-3];[SCHED_IDLE];[main tid=12];p/A.run;read 3\n[tid=13];[unknown];write 1\n");
    char *total = rendered(profile, AS(FORMAT_COLLAPSED, .total = true));
    assert_contains(total, ";read 30000000\n");
    free(total);
    profile_free(profile);
}

TEST(text_ranks_stacks_and_leaves) {
    struct profile *profile = made_profile();
    add_samples(profile, "p/A.f;read", 3);
    add_samples(profile, "p/A.g;read", 3);
    add_samples(profile, "p/A.f;p/A.h", 4);
    assert_owned_string(rendered(profile, AS(FORMAT_TEXT, .top_stacks = 1, .top_methods = 5)),
                        "--- Execution profile ---\n"
                        "Total samples       : 10\n"
                        "cpu: 10 samples in 2.0 s, engine ctimer\n"
                        "0 lost, 0 broken\n\n"
                        "--- 40000000 ns (40.00%), 4 samples\n"
                        "  [ 0] p.A.h\n"
                        "  [ 1] p.A.f\n\n"
                        "          ns  percent  samples  top\n"
                        "  ----------  -------  -------  ---\n"
                        "    60000000   60.00%        6  read\n"
                        "    40000000   40.00%        4  p.A.h\n");
    profile_free(profile);
}

TEST(numbers_ignore_the_locale_of_the_application_and_leave_it_alone) {
    char *folder =
        strndup(program_invocation_name, (size_t)(program_invocation_short_name - program_invocation_name));
    setenv("LOCPATH", *folder ? folder : ".", 1);
    free(folder);
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    struct profile *profile = varied_profile();
    char *text = rendered(profile, AS(FORMAT_TEXT, .top_stacks = 1)), own[8];
    snprintf(own, sizeof own, "%.1f", 1.5);
    setlocale(LC_NUMERIC, "C");
    assert_string_equal(own, "1,5");
    assert_contains(text, " in 2.0 s");
    assert_contains(text, "(75.00%)");
    free(text);
    profile_free(profile);
}

TEST(the_page_carries_its_settings_as_text) {
    struct profile *profile = made_profile();
    add_samples(profile, "A.f;read", 3);
    char *data = page_data(profile, AS(FORMAT_TREE, .title = "</script>\xff", .total = true, .reverse = true,
                                       .min_width = 2.01, .highlight = "a\\.", .group_key = "k\""));
    assert_contains(data, "{\"title\":\"\\u003c/"
                          "script\\u003e\xef\xbf\xbd\",\"search\":\"a\\u005c.\",\"group\":\"k\\u0022\","
                          "\"ownKeys\":[\"\"],\"reverse\":true,"
                          "\"inverted\":false,\"total\":true,");
    assert_contains(data, "\"tree\":true,\"heat\":false,\"minWidth\":2.01,");
    assert_contains(data, "\"summary\":[\"cpu: 3 samples in 2.0 s, engine ctimer\",\"0 lost, 0 broken\"]}");
    free(data);
    profile_free(profile);
}

TEST(a_hostile_name_stays_one_whole_frame) {
    struct profile *profile = made_profile();
    add_samples(profile, "f", 1)->thread =
        add_thread(profile, 1, "x;y\n</script>\"\\\xed\xa0\xbd\xed\xb8\x80\xff");
#define SHOWN "[x|y </script>\"\\\xf0\x9f\x98\x80\xef\xbf\xbd tid=1]"
    assert_owned_string(rendered(profile, AS(FORMAT_COLLAPSED)), SHOWN ";f 1\n");
    char *text = rendered(profile, AS(FORMAT_TEXT, .top_stacks = 1));
    assert_contains(text, "  [ 1] " SHOWN "\n");
    char *data = rendered(profile, AS(FORMAT_SVG));
    assert_contains(data, "<title>[x|y &#60;/script&#62;&#34;\\\xf0\x9f\x98\x80\xef\xbf\xbd tid=1] (1 "
                          "samples, 100.00%)</title>");
    free(data);
    free(text);
    profile_free(profile);
}

TEST(an_empty_profile_is_written) {
    struct profile *profile = made_profile();
    assert_owned_string(rendered(profile, AS(FORMAT_COLLAPSED)), "");
    char *text = rendered(profile, AS(FORMAT_TEXT, .top_stacks = 1, .top_methods = 1)),
         *data = page_data(profile, AS(FORMAT_FLAMEGRAPH));
    assert_contains(text, "Total samples       : 0\n");
    assert_contains(data, "cpu: 0 samples");
    free(data);
    free(text);
    profile_free(profile);
}

TEST(a_stack_of_5000_frames_is_written_whole) {
    static char path[2 * 5000];
    for (size_t i = 0; i + 1 < sizeof path; i++)
        path[i] = i % 2 ? ';' : 'f';
    struct profile *profile = made_profile();
    add_samples(profile, path, 9);
    char *collapsed = rendered(profile, AS(FORMAT_COLLAPSED)),
         *text = rendered(profile, AS(FORMAT_TEXT, .top_stacks = 1)),
         *data = rendered(profile, AS(FORMAT_SVG));
    assert_int_equal(occurrences(collapsed, ';'), 4999);
    assert_contains(text, "[4999] f\n\n");
    assert_contains(data, "height=\"80062\"");
    free(data);
    free(text);
    free(collapsed);
    profile_free(profile);
}

TEST(no_writer_makes_billions_of_jfr_events) {
    struct profile *profile = made_profile();
    add_samples(profile, "main", UINT32_MAX);
    struct error refusal = {0};
    assert_false(report_write(profile, &(struct report_settings){.format = FORMAT_JFR}, &(struct writer){0},
                              &refusal));
    assert_contains(refusal.text, "samples at most");
    profile_free(profile);
}

TEST(each_event_has_its_own_unit_whichever_comes_first) {
    for (uint32_t rss = 0; rss <= 1; rss++) {
        struct profile *profile = made_profile();
        PROFILE_ADD(profile, events, profile->events.items[0]);
        profile->events.items[rss] =
            (struct event){.name = strings_add(&profile->strings, "rss"), .unit = UNIT_BYTES};
        add_samples(profile, "grows", 3)->event = rss;
        add_samples(profile, "works", 7)->event = !rss;
        char *collapsed = rendered(profile, (struct report_settings){.format = FORMAT_COLLAPSED}),
             *speedscope = rendered(profile, (struct report_settings){.format = FORMAT_SPEEDSCOPE});
        assert_contains(collapsed, "grows 30000000\n");
        assert_contains(collapsed, "works 7\n");
        assert_contains(speedscope, "\"weights\":[30000000]");
        assert_contains(speedscope, "\"weights\":[7]");
        free(collapsed);
        free(speedscope);
        profile_free(profile);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(collapsed_has_labels_then_the_thread_then_frames),
        cmocka_unit_test(text_ranks_stacks_and_leaves),
        cmocka_unit_test(numbers_ignore_the_locale_of_the_application_and_leave_it_alone),
        cmocka_unit_test(the_page_carries_its_settings_as_text),
        cmocka_unit_test(a_hostile_name_stays_one_whole_frame),
        cmocka_unit_test(an_empty_profile_is_written),
        cmocka_unit_test(a_stack_of_5000_frames_is_written_whole),
        cmocka_unit_test(no_writer_makes_billions_of_jfr_events),
        cmocka_unit_test(each_event_has_its_own_unit_whichever_comes_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
