#!/usr/bin/env bats
# A launched or preloaded program's profile is whole however it ends, and one with no samples says why.
# shellcheck disable=SC2016,SC2154 # the scripts are for the launched shell, and bats sets stderr

load ../native
load ../control
load ../formats

# Prints the status as wait gives it, which tells a signal from an exit.
status_of() {
    ulimit -c 0
    perl -e 'system @ARGV; print $? & ~128' timeout --foreground --preserve-status 60 "$@" 2>out.txt
}

# ends_whole MILLISECONDS COMMAND...
ends_whole() {
    local alone
    alone=$(status_of "${@:2}")
    [[ $alone != 0 || $3 == return || $3 == daemon ]] || fail "$* ended well"
    expect_equal "$(status_of "$SONDE" -i 1ms --total -f launched.collapsed -- "${@:2}")" "$alone"
    expect_no_stack out.txt killed
    expect_near 25 "$(samples launched.collapsed '[;.]work')" "$1e6" "the launched work before $*"
    rm -f out.collapsed
    expect_equal "$(status_of env SONDE_COMMAND=start,interval=1ms,total,file=out.collapsed "LD_PRELOAD=$AGENT" "${@:2}")" "$alone"
    expect_stack out.collapsed '[;.]work'
    expect_near 25 "$(samples out.collapsed '[;.]work')" "$1e6" "the preloaded work before $*"
}

@test "a signal's default action comes after the profile is saved" {
    for signal in INT TERM HUP PIPE TRAP PROF SEGV; do ends_whole 100 "$NATIVE/endings" kill "$(kill -l "$signal")"; done
    for way in one_shot_handler other_thread sigsuspend; do ends_whole 100 "$NATIVE/endings" "$way" "$(kill -l TERM)"; done
    ends_whole 100 "$NATIVE/endings" briefly_blocked "$(kill -l SEGV)"
}

@test "so do abort, a fault, and an exit by syscall" {
    for way in abort fault exit_group; do ends_whole 100 "$NATIVE/endings" "$way" 3; done
}

@test "_exit works behind another library that stands in front of syscall" {
    run -3 timeout -s KILL 60 env SONDE_COMMAND=start,interval=1ms,file=out.collapsed "LD_PRELOAD=$LIBRARIES/libledger.so:$AGENT" \
        "$NATIVE/endings" exit_group 3
    expect_stack out.collapsed '[;.]work'
}

@test "the profile is whole after quick_exit, daemon, and execveat by syscall" {
    for way in quick_exit daemon execveat; do ends_whole 100 "$NATIVE/endings" "$way" 3; done
}

# The signal finds malloc's lock held about every other time.
@test "a JFR file is finished by a program that ends in a handler, which interrupted malloc" {
    for _ in 1 2 3 4; do
        preloaded file=out.jfr "$NATIVE/habits" exits_in_handler
        run -0 "$CONVERT" -o collapsed out.jfr out.collapsed
        expect_equal "$output" ''
        expect_stack out.collapsed ';exits_in_handler;.*(malloc|free)'
    done
}

build_go() {
    need_reader go/bin/go
    need_outside
    CC=cc GOCACHE=$ROOT/build/test/go-cache "$READER" build "$@" -o exiting "$ROOT/test/native/exiting.go"
}

@test "so does each way in which Go's runtime ends a process" {
    CGO_ENABLED=1 build_go
    for way in return exit quit term; do ends_whole 150 ./exiting "$way"; done
    launched -e ctimer --total -- ./exiting return
    expect_near 25 "$(samples out.collapsed 'main\.work')" 150e6 "the work, by timers"
}

@test "Go without the C library is sampled only from outside" {
    CGO_ENABLED=0 build_go -buildmode=pie
    launched --total -- ./exiting return
    expect_near 25 "$(samples out.collapsed 'main\.work')" 150e6 "the work"
    preloaded '' ./exiting return
    expect_text target.out 'cannot run inside this program'
}

@test "a preloaded program's profile is not written over after its exec" {
    for format in collapsed jfr; do
        preloaded "file=out.$format" sh -c 'i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done; exec "$0" leaf 50' "$NATIVE/shapes"
        "$CONVERT" -o collapsed out.before-exec-*-1."$format" first.collapsed
        "$CONVERT" -o collapsed "out.$format" second.collapsed
        expect_stack first.collapsed '^(dash|sh)\+0x'
        expect_stack second.collapsed ';leaf'
    done
}

seconds_in_summary() {
    sed -nE 's/^cpu: [0-9]+ samples in ([0-9.]+) s.*/\1/p' out.txt
}

@test "the duration is the command's, whichever of its processes have samples" {
    local began=$EPOCHREALTIME
    launched -i 40ms -- sh -c 'sleep 0.5; "$0" leaf 100; sleep 0.5' "$NATIVE/shapes"
    expect_between 1.1 "$(seconds_in_summary)" "$EPOCHREALTIME - $began + 0.05" "the duration"
}

@test "a launch with no samples says why" {
    launched -i 3600s -- sleep 0.5
    expect_between 0.5 "$(seconds_in_summary)" 60 "the duration"
    expect_text out.txt '^There is no cpu sample.*idle or waiting; -e wall'
    launched --thread-name nobody -- "$NATIVE/shapes" leaf 20
    expect_text out.txt '^There is no cpu sample in the selected threads'
    for events in lock cpu,lock; do
        launched -e "$events" -- "$NATIVE/shapes" leaf 20
        expect_text out.txt 'only in a JVM'
        expect_no_stack out.txt contended
    done
}

@test "a JVM whose locks are not contended says that, launched or attached, JDK 8, 25+" {
    launched -e lock --lock 1000s -- "$JAVA" -version
    expect_text out.txt '^No lock was contended'
    expect_no_stack out.txt 'only in a JVM'
    start_java Idle
    sonde -d 200ms -e lock -f out.txt "$PID"
    expect_match "$stderr" 'No lock was contended'
    sonde dump "$PID"
    expect_equal "$(grep -c '^No lock was contended' <<<"$output")" 1
}

@test "an idle parent's summary does not point to children that are idle too" {
    need_outside
    launch sh -c 'sleep 60 & echo $! >child; wait'
    await "the child" test -s child
    sonde -d 200ms -f out.txt "$PID"
    kill "$(<child)"
    expect_match "$stderr" "idle or waiting"
    [[ $stderr != *--children* ]]
}
