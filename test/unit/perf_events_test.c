/* Events as text: what they come to, beside what perf makes of the same text, and what is refused. */
#include "cli/vendor_events.h"
#include "options/options.h"
#include "perf/counter.h"
#include "perf/names.h"
#include "unit/binaries.h"
#include "unit/unit.h"

#include <linux/hw_breakpoint.h>
#include <unistd.h>

static char root[] = "/tmp/sonde-sysfs-XXXXXX";
static struct options options;
static struct error error;
static __typeof__(options.find_vendor_event) find_vendor_event = vendor_event_find;

static bool accepts(const char *events) {
    options_clear(&options);
    options.find_vendor_event = find_vendor_event;
    return options_parse(&options, "start", &error) && options_add_events(&options, events, &error) &&
           options_finish(&options, &error);
}

static const struct perf_spec *parsed(const char *events) {
    if (!accepts(events))
        fail_msg("%s: %s", events, error.text);
    return options.sampling.perf.events;
}

static void check_refused(const char *events, const char *part) {
    if (accepts(events))
        fail_msg("%s was accepted", events);
    assert_contains(error.text, part);
}

/* perf prints the fields that are not 0, and stops at the first event that does not open. */
static void read_perf(const char *text, struct perf_event_attr *all, size_t count) {
    char line[512];
    snprintf(line, sizeof line, "perf %s -vv -e '%s' true 2>&1",
             strstr(text, "period=") ? "record -B -N --no-bpf-event -o /dev/null" : "stat", text);
    FILE *out = popen(line, "r");
    size_t seen = 0;
    memset(all, 0, count * sizeof *all);
    while (fgets(line, sizeof line, out)) {
        seen += starts_with(line, "perf_event_attr:");
        if (!seen || seen > count || !starts_with(line, "  "))
            continue;
        struct perf_event_attr *attributes = &all[seen - 1];
        const uint64_t value = strtoull(line + 35, NULL, 0);
#define FIELD(name, member)                                                                                  \
    if (starts_with(line, "  " name " "))                                                                    \
    attributes->member = value
        FIELD("type", type);
        FIELD("config", config);
        FIELD("{ bp_addr,", config1);
        FIELD("{ bp_len,", config2);
        FIELD("bp_type", bp_type);
        FIELD("{ sample_period,", sample_period);
        FIELD("precise_ip", precise_ip);
        FIELD("exclude_user", exclude_user);
        FIELD("exclude_kernel", exclude_kernel);
        FIELD("exclude_hv", exclude_hv);
    }
    pclose(out);
    if (seen < count)
        fail_msg("perf made nothing of %s", text);
}

static void check_same(const char *ours, const char *perfs) {
    const struct perf_spec *specs = parsed(ours);
    struct perf_event_attr theirs[MAX_PERF_EVENTS];
    read_perf(perfs, theirs, options.sampling.perf.count);
    for (uint32_t i = 0; i < options.sampling.perf.count; i++) {
        struct perf_event_attr own = perf_attributes(&specs[i]);
        own.size = 0;
        own.sample_period = strstr(ours, "period=") ? own.sample_period : 0;
        if (memcmp(&own, &theirs[i], sizeof own) != 0)
            fail_msg("%s: type %u, config %#llx, but perf has %u, %#llx, or another field differs", ours,
                     own.type, own.config, theirs[i].type, theirs[i].config);
    }
}

static void need_perf(void) {
    if (system("perf stat -e page-faults true >/dev/null 2>&1") != 0) {
        print_message("# perf is missing, or may not count here\n");
        skip();
    }
}

static void check_name(const char *name, void *count) {
    if (strcmp(name, "cpu-clock") != 0)
        check_same(name, name);
    ++*(unsigned *)count;
}

TEST(every_name_means_what_it_does_to_perf) {
    need_perf();
    unsigned count = 0;
    perf_each_name(check_name, &count);
    assert_int_equal(count, 19 + 32);
}

TEST(every_form_means_what_it_does_to_perf) {
    need_perf();
    // clang-format off
    static const char *const texts[] = {
        "cs", "faults:u", "cpu-cycles:k", "branches:uk", "cycles:h", "cycles:p", "cycles:upp", "cycles:ppp",
        "l1d-loads", "dTLB-misses", "Data-TLB-write-miss", "L2-speculative-read", "LLC-load-misses:u",
        "r4d2", "r1a8:u", "rc0", "cpu/r1a8/", "cpu/event=0xd2,umask=4/", "cpu/event=0x1d2,edge,inv=1,cmask=255/k",
        "cpu/cache-misses/", "cpu/mem-loads,ldlat=31/pp", "mem-loads", "cpu/config=0x1234,config1=5,config2=6/",
        "cpu/event=0x3c,period=77/u", "fabric/port=0xab/", "software/config=3/", "cs/period=5/k",
        "cycles/period=12345/", "cpu-clock:u", "mem:0x1000", "mem:4096:x", "mem:0x1000:rw", "mem:0x1000/2:w:u",
        "mem:0x1000:r", "{cpu-clock,page-faults}:S", "{task-clock,cs:k,faults}:u", "task-clock,cs,faults:u"};
    // clang-format on
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        check_same(texts[i], texts[i]);
    check_same("software/cpu-clock/", "cpu-clock");
    check_same("cpu/event=0xd2:umask=4/", "cpu/event=0xd2,umask=4/");
}

/* As a line of perf_groups.txt. */
static char *describe_group(const char *text) {
    char events[PERF_TEXT_BYTES], *line;
    snprintf(events, sizeof events, "%s%s", text, strstr(text, "period=") ? "" : ",interval=5000");
    const struct perf_spec *specs = parsed(events);
    size_t size;
    FILE *out = open_memstream(&line, &size);
    fputs(text, out);
    for (uint32_t i = 0; i < options.sampling.perf.count; i++) {
        const struct perf_spec *spec = &specs[perf_kernel_order(&options.sampling.perf, i)];
        const struct perf_event_attr made = perf_attributes(spec);
        fprintf(out, " %u:%llx:%llx:%llu", made.type, made.config, made.config2, made.sample_period);
        assert_int_equal(spec->leader, perf_kernel_order(&options.sampling.perf, 0));
    }
    fputc('\n', out);
    fclose(out);
    return line;
}

TEST(slots_leads_and_ratios_become_masks_and_periods_as_in_a_current_perf) {
    FILE *table = fopen(fixture_path("perf_groups.txt"), "r");
    unsigned count = 0;
    for (char line[512], text[256]; fgets(line, sizeof line, table);) {
        if (*line == '#' || sscanf(line, "%255s", text) != 1)
            continue;
        assert_owned_string(describe_group(text), line);
        count++;
    }
    fclose(table);
    assert_true(count > 10);
    /* perf gives the period to the metric, which the kernel refuses. */
    assert_owned_string(describe_group("{slots,topdown-retiring,cycles}:S"),
                        "{slots,topdown-retiring,cycles}:S 4:400:0:0 0:0:0:5000 4:8000:0:0\n");
    assert_int_equal(parsed("cs,{cycles,topdown-retiring}:S,faults")[3].leader, 2);
    assert_int_equal(options.sampling.perf.events[4].leader, 4);
}

TEST(vendor_names_come_from_libpfm4_and_reach_an_agent_without_it) {
    if (!accepts("MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM") && strstr(error.text, "not installed")) {
        print_message("# libpfm4 is missing\n");
        skip();
    }
    check_refused("MEM_LOAD_L3_HIT_RETIRED:XSNP_HTIM", "did you mean MEM_LOAD_L3_HIT_RETIRED:XSNP_HITM?");
    check_refused("INST_RETIRED:u:ANY_P", "come last");
    assert_int_equal(parsed("skl::INST_RETIRED:ANY_P:u")->code.config[0] & 0xffff, 0xc0);
    assert_true(options.sampling.perf.events[0].exclude_kernel);
    const struct perf_code code = parsed("MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM:pp")->code;
    assert_int_equal(code.type, PERF_TYPE_RAW);
    assert_int_equal(code.config[0], 0x4d2);
    assert_true(options_pass_on_codes(&options, &error));
    struct options agents;
    options_init(&agents);
    for (uint32_t i = 0; i < options.items.count; i++)
        assert_true(options_add(&agents, options.items.items[i], &error));
    assert_true(options_finish(&agents, &error));
    assert_int_equal(agents.sampling.perf.events[0].code.config[0], 0x4d2);
    assert_int_equal(agents.sampling.perf.events[0].precision, 2);
    options_clear(&agents);
    need_perf();
    check_same("MEM_LOAD_L3_HIT_RETIRED:XSNP_HITM:u", "cpu/event=0xd2,umask=4/u");
}

static void check_place(const char *text, const char *path, const char *symbol, uint64_t config1,
                        uint64_t config2) {
    const struct perf_spec *spec = parsed(text);
    assert_string_equal(spec->path, path);
    assert_string_equal(spec->symbol, symbol);
    assert_int_equal(spec->code.config[1], config1);
    assert_int_equal(spec->code.config[2], config2);
}

TEST(breakpoints_probes_and_tracepoints_as_async_profiler_spells_them) {
    check_place("malloc", "", "malloc", 0, 8);
    check_place("read:u", "", "read", 0, 8);
    check_place("os::sleep/period=3/", "", "os::sleep", 0, 8);
    assert_int_equal(options.sampling.perf.events[0].access, HW_BREAKPOINT_X);
    check_place("mem:counter+0x10/8:w", "", "counter", 16, 8);
    check_place("mem:0x1000+8", "", "", 0x1008, 4);
    check_place("uprobe:/usr/lib64/libc-2.17.so+0x114790", "/usr/lib64/libc-2.17.so", "", 0, 0x114790);
    check_place("uretprobe:/lib/libstdc++.so.6:A::b+4/period=2/", "/lib/libstdc++.so.6", "A::b", 0, 4);
    assert_int_equal(options.sampling.perf.events[0].code.type, 4079);
    assert_int_equal(options.sampling.perf.events[0].code.config[0], 1);
    const struct perf_event_attr probe = perf_attributes(parsed("kretprobe:do_sys_open+0x10"));
    assert_int_equal(probe.type, 4078);
    assert_int_equal(probe.config, 1);
    assert_string_equal((const char *)(uintptr_t)probe.kprobe_func, "do_sys_open");
    assert_int_equal(probe.probe_offset, 16);
    assert_int_equal(parsed("kprobe:do_sys_open")->code.config[0], 0);
    assert_int_equal(parsed("trace:321")->code.type, PERF_TYPE_TRACEPOINT);
    assert_int_equal(parsed("trace:321")->code.config[0], 321);
}

TEST(an_error_marks_the_bad_part_and_suggests_a_name) {
    static const char *const cases[][2] = {
        {"cs,page-fualts", "did you mean page-faults?\n  page-fualts\n  ^^^^^^^^^^^"},
        {"{cpu-clock,cache-mises}:S",
         "mean cache-misses?\n  {cpu-clock,cache-mises}:S\n             ^^^^^^^^^^^"},
        {"cycles:uq", "modifier 'q'; use u, k, h, p, P or S\n  cycles:uq\n          ^"},
        {"cpu/evnet=1/", "did you mean event?\n  cpu/evnet=1/\n      ^^^^^"},
        {"cpu/umask=256/", "too large for the term umask\n  cpu/umask=256/\n            ^^^"},
        {"fabirc/port=1/", "did you mean fabric?\n  fabirc/port=1/\n  ^^^^^^"},
        {"mem:0x10:rq", "access 'q'; use r, w, rw or x\n  mem:0x10:rq\n            ^"},
        {"software/cpu-clok/", "did you mean cpu-clock?"},
        {"L1-dcache-load-mises", "did you mean L1-dcache-load-misses?"},
        {"Cycles", "did you mean cycles?"},
        {"cs/perod=5/", "did you mean period?"},
        {"uprob:x", "did you mean uprobe?"},
        {"tool/user_tim/", "did you mean user_time?"},
        {"iTLB-stores", "Unknown event"},
        {"cycles:pppp", "highest precision"},
        {"cs/period=0/", "at least 1"},
        {"cs/period=1x/", "not a number"},
        {"cs/freq=99/", "use period=N"},
        {"cpu/event=1", "closing slash"},
        {"{cs,faults", "closing brace"},
        {"{cs,}", "1 to 255 characters"},
        {"{cpu,cs}", "use cpu-clock"},
        {"cycles/ratio-to-prev=0.5/", "needs an event before it in a group"},
        {"instructions,cycles/ratio-to-prev=0.5/", "needs an event before it in a group"},
        {"{cycles/ratio-to-prev=0.5/,instructions}", "needs an event before it in a group"},
        {"{cs,cycles/ratio-to-prev=0.5/}", "two events of one PMU"},
        {"{cycles,cs/ratio-to-prev=0.5/}", "auto counter reload"},
        {"fabric/acr_mask=1/", "auto counter reload"},
        {"{cycles,instructions/ratio-to-prev=0.5/}:S", "does not go with :S"},
        {"{r1,r2/ratio-to-prev=2/,r3/ratio-to-prev=2/}", "only one ratio-to-prev or acr_mask"},
        {"{r1,r2/ratio-to-prev=0/}", "above 0"},
        {"{r1,r2/ratio-to-prev=1.5.2/}", "above 0"},
        {"{r1/period=5/,r2/ratio-to-prev=0.1/}", "period below 1"},
        {"topdown-retiring", "{cycles,topdown-retiring}:S"},
        {"{slots,topdown-retiring}:S", "cannot be sampled"},
        {"{cycles,slots,topdown-retiring}", "cannot be sampled"},
        {"{r1,r2,r3,r4,r5,r6,r7,topdown-retiring}:S", "needs slots too"},
        {"mem:0x10/3", "1, 2, 4 or 8"},
        {"mem:0x10:wx", "Use r, w, rw or x"},
        {"uprobe:/bin/true", "Add a place"},
        {"cs,cs", "Duplicate event argument"},
        {"cs/name=cpu/", "belongs to another event"},
        {"task-clock/period=5/", "in nanoseconds"},
        {"r1,r2,r3,r4,r5,r6,r7,r8,r9", "at most 8"},
        {"cs,regs=zz", "Unknown register 'zz'"},
        {"wall,regs=sp", "Only CPU samples and perf events have registers"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_refused(cases[i][0], cases[i][1]);
}

TEST(tool_events_are_counted_and_never_sampled) {
    parsed("cpu,duration_time,tool/system_time/");
    assert_int_equal(options.sampling.perf.tools, 1 << TOOL_DURATION | 1 << TOOL_SYSTEM_TIME);
    parsed("{cs,user_time}:S");
    assert_int_equal(options.sampling.perf.count, 1);
    static const char *const texts[] = {"duration_time",           "tool/user_time/",
                                        "cpu,user_time/period=5/", "cpu,tool/system_time,period=5/",
                                        "cpu,duration_time:p",     "{duration_time,cs}:S"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        check_refused(texts[i], "cannot be sampled");
}

TEST(the_interval_is_a_time_if_there_is_a_clock_and_otherwise_a_count) {
    assert_int_equal(parsed("cs,interval=7")->period, 7);
    assert_int_equal(options.sampling.engine, ENGINE_NONE);
    assert_int_equal(parsed("cs/period=3/,interval=7")->period, 3);
    assert_int_equal(parsed("cpu,cs,interval=1ms")->period, 1);
    assert_int_equal(parsed("cs,wall,interval=7")->period, 7);
    assert_int_equal(options.sampling.events[EVENT_WALL].interval, 50 * MILLISECOND);
    const struct perf_spec *group = parsed("{cpu-clock,faults,cpu-clock}:S,interval=2ms");
    assert_int_equal(group[0].period, 2 * MILLISECOND);
    assert_int_equal(group[1].period + group[2].period, 0);
    assert_string_equal(group[2].name, "cpu-clock#2");
}

TEST(an_option_string_keeps_the_commas_of_events) {
    options_clear(&options);
    assert_true(options_parse(&options,
                              "start,event=cpu/event=1,umask=2/u,{cs,faults}:S,malloc,event=uprobe:/a/b+1,"
                              "file=/tmp/a=b/c,migrations",
                              &error));
    assert_true(options_finish(&options, &error));
    assert_int_equal(options.sampling.perf.count, 5); /* a bare word is an unknown option, as it always was */
    assert_string_equal(options.file, "/tmp/a=b/c");
}

TEST(no_text_crashes_the_parser) {
    static const char *const seeds[] = {
        "{cpu/event=0x1d2,umask=4/pp,cs/period=5,name=x/k}:Su,tool/user_time/",
        "mem:a::b+0x10/8:rw:u,uretprobe:/a/b:c+1/period=2/,sched:x:k,trace:1"};
    static const char marks[] = "{}/:,=+";
    uint64_t seed = 6;
    find_vendor_event = NULL; /* its search for advice is slow */
    unsigned accepted = 0;
    for (unsigned round = 0; round < 1000; round++) {
        char *text = strdup(seeds[round % 2]);
        const uint32_t size = (uint32_t)strlen(text);
        text[seeded_below(&seed, size)] = marks[seeded_below(&seed, sizeof marks)];
        if (round % 3 == 0)
            corrupt(text, size, &seed);
        char *exact = strdup(text);
        accepted += accepts(exact);
        free(exact);
        free(text);
    }
    assert_in_range(accepted, 20, 980);
}

int main(void) {
    if (!mkdtemp(root) || setenv("SYSFS_PATH", root, 1) != 0 || system(fixture_path("sysfs.sh")) != 0)
        return 1;
    setenv("LIBPFM_FORCE_PMU", "skl", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_name_means_what_it_does_to_perf),
        cmocka_unit_test(every_form_means_what_it_does_to_perf),
        cmocka_unit_test(slots_leads_and_ratios_become_masks_and_periods_as_in_a_current_perf),
        cmocka_unit_test(vendor_names_come_from_libpfm4_and_reach_an_agent_without_it),
        cmocka_unit_test(breakpoints_probes_and_tracepoints_as_async_profiler_spells_them),
        cmocka_unit_test(an_error_marks_the_bad_part_and_suggests_a_name),
        cmocka_unit_test(tool_events_are_counted_and_never_sampled),
        cmocka_unit_test(the_interval_is_a_time_if_there_is_a_clock_and_otherwise_a_count),
        cmocka_unit_test(an_option_string_keeps_the_commas_of_events),
        cmocka_unit_test(no_text_crashes_the_parser),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    options_clear(&options);
    return system("rm -r \"$SYSFS_PATH\"") != 0 || failed;
}
