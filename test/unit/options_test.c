#include "base/clock.h"
#include "options/table.h"
#include "unit/unit.h"

static struct options options;
static struct error error;

static bool accepts(const char *text) {
    options_clear(&options);
    return options_parse(&options, text, &error) && options_finish(&options, &error);
}

/* Valid until the next text is parsed. */
static const struct options *parsed(const char *text) {
    if (!accepts(text))
        fail_msg("%s: %s", text, error.text);
    return &options;
}

static void check_refused(const char *text, const char *cause) {
    if (accepts(text))
        fail_msg("%s was accepted", text);
    assert_contains(error.text, cause);
}

static char *warnings_for(const char *text) {
    struct bytes lines = {0};
    options_warn(parsed(text), &(struct log){LOG_INFO, .kept = &lines});
    return bytes_as_text(&lines);
}

TEST(defaults) {
    const struct sampling_settings *sampling = &parsed("start")->sampling;
    assert_int_equal(sampling->engine, ENGINE_BEST);
    assert_int_equal(sampling->interval, 10 * MILLISECOND);
    assert_int_equal(sampling->max_depth, 2048);
    assert_int_equal(sampling->target_cpu, -1);
    assert_int_equal(options.log_level, LOG_INFO);
}

static uint64_t length_of_call(const char *length) {
    char text[64];
    snprintf(text, sizeof text, "start,file=%%n.jfr,dumpwhen=call:%s", length);
    return parsed(text)->dump_when.thresholds[CONDITION_CALL].amount;
}

TEST(dumpwhen_reads_times_as_keep_does) {
    assert_int_equal(length_of_call("1m"), 60 * SECOND);
    assert_int_equal(length_of_call("1h"), 3600 * SECOND);
    assert_int_equal(length_of_call("1.5s"), 1500 * MILLISECOND);
    assert_int_equal(length_of_call("200ms"), 200 * MILLISECOND);
    assert_int_equal(length_of_call("50us"), 50 * MICROSECOND);
    check_refused("start,file=%n.jfr,dumpwhen=pause:2k", "unknown unit");
    check_refused("start,file=%n.jfr,dumpwhen=pause:0.5", "needs a unit");
    check_refused("start,file=%n.jfr,dumpwhen=pause:0s", "no time at all");
    assert_int_equal(parsed("start,file=%n.jfr,keep=1s,dumpwhen=rss:1g")->sampling.window, 2 * SECOND);
}

TEST(the_last_action_and_format_win_and_empty_items_are_skipped) {
    assert_int_equal(parsed(",start,,jfr,flamegraph,STOP,Collapsed,")->action, ACTION_STOP);
    assert_int_equal(options.report.format, FORMAT_COLLAPSED);
}

TEST(a_format_or_file_alone_means_dump) {
    assert_int_equal(parsed("flat")->action, ACTION_DUMP);
    assert_int_equal(parsed("file=x")->action, ACTION_DUMP);
    assert_int_equal(parsed("threads")->action, ACTION_NONE);
}

TEST(the_extension_decides_only_when_no_format_is_named) {
    assert_int_equal(parsed("file=x.html")->report.format, FORMAT_FLAMEGRAPH);
    assert_int_equal(parsed("file=x.folded")->report.format, FORMAT_COLLAPSED);
    assert_int_equal(parsed("file=x.collapsed")->report.format, FORMAT_COLLAPSED);
    assert_int_equal(parsed("file=x.jfr")->report.format, FORMAT_JFR);
    assert_int_equal(parsed("file=x.pb.gz")->report.format, FORMAT_PPROF);
    assert_int_equal(parsed("file=x.speedscope.json")->report.format, FORMAT_SPEEDSCOPE);
    assert_int_equal(parsed("file=x.json")->report.format, FORMAT_NONE);
    assert_true(parsed("file=x.collapsed.gz")->report.compressed);
    assert_int_equal(parsed("collapsed,file=x.jfr")->report.format, FORMAT_COLLAPSED);
    assert_int_equal(parsed("file=x.txt")->report.top_stacks, 100);
    assert_int_equal(options.report.top_methods, 200);
    assert_int_equal(parsed("file=x.svg")->report.format, FORMAT_SVG);
}

TEST(text_formats_combine) {
    assert_int_equal(parsed("summary,traces=5,flat")->report.top_stacks, 5);
    assert_int_equal(options.report.top_methods, UINT32_MAX);
    assert_int_equal(parsed("flat=3")->report.top_stacks, 0);
}

TEST(switches_and_counters_heed_their_values) {
    assert_true(parsed("threads")->report.threads);
    assert_true(parsed("threads=true")->report.threads);
    assert_false(parsed("threads,threads=false")->report.threads);
    assert_false(parsed("collapsed=total")->report.total);
    assert_false(parsed("total,samples")->report.total);
}

TEST(threads_are_recorded_for_every_format_that_can_show_them) {
    assert_false(parsed("start,collapsed")->sampling.by_thread);
    assert_true(parsed("start,collapsed,threads")->sampling.by_thread);
    assert_false(options.sampling.threads_optional);
    assert_true(parsed("start,file=a.html")->sampling.by_thread);
    assert_true(options.sampling.threads_optional);
    assert_true(parsed("start")->sampling.by_thread);
}

TEST(units_count_by_their_first_letter) {
    static const struct {
        const char *text;
        uint64_t interval;
    } cases[] = {{"interval=7", 7},         {"interval=7ns", 7},         {"interval=7us", 7000},
                 {"interval=7MS", 7000000}, {"interval=2s", 2000000000}, {"interval=2k", 2048},
                 {"interval=1g", 1 << 30},  {"interval=0x10", 16},       {"interval=010", 8}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(parsed(cases[i].text)->sampling.interval, cases[i].interval);
    assert_int_equal(parsed("memlimit=512KB")->sampling.memory_limit, 512 << 10);
    assert_int_equal(parsed("memlimit=3m")->sampling.memory_limit, 3 << 20);
    assert_int_equal(parsed("timeout=5m")->timeout.seconds, 300);
    assert_int_equal(parsed("timeout=1d")->timeout.seconds, 86400);
}

TEST(ms_and_min_mean_the_same_in_every_time) {
    const struct options *all = parsed(
        "start,file=%n.jfr,interval=500ms,wall=500ms,lock=500ms,timeout=500ms,loop=500MS,chunktime=500msec");
    const uint64_t times[] = {all->sampling.interval,
                              all->sampling.events[EVENT_WALL].interval,
                              all->sampling.events[EVENT_LOCK].interval,
                              when_span(all->timeout),
                              when_span(all->loop),
                              all->report.chunk_time};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        assert_int_equal(times[i], 500 * MILLISECOND);
    assert_int_equal(parsed("start,keep=1500ms")->sampling.window, 1500 * MILLISECOND);
    assert_int_equal(when_span(parsed("collect,push=http://host/ingest,period=500ms")->push.period),
                     500 * MILLISECOND);
    assert_int_equal(parsed("timeout=2min")->timeout.seconds, 120);
    assert_int_equal(parsed("interval=2min")->sampling.interval, 120 * SECOND);
    assert_int_equal(parsed("interval=2m")->sampling.interval, 2 * MILLISECOND);
    check_refused("start,timeout=500us", "whole number of milliseconds");
    check_refused("start,timeout=500micros", "whole number of milliseconds");
    check_refused("start,timeout=4000d", "ten years");
}

TEST(bad_numbers_are_refused_with_their_cause) {
    check_refused("start,interval=0", "between");
    check_refused("start,interval=-1", "whole number");
    check_refused("start,interval=1.5ms", "whole number");
    check_refused("start,interval=5x", "unknown unit");
    check_refused("start,interval", "needs a value");
    check_refused("start,memlimit=99999999999999999999", "between");
    check_refused("start,memlimit=17179869184g", "between");
    check_refused("dump,minwidth=nan", "percentage");
    check_refused("start,timeout=24:00:00", "time of day");
}

TEST(times_of_day) {
    assert_int_equal(parsed("start,loop=01:02:03,file=x")->loop.seconds, 3723);
    assert_true(when_is_set(parsed("start,timeout=00:00:00")->timeout));
    check_refused("start,loop=1m", "file");
}

TEST(events) {
    assert_int_equal(parsed("start,cpu")->sampling.engine, ENGINE_BEST);
    assert_int_equal(parsed("start,EVENT=itimer")->sampling.engine, ENGINE_ITIMER);
    assert_int_equal(parsed("start,event=ctimer")->sampling.engine, ENGINE_CTIMER);
    check_refused("start,event=CPU", "Unknown event");
    check_refused("start,event=cpu,event=itimer", "Duplicate event argument");
}

TEST(stack_settings) {
    assert_int_equal(parsed("jstackdepth=100/10")->sampling.cut_depth, 10);
    assert_int_equal(parsed("jstackdepth=100/200")->sampling.cut_depth, 100);
    assert_int_equal(parsed("cstack=dwarf")->sampling.cstack, CSTACK_CFI);
    assert_int_equal(parsed("cstack=fp")->sampling.cstack, CSTACK_FRAME_POINTER);
    assert_int_equal(parsed("cstack=lbr")->sampling.cstack, CSTACK_NONE);
    assert_true(parsed("cstack=vmx")->sampling.is_mixed);
    assert_true(parsed("features=mixed")->sampling.is_mixed);
    assert_int_equal(parsed("signal=27/26")->sampling.signal, 27);
}

TEST(output_settings) {
    assert_int_equal(parsed("include=a*,include=b=c,exclude=d")->report.include.count, 2);
    assert_string_equal(options.report.include.items[1], "b=c");
    assert_string_equal(parsed("title=&lt;a&#44; b&gt; &amp;lt; &")->report.title, "<a, b> &lt; &");
    assert_true(parsed("minwidth=0.5")->report.min_width == 0.5);
    assert_int_equal(parsed("loglevel=Warn")->log_level, LOG_WARN);
}

TEST(jfrsync_leaves_information_to_the_jdk_unless_jfropts_follows) {
    assert_int_equal(parsed("start,jfrsync")->report.jfr_omissions, JFR_LEFT_TO_JDK | JFR_NO_PAUSES);
    assert_int_equal(parsed("start,jfrsync,jfropts=0x108")->report.jfr_omissions,
                     JFR_NO_CPU_LOAD | JFR_NO_PAUSES);
    assert_int_equal(parsed("start,jfropts=mem")->report.format, FORMAT_JFR);
    assert_string_equal(parsed("start,jfrsync")->sampling.jdk_recording, "default");
    check_refused("dump,jfropts=1x", "Invalid jfropts");
}

TEST(unknown_and_obsolete_names_only_warn) {
    assert_owned_string(warnings_for("start,threads"), "");
    assert_owned_string(warnings_for("start,bogus=1"), "[WARN] Unknown argument: bogus\n");
    char *lines = warnings_for("start,width=5");
    assert_contains(lines, "[WARN] width has no effect");
    free(lines);
}

TEST(chunks_are_for_a_file_that_grows) {
    assert_owned_string(warnings_for("start,file=a.jfr,chunksize=1m"), "");
    char *lines = warnings_for("start,file=a.jfr.gz,chunksize=1m");
    assert_contains(lines, "chunksize has no effect");
    free(lines);
}

TEST(no_row_of_the_table_hides_another_or_crashes_on_a_value) {
    static const char *const values[] = {"", "=", "=/", "=:", "=1/", "=-", "=0x", "=\xff", "=&"};
    for (const struct option *option = option_table; option < option_table + option_count; option++) {
        assert_ptr_equal(option_named(option->name), option);
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            char text[64];
            snprintf(text, sizeof text, "start,%s%s", option->name, values[i]);
            if (accepts(text))
                free(warnings_for(text));
        }
    }
}

TEST(spans_windows_rate_limits_and_clocks) {
    assert_int_equal(when_span(parsed("start,file=%n.txt,loop=0.025s")->loop), 25 * MILLISECOND);
    assert_int_equal(when_span(parsed("start,timeout=1.5,timeout=2")->timeout), 2 * SECOND);
    check_refused("start,timeout=1.5m", "up to three decimals");
    check_refused("start,timeout=0.0001", "up to three decimals");
    check_refused("start,file=%t.txt,loop=0.5", "use %n");
    check_refused("start,file=%%t%n.txt,loop=0.5,alluser,live,tlab", "live cannot");
    assert_int_equal(parsed("start,keep=5m")->sampling.window, 300 * SECOND);
    assert_true(parsed("start,keep=5m,collapsed")->sampling.timed);
    check_refused("start,keep=0", "the least is 1s");
    check_refused("start,keep=1m,loop=1m,file=x", "choose one");
    const struct event_settings *events =
        parsed("start,ratelimit=cpu:1000;alloc:200,ratelimit=span:3")->sampling.events;
    const uint32_t limits[] = {events[EVENT_CPU].rate_limit, events[EVENT_WALL].rate_limit,
                               events[EVENT_ALLOC].rate_limit, events[EVENT_LOCK].rate_limit};
    assert_memory_equal(limits, ((uint32_t[]){1000, 0, 200, 0}), 4 * sizeof *limits);
    check_refused("start,ratelimit=1000", "'1000' is not like cpu:1000");
    check_refused("start,ratelimit=disk:5", "'disk:5' is not like");
    check_refused("start,ratelimit=cpu:0", "not between 1 and");
    assert_int_equal(parsed("start,clock=tsc")->report.tick_origin, 0);
    check_refused("start,clock=sundial", "Unknown clock 'sundial'");
}

#define PYROSCOPE "collect,push=http://host/ingest"

TEST(pushing) {
    assert_int_equal(parsed(PYROSCOPE)->push.protocol, PUSH_PYROSCOPE);
    assert_int_equal(when_span(options.push.period), 10 * SECOND);
    assert_int_equal(parsed("collect,push=https://host/a/v1development/profiles,label=a={b}")->push.protocol,
                     PUSH_OTLP);
    check_refused("collect,push=host/ingest", "must begin with http");
    check_refused("collect,push=http://host/", "must end in /ingest");
    check_refused("collect,push=http://ingest", "must end in /ingest");
    check_refused("collect,push=http://me:secret@host/ingest", "takes no user");
    assert_null(strstr(error.text, "secret"));
    check_refused("start,push=http://host/ingest", "Only the CLI");
    check_refused("collect,period=5", "need --push");
    check_refused(PYROSCOPE ",file=x.html", "writes no file");
    check_refused(PYROSCOPE ",keep=5", "not --loop");
    check_refused(PYROSCOPE ",period=12:00", "length of time");
    check_refused(PYROSCOPE ",label=a", "use KEY=VALUE");
    check_refused(PYROSCOPE ",label=a-b=c", "use KEY=VALUE");
    check_refused(PYROSCOPE ",label=a=b}", "no comma or brace");
    check_refused(PYROSCOPE ",label=service_name=a b", "in that name");
    check_refused(PYROSCOPE ",label=service_name=a,label=service.name=b", "given twice");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults),
        cmocka_unit_test(dumpwhen_reads_times_as_keep_does),
        cmocka_unit_test(the_last_action_and_format_win_and_empty_items_are_skipped),
        cmocka_unit_test(a_format_or_file_alone_means_dump),
        cmocka_unit_test(the_extension_decides_only_when_no_format_is_named),
        cmocka_unit_test(text_formats_combine),
        cmocka_unit_test(switches_and_counters_heed_their_values),
        cmocka_unit_test(threads_are_recorded_for_every_format_that_can_show_them),
        cmocka_unit_test(units_count_by_their_first_letter),
        cmocka_unit_test(ms_and_min_mean_the_same_in_every_time),
        cmocka_unit_test(bad_numbers_are_refused_with_their_cause),
        cmocka_unit_test(times_of_day),
        cmocka_unit_test(events),
        cmocka_unit_test(stack_settings),
        cmocka_unit_test(output_settings),
        cmocka_unit_test(jfrsync_leaves_information_to_the_jdk_unless_jfropts_follows),
        cmocka_unit_test(unknown_and_obsolete_names_only_warn),
        cmocka_unit_test(chunks_are_for_a_file_that_grows),
        cmocka_unit_test(no_row_of_the_table_hides_another_or_crashes_on_a_value),
        cmocka_unit_test(spans_windows_rate_limits_and_clocks),
        cmocka_unit_test(pushing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
