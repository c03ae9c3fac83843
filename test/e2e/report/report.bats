#!/usr/bin/env bats
# The report, its JSON, one method's details, and pools.

load ../report

@test "the CLI and the converter give the same report, of at most 60 lines with every event" {
    start_java Cued Planted lock logging
    "$SONDE" start --all -i 1ms --trace 'Planted.lock:5ms' "$PID"
    touch go
    await "the target to be done" grep -q '^done' target.out
    "$SONDE" stop -o report "$PID" >cli.txt
    "$SONDE" dump -f out.html "$PID"
    "$SONDE" dump -f cli.report.json "$PID"
    "$CONVERT" -o report out.html >converted.txt
    diff cli.txt converted.txt
    "$CONVERT" -o json out.html | cmp - cli.report.json
    expect_report_size cli.txt
    local text
    for text in '^java .*Planted lock logging$' '^\* A lock in Planted.lock' '^Planted.lock: [0-9]+ slow calls' '^cpu: ' '^wall: .* idle' '^alloc: ' '^lock: '; do
        expect_text cli.txt "$text"
    done
    expect_equal "$(query cli.report.json 'calls[0].name + " " + (calls[0].slow.average.split.locks > 0)')" 'Planted.lock true'
}

@test "a terminal gets the report, and a pipe the old text" {
    script -qec "'$SONDE' -i 1ms -- '$NATIVE/lock_waits' windows" /dev/null >terminal.txt
    expect_text terminal.txt '^Call tree'
    expect_text terminal.txt '%.* inside > spin'
    expect_no_stack terminal.txt 'Execution profile|engine '
    "$SONDE" -i 1ms -- "$NATIVE/lock_waits" windows 2>/dev/null | cat >pipe.txt
    expect_text pipe.txt '^--- Execution profile ---'
    script -qec "'$SONDE' -o flat -- '$NATIVE/lock_waits' windows" /dev/null >terminal.txt
    expect_text terminal.txt '^--- Execution profile ---'
}

@test "the wall clock names waits by the application's frame, and sets idle threads apart, JDK 8, 25" {
    run_agent event=wall,interval=5ms,file=out.report.txt Planted lock
    expect_report_size out.report.txt
    grep -A 1 '^Self' out.report.txt >first
    expect_text first ' Planted.lock  \[monitor\]$'
    expect_text out.report.txt ' Planted.refresh  \[sleep\]$'
    expect_text out.report.txt ' worker-\* \(3 threads\)$'
    sed -n '/^Idle/,$p' out.report.txt >idle
    expect_text idle ' \[JVM\] \([0-9]+ threads\)$'
    # A thread does run in such functions for moments. One that waits there throughout has a fifth of the time.
    sed '/^Idle/,$d' out.report.txt | awk '$1 + 0 >= 10' >work
    expect_no_stack work 'Finalizer|futex|pthread_cond'
}

@test "--method gives callers, callees and lines, with code from a folder or a jar" {
    run_agent interval=1ms,file=out.jfr Stages 300 1
    local line
    line=$(grep -n 'tenths \* 100000' "$ROOT/test/targets/Stages.java" | cut -d: -f1)
    "$CONVERT" --method 'wor[k]$' out.jfr >out.txt
    expect_report_size out.txt
    grep -A 1 '^Callers' out.txt >first
    expect_text first ' Stages.render$' || estimate_missed
    expect_text out.txt " $line$"
    mkdir -p tree/src && sed 's/$/\r/' "$ROOT/test/targets/Stages.java" >tree/src/Stages.java
    "$JDK/bin/jar" cf stages-sources.jar -C tree/src .
    for source in tree stages-sources.jar; do
        "$CONVERT" --method Stages.work --source $source -o json out.jfr >out.json
        expect_equal "$(query out.json 'method.lines[0].line + method.lines[0].code')" "$line$(sed -n "${line}p" "$ROOT/test/targets/Stages.java")"
    done
    touch Cold.kt
    expect_equal "$("$CONVERT" --method Stages.work --source Cold.kt out.jfr 2>&1 >/dev/null | grep -c 'neither a folder')" 0
    "$CONVERT" --method "Stages.lambda\$main\$0" out.jfr >out.txt
    expect_text out.txt '^Callees'
    for source in nothing 'nothing(' '[JIT compiler]'; do
        "$CONVERT" --method "$source" out.jfr >out.txt
        expect_text out.txt '^No method that has samples matches'
    done

    "$CONVERT" out.jfr plain.html
    "$CONVERT" --source tree out.jfr with.html
    expect_no_stack plain.html 'tenths'
    expect_text with.html 'tenths \* 100000'
    expect_no_stack with.html 'public class Stages'
}

@test "bad options for a report name their cause, and bad sources do not cost the profile" {
    example jfr full >in.jfr
    not_converted '--method needs -o report' --method a in.jfr
    not_converted '--source needs a page' --source . in.jfr
    run -1 "$CONVERT" --source missing in.jfr out.html
    [[ $output == *'Cannot read the source missing'* ]]
    run -0 "$CONVERT" --source in.jfr in.jfr out.html
    [[ $output == *'in.jfr is neither a folder, a jar nor a source file'* && -s out.html ]]
    run -1 "$SONDE" start --source . -f out.html $$
    [[ $output == *'give --source to stop or dump'* ]]
}

@test "--pools joins threads and processes in every format" {
    use_jdk
    launched -e wall -i 5ms -f out.jfr -- "$JAVA" -cp "$CLASSES" -Deach=200 Planted lock
    to_collapsed -t out.jfr
    local each
    each=$(samples out.collapsed '\[worker-[0-2] tid=')
    to_collapsed --pools out.jfr
    expect_equal "$(samples out.collapsed '^\[java\];\[worker-\*\];')" "$each"
    expect_no_stack out.collapsed '[pt]id='
    local format
    for format in txt svg speedscope.json pprof otlp jfr; do
        "$CONVERT" --pools out.jfr "pools.$format"
        grep -qaF 'worker-*' "pools.$format" || fail "$format has no pool"
        expect_no_stack "pools.$format" 'worker-[0-2]|java pid='
    done
    expect_equal "$(grep -oF 'worker-*' pools.speedscope.json | wc -l)" 1
}

@test "a report takes every profile as an input, and replaces only a report" {
    echo 'main;first 5' >a.collapsed
    echo 'main;second 5' | tee b.collapsed >b.original
    "$CONVERT" -o report a.collapsed b.collapsed >out.txt
    expect_text out.txt '50.0% +5 +second'
    run -1 "$CONVERT" --diff -o json a.collapsed a.collapsed b.collapsed
    run -1 "$CONVERT" -o html a.collapsed b.collapsed
    cmp b.collapsed b.original
    "$CONVERT" -o report a.collapsed out.txt
    expect_text out.txt '100.0% +5 +first'
}

@test "a launch is headed by its command, whichever child did the work" {
    launched -i 1ms -f out.jfr -- sh -c "'$NATIVE/lock_waits' windows | wc -c"
    "$CONVERT" -o report out.jfr | head -n 1 >first
    expect_text first '^sh -c '
}
