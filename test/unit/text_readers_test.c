/* The converter's readers of text and JSON. The files in fixtures/profiles also seed the fuzzer. */
#include "base/array.h"
#include "base/writer.h"
#include "converter/bounds.h"
#include "unit/binaries.h"
#include "unit/read_file.h"
#include "unit/scratch.h"

#include <stdio.h>

#define WARNING "[WARN] input: "
#define SHOP "main;price 1\n"

/* Borrowed until the next call. */
static char *fixture(const char *name) {
    static char text[4096];
    char path[64];
    snprintf(path, sizeof path, "profiles/%s", name);
    FILE *file = fopen(fixture_path(path), "r");
    assert_non_null(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

/* The fixture with the first `old` replaced. Likewise borrowed. */
static const char *changed(const char *name, const char *old, const char *new) {
    static char text[8192];
    const char *given = fixture(name), *at = strstr(given, old);
    assert_non_null(at);
    snprintf(text, sizeof text, "%.*s%s%s", (int)(at - given), given, new, at + strlen(old));
    return text;
}

static const char *converted_repeating(const char *before, const char *part, unsigned count,
                                       const char *after) {
    struct writer out = {0};
    writer_add_text(&out, before);
    while (count--)
        writer_add_text(&out, part);
    writer_add_text(&out, after);
    char *text = writer_take_text(&out);
    const char *result = converted("", text);
    free(text);
    return result;
}

TEST(a_stray_line_costs_only_itself_and_a_text_of_them_is_refused) {
    assert_string_equal(
        converted("", "A title\nmain;parse 2\nnote\nmain;print 4\n"),
        WARNING "line 1 is skipped: it does not end in a space and a count\n" WARNING
                "line 3 is skipped: it does not end in a space and a count\nmain;parse 2\nmain;print 4\n");
    assert_contains(converted("", "Dear reader,\nsee page 4\nor not.\n"),
                    "2 of 3 lines do not fit. The first is line 1");
    assert_contains(converted_repeating("", "a 1\nb\n", 7, ""), "7 lines are skipped in all\na 7\n");
    assert_contains(converted("", "a 1\nb -1\n"), "line 2 is skipped");
    assert_string_equal(converted("", "shop 7 1.5: cpu-clock:\n\t10 price (/a)\n  a note\n\t20 main (/a)\n"),
                        WARNING
                        "line 3 is skipped: it is neither a sample nor a frame of perf script\n" SHOP);
}

TEST(fractions_keep_their_proportions_also_in_a_merge) {
    assert_string_equal(converted("", "c 1\na 2.5\nb 4.0\nd 1e+02\n"), WARNING
                        "its counts have fractions, so all are multiplied by 10\na 25\nb 40\nc 10\nd 1000\n");
    assert_string_equal(converted("", "a 6.\nb 2.00\n"), "a 6\nb 2\n");
    assert_contains(converted("", "a 0.33333333\n"), "1000000 and rounded\na 333333\n");
    scratch_write("whole", "a 1\n", 4);
    scratch_write("halves", "b 0.5\n", 6);
    assert_contains(converted_files("whole halves whole"), "a 20\nb 5\n");
}

TEST(two_counts_are_a_comparison) {
    assert_string_equal(converted("", "main;parse 10 30\nmain;gone 5 0\n"),
                        "main;gone 5 0\nmain;parse 10 30\n");
    assert_contains(converted("", fixture("two_counts.collapsed")),
                    "main;parse 100 300\nmain;parse;lex 50 25\n");
    assert_string_equal(converted("", "worker 1 5\nmain 3\n"), "main 3\nworker 1 5\n");
    assert_contains(converted("", "worker 1 5\nworker 2 5\nmain 3\n"), "the first is read as part of a name");
    scratch_write("two", "a 1 2\n", 6);
    scratch_write("one", "a 1\n", 4);
    assert_string_equal(converted_files("two two"), "a 2 4\n");
    assert_contains(converted_files("two one"), "one cannot be merged");
}

TEST(perf_script_may_have_any_fields) {
    static const char *const headings[] = {
        "shop 71 5.000100: 1000 cpu-clock: ",
        "shop 71 cpu-clock: ",
        "shop 71 [002] U     5.000100: cycles:u: ",
        "tmux: server 71/72 cpu-clock:",
        "shop 71",
        "cpu-clock:",
        "5.000100:",
        "shop 71 2025-01-31 14:30:05.100000 5.1: cpu-clock:",
        "shop 71 5.0: PERF_RECORD_FORK(7:7):(1:1)\nPERF_RECORD_FINISHED_ROUND\nshop 71 5.1: cpu-clock:"};
    static const char *const chains[] = {
        "\t  401020 price (/opt/shop)\n\t  401100 main (/opt/shop)\n",
        "401020 price (/opt/shop)\n401100 main (/opt/shop)\n", "\t  401020 price\n\t  401100 main\n",
        "\t  401020 price+0x4 (inlined)\n  add.c:12\n\t  401100 main+0x9 (/opt/shop+0x1100)\n  shop[1100]\n"};
    for (size_t i = 0; i < COUNT_OF(headings) * COUNT_OF(chains); i++) {
        char text[512];
        const char *heading = headings[i / COUNT_OF(chains)], *chain = chains[i % COUNT_OF(chains)];
        snprintf(text, sizeof text, "%s\n%s\n%s\n%s", heading, chain, heading, chain);
        if (strcmp(converted("", text), "main;price 2\n") != 0)
            fail_msg("%s\ngives %s", text, converted("", text));
    }
    assert_string_equal(converted("", "\n\t  401020 price\n\t  401100 main\n\n"), SHOP);
    assert_string_equal(converted("-t", "            shop    71           401020 price (/opt/shop)\n"),
                        "[shop tid=71];price 1\n");
    assert_string_equal(converted("-t --total", "Thread 1    71       1000 cpu-clock:\n\t10 a (/b)\n"),
                        "[Thread 1 tid=71];a 1000\n");
    assert_string_equal(converted("-t --lines --total", fixture("perf_fields.txt")), WARNING
                        "line 1 is skipped: it is neither a sample nor a frame of perf script\n"
                        "[shop 7 tid=72];main:30;shop.Main.run;shop/Cart.total;shop/Item.price_[i] 1000\n");
}

TEST(perf_script_keeps_names_whole_and_clocks_apart) {
    assert_string_equal(
        converted("", "node 71 5.1: 1000 cpu-clock:\n\t10 RegExp:^total due(\\d+) (/tmp/perf-71.map)\n"
                      "\t20 JS:*price /srv/shop (old)/cart.js:3:9 (/tmp/perf-71.map)\n\t30 JS:~a->b "
                      "(/tmp/perf-71.map)\n"
                      "\t40 Ptr::operator-> (/bin/node)\n"),
        "Ptr::operator->;JS:~a->b;JS:*price /srv/shop (old)/cart.js:3:9;RegExp:^total due(\\d+) 1\n");
    assert_string_equal(
        converted("--cpu", "a 1 5.1: 9 cpu-clock: 10 f (/a)\na 1 5.1: 9 task-clock: 10 f (/a)\n"), "f 1\n");
    assert_contains(converted("-o text", "a 1 5.1: cpu-clock: 10 f (/a)\n"), "--- 1 events");
}

TEST(a_flame_graph_of_async_profiler_gives_its_stacks) {
    static const char page[] = "flame_graph.html";
    assert_string_equal(
        converted("--lock", fixture(page)),
        "[main tid=7];shop/Cart.add_[j] 2\n[main tid=7];shop/Cart.add_[j];it's a\\b 4\n"
        "[main tid=7];shop/Cart.add_[j];shop/Cart.total_[i] 5\n"
        "[main tid=7];shop/Cart.add_[j];shop/Cart.total_[i];vfs_read_[k] 4\n[unknown] 2\nit's a\\b 3\n");
    assert_contains(converted("-o text", fixture(page)), "--- 5 ns");
    assert_contains(converted("", changed(page, "let inverted = false", "let reverse = true")),
                    ";vfs_read_[k];shop/Cart.total_[i];shop/Cart.add_[j] 4\n");
    assert_contains(converted("", changed(page, "inverted = false", "inverted = true")),
                    WARNING "it is drawn from the top down");
    assert_contains(converted("", changed(page, "maxdiff = -1", "maxdiff = 4")),
                    WARNING "it is a comparison");
    assert_contains(converted("", changed(page, "\nsearch();\n</script>\n", "")), "cut off");
    assert_contains(converted("", changed(page, "u(45,4)", "u(45,10)")), "line 22 has a box that is wider");
    assert_contains(converted("", changed(page, "u(45,4)", "u(99,4)")), "line 22 is not a box");
    assert_string_equal(
        converted("", "\tconst levels = Array(3);\n\tfunction f(level, left, width, type, title) {}\n"
                      "f(0,0,1,3,'all')\nf(1,0,1,3,'main')\nf(2,0,1,3,'price',0,0,0)\nsearch();\n"),
        SHOP);
}

TEST(speedscope_is_weighed_in_its_units) {
    static const char file[] = "speedscope.json";
    assert_string_equal(converted("--lines --group-by profile", fixture(file)),
                        "[profile=one];main 2000000\n[profile=one];main;price:12 1750000\n"
                        "[profile=two];main 3000\n[profile=two];main;\"caf\xc3\xa9\" ]} 4000\n");
    assert_contains(converted("", changed(file, "milliseconds", "none")), "main;price 175\n");
    static const char *const damages[][3] = {{"[0, 1], [0]", "[0, 3], [0]", "a frame that it does not have"},
                                             {", 0.25]", "]", "a sample has no weight"},
                                             {"0.25]", "0.25, 1]", "a weight has no sample"},
                                             {"1.5", "-1.5", "negative"},
                                             {"1.5", "\"a\"", "a number is expected"},
                                             {"\"at\": 15", "\"at\": 9", "time runs backwards"},
                                             {"2, \"at\": 15", "0, \"at\": 15", "not the last one open"},
                                             {"\"C\", \"frame\": 0", "\"O\", \"frame\": 0", "still open"},
                                             {"}]}}", "}]}", "cut off"},
                                             {"}]}}", "}]}} {}", "more follows"},
                                             {"[0], ", "[0] ", "a comma is expected"}};
    for (size_t i = 0; i < COUNT_OF(damages); i++)
        assert_contains(converted("", changed(file, damages[i][0], damages[i][1])), damages[i][2]);
}

TEST(a_cpuprofile_has_counts_and_times) {
    static const char file[] = "node.cpuprofile";
    assert_string_equal(converted("", fixture(file)),
                        "(anonymous cart.js:1) 1\n(anonymous cart.js:1);price 2\n(idle) 1\n");
    assert_string_equal(
        converted("--total --lines", fixture(file)),
        "(anonymous cart.js:1):1 1000000\n(anonymous cart.js:1):1;price:5 1000000\n(idle) 1900000\n");
    assert_string_equal(converted("--from 2", fixture(file)), "(idle) 1\n");
    assert_string_equal(converted("", changed(file, "[3, 3, 2, 4]", "[]")),
                        "(anonymous cart.js:1);price 7\n(idle) 1\n");
    assert_contains(converted("", changed(file, "[3, 3,", "[3, 9,")), "a node that it does not have");
    assert_contains(converted("", changed(file, "\"children\": [3]", "\"children\": [3, 1]")), "ring");
    assert_string_equal(
        converted("", "{\"head\":{\"functionName\":\"(root)\",\"id\":1,\"children\":[{\"functionName\":"
                      "\"main\",\"id\":2,"
                      "\"children\":[{\"functionName\":\"price\",\"id\":3}]}]},\"startTime\":5,\"endTime\":6,"
                      "\"samples\":[3],\"timestamps\":[5500000]}"),
        SHOP);
}

TEST(bpftrace_has_the_kernel_on_top_and_an_event_for_each_map) {
    assert_string_equal(converted("", fixture("bpftrace.txt")),
                        WARNING "the map @start has no stacks, and is left out\n"
                                "idle 4\nshop;main;read;entry_SYSCALL_64_after_hwframe_[k];vfs_read_[k] 7\n");
    assert_string_equal(converted("", "@a[\n\t7f10 f+1 (/bin/a)\n]: 1\n@b[\n    0x10\n]: 2\n"),
                        "[@a];f 1\n[@b];0x10 2\n");
    assert_contains(converted("", "@[\n    f+1\n]: 1\n@[\n    g+1\n"),
                    "line 5 is skipped: its entry has no end, and is left out\nf 1\n");
    assert_contains(converted("", "@[shop]: 1\n"), "no map has kstack or ustack");
}

TEST(dtrace_and_bcc_have_their_keys_at_the_root) {
    assert_string_equal(converted("", fixture("dtrace.txt")), "0x401000;Cart::add(int) 12\nshop;main "
                                                              "2\nshop;main;__read;sys_syscall;read 3\n");
    assert_string_equal(
        converted("", "    price\n    --\n    main\n    -                shop (71)\n        1\n"),
        "shop (71);" SHOP);
    assert_contains(converted("", "    a`f\n    1\n\n    a`g\n"),
                    "its stack has no count, and is left out\nf 1\n");
}

TEST(thread_dumps_give_a_sample_for_each_thread) {
    static const char file[] = "thread_dumps.txt";
    assert_string_equal(converted("--wall -t --lines", fixture(file)),
                        "[main tid=4711];shop/Main$$Lambda.0x0000001.run;shop/Cart.total:12 1\n"
                        "[main tid=4711];shop/Main.main:8;sun/nio/ch/Net.accept 1\n"
                        "[pool \"a\" 1 tid=16];java/lang/Thread.run:1583;shop/Cart.add:30 1\n");
    assert_string_equal(converted("--state monitor", fixture(file)),
                        "java/lang/Thread.run;shop/Cart.add 1\n");
    assert_string_equal(converted("--state io --from 5s", fixture(file)),
                        "shop/Main.main;sun/nio/ch/Net.accept 1\n");
    assert_string_equal(
        converted("", "\"worker\" #24 daemon\n   Carrying virtual thread #30\n\tat a.Pool.run(Pool.java:1)\n"
                      "   Mounted virtual thread #30\n\tat a.Task.go(Task.java:2)\n"),
        "a/Pool.run;a/Task.go 1\n");
    assert_string_equal(
        converted("-t", "71\n2025-03-01T10:00:00.5Z\n21\n\n#1 \"main\"\n      java.base/a.B.run(B.java:1)\n\n"
                        "#30 \"\" virtual\n      a.C.go(C.java:2)\n"),
        "[main tid=1];a/B.run 1\n[virtual threads];a/C.go 1\n");
}

static struct bytes saved_as(const char *text, const char *mark, const char *line_end, unsigned width) {
    struct bytes out = {0};
    bytes_add(&out, mark, strlen(mark));
    for (; *text; text++) {
        for (const char *at = *text == '\n' ? line_end : (char[]){*text, '\0'}; *at; at++) {
            const char units[] = {'\0', *at, '\0'};
            bytes_add(&out, units + (*mark != '\xfe'), width);
        }
    }
    return out;
}

TEST(every_text_reads_alike_however_it_was_saved) {
    static const char *const files[] = {"flame_graph.html", "speedscope.json",     "node.cpuprofile",
                                        "bpftrace.txt",     "dtrace.txt",          "thread_dumps.txt",
                                        "perf_fields.txt",  "two_counts.collapsed"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char *text = fixture(files[i]), *expected = strdup(converted("", text));
        text[strlen(text) - 1] = '\0';
        const struct bytes ways[] = {saved_as(text, "", "\r\n", 1), saved_as(text, "\xef\xbb\xbf", "\r", 1),
                                     saved_as(text, "\xff\xfe", "\r\n", 2),
                                     saved_as(text, "\xfe\xff", "\n", 2)};
        for (size_t way = 0; way < COUNT_OF(ways); way++) {
            assert_string_equal(converted_bytes("", ways[way].data, ways[way].size), expected);
            free(ways[way].data);
        }
        free(expected);
    }
    assert_string_equal(converted_bytes("",
                                        "\xff\xfe\x3d\xd8\0\xde \0"
                                        "1\0",
                                        10),
                        "\xf0\x9f\x98\x80 1\n");
}

TEST(a_format_that_is_not_read_is_named) {
    static const char *const files[][2] = {
        {"heap profile: 1: 4096 [1: 4096] @ heap/1\n1: 4096 [1: 4096] @ 0x10\n",
         "legacy format; convert it with: pprof -proto"},
        {"goroutine profile: total 7\n", "pprof -proto"},
        {"PERFILE2", "perf script"},
        {"heap_v2/524288\n", "jeprof --collapsed"},
        {"events: Ir\nfn=main\n16 20\n17 4\n18 1\n", "Callgrind"},
        {"v8-version,12,4\n", "node --cpu-prof"},
        {"\x28\xb5\x2f\xfd", "zstd -dc"},
        {"<?xml version=\"1.0\"?>\n<svg>\n", "SVG"},
        {"--- Execution profile ---\nTotal samples : 3\n", "a text report"},
        {"{\"nodes\": [], \"startTime\": 1, \"sonde_report\": 1}", "a report of sonde's"},
        {"{\"traceEvents\": []}", "Trace Event"},
        {"[{\"ph\": \"B\"},", "Trace Event"},
        {"{\"resourceProfiles\": []}", "OTLP in JSON"},
        {"{\"a\": {\"sonde_report\": 1}}", "JSON, but neither"}};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_contains(converted("", files[i][0]), files[i][1]);
    assert_contains(converted_bytes("", (uint64_t[]){0, 3, 0, 10000, 0}, 40),
                    "a CPU profile in pprof's legacy format");
}

TEST(past_a_limit_each_reader_refuses) {
    const unsigned deep = MAX_STACK_DEPTH + 1;
    assert_contains(converted_repeating("a 1 1.5: cycles:\n", "\t1 f\n", deep, ""), "too deep");
    assert_contains(converted_repeating("@[\n", " f\n", deep, "]: 1"), "too deep");
    assert_contains(converted_repeating("    a`f\n    1\n", "    a`f\n", deep, "    1"), "too deep");
    assert_contains(converted_repeating("#1 \"a\"\n", " a.b(c)\n", deep, ""), "too deep");
    assert_contains(converted_repeating("{\"shared\":{\"frames\":[{\"name\":\"a\"}]},\"profiles\":[{\"type\":"
                                        "\"sampled\",\"weights\":[1],\"samples\":[[0",
                                        ",0", deep, "]]}]}"),
                    "too deep");
    assert_contains(converted_repeating("{\"a\":", "[", MAX_JSON_NESTING, ""), "nested too deeply");
    assert_contains(converted_repeating("{\"profiles\":[],\"shared\":{\"frames\":[{\"name\":\"", "12345678",
                                        MAX_JSON_VALUE_BYTES / 8, "\"}]}}"),
                    "larger than 4 MB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_stray_line_costs_only_itself_and_a_text_of_them_is_refused),
        scratch_test(fractions_keep_their_proportions_also_in_a_merge),
        scratch_test(two_counts_are_a_comparison),
        scratch_test(perf_script_may_have_any_fields),
        scratch_test(perf_script_keeps_names_whole_and_clocks_apart),
        scratch_test(a_flame_graph_of_async_profiler_gives_its_stacks),
        scratch_test(speedscope_is_weighed_in_its_units),
        scratch_test(a_cpuprofile_has_counts_and_times),
        scratch_test(bpftrace_has_the_kernel_on_top_and_an_event_for_each_map),
        scratch_test(dtrace_and_bcc_have_their_keys_at_the_root),
        scratch_test(thread_dumps_give_a_sample_for_each_thread),
        scratch_test(every_text_reads_alike_however_it_was_saved),
        scratch_test(a_format_that_is_not_read_is_named),
        scratch_test(past_a_limit_each_reader_refuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
