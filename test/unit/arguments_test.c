#include "base/text.h"
#include "cli/arguments.h"
#include "unit/unit.h"

static struct arguments arguments;
static const struct options *const options = &arguments.options;
static struct error error;

#define ACCEPTS(...) accepts((char *[]){"sonde", __VA_ARGS__, NULL})
#define CHECK_REFUSED(cause, ...) (assert_false(ACCEPTS(__VA_ARGS__)), check_cause(cause))

static bool accepts(char *const argv[]) {
    int argc = 0;
    while (argv[argc])
        argc++;
    arguments_clear(&arguments);
    return arguments_parse(&arguments, argc, argv, &error);
}

static void check_cause(const char *cause) {
    assert_contains(error.text, cause);
}

TEST(a_pid_alone_collects_for_a_minute) {
    assert_true(ACCEPTS("123"));
    assert_int_equal(options->action, ACTION_COLLECT);
    assert_int_equal(arguments.duration, 60 * SECOND);
    assert_string_equal(arguments.targets.items[0], "123");
}

TEST(the_duration_is_seconds_unless_it_has_a_unit) {
    assert_true(ACCEPTS("-d", "010", "123"));
    assert_int_equal(arguments.duration, 10 * SECOND);
    assert_true(ACCEPTS("-d", "500ms", "123"));
    assert_int_equal(arguments.duration, 500 * MILLISECOND);
}

TEST(words_come_in_any_order_and_values_keep_their_commas) {
    assert_true(ACCEPTS("jps", "-f", "/a b,c.html", "stop", "--title", "x,&lt;", "-I", "f(a,b)"));
    assert_int_equal(options->action, ACTION_STOP);
    assert_int_equal(options->report.format, FORMAT_FLAMEGRAPH);
    assert_string_equal(options->file, "/a b,c.html");
    assert_string_equal(options->report.title, "x,&lt;");
    assert_string_equal(options->report.include.items[0], "f(a,b)");
}

TEST(a_name_is_a_target_only_at_the_end) {
    assert_true(ACCEPTS("-d", "5", "Main"));
    assert_string_equal(arguments.targets.items[0], "Main");
    CHECK_REFUSED("Unrecognized option: Main", "Main", "-t");
}

TEST(what_async_profiler_accepts_works) {
    assert_true(ACCEPTS("--width", "9", "--height", "9", "--all-kernel", "--dot", "-o",
                        "summary,traces=3,flat=4", "1"));
    assert_int_equal(options->report.top_methods, 4);
    assert_true(options->sampling.kernel_only && options->report.style.dotted);
    CHECK_REFUSED("Unrecognized option: -b", "-b", "9", "1");
    CHECK_REFUSED("Unknown format 'folded'", "-o", "folded", "1");
    assert_true(ACCEPTS("-o", "collapsed,total", "1") && options->report.total);
}

TEST(a_timeout_detaches_and_anchors_the_file_here) {
    assert_true(ACCEPTS("--timeout", "5", "-f", "%p.html", "1"));
    assert_int_equal(options->action, ACTION_START);
    assert_true(options->file[0] == '/' && ends_with(options->file, "/%p.html"));
}

TEST(a_loop_stays_in_the_cli_for_several_processes_or_one_without_an_agent) {
    assert_true(ACCEPTS("--loop", "5", "-f", "%n.html", "--children", "1"));
    assert_int_equal(options->action, ACTION_COLLECT);
    assert_int_equal(arguments.duration, UNTIL_THE_END);
    char *const argv[] = {"sonde", "--loop", "5", "--timeout", "20", "-f", "%n.html", "1", NULL};
    assert_true(accepts(argv) && arguments.may_loop_in_cli);
    assert_int_equal(options->action, ACTION_START);
    assert_true(arguments_loop_in_cli(&arguments, &error));
    assert_int_equal(options->action, ACTION_COLLECT);
    assert_int_equal(arguments.duration, 20 * SECOND);
    CHECK_REFUSED("Several processes can only be collected", "start", "--children", "1");
    CHECK_REFUSED("No target", "--children");
}

TEST(what_follows_the_target_of_a_jvm_command_is_not_ours) {
    char *const argv[] = {"sonde", "jcmd", "1", "-h", NULL};
    assert_true(accepts(argv));
    assert_int_equal(arguments.task, TASK_JVM_COMMAND);
    assert_ptr_equal(arguments.jvm_arguments, argv + 3);
    assert_true(ACCEPTS("-h") && arguments.task == TASK_HELP);
}

TEST(mistakes_are_named) {
    CHECK_REFUSED("Unrecognized option: --bogus", "--bogus", "1");
    CHECK_REFUSED("Unrecognized option: --title=x", "--title=x", "1");
    CHECK_REFUSED("needs a value", "1", "-i");
    CHECK_REFUSED("Invalid duration", "-d", "5x", "1");
    CHECK_REFUSED("Unknown event", "-e", "bogus-event", "1");
    CHECK_REFUSED("bogus", "-o", "bogus", "1");
    CHECK_REFUSED("Invalid nativelock", "--nativelock", "soon", "1");
    CHECK_REFUSED("Several processes can only be collected", "start", "1", "2");
    CHECK_REFUSED("No command follows", "--");
    CHECK_REFUSED("not both", "1", "--", "ls");
    CHECK_REFUSED("No target", "start");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pid_alone_collects_for_a_minute),
        cmocka_unit_test(the_duration_is_seconds_unless_it_has_a_unit),
        cmocka_unit_test(words_come_in_any_order_and_values_keep_their_commas),
        cmocka_unit_test(a_name_is_a_target_only_at_the_end),
        cmocka_unit_test(what_async_profiler_accepts_works),
        cmocka_unit_test(a_timeout_detaches_and_anchors_the_file_here),
        cmocka_unit_test(a_loop_stays_in_the_cli_for_several_processes_or_one_without_an_agent),
        cmocka_unit_test(what_follows_the_target_of_a_jvm_command_is_not_ours),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
