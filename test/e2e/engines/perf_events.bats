#!/usr/bin/env bats
# Perf's events, on programs that cause a known number of them.
# shellcheck disable=SC2154 # bats and the helpers set these variables

load ../native
load ../control
load ../formats

# counted EVENTS [FLAGS...] -- JOBS...: the totals, of a launched program.
counted() {
    need_kernel
    local flags=()
    while [[ $1 != -- ]]; do flags+=("$1") && shift; done
    timeout -s KILL 60 "${WRAPPER[@]}" "$SONDE" --total -f out.collapsed -e "${flags[@]}" -- "$NATIVE/eventful" "${@:2}" \
        >target.out 2>out.txt 3>&- || fail "sonde exited with $?: $(<out.txt)"
    sed -i -E 's/\[eventful pid=[0-9]+\];//' out.collapsed
}

need_kernel() {
    ((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) <= 1)) || skip "perf events may not watch the kernel"
}

need_x86() {
    [[ $(uname -m) == x86_64 ]] || skip "breakpoints and these registers are those of x86-64"
}

with_tracefs() {
    unshare --mount mount -t tracefs nodev /sys/kernel/tracing || skip "tracefs cannot be mounted here"
    # shellcheck disable=SC2016 # for the inner shell
    run_under unshare --mount sh -c 'mount -t tracefs nodev /sys/kernel/tracing && exec "$@"' -
}

expect_count() {
    expect_equal "$(samples out.collapsed "$1")" "$2"
}

@test "each of several events has its own exact count, and no sleep is cut short" {
    counted cpu-clock,cs,page-faults -i 1ms -- faults=1000 sleeps=300 burn=100
    expect_count '^\[page-faults\].*;touch_pages ' 1000
    expect_near 3 "$(samples out.collapsed '^\[cs\].*;do_sleeps;.*schedule_\[k\]')" "$(fact switches)" "the switches"
    expect_fact interrupted 0
    expect_near 10 "$(samples out.collapsed '^\[cpu\].*;do_burn')" "$(fact burn)" "the CPU time"
    expect_text out.txt "^page-faults: [0-9]+ samples .*, for $(samples out.collapsed '^\[page-faults\]') events$"
}

@test "with a period, what short threads leave over is still in the total" {
    counted page-faults/period=100/ -- threads=20 faults=150
    expect_between 3000 "$(samples out.collapsed)" 4000 "the faults"
    expect_between 2000 "$(samples out.collapsed 'touch_pages ')" 2200 "the faults in each thread's one real period"
    expect_stack out.collapsed '^\[not_sampled\] '
}

@test "more events in one system call than a ring holds are all under that call" {
    counted page-faults -- populate=2000
    expect_between 2000 "$(samples out.collapsed ';do_populate;')" 2005 "the faults"
}

@test "a leader's samples carry its group's counts, and two copies agree" {
    counted '{cpu-clock,page-faults,page-faults,cpu-clock}:S' -i 200us -- burn=50 faults=20000 burn=50
    expect_near 5 "$(samples out.collapsed '^\[page-faults\].*touch_pages')" 20000 "the faults"
    expect_between 0 "$(samples out.collapsed '^\[page-faults\].*do_burn')" 1000 "the faults under other stacks"
    expect_near 0.02 "$(samples out.collapsed '^\[page-faults#2\].*touch_pages')" \
        "$(samples out.collapsed '^\[page-faults\].*touch_pages')" "the copy of the faults"
    expect_near 3 "$(samples out.collapsed '^\[cpu-clock#2\]')" "$(samples out.collapsed '^\[cpu-clock\]')" "the copy"
}

expect_arguments() {
    local second
    for second in 0 1 2; do expect_count "^\[di=0x2a\];\[si=0x$second\];.*;do_calls;known_function " 1; done
    expect_count . 3
}

@test "--regs reads back a function's arguments at a breakpoint" {
    need_x86
    counted known_function --regs di,si -- calls=3
    expect_arguments
}

@test "--regs keeps a register with CPU samples, and caps its values" {
    need_x86
    counted cpu -i 1ms --regs sp -- burn=50
    expect_share 100 do_burn '^\[sp=0x7[0-9a-f]{11}\];'
    counted known_function --regs si -- calls=1500
    expect_count '^\[si=\[other\]\]' $((1500 - 1024))
}

@test "a uprobe does the same, and leaves nothing in the kernel" {
    need_x86
    need_root
    [[ -d /sys/bus/event_source/devices/uprobe ]] || skip "this kernel has no uprobes"
    counted "uprobe:$NATIVE/eventful:known_function" --regs di,si -- calls=3
    expect_arguments
    counted uretprobe:known_function --regs ax -- calls=3
    expect_count '^\[ax=0x54\];.*;do_calls' 1
    with_tracefs
    run -1 "${WRAPPER[@]}" grep eventful /sys/kernel/tracing/uprobe_events
}

@test "a watchpoint counts writes, or reads too, by name or by address" {
    need_x86
    counted mem:watched_word:w,mem:watched_word/8:rw -- writes=100
    expect_count '^\[mem:watched_word:w\];.*;do_writes ' 100
    expect_count '^\[mem:watched_word/8:rw\];.*;do_writes ' 200
    start_cued "$NATIVE/eventful" cued writes=100
    from_outside -i 1 -e "mem:$(fact word):rw"
    expect_count ';do_writes ' 200
}

# Some processors never take a timer's interrupt on the stub's one jump.
@test "a sample in the PLT has the stub's name and its callers" {
    need_x86
    start_cued "$NATIVE/eventful" cued mallocs=100
    local base stub
    base=$(head -n 1 "/proc/$PID/maps" | cut -d - -f 1)
    stub=$(objdump -d "$NATIVE/eventful" | sed -nE 's/^0*([0-9a-f]+) <malloc@plt>:/\1/p')
    from_outside -i 1 -e "$(printf 'mem:%#x:x' $((16#$base + 16#$stub)))"
    expect_count '^_start;.*;main;(.*;)?do_mallocs;malloc@plt ' 100
}

@test "breakpoints on malloc, and on what our handler calls, count only the program's calls" {
    need_x86
    counted cpu,malloc,memcpy,sched_getcpu -i 1ms -- mallocs=2000 burn=50
    expect_count '^\[malloc\];.*;do_mallocs;malloc ' 2000
    expect_count '^\[sched_getcpu\]|^\[memcpy\];(.*;do_mallocs|\[not_sampled)' 0
    expect_no_stack out.txt 'seemed to cause'
    expect_no_stack out.collapsed '^\[(malloc|memcpy|sched_getcpu)\].*read_journal'
}

@test "events where signals are blocked are counted, and not under a wrong stack" {
    need_x86
    counted known_function -- blocked=10
    expect_count '^\[not_sampled\] ' 10
    expect_count . 10
}

@test "a tracepoint is counted by name and by number, and a wrong name gets the nearest" {
    with_tracefs
    local id
    id=$("${WRAPPER[@]}" cat /sys/kernel/tracing/events/syscalls/sys_enter_getppid/id) || skip "no tracepoints of system calls"
    counted "syscalls:sys_enter_getppid,trace:$id" -- syscalls=500
    expect_count '^\[syscalls:sys_enter_getppid\];.*;do_syscalls;' 500
    expect_count "^\[trace:$id\];.*;do_syscalls;" 500
    expect_failure 'did you mean sched_switch\?' "${WRAPPER[@]}" "$SONDE" -e sched:sched_swich -- true
}

@test "a tracepoint that every signal causes is slowed, and the program goes on" {
    with_tracefs
    counted raw_syscalls:sys_enter -- syscalls=100000
    expect_near 5 "$(samples out.collapsed do_syscalls)" 100000 "the calls"
    expect_text out.txt 'seemed to cause raw_syscalls:sys_enter itself'
    counted cpu,signal:signal_deliver -- burn=30
    expect_text out.txt 'seemed to cause signal:signal_deliver itself'
}

@test "more threads than descriptors all have their events" {
    run_under prlimit --nofile=64:64
    counted '{page-faults,minor-faults}:S' -- threads=100 faults=20
    expect_count '^\[page-faults\].*touch_pages ' 2000
    expect_near 10 "$(samples out.collapsed '^\[minor-faults\].*touch_pages ')" 2000 "the member's count"
}

@test "without privileges, faults in user code are counted, and the summary says what is not" {
    need_x86
    (($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "kernel.perf_event_paranoid is not 2"
    drop_privileges
    launched -i 1 -e page-faults,known_function -- "$NATIVE/eventful" faults=100 populate=100 calls=5
    expect_count ';touch_pages ' 100
    expect_count ';do_populate;read' 0
    expect_count '^\[known_function\]' 5
    expect_text out.txt 'what happens in it is not counted'
}

@test "the processes that a launched shell forks have their events too" {
    need_kernel
    # shellcheck disable=SC2016 # for the inner shell
    launched -i 1 -e page-faults,cs -- bash -c '(:); "$0" faults=100 & "$0" faults=200; wait' "$NATIVE/eventful"
    expect_count '^\[page-faults\].*;touch_pages ' 300
}

@test "tool events are counts in the summary" {
    counted cpu,duration_time,tool/user_time/,system_time -- burn=200 sleeps=500
    tool() { sed -nE "s/^$1: ([0-9]+) ns$/\1/p" out.txt; }
    expect_estimate "$(fact burn)" "$(tool user_time) + $(tool system_time)" "$(fact burn) + 1e8" "the CPU time"
    expect_between "$(tool system_time)" "$(tool user_time)" 1e9 "the user time"
    expect_between "$(fact burn) + 1e8" "$(tool duration_time)" 6e10 "the duration"
    refused 'cannot be sampled' -e duration_time -- true
}

@test "from outside: several events, a breakpoint by name with --regs, and a tool event" {
    need_x86
    need_kernel
    start_cued "$NATIVE/eventful" cued threads=2 calls=3 faults=100 mallocs=20 burn=50
    "$SONDE" check -e known_function "$PID"
    from_outside --total -e cpu,page-faults,known_function,malloc,user_time --regs si
    expect_count '^\[page-faults\].*;touch_pages ' 200
    expect_count '^\[known_function\];\[si=0x2\];.*;do_calls;known_function ' 2
    expect_count '^\[malloc\].*;do_mallocs;' 40
    expect_near 15 "$(samples out.collapsed '^\[cpu\].*do_burn')" 1e8 "the CPU time"
    expect_text out.txt '^user_time: [0-9]+ ns'
}

@test "from outside: a group, list, and what is refused" {
    need_kernel
    start_cued "$NATIVE/eventful" cued threads=2 faults=10000 burn=20
    sonde list "$PID"
    expect_match "$output" $'\n  page-faults\n'
    [[ $output != *alloc* ]]
    refused 'did you mean known_function' -e known_functoin "$PID"
    [[ ! -d /sys/bus/event_source/devices/uprobe ]] || refused 'only inside a process' -e uprobe:malloc "$PID"
    from_outside --total -e '{cpu-clock,page-faults}:S' -i 200us || {
        expect_text out.txt 'only on Linux 6.12'
        skip "this kernel cannot count a group from outside"
    }
    expect_near 10 "$(samples out.collapsed '^\[page-faults\].*touch_pages')" 20000 "the faults"
}

@test "in a JVM, malloc and cs at period 1 have Java stacks, in every format" {
    need_x86
    need_kernel
    start_java Cued Eventful
    "$SONDE" start -e cs,malloc,task-clock/period=1000000/ --regs di "$PID"
    touch go
    await "the target to be done" grep -q '^done' target.out
    "$SONDE" dump -f early.collapsed "$PID"
    "$SONDE" stop -f out.txt "$PID"
    "$SONDE" dump --total -f direct.collapsed "$PID"
    expect_equal "$(samples direct.collapsed '^\[malloc\];\[di=0x4d[23].\];.*Eventful\.reserve;.*;malloc ')" 300
    expect_no_stack direct.collapsed 'resolve_samples|session_run'
    expect_estimate 200 "$(samples direct.collapsed '^\[cs\].*Eventful\.nap')" 400 "the switches"
    expect_near 10 "$(samples direct.collapsed '^\[task-clock.*Budget\.burn')" "$(fact burn)" "the CPU time"
    expect_text out.txt '^--- Execution profile: task-clock/period=1000000/ ---'
    local file event
    for file in x.html x.jfr x.pb.gz; do
        "$SONDE" dump -f "$file" "$PID"
        to_collapsed --total "$file"
        for event in 'cs\]' 'malloc\];\[di=0x4d' task-clock; do
            expect_count "^\[$event" "$(samples direct.collapsed "^\[$event")"
        done
        "$CONVERT" "$file" back.speedscope.json --total
        expect_equal "$(grep -aoE '"unit": ?"[a-z]+"' back.speedscope.json | cut -d '"' -f 4 | uniq | xargs)" 'none nanoseconds'
    done
    expect_equal "$(jfr_count x.jfr jdk.ExecutionSample)" "$(samples direct.collapsed '^\[cs\]')"
    to_collapsed direct.collapsed
    expect_count '^\[cs\]' "$(samples direct.collapsed '^\[cs\]')"
    "$SONDE" dump --total -f x.otlp "$PID"
    need_reader otlp/bin/python
    decode_otlp <x.otlp >decoded
    expect_line decoded "malloc count $(samples direct.collapsed '^\[malloc\]')"
    expect_line decoded "task-clock/period=1000000/ nanoseconds $(samples direct.collapsed '^\[task-clock')"
}

holdings() {
    find "/proc/$PID/fd" -lname '*perf_event*' | wc -l
    grep -c perf_event "/proc/$PID/maps" || true
}

@test "list names what opens, and a start that fails leaves nothing" {
    need_kernel
    start_java Idle
    sonde list "$PID"
    local listed=$output
    expect_match "$listed" 'forms that work:.* mem:ADDRESS'
    expect_match "$listed" $'\n  context-switches\n'
    if ! compgen -G '/sys/bus/event_source/devices/*/cpus' >/dev/null && [[ ! -d /sys/bus/event_source/devices/cpu ]]; then
        [[ $listed != *cycles* ]]
        refused 'no hardware PMU.*Use -e cpu' start -e cpu,cs,cycles "$PID"
    fi
    refused "Unknown event 'bogus'" start -e cpu,cs,bogus "$PID"
    refused 'did you mean cycles\?' start -e cycels "$PID"
    refused 'Cannot open the event mem:0x1001/8' start -e cpu,cs,mem:0x1001/8 "$PID"
    expect_equal "$(holdings | xargs)" '0 0'
    sonde start -e cs,page-faults "$PID"
    sonde stop "$PID"
    expect_equal "$(holdings | xargs)" '0 0'
    refused 'cs is not in its place' resume -e page-faults "$PID"
}
