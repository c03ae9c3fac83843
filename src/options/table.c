#include "options/table.h"

#include "base/text.h"
#include "options/setters.h"

#include <stdio.h>
#include <string.h>

#define AT(member) offsetof(struct options, member)

const char *const option_group_titles[GROUP_COUNT] = {
    [GROUP_ACTION] = "Actions",
    [GROUP_SAMPLING] = "Sampling",
    [GROUP_FORMAT] = "Formats, for -o",
    [GROUP_OUTPUT] = "Output",
    [GROUP_PUSH] = "Pushing to a server, from the CLI",
    [GROUP_LOG] = "Messages",
    [GROUP_OBSOLETE] = "Accepted as async-profiler does, with a warning that they have no effect",
};

#define FORMAT_OPTION(id, name, extensions, writer, detail, compares, help)                                  \
    {GROUP_FORMAT, name, NULL, NULL, set_format, FORMAT_##id, help},

// clang-format off
const struct option option_table[] = {
    {GROUP_ACTION, "collect", NULL, NULL, set_action, ACTION_COLLECT, "Profile for -d seconds and write the result (the CLI's default)"},
    {GROUP_ACTION, "start", NULL, NULL, set_action, ACTION_START, "Clear the data, start profiling and return"},
    {GROUP_ACTION, "resume", NULL, NULL, set_action, ACTION_RESUME, "Start profiling and keep the earlier data"},
    {GROUP_ACTION, "stop", NULL, NULL, set_action, ACTION_STOP, "Stop profiling and write the result"},
    {GROUP_ACTION, "dump", NULL, NULL, set_action, ACTION_DUMP, "Write the result so far, without stopping"},
    {GROUP_ACTION, "status", NULL, NULL, set_action, ACTION_STATUS, "Say whether a run is active"},
    {GROUP_ACTION, "metrics", NULL, NULL, set_action, ACTION_METRICS, "Print the profiler's own counters"},
    {GROUP_ACTION, "list", NULL, NULL, set_action, ACTION_LIST, "List the events that work in the target"},
    {GROUP_ACTION, "check", NULL, NULL, set_action, ACTION_CHECK, "Answer OK if the event can be used"},
    {GROUP_ACTION, "version", NULL, NULL, set_action, ACTION_VERSION, "Print the async-profiler version whose interface the agent has"},

    {GROUP_SAMPLING, "event", "-e --event", "EVENT", set_event, 0, "cpu (default: perf events, or else ctimer), cpu-clock (perf events only), ctimer, itimer, wall, alloc, lock, nativelock, nativemem, rss, calls of a Java method, such as java.util.HashMap.put, or perf's events, such as cs,page-faults"},
    {GROUP_SAMPLING, "cpu", NULL, NULL, set_event, 0, "Short for event=cpu"},
    {GROUP_SAMPLING, "interval", "-i --interval", "TIME", set_interval, AT(sampling.interval), "Time between samples, in ns or with a unit: us, ms, s (10ms; for -e wall, 50ms). With no clock, a count of events"},
    {GROUP_SAMPLING, "wall", "--wall", "[TIME]", set_event_interval, 0, "Also sample every thread this often, running or not (50ms)"},
    {GROUP_SAMPLING, "alloc", "--alloc", "[BYTES]", set_event_interval, 0, "Also sample allocations, once per this many bytes on average (512k)"},
    {GROUP_SAMPLING, "live", "--live", NULL, set_switch, AT(sampling.events[EVENT_LIVE].is_wanted), "Of the allocations, Java or native, show those that are still held"},
    {GROUP_SAMPLING, "tlab", "--tlab", NULL, set_switch, AT(sampling.by_tlab), "Sample allocations as TLABs are handed out, as on JDK 8, without JVMTI"},
    {GROUP_SAMPLING, "recompile", "--recompile", NULL, set_switch, AT(sampling.recompile), "First have hot methods compiled again, so that inlined ones show exactly after a late attach"},
    {GROUP_SAMPLING, "lock", "--lock", "[TIME]", set_event_interval, 0, "Also time waits for locks; shorter ones than this are sampled (10us; 0 for all)"},
    {GROUP_SAMPLING, "nativelock", "--nativelock", "[TIME]", set_event_interval, 0, "Also time waits for pthread mutexes and read-write locks (10us)"},
    {GROUP_SAMPLING, "nativemem", "--nativemem", "[BYTES]", set_event_interval, 0, "Also sample calls of malloc, once per this many bytes on average (every call)"},
    {GROUP_SAMPLING, "nofree", "--nofree", NULL, set_switch, AT(sampling.without_frees), "In JFR, leave out the frees of native blocks"},
    {GROUP_SAMPLING, "trace", "--trace", "METHOD[:TIME]", add_traced_method, 0, "Also time the calls of pkg.Class.method, and record those that take this long (all); may be repeated"},
    {GROUP_SAMPLING, "all", "--all", NULL, set_switch, AT(sampling.everything), "cpu, wall, alloc, live, lock, nativelock and nativemem together"},
    {GROUP_SAMPLING, "ttsp", "--ttsp", NULL, set_switch, AT(sampling.windows.is_ttsp), "Sample only while a safepoint waits for threads, and name the last to arrive"},
    {GROUP_SAMPLING, "begin", "--begin", "FUNCTION", set_function, AT(sampling.windows.begin), "Sample only from each call of this native function on"},
    {GROUP_SAMPLING, "end", "--end", "FUNCTION", set_function, AT(sampling.windows.end), "Stop sampling at each call of this native function"},
    {GROUP_SAMPLING, "nostop", "--nostop", NULL, set_switch, AT(sampling.windows.nostop), "Sample all the time, and only mark the windows of --begin or --ttsp"},
    {GROUP_SAMPLING, "proc", "--proc", "[TIME]", set_process_interval, 0, "In JFR, list the machine's busy and large processes this often (30s)"},
    {GROUP_SAMPLING, "jfrsync", "--jfrsync", "[CONFIG]", set_jdk_recording, 0, "Add the JDK's own recording to a JFR file: default, profile, a .jfc file, or +jdk.A+jdk.B"},
    {GROUP_SAMPLING, "filter", "--filter", "[IDS]", set_filter, 0, "Sample only these thread ids, such as 120-127,132 (the agent takes ; for the comma)"},
    {GROUP_SAMPLING, "threadname", "--thread-name", "PATTERN", add_thread_name, 0, "Sample only threads with this name, or those ids; * may be first or last"},
    {GROUP_SAMPLING, "threads", "-t --threads", NULL, set_switch, AT(report.threads), "Show each thread as a root frame"},
    {GROUP_SAMPLING, "pools", "--pools", NULL, set_pools, 0, "Show each pool of threads, such as worker-*, as a root frame, and join processes with the same name"},
    {GROUP_SAMPLING, "jstackdepth", "-j --jstackdepth", "N[/M]", set_depth, 0, "Cut stacks deeper than N frames to the top M (2048)"},
    {GROUP_SAMPLING, "cstack", "--cstack --call-graph", "MODE", set_cstack, 0, "Native frames: vm or dwarf (by CFI; default), vmx (with mixed), fp, unwind (by libunwind) or no"},
    {GROUP_SAMPLING, "features", "-F --features", "LIST", set_features, 0, "mixed (all the JVM's own frames), vtable (receivers' classes), comptask (methods being compiled), pcaddr (addresses), stats (the cost of walks)"},
    {GROUP_SAMPLING, "memlimit", "--memlimit", "BYTES", set_memory_limit, 0, "Ceiling for stored stacks, and for followed native blocks, with a unit: k, m, g (256m; at most 2g)"},
    {GROUP_SAMPLING, "timeout", "--timeout", "WHEN", set_when, AT(timeout), "Stop and write the file after 30s, 5m, 1h, 1d, or at hh:mm:ss"},
    {GROUP_SAMPLING, "loop", "--loop", "WHEN", set_when, AT(loop), "Write the file and begin a new profile that often"},
    {GROUP_SAMPLING, "keep", "--keep", "TIME", set_window, 0, "Hold only the latest 30s, 5m or 1h, for dump to save"},
    {GROUP_SAMPLING, "dumpwhen", "--dump-when", "CONDITIONS", set_dump_conditions, 0, "Save the window to a new file at cpu:80%, rss:90%, rss:2g, pause:200ms or call:1s (the agent takes ; for a comma)"},
    {GROUP_SAMPLING, "ratelimit", "--ratelimit", "LIMITS", set_rate_limits, 0, "Keep at most this many samples a second, such as cpu:1000,alloc:200 (the agent takes ; for the comma)"},
    {GROUP_SAMPLING, "alluser", "--all-user", NULL, set_switch, AT(sampling.user_only), "Leave out time in the kernel"},
    {GROUP_SAMPLING, "allkernel", "--all-kernel", NULL, set_switch, AT(sampling.kernel_only), "Leave out time outside the kernel"},
    {GROUP_SAMPLING, "regs", "--regs", "LIST", set_registers, 0, "Keep these registers with each sample, such as di,si (the agent takes ; for the comma)"},
    {GROUP_SAMPLING, "fdtransfer", "--fdtransfer", NULL, set_fdtransfer, 0, "Open perf events for a target that lacks the permission (the agent takes fdtransfer=SOCKET)"},
    {GROUP_SAMPLING, "eventcode", NULL, "TYPE:CONFIG:CONFIG1:CONFIG2:NAME", check_event_code, 0, "What an event's name means; the CLI adds this for tracepoints and vendor names"},
    {GROUP_SAMPLING, "sched", "--sched", NULL, set_switch, AT(sampling.by_policy), "Show the scheduling policy as a root frame"},
    {GROUP_SAMPLING, "record-cpu", "--record-cpu", NULL, set_switch, AT(sampling.by_cpu), "Show the processor as a root frame"},
    {GROUP_SAMPLING, "target-cpu", "--target-cpu", "N", set_target_cpu, 0, "Keep only the samples taken on this processor"},
    {GROUP_SAMPLING, "signal", "--signal", "N[/M]", set_signal, 0, "The signal for CPU samples (SIGTRAP with perf events, else SIGPROF) and for wall (SIGVTALRM)"},

    EACH_FORMAT(FORMAT_OPTION)
    {GROUP_FORMAT, "html", NULL, NULL, set_format, FORMAT_FLAMEGRAPH, "The same as flamegraph"},
    {GROUP_FORMAT, "pb.gz", NULL, NULL, set_format, FORMAT_PPROF, "pprof, compressed"},
    {GROUP_FORMAT, "traces", NULL, "[N]", set_text_format, AT(report.top_stacks), "Text: the N hottest stacks"},
    {GROUP_FORMAT, "flat", NULL, "[N]", set_text_format, AT(report.top_methods), "Text: the N hottest methods"},
    {GROUP_FORMAT, "summary", NULL, NULL, set_format, FORMAT_TEXT, "Text: the heading, which traces and flat also have"},

    {GROUP_OUTPUT, "file", "-f --file", "PATH", set_text, AT(file), "Where to write; may hold %p, %t, %n, %n{MAX} and %{ENV}"},
    {GROUP_OUTPUT, "total", "--total", NULL, set_switch, AT(report.total), "Count nanoseconds or bytes"},
    {GROUP_OUTPUT, "samples", "--samples", NULL, set_samples, 0, "Count samples, which is the default except for rss and nativemem with live"},
    {GROUP_OUTPUT, "minage", "--minage", "TIME", set_min_age, 0, "Of the memory that is still held, keep only what is at least 30s, 5m or 1h old"},
    {GROUP_OUTPUT, "latency", "--latency", "TIME", set_latency, 0, "Keep only what happened in traced calls and spans that took at least this many ms, or 500us or 2s"},
    {GROUP_OUTPUT, "tag", "--tag", "NAME", set_text, AT(report.tag), "Keep only what happened in traced calls and spans with this name"},
    {GROUP_OUTPUT, "include", "-I --include", "PATTERN", add_pattern, AT(report.include), "Keep only stacks with this frame, thread or KEY=VALUE label; * may be first or last"},
    {GROUP_OUTPUT, "exclude", "-X --exclude", "PATTERN", add_pattern, AT(report.exclude), "Drop such stacks"},
    {GROUP_OUTPUT, "state", "--state", "LIST", set_states, 0, "Keep the wall samples in these states: running, sleep, park, monitor, wait, io, pause, other; off is all but running"},
    {GROUP_OUTPUT, "labels", "--labels", NULL, set_switch, AT(report.all_labels), "Show each of the application's labels as a root frame"},
    {GROUP_OUTPUT, "group", "--group-by", "KEY", set_text, AT(report.group_key), "Show the label with this key as a root frame"},
    {GROUP_OUTPUT, "holders", "--holders", NULL, set_switch, AT(report.holders), "Put lock samples under the thread that held the lock"},
    {GROUP_OUTPUT, "lines", "--lines", NULL, set_switch, AT(report.style.lines), "Add line numbers, and inlined native functions"},
    {GROUP_OUTPUT, "method", "--method", "REGEX", set_text, AT(report.method), "Report the callers, callees and lines of the hottest method that matches"},
    {GROUP_OUTPUT, "source", "--source", "PATH", add_pattern, AT(report.sources), "Show the hot lines' code from this folder or source jar, in a page or with --method; may be repeated. CLI only"},
    {GROUP_OUTPUT, "simple", "-s --simple", NULL, set_switch, AT(report.style.simple), "Leave out packages"},
    {GROUP_OUTPUT, "dot", "--dot", NULL, set_switch, AT(report.style.dotted), "Write packages with dots"},
    {GROUP_OUTPUT, "norm", "-n --norm", NULL, set_switch, AT(report.style.normalised), "Leave out the numbers that end the names of hidden classes"},
    {GROUP_OUTPUT, "sig", "-g --sig", NULL, set_switch, AT(report.style.signatures), "Add signatures"},
    {GROUP_OUTPUT, "ann", "-a --ann", NULL, set_switch, AT(report.style.annotated), "Mark Java frames: _[0] interpreted, _[1] C1, _[j] C2, _[i] inlined"},
    {GROUP_OUTPUT, "lib", "-l --lib", NULL, set_switch, AT(report.style.libraries), "Put the library before a native name"},
    {GROUP_OUTPUT, "title", "--title", "TEXT", set_text, AT(report.title), "The page's title"},
    {GROUP_OUTPUT, "minwidth", "--minwidth", "PERCENT", set_min_width, 0, "Hide narrower frames on the page"},
    {GROUP_OUTPUT, "reverse", "--reverse", NULL, set_switch, AT(report.reverse), "Open the page with stacks merged from their leaves, drawn downwards"},
    {GROUP_OUTPUT, "inverted", "--inverted", NULL, set_switch, AT(report.inverted), "Open the page the other way up"},
    {GROUP_OUTPUT, "nobatch", "--nobatch", NULL, set_switch, AT(report.unbatched), "In JFR, write each wall sample as a jdk.ExecutionSample, which every viewer shows"},
    {GROUP_OUTPUT, "jfropts", "--jfropts", "MASK", set_jfr_options, 0, "In JFR, leave out information on the system (1), properties (2), libraries (4), CPU load (8), the heap (16)"},
    {GROUP_OUTPUT, "chunksize", "--chunksize", "BYTES", set_chunk_size, 0, "Begin a new chunk of a growing JFR file at this size (100m; 0 for never)"},
    {GROUP_OUTPUT, "chunktime", "--chunktime", "TIME", set_chunk_time, 0, "Begin a new chunk after this long (1h)"},
    {GROUP_OUTPUT, "clock", "--clock", "SOURCE", set_clock, 0, "monotonic makes JFR's ticks those of System.nanoTime(); with tsc (default) they count from 1970"},

    {GROUP_PUSH, "push", "--push", "URL", set_push, 0, "Send profiles to Pyroscope (ends in /ingest) or by OTLP (/v1development/profiles), until -d or Ctrl-C"},
    {GROUP_PUSH, "period", "--period", "TIME", set_when, AT(push.period), "Send a profile this often (10s)"},
    {GROUP_PUSH, "label", "--label", "KEY=VALUE", add_pattern, AT(push.labels), "Label what is sent; service_name names the application"},

    {GROUP_LOG, "loglevel", "-L --log", "LEVEL", set_log_level, 0, "trace, debug, info (default), warn, error or none"},
    {GROUP_LOG, "log", NULL, "PATH", set_text, AT(log), "Where the agent's messages go: a file, stdout (default) or stderr"},
    {GROUP_LOG, "quiet", NULL, NULL, set_switch, AT(quiet), "Do not answer start and stop"},

    {GROUP_OBSOLETE, "width", "--width", "N", NULL, 0, "the page fits its window"},
    {GROUP_OBSOLETE, "height", "--height", "N", NULL, 0, "the page fits its window"},
    {GROUP_OBSOLETE, "mcache", NULL, "[AGE]", NULL, 0, "names are copied when they are sampled"},
};
// clang-format on

const size_t option_count = COUNT_OF(option_table);

const struct option *option_named(const char *item) {
    const size_t size = strcspn(item, "=");
    for (const struct option *option = option_table; option < option_table + option_count; option++)
        if (strlen(option->name) == size && strncasecmp(option->name, item, size) == 0)
            return option;
    return NULL;
}

const struct option *option_with_flag(const char *flag) {
    for (const struct option *option = option_table; option < option_table + option_count; option++)
        if (option->flags && list_has_word(option->flags, flag))
            return option;
    return NULL;
}

struct value_spelling option_value_spelling(const struct option *option, bool after_flag) {
    struct value_spelling spelling = {""};
    if (!option->value)
        return spelling;
    const bool optional = *option->value == '[';
    const char *name = option->value + optional, *sign = optional ? "[=" : "=";
    snprintf(spelling.text, sizeof spelling.text, "%s%.*s", after_flag ? " " : sign,
             (int)strlen(name) - (optional && after_flag), name);
    return spelling;
}
