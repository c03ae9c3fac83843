#!/usr/bin/env bats
# What a run takes from the process is bounded, and given back.

load ../sampling

holdings() {
    echo "descriptors $(find "/proc/$PID/fd" -mindepth 1 | wc -l)"
    echo "threads $(find "/proc/$PID/task" -mindepth 1 -maxdepth 1 | wc -l)"
    echo "timers $(grep -c '^ID' "/proc/$PID/timers")"
    echo "perf mappings $(grep -c perf_event "/proc/$PID/maps")"
}

# The JVM may have had a class file open at the first reading.
holds_as_before() {
    holdings | paste before.txt - | tee difference.txt | awk '$NF > $(NF / 2) { more = 1 } END { exit more }'
}

reserved_kb() {
    awk '/^VmSize/ { print $2 }' "/proc/$PID/status"
}

@test "200 runs leave no descriptor, thread, timer, perf mapping or reservation" {
    # With these flags the JVM starts no threads on demand, but for the one that serves attach.
    MALLOC_ARENA_MAX=1 start_java -Xint -XX:+UseSerialGC -XX:+StartAttachListener Cued Phases
    holdings >before.txt
    local engines=(cpu ctimer cpu itimer) round reserved
    for round in {0..199}; do
        "$SONDE" start -t -e "${engines[round % 4]}" "$PID" &>/dev/null
        ((round > 0)) || run ! holds_as_before
        "$SONDE" stop "$PID" &>/dev/null
        ((round != 10)) || reserved=$(reserved_kb)
    done
    await "the first counts" holds_as_before || fail "$(<difference.txt)"
    expect_between 0 "$(reserved_kb)" "$reserved + 8192" "the address space, in KB"
}

resident_kb() {
    awk '/^RssAnon/ { print $2 }' "/proc/$PID/status"
}

# cycles FLAGS...: the heap is touched at once, so that only the profiler can add memory.
cycles() {
    MALLOC_ARENA_MAX=1 start_java -Xint -XX:+UseSerialGC -Xms32m -Xmx32m -XX:+AlwaysPreTouch -XX:+StartAttachListener \
        Cued Garbage 100000
    touch go
    holdings >before.txt
    "$SONDE" -d 1 "$@" "$PID" &>/dev/null
    local round resident
    for round in {0..199}; do
        "$SONDE" start -t "$@" "$PID" &>/dev/null
        "$SONDE" stop "$PID" &>/dev/null
        ((round != 10)) || resident=$(resident_kb)
    done
    await "the first counts" holds_as_before || fail "$(<difference.txt)"
    note_figure "$(resident_kb) - $resident" "KB more"
    expect_between 0 "$(resident_kb)" "$resident + 1024" "the resident memory, in KB"
}

@test "200 runs of alloc give everything back, JDK 25+" { cycles --alloc 16k --live; }
@test "200 runs of alloc give everything back, JDK 8" { cycles --alloc 16k; }
@test "200 runs of wall give everything back" { cycles --wall 1ms; }
@test "200 runs of lock give everything back" { cycles -e lock; }

crowd() {
    start_wrapped_java Cued Crowd
    profile_cued -t
    expect_fact files 150
    local sampled
    sampled=$(grep -a 'Crowd\.member' out.collapsed | cut -d ';' -f 1 | sort -u | wc -l)
    expect_estimate 294 "$sampled" 300 "the number of threads with samples"
    expect_near 15 "$(samples out.collapsed 'Crowd\.member')" '300 * 16e6' "their time"
    # All of a user's processes share the allowance, so another test may have left none even for the first thread.
    [[ $(grep -cE 'threads were sampled by timers|^Using ctimer' out.txt) == 1 ]]
    run -1 grep -vE '^(ready|done|fact |WARNING: .*(agent|serviceability))' target.out
}

@test "with few descriptors, the application gets its own and every thread is sampled" {
    need_perf
    run_under prlimit --nofile=200:200
    crowd
}

@test "with no locked memory, every thread is sampled" {
    need_perf
    (($(</proc/sys/kernel/perf_event_mlock_kb) * $(getconf _NPROCESSORS_ONLN) < 300 * 8)) ||
        skip "kernel.perf_event_mlock_kb alone has room for all the threads"
    run_under prlimit --memlock=0:0
    ((EUID != 0)) || run_under setpriv --bounding-set=-ipc_lock --inh-caps=-ipc_lock
    crowd
}

@test "samples beyond --memlimit are in the overflow entry, and the total is kept" {
    start_java Cued UniqueStacks
    profile_cued --memlimit 1m
    expect_text out.txt 'samples are under \[storage_overflow\]; raise --memlimit'
    expect_share 30 '' '^\[storage_overflow\] '
    expect_stack out.collapsed 'UniqueStacks\.main;UniqueStacks\.left'
    expect_estimate "0.95 * $(fact work)" "$(samples out.collapsed 'UniqueStacks\.main|storage_overflow')" \
        "1.25 * $(fact work)" "the total"
}

@test "a start reads none of hundreds of libraries, so it cannot hold the JVM up for them" {
    strace -o /dev/null true || skip "strace is missing or may not trace here"
    tee many-{1..300}.so <"$LIBRARIES/libplugin.so" >/dev/null
    run_under strace -D -f --seccomp-bpf -e trace=open,openat,openat2 -e signal=none -o opens.txt -E "LD_PRELOAD=$(echo ./many-*.so)"
    start_wrapped_java Idle
    "$SONDE" start --all "$PID"
    await "the agent in the trace" grep -q libsonde.so opens.txt
    "$SONDE" stop "$PID"
    expect_between 300 "$(grep -c many- opens.txt)" 300 "the number of times that they were opened"
}
