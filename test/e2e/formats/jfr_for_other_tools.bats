#!/usr/bin/env bats
# The informational events, jfrsync and proc, as the JDK's tool reads them.

load ../delays
load ../control

# expect_view NAME REGEX
expect_view() {
    "$JDK/bin/jfr" view --width 200 "$1" out.jfr >viewed
    expect_text viewed "$2"
}

@test "jfr view shows our file, and no reader counts allocations twice, JDK 21, 25" {
    run_agent event=cpu,lock=1ms,file=out.jfr -XX:+UsePerfData -Ddb.password=hunter2 -Dshop=open Stopped holders
    expect_view hot-methods 'Stopped.spin|clock_gettime|vdso'
    expect_view contention-by-site 'Stopped.lambda.holders'
    expect_view cpu-load 'Machine Total .Average.: [0-9.]+%'
    expect_view system-properties 'shop +open'
    expect_view jvm-information 'Program Arguments: Stopped holders'
    expect_view native-libraries libjvm.so
    expect_no_stack out.jfr hunter2
    print_events out.jfr jdk.JavaMonitorEnter
    expect_text events '"javaName":"reloader","javaThreadId":[1-9]'
    "$JDK/bin/jfr" metadata --events jdk.CPULoad out.jfr >types
    expect_text types '@Category."Operating System"'
    expect_text types '@Label."Machine Total"'

    run_agent event=alloc,file=out.jfr -XX:+UseSerialGC Stopped collections
    expect_view allocation-by-site 'Stopped.collections.. +(9[0-9]|100)\.'
    expect_view gc-pauses 'Number of Pauses: [1-9]'
    to_collapsed --alloc --total out.jfr
    expect_near 15 "$(samples out.collapsed 'byte\[\]')" 4e8 "the bytes"
}

@test "jfropts leaves events out, JDK 17" {
    run_agent jfropts=0x1b,file=out.jfr -XX:+UsePerfData Stopped holders
    "$JDK/bin/jfr" summary out.jfr >counts
    expect_no_stack counts '(Information|SystemProperty|CPULoad|GCHeapSummary) +[1-9]'
    expect_text counts 'NativeLibrary +[1-9]'
}

# The JDK's events are there, and the samples and the pauses are there once.
expect_both_recordings() {
    "$JDK/bin/jfr" summary "$1" >counts
    expect_text counts 'jdk.GarbageCollection +[1-9]'
    to_collapsed "$1"
    expect_stack out.collapsed Stopped.spin
    "$CONVERT" "$1" out.txt
    expect_text out.txt '^cpu: .* engine'
    print_events "$1" jdk.GCPhasePause
    expect_no_stack events 'System.gc'
}

@test "jfrsync adds the JDK's recording when the JVM exits, JDK 11, 17, 26+" {
    run_agent jfrsync,file=out.jfr -XX:+UseSerialGC -Djava.io.tmpdir=. Stopped collections
    expect_both_recordings out.jfr
    expect_equal "$(find . -name 'sonde*.jfr')" ""
}

@test "jfrsync leaves off the event that can deadlock ZGC, JDK 21, 25" {
    start_java Idle
    "$SONDE" start --jfrsync profile -f out.jfr "$PID"
    "$SONDE" jcmd "$PID" JFR.check verbose=true | grep -A 1 jdk.ZPageAllocation >settings
    expect_text settings "enabled=$( ((RELEASE < 25)) && echo false || echo true)"
}

@test "ranges of time and totals are right where the JDK's chunks and ours are out of order, JDK 17" {
    run_agent jfrsync,interval=1ms,file=out.jfr -XX:+UseSerialGC -Djava.io.tmpdir=. Phases
    local all middle early late
    print_events out.jfr jdk.ExecutionSample
    all=$(grep -c startTime events)
    to_collapsed --cpu out.jfr
    expect_equal "$(samples out.collapsed)" "$all"
    sed -E 's/.*"startTime":"([^"]+)".*/\1/' events | date -f - +%s%3N | sort -n >millis
    middle=$(sed -n "$((all / 2))p" millis)
    to_collapsed --cpu --to "$middle" out.jfr
    early=$(samples out.collapsed)
    to_collapsed --cpu --from "$middle" out.jfr
    late=$(samples out.collapsed)
    expect_equal $((early + late)) "$all"
    expect_equal "$early" "$(awk -v middle="$middle" '$1 < middle' millis | wc -l)"
    to_collapsed --cpu --from 0 out.jfr
    expect_equal "$(samples out.collapsed)" "$all"
}

IN_MAIN='^Cued\.main'

has_main_samples() {
    to_collapsed "$1" 2>/dev/null && grep -qE "$IN_MAIN" out.collapsed
}

@test "jfrsync works from the CLI, with a list of events, and a killed JVM leaves our samples, JDK 17, 25" {
    start_java -XX:+UseSerialGC -Djava.io.tmpdir=. Cued Stopped collections
    run -1 "$SONDE" -d 0 --jfrsync missing.jfc -f out.jfr "$PID"
    [[ $output == *'Could not start master JFR recording'*missing.jfc* ]]
    "$SONDE" start --jfrsync profile -f started.jfr "$PID"
    touch go
    await "the target to be done" grep -q '^done' target.out
    "$SONDE" stop "$PID"
    expect_both_recordings started.jfr
    "$SONDE" -d 1 --jfrsync +jdk.ThreadDump+jdk.CPUInformation -f out.jfr "$PID"
    "$JDK/bin/jfr" summary out.jfr >counts
    expect_text counts 'jdk.CPUInformation +[1-9]'
    expect_no_stack counts 'jdk.BooleanFlag +[1-9]'
    "$SONDE" start -e wall --jfrsync default -f killed.jfr "$PID"
    await "some samples" has_main_samples killed.jfr
    end_process "$PID"
    to_collapsed killed.jfr
    expect_stack out.collapsed "$IN_MAIN"
}

@test "the converter takes pauses, series and facts from the JDK's own recording, JDK 17, 26+" {
    "$JAVA" -cp "$CLASSES" -XX:+UseSerialGC -XX:StartFlightRecording=filename=jdk.jfr -Ddb.password=hunter2 Stopped collections
    print_events jdk.jfr jdk.GCPhasePause
    local paused
    paused=$(sum_durations .)
    "$CONVERT" jdk.jfr out.html
    "$CONVERT" out.html out.jfr
    print_events out.jfr jdk.GCPhasePause
    expect_near 0.1 "$(sum_durations .)" "$paused" "the pauses"
    print_events out.jfr sonde.SeriesPoint,sonde.Fact
    expect_text events '"heapused"'
    expect_text events '"Javaarguments","value":"Stoppedcollections"'
    expect_no_stack out.jfr hunter2
}

list_processes() {
    ln -s "$(command -v bash)" 'a) b'
    './a) b' -c 'while :; do :; done' busy --password hunter2 &
    sleep 100 &
    "$1" -d 2 --proc 1s -e wall -f out.jfr -- sleep 2.5
}

@test "--proc lists the busy processes, without their secrets" {
    need_namespaces
    unshare --pid --fork --mount-proc bash -c "$(declare -f list_processes)"'; list_processes "$@"' - "$SONDE"
    print_events out.jfr profiler.ProcessSample
    expect_text events '"ppid":1,"name":"a.b","cmdLine":".*busy--password\*\*\*".*"cpuPercent":(0\.[1-9]|1\.)'
    expect_no_stack events 'hunter2|sleep100'
    refused 'Process sampling requires JFR output format' --proc 1s -f out.html -- true
}
