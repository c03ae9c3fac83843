#!/usr/bin/env bats
# Option strings: -agentpath, and the JVM's own attach commands.
# shellcheck disable=SC2030,SC2031,SC2154,SC2153 # bats and the helpers set these variables

load ../common
load ../control

# Runs Digest for a moment with these agent options.
run_with_agent() {
    [[ ${JAVA:-} ]] || use_jdk
    run --separate-stderr "$JAVA" "-agentpath:$AGENT=$1" -cp "$CLASSES" Digest "${2:-0}"
}

@test "-agentpath writes the file at exit, JDK 8+" {
    run_with_agent 'start,event=cpu,interval=5ms,file=out.collapsed' 400
    expect_equal "$status|${lines[-2]}|${lines[-1]}|$stderr" "0|Profiling started|ready|"
    expect_stack out.collapsed '^Digest\.main;Digest\.step'
}

@test "-agentpath with no options does nothing, and the CLI can use it later" {
    start_java "-agentpath:$ROOT/build/lib/libasyncProfiler.so" Idle
    expect_equal "$(cat target.out)" ready
    expect_nothing_left
}

@test "the CLI controls a run that -agentpath started" {
    start_java "-agentpath:$ROOT/build/lib/libasyncProfiler.so=start" Idle
    burn first
    sonde stop -f out.collapsed "$PID"
    expect_burns out.collapsed first 1
}

@test "bad options keep the application from starting" {
    while read -r options cause; do
        run_with_agent "$options"
        expect_equal "$status" 1
        expect_match "${lines[0]}" "^\\[ERROR\\] .*$cause"
        [[ $output != *ready* ]]
    done <<'END'
start,event=bogus-event Unknown event 'bogus-event'
start,event=cpu,event=itimer Duplicate event argument
start,interval=5x unknown unit 'x'
start,interval=0 Invalid interval
start,cstack cstack needs a value
start,file=missing/out.txt the folder missing/ does not exist
start,proc,file=out.html Process sampling requires JFR
start,loop=1 loop needs a file
collect an action of the CLI
END
}

@test "quiet, log and loglevel keep the application's streams clean" {
    run_with_agent start,quiet,event=ctimer
    expect_equal "$output|$stderr" "ready|"
    run_with_agent start,event=ctimer,log=agent.log
    expect_equal "$output|$stderr|$(cat agent.log)" "ready||Profiling started"
    run_with_agent start,event=ctimer,log=stderr
    expect_equal "$output|$stderr" "ready|Profiling started"
    run_with_agent start,bogus,loglevel=ERROR
    expect_equal "$output|$stderr" "ready|"
}

@test "an error goes to a log that is named after the bad item" {
    run_with_agent start,interval=5x,log=agent.log
    expect_match "$(cat agent.log)" '^\[ERROR\] Invalid interval'
    [[ $output != *'[ERROR]'* ]]
}

@test "an unknown name only warns; names ignore case, and empty items are skipped" {
    run_with_agent ',START,,Bogus=1,Interval=5MS,FILE=out.txt'
    expect_equal "$status|${lines[0]}" "0|[WARN] Unknown argument: Bogus"
    grep -q 'asked for 200' out.txt
}

@test "threads=false means off" {
    run_with_agent start,threads=false,file=off.collapsed 300
    expect_no_stack off.collapsed 'tid='
    run_with_agent start,threads=true,file=on.collapsed 300
    expect_stack on.collapsed '^\[main tid=[0-9]+\];Digest\.main'
}

@test "a format with no file goes to stdout at exit" {
    run_with_agent start,collapsed 300
    expect_match "$output" $'\nready\n.*Digest\\.main;Digest\\.step'
}

load_options() {
    run --separate-stderr "$SONDE" load "$PID" "$AGENT" true "$1"
}

@test "jcmd and load give option strings; jcmd and threaddump pass through, JDK 8+" {
    start_java Idle
    # JDK 8 lacks this command. Without the inner quotes, jcmd cuts the string at its first equals sign.
    if ((RELEASE > 8)); then
        run -0 "$JDK/bin/jcmd" "$PID" JVMTI.agent_load "$AGENT" '"start,event=cpu,log=agent.log"'
    else
        load_options start,event=cpu,log=agent.log
    fi
    burn first
    load_options start,log=agent.log
    expect_match "$status|$output" '^1\|(return code: )?200'
    load_options stop,file=out.collapsed
    expect_match "$status|$output" '^0\|(return code: )?0$'
    expect_burns out.collapsed first 1
    expect_match "$(cat agent.log)" $'Profiling started\n\\[ERROR\\] Profiler already started$'

    sonde jcmd "$PID" VM.flags -all
    expect_match "$output" 'bool UsePerfData'
    sonde threaddump "$PID"
    expect_match "$output" '^[^"]*Full thread dump.*at Idle\.main'
    run -1 "$SONDE" jcmd "$PID" No.such
    expect_match "$output" 'Unknown diagnostic command'
    expect_unharmed
}

@test "replies to option strings" {
    start_java Idle
    for options in stop dump,collapsed start,event=ctimer stop version; do load_options "$options,log=agent.log"; done
    expect_match "$(cat agent.log)" '^\[ERROR\] Profiler is not active
\[ERROR\] Profiler has not started
Profiling started
Profiling stopped after [0-9]+ seconds\. No dump options specified
4\.5$'
    load_options status,file=status.txt
    expect_equal "$(cat status.txt)" "Profiler is not active"
    load_options flat,file=implied-dump.html
    grep -q '^--- Execution profile' implied-dump.html
}

@test "no option with a missing or senseless value harms the JVM" {
    start_java Idle
    mapfile -t names < <(sed -n 's/^ *{GROUP_[A-Z]*, "\([^"]*\)".*/\1/p' "$ROOT/src/options/table.c")
    for name in "${names[@]}"; do
        for value in '' = '=/:%{'; do
            "$SONDE" load "$PID" "$AGENT" true "$name$value,status,loglevel=none" >>replies 2>/dev/null || true
        done
        ! has_ended "$PID" || fail "$name ended the JVM"
    done
    expect_equal "$(sort -u replies | sed 's/return code: //' | xargs)" "0 100"
}
