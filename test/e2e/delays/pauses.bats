#!/usr/bin/env bats
# Pauses, the waits before them, and the series of every run.
# shellcheck disable=SC2046 # the flags are several words

load ../delays

# check_pauses FLAGS...
check_pauses() {
    run_agent event=cpu,file=out.jfr -XX:+UsePerfData -Xmx256m $(safepoint_log_flags) "$@" Stopped collections
    print_events out.jfr sonde.Interval
    expect_near 5 "$(sum_durations '"kind":"(gc|safepoint)"')" "$(logged_stops)" "the pauses"
    expect_equal "$(grep -c '"kind":"safepoint","name":"ThreadDump"' events)" 10
    expect_text events '"kind":"gc","name":"[^"]*System.gc'
    local of_collector
    of_collector=$(sum_durations '"kind":"gc"')
    print_events out.jfr jdk.GCPhasePause
    expect_equal "$(sum_durations .)" "$of_collector"
}

@test "pauses add up to the JVM's log under G1, JDK 8, 11, 17, 21, 25+" { check_pauses -XX:+UseG1GC; }
@test "pauses add up to the JVM's log under Parallel, JDK 8, 25+" { check_pauses -XX:+UseParallelGC; }
@test "pauses add up to the JVM's log under Serial, JDK 11, 25+" { check_pauses -XX:+UseSerialGC; }
@test "pauses add up to the JVM's log under CMS, JDK 8" { check_pauses -XX:+UseConcMarkSweepGC -XX:+ExplicitGCInvokesConcurrent; }
@test "pauses add up to the JVM's log under ZGC, JDK 17, 25+" { check_pauses -XX:+UseZGC; }
@test "pauses add up to the JVM's log under Shenandoah, JDK 17, 25+" { check_pauses -XX:+UseShenandoahGC; }

# Without them a pause ends when the VM thread says so. Under this policy, the threads that it wakes do not preempt it first.
@test "pauses need neither the JVM's counters nor its fast JNI, JDK 8, 17" {
    run_under chrt --batch 0
    run_agent event=cpu,file=out.jfr -Xcheck:jni $(safepoint_log_flags) Stopped collections
    print_events out.jfr sonde.Interval
    expect_near 5 "$(sum_durations .)" "$(logged_stops)" "the pauses"
}

@test "a stopped thread has the state pause, and a sleeping one has not, JDK 8, 17, 25+" {
    run_agent event=wall,interval=2ms,file=out.jfr -XX:+UseSerialGC $(safepoint_log_flags) Stopped collections
    to_collapsed --state pause --threads --total out.jfr
    expect_near 20 "$(samples out.collapsed '^.worker')" "1e9 * $(logged_stops)" "the worker's pauses"
    expect_no_stack out.collapsed '^.(sleeper|C[12] Compiler|VM Thread)'
    "$CONVERT" out.jfr out.txt
    expect_text out.txt '^The JVM was paused for .*% of the run.* The longest of [0-9]+ pauses took'
}

@test "the summary tells of pauses whatever the format, and only of many" {
    start_java -XX:+UseSerialGC Cued Stopped collections
    "$SONDE" -d 1 -f out.collapsed "$PID" 2>summary
    expect_no_stack summary paused
    "$SONDE" start -o collapsed "$PID"
    touch go
    await "the target to be done" grep -q '^done' target.out
    "$SONDE" stop -f out.collapsed "$PID" 2>summary
    expect_text summary '^The JVM was paused for'
}

@test "--ttsp shows and names the thread that a safepoint waits for, JDK 8, 11, 17, 21, 25+" {
    run_agent ttsp,interval=1ms,file=out.jfr -XX:+UsePerfData -XX:+UseSerialGC -XX:-TieredCompilation -Xbatch \
        -XX:CompileCommand=dontinline,Stopped::count $(safepoint_log_flags) Stopped late
    print_events out.jfr profiler.Window
    expect_near 10 "$(sum_durations .)" "$(logged_waits)" "the waits"
    to_collapsed --total out.jfr
    expect_near 35 "$(samples out.collapsed Stopped.count)" "$(fact late)" "the late thread's samples"
    expect_estimate 0 "$(samples out.collapsed Stopped.spin)" "1e8 * $(logged_waits)" "the samples outside the waits"
    "$CONVERT" out.jfr out.txt
    grep -A 1 'The last to arrive' out.txt >last
    expect_text last ' m?s  .late tid=[0-9]+.'
    ((RELEASE < 17)) || expect_text last 'Stopped.(count|lambda)'
}

@test "pauses and --ttsp need no symbols in libjvm, also from the JVM's start, JDK 21" {
    cp -rs "$(realpath "$JDK")" stripped
    rm stripped/{bin/java,lib/libjli.so,lib/server/libjvm.so}
    cp "$JDK/bin/java" stripped/bin
    cp "$JDK/lib/libjli.so" stripped/lib
    strip -o stripped/lib/server/libjvm.so "$JDK/lib/server/libjvm.so"
    JAVA=$PWD/stripped/bin/java
    run_agent ttsp,interval=1ms,file=out.txt -XX:+UseSerialGC -XX:-TieredCompilation -Xbatch -XshowSettings:properties \
        -XX:CompileCommand=dontinline,Stopped::count Stopped late
    expect_text target.out "java.home = $PWD/stripped"
    grep -A 1 'The last to arrive' out.txt >last
    expect_text last 'late tid=[0-9]+.*Stopped.(count|lambda)'
    expect_text out.txt '% .* Stopped.count$'
    expect_no_stack out.txt 'Pauses are not recorded'
    "$SONDE" -f out.txt -- "$JAVA" -cp "$CLASSES" -XX:+UseSerialGC Stopped collections
    expect_text out.txt '^The JVM was paused for'
    start_java -Xcheck:jni Idle
    run -1 "$SONDE" -d 0 --ttsp "$PID"
    [[ $output == *'libjvm has no symbols'*Install* ]]
}

@test "--nostop samples outside the waits too" {
    run_agent ttsp,nostop,file=out.jfr -XX:+UseSerialGC Stopped late
    to_collapsed out.jfr
    expect_estimate 30 "$(samples out.collapsed Stopped.spin)" 90 "the samples outside the waits"
    expect_between 12 "$(jfr_count out.jfr profiler.Window)" 100 "the number of windows"
}

# last_point NAME
last_point() {
    grep -a "\"name\":\"$1\"" events | tail -n 1 | sed -E 's/.*"value":([0-9]+).*/\1/'
}

@test "a JVM's run has its loads, its heap and its size, JDK 8, 25+" {
    start_java -Xms64m -Xmx64m WallStates
    "$SONDE" -d 3 -f out.jfr "$PID"
    print_events out.jfr sonde.SeriesPoint
    expect_between 2 "$(grep -c '"userload"' events)" 4 "the number of points"
    expect_near 25 "$(last_point residentsize)" "1024 * $(awk '/VmRSS/ { print $2 }' "/proc/$PID/status")" "the resident size"
    expect_between 1 "$(last_point heapused)" "$(last_point heapcommitted)" "the heap in use"
    expect_near 15 "$(last_point heapcommitted)" "64 * 2 ^ 20" "the heap"
    expect_between "$(last_point userload)" "$(last_point machineload)" 1e6 "the machine's load"
}

@test "a native program has its series, from inside and from outside" {
    local load
    load="1e6 / $(getconf _NPROCESSORS_ONLN) / 2"
    "$SONDE" -d 2 -f out.jfr -- taskset -c 0 bash -c 'spin() { while ((SECONDS < 4)); do :; done; }; spin & spin; wait'
    print_events out.jfr sonde.SeriesPoint
    expect_estimate "$load / 3" "$(last_point userload)" "1.3 * $load" "the load of one of two"
    expect_estimate 4e7 "$(last_point waitingforaprocessor)" 1e9 "the wait for a processor"
    need_outside
    launch sh -c 'while :; do :; done'
    "$SONDE" -d 2 -f out.jfr "$PID"
    print_events out.jfr sonde.SeriesPoint
    expect_estimate "$load / 2" "$(last_point userload)" "2.3 * $load" "the load of one"
}

@test "the summary and the report tell of throttling" {
    local own group
    own=$(sed -nE 's/^[0-9]+:cpu(,cpuacct)?://p' /proc/self/cgroup)
    group=/sys/fs/cgroup/cpu$own/sonde-$$
    [[ $own ]] || group=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)/sonde-$$
    mkdir "$group" 2>/dev/null || skip "no cgroup can be made here"
    if ! echo 20000 | tee "$group/$([[ $own ]] && echo cpu.cfs_quota_us || echo cpu.max)" &>/dev/null; then
        rmdir "$group"
        skip "a new cgroup has no quota here"
    fi
    # shellcheck disable=SC2016 # for the inner shell
    run "$SONDE" -f out.report.txt -- bash -c 'echo $$ >"$0/cgroup.procs"; while ((SECONDS < 3)); do :; done' "$group"
    rmdir "$group"
    [[ $output =~ throttled\ for\ [12]\.[0-9]+\ s,.*quota\ of\ 0.2\ cores ]] || fail "$output" || estimate_missed
    expect_text out.report.txt '^\* The cgroup was throttled for '
}
