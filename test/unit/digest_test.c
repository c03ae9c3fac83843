/* The report of made-up profiles, whose sums are known. */
#include "analysis/digest.h"
#include "base/clock.h"
#include "format/columns.h"
#include "profile/frame_name.h"
#include "profile/pools.h"
#include "unit/made_profile.h"
#include "unit/unit.h"

static char *report_of(struct profile *profile, const char *method) {
    char *text = rendered(profile, (struct report_settings){.format = FORMAT_REPORT, .method = method});
    profile_free(profile);
    return text;
}

static void expect_rules(struct profile *profile, const char *rules) {
    struct digest *digest = digest_new(profile, &(struct report_settings){0}, WHOLE_DIGEST);
    struct writer found = {0};
    for (uint32_t i = 0; i < digest->findings.list.count; i++)
        writer_printf(&found, "%s%s", i ? " " : "", digest->findings.list.items[i].rule);
    assert_owned_string(writer_take_text(&found), rules);
    digest_free(digest);
    profile_free(profile);
}

TEST(recursion_counts_once_chains_fold_and_the_jvm_has_one_name) {
    struct profile *profile = made_profile();
    const uint32_t first = add_thread(profile, 1, "worker-1"), second = add_thread(profile, 2, "worker-2");
    add_samples(profile, "p/A.main;p/A.run;p/A.parse;p/A.list;p/A.parse", 100)->thread = first;
    add_samples(profile, "p/A.main;p/A.run;p/A.parse", 20)->thread = second;
    add_samples(profile, "p/A.main;p/A.run;p/A.write;write", 60)->thread = second;
    add_samples(profile, "thread_native_entry;WorkerThread::run;mark", 20)->thread =
        add_thread(profile, 3, "GC Thread#0");
    assert_owned_string(report_of(profile, NULL), "2.00 s\n\n"
                                                  "cpu: 200 samples, 2.00 s, 1.00 cores\n\n"
                                                  "Self\n"
                                                  " 60.0%    1.20 s  p.A.parse\n"
                                                  " 30.0%    600 ms  write\n"
                                                  " 10.0%    200 ms  [garbage collector]\n\n"
                                                  "Total, with callees\n"
                                                  " 90.0%    1.80 s  p.A.run\n"
                                                  " 60.0%    1.20 s  p.A.parse\n"
                                                  " 50.0%    1.00 s  p.A.list\n"
                                                  " 30.0%    600 ms  p.A.write\n"
                                                  " 30.0%    600 ms  write\n"
                                                  " 10.0%    200 ms  [garbage collector]\n\n"
                                                  "Call tree\n"
                                                  " 90.0%    1.80 s  A.main > A.run\n"
                                                  " 60.0%    1.20 s    A.parse\n"
                                                  " 50.0%    1.00 s      A.list > A.parse\n"
                                                  " 30.0%    600 ms    A.write > write\n"
                                                  " 10.0%    200 ms  [garbage collector]\n\n"
                                                  "Thread pools\n"
                                                  " 90.0%    1.80 s  worker-* (2 threads)\n"
                                                  " 10.0%    200 ms  GC Thread#*\n");
}

TEST(a_recursive_method_has_its_own_time_on_its_hot_line) {
    struct profile *profile = made_profile();
    add_samples(profile, "A.main;A.walk;A.walk;A.walk", 150);
    for (uint32_t i = 0; i < 3; i++)
        profile->frames.items[profile->frames.count - 1 - i].line = i ? 7 : 5;
    add_samples(profile, "A.main;A.walker", 50);
    assert_owned_string(report_of(profile, "A.walk"), "2.00 s\n\n"
                                                      "A.walk\n"
                                                      " 75.0%    1.50 s  of cpu, with its callees\n"
                                                      " 75.0%    1.50 s  in itself\n\n"
                                                      "Callers\n"
                                                      " 75.0%    1.50 s  A.main\n"
                                                      " 75.0%    1.50 s  A.walk\n\n"
                                                      "Callees\n"
                                                      " 75.0%    1.50 s  A.walk\n\n"
                                                      "Lines      total       self   line\n"
                                                      " 75.0%    1.50 s     1.50 s      5\n"
                                                      " 75.0%    1.50 s       0 ns      7\n");
}

static void add_wait(struct profile *profile, const char *path, const char *thread, uint32_t state,
                     uint64_t count) {
    const uint32_t row = add_thread(profile, profile->threads.count, thread);
    struct sample *sample = add_samples(profile, path, count);
    sample->thread = row;
    sample->state = state;
}

TEST(a_thread_that_is_stuck_is_not_idle) {
    struct profile *profile = made_profile();
    profile->events.items->name = strings_add(&profile->strings, "wall");
    add_wait(profile, "A.serve;java/net/Socket.read;read", "reader", STATE_IO, 200);
    add_wait(profile, "A.serve;A.enter;futex", "blocked", STATE_MONITOR, 200);
    add_wait(profile, "A.main;java/lang/Thread.sleep;futex", "main", STATE_SLEEP, 200);
    add_wait(profile, "Pool.run;java/util/concurrent/Pool.getTask;java/util/Queue.poll;futex", "pool-1",
             STATE_PARK, 50);
    add_wait(profile, "java/lang/Thread.run;java/lang/Object.wait", "Finalizer", STATE_WAIT, 100);
    char *report = report_of(profile, NULL);
    assert_non_null(strstr(report, "wall: 750 samples, 4.00 s, and 3.50 s idle\n\nSelf\n 50.0%    2.00 s  "
                                   "A.enter  [monitor]\n 50.0%    2.00 s  A.serve  [io]\n"));
    assert_non_null(strstr(report, "2.00 s  main in A.main\n          1.00 s  Finalizer in "
                                   "java.lang.Object.wait\n          500 ms  pool-* in Pool.run\n"));
    assert_null(strstr(report, "futex"));
    free(report);
}

static struct profile *wall_profile(void) {
    struct profile *profile = made_profile();
    profile->events.items->name = strings_add(&profile->strings, "wall");
    return profile;
}

static void expect_in_report(struct profile *profile, const char *method, const char *text) {
    char *report = report_of(profile, method);
    if (!strstr(report, text))
        fail_msg("no '%s' in:\n%s", text, report);
    free(report);
}

TEST(only_a_wait_for_work_is_idle) {
    static const struct {
        const char *path;
        uint32_t state;
        uint64_t samples;
        const char *expected;
    } waits[] = {
        {"main;fight;pthread_mutex_lock", STATE_OTHER, 200, "2.00 s  fight  [lock]"},
        {"A.serve;Dao.getTask", STATE_MONITOR, 200, "2.00 s  Dao.getTask  [monitor]"},
        {"A.serve;A.borrow;java/util/concurrent/Queue.take", STATE_PARK, 100, "1.00 s  A.borrow  [park]"},
        {"A$$Lambda.run;A.consume;java/util/concurrent/Queue.take", STATE_PARK, 100, "all 1.00 s idle"},
        {"java/lang/Object.wait;pthread_cond_wait", STATE_NONE, 100, "all 1.00 s idle"},
        {"A.serve;pthread_cond_wait;futex", STATE_RUNNING, 100, "1.00 s  A.serve  [running]"},
        {"(idle)", STATE_NONE, 100, "all 1.00 s idle"},
    };
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        struct profile *profile = wall_profile();
        add_wait(profile, waits[i].path, "one", waits[i].state, waits[i].samples);
        expect_in_report(profile, NULL, waits[i].expected);
    }
}

TEST(one_method_has_the_same_share_and_self_time_as_in_the_report) {
    struct profile *profile = wall_profile();
    add_wait(profile, "A.serve;A.enter;futex", "blocked", STATE_MONITOR, 50);
    add_wait(profile, "A.serve;A.work", "busy", STATE_RUNNING, 50);
    add_wait(profile, "java/lang/Thread.run;java/lang/Object.wait", "Finalizer", STATE_WAIT, 200);
    expect_in_report(profile, "A.enter",
                     " 50.0%    500 ms  of wall, with its callees\n 50.0%    500 ms  in itself");
}

TEST(a_jvm_that_has_stopped_compiling_is_warm) {
    for (unsigned second = 0; second < 2; second++) {
        struct profile *profile = made_profile();
        profile->times.start = 100 * SECOND;
        add_samples(profile, "A.main", 100);
        add_samples(profile, "CompileBroker::compiler_thread_loop", 100)->time =
            (100 + second) * SECOND + SECOND / 4 * 3;
        expect_rules(profile, second ? "warm-up" : "");
    }
}

TEST(names_across_versions_lack_what_an_edit_shifts) {
    static const struct {
        enum frame_kind kind;
        const char *owner, *name, *expected;
    } names[] = {
        {KIND_COMPILED, "p/A$2", "lambda$run$12", "p/A$*.lambda$run$*"},
        {KIND_COMPILED, "user$eval140$fn__137", "invoke", "user$eval*$fn__*.invoke"},
        {KIND_COMPILED, "Sha256$3d", "x$lambda-1", "Sha256$3d.x$lambda-*"},
        {KIND_NATIVE, "", "JS:^outer /srv/app.js:3:15", "JS:outer /srv/app.js"},
        {KIND_NATIVE, "", "read__2", "read__2"},
    };
    struct profile *profile = made_profile();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const uint32_t frame = add_frame(profile, names[i].kind, names[i].owner, names[i].name, "");
        assert_owned_string(frame_name(profile, &profile->frames.items[frame],
                                       &(struct name_style){.comparable = true, .across_versions = true}),
                            names[i].expected);
    }
    profile_free(profile);
}

TEST(any_profile_fits_and_its_names_stay_text) {
    struct profile *profile = made_profile();
    for (unsigned event = 0; event < 60; event++) {
        char name[700];
        snprintf(name, sizeof name, "event\n%u", event);
        const uint32_t row = PROFILE_ADD(
            profile, events, (struct event){strings_add(&profile->strings, name), .unit = UNIT_BYTES});
        for (unsigned i = 0; i < 30; i++) {
            snprintf(name, sizeof name, "main;\x1b[2J\n\xe6\x97\xa5%0*u;%0300u", (int)(10 * i), i, event);
            add_samples(profile, name, 1 + i)->event = i % 2 ? row : 0;
        }
    }
    profile_add_fact(profile, "command", "run \x1b]0;x\n\xe6\x97\xa5");
    char *report = report_of(profile, NULL), *rest = report;
    assert_int_equal(count_lines(report), REPORT_LINES);
    assert_null(strchr(report, '\x1b'));
    for (const char *line; (line = strsep(&rest, "\n")) != NULL;)
        assert_in_range(count_characters(line), 0, REPORT_WIDTH);
    free(report);
}

static struct profile *with_part(const char *path, uint64_t count) {
    struct profile *profile = made_profile();
    add_samples(profile, "A.main;A.work", 1000 - count);
    add_samples(profile, path, count);
    return profile;
}

TEST(a_rule_needs_a_share_beyond_chance_and_outside_initialisers) {
    expect_rules(with_part("A.main;java/util/regex/Pattern.compile", 100), "patterns");
    expect_rules(with_part("A.main;java/util/regex/Pattern.compile", 55), "");
    expect_rules(with_part("A.main;B.<clinit>;java/util/regex/Pattern.compile", 300), "");
    expect_rules(with_part("main;parse;__cxa_throw", 100), "exceptions");
    expect_rules(with_part("A.main;app/Tree.grow", 300), "");
    expect_rules(with_part("A.main;java/lang/Double.valueOf", 300), "boxing");
    expect_rules(with_part("A.main;java/lang/Double.valueOf;java/lang/Double.parseDouble", 300), "");
}

TEST(lost_broken_and_coarse_samples_raise_doubt_first) {
    struct profile *profile = with_part("[unknown];A.main;org/slf4j/Logger.info", 500);
    expect_rules(profile, "thin logging");
    profile = with_part("A.main;A.step", 200);
    profile->frames.items[profile->frames.count - 1].bci = BCI_COARSE;
    expect_rules(profile, "coarse");
}

TEST(pools_keep_what_tells_them_apart) {
    static const char *const cases[][2] = {{"pool-2-thread-13", "pool-2-thread-*"},
                                           {"C2 CompilerThread0", "C2 CompilerThread*"},
                                           {"G1 Service", "G1 Service"},
                                           {"qtp1234567-17", "qtp*-*"},
                                           {"task 3.0 in stage 2 (TID 55)", "task *.* in stage * (TID *)"},
                                           {"pool-2-thread-*", "pool-2-thread-*"},
                                           {"", ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_owned_string(pool_name(cases[i][0]), cases[i][1]);
}

TEST(generated_classes_have_one_name_in_every_run) {
    static const char *const cases[][2] = {
        {"p/A$$Lambda$12.0x00007f12", "p/A$$Lambda.run"},
        {"p/A$$Lambda$7/1234", "p/A$$Lambda.run"},
        {"p/A$$Lambda/0x000012", "p/A$$Lambda.run"},
        {"jdk/proxy1/$Proxy17", "jdk/proxy1/$Proxy.run"},
        {"p/A$$EnhancerBySpringCGLIB$$a1b2", "p/A$$EnhancerBySpringCGLIB$$.run"},
        {"p/A$ProxyFactory", "p/A$ProxyFactory.run"},
        {"p/A$1", "p/A$1.run"}};
    struct profile *profile = made_profile();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const uint32_t frame = add_frame(profile, KIND_JAVA, cases[i][0], "run", "");
        assert_owned_string(
            frame_name(profile, &profile->frames.items[frame], &(struct name_style){.comparable = true}),
            cases[i][1]);
    }
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recursion_counts_once_chains_fold_and_the_jvm_has_one_name),
        cmocka_unit_test(a_recursive_method_has_its_own_time_on_its_hot_line),
        cmocka_unit_test(a_thread_that_is_stuck_is_not_idle),
        cmocka_unit_test(only_a_wait_for_work_is_idle),
        cmocka_unit_test(one_method_has_the_same_share_and_self_time_as_in_the_report),
        cmocka_unit_test(a_jvm_that_has_stopped_compiling_is_warm),
        cmocka_unit_test(names_across_versions_lack_what_an_edit_shifts),
        cmocka_unit_test(any_profile_fits_and_its_names_stay_text),
        cmocka_unit_test(a_rule_needs_a_share_beyond_chance_and_outside_initialisers),
        cmocka_unit_test(lost_broken_and_coarse_samples_raise_doubt_first),
        cmocka_unit_test(pools_keep_what_tells_them_apart),
        cmocka_unit_test(generated_classes_have_one_name_in_every_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
