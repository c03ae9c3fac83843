#!/usr/bin/env bats
# Each mistake fails with its cause, and leaves nothing behind.
# shellcheck disable=SC2154,SC2153 # bats and the helpers set these variables
# shellcheck disable=SC2016 # quoted scripts are for an inner shell

load ../common
load ../control

@test "a wrong command line is refused before the target is touched" {
    start_java Idle
    mkdir folder
    while IFS='|' read -r arguments cause; do
        read -ra words <<<"$arguments"
        refused "$cause" "$PID" "${words[@]}"
    done <<'END'
-e bogus-event|^Unknown event 'bogus-event'
start -e cpu,bogus-event|^Unknown event 'bogus-event'
check -e bogus-event|^Unknown event 'bogus-event'
-e cpu -e itimer|^Duplicate event argument$
--bogus|^Unrecognized option: --bogus$
--interval=5ms|^Unrecognized option: --interval=5ms$
strat|^Unrecognized option: strat$
-o bogus|^Unknown format 'bogus'
-i 5x|unknown unit 'x'
-i 0|^Invalid interval
-i -5|^Invalid interval
-i 0.5ms|not a whole number
-i 99999999999999999999|^Invalid interval
-d 5x|^Invalid duration: unknown unit 'x'
--memlimit 5t|unknown unit 't'
--timeout 25:00:00|not a time of day
--timeout 23:59:61|not a time of day
--minwidth wide|not a percentage
-L loud|^Unknown log level 'loud'
-F bogus|^Unknown feature 'bogus'
--loop 1|^loop needs a file
--period 10us|not a whole number of milliseconds
--period 10k|unknown unit 'k'.*use ms, s, m, h or d
--all-user --all-kernel|nothing to sample
-f|^-f needs a value$
-d|^-d needs a value$
-f missing/out.html|the folder missing/ does not exist$
-f folder|Is a directory$
--libpath missing.so|^Cannot find the agent library missing\.so
start 99999999|^Several processes can only be collected
END
    refused '^No target' -d 1
    [[ ! -e /tmp/.java_pid$PID ]]
    expect_unharmed
}

@test "options that do not go together are refused" {
    start_java Idle
    refused 'must both be empty when ttsp is set' -d 0 --ttsp --begin JVM_GC "$PID"
    refused 'jfrsync requires JFR' -d 0 --jfrsync default -o collapsed -f out.jfr "$PID"
    refused 'Invalid jfropts' -d 0 --jfropts some -f out.jfr "$PID"
    [[ ! -e out.jfr ]]
}

@test "a mistake that only the target can see starts nothing and keeps the data" {
    start_java Idle
    sonde start "$PID"
    burn first
    sonde stop "$PID"
    refused 'the folder .*/missing/ does not exist' start -f missing/out.html "$PID"
    refused 'Signal 11 ' -d 1 --signal 11 -f out.html "$PID"
    expect_nothing_left
    [[ ! -e out.html ]]
    sonde dump -f out.collapsed "$PID"
    expect_burns out.collapsed first 1
}

@test "a stop with a missing folder leaves the run going" {
    start_java Idle
    sonde start "$PID"
    refused 'does not exist' stop -f missing/out.html "$PID"
    sonde status "$PID"
    expect_match "$output" 'is running'
}

@test "no such pid" {
    # These are beyond the kernel's largest id, or no id at all.
    for pid in 4194305 99999999999 0 12abc; do refused "^No such process: $pid$" -f out.html "$pid"; done
    expect_equal "$(find . -name out.html -o -name '.sonde-*')" ""
}

@test "a thread's id is not a pid" {
    start_java Idle
    thread=$(find "/proc/$PID/task" -mindepth 1 -maxdepth 1 ! -name "$PID" -printf '%f\n' | head -n 1)
    refused "^$thread is a thread; its process is $PID$" "$thread"
    expect_unharmed
}

@test "no permission" {
    need_root
    publish
    start_java Idle
    expect_failure "^No permission: process $PID belongs to user 0" "${NOBODY[@]}" bin/sonde -d 1 "$PID"
    expect_failure 'Permission denied' "${NOBODY[@]}" bin/sonde -d 1 -f lib/out.html "$PID"
    expect_unharmed
}

@test "a second run is refused, and the first goes on" {
    start_java Idle
    begin_collecting -f first.collapsed
    for action in collect start resume; do refused '^Profiler already started$' "$action" -f second.html "$PID"; done
    burn first
    kill -TERM "$CLI"
    expect_exit 0 "$CLI"
    expect_burns first.collapsed first 1
    [[ ! -e second.html ]]
    expect_nothing_left
}

@test "a full device is an error, and the data can be dumped again" {
    start_java Idle
    begin_collecting -f /dev/full
    burn first
    kill -TERM "$CLI"
    expect_exit 1 "$CLI"
    grep -q "No space left on device.*sonde dump -f FILE $PID" cli.err
    for action in dump status; do
        expect_failure 'standard output: No space left' sh -c '"$@" >/dev/full' - "$SONDE" "$action" "$PID"
    done
    run -1 "$SONDE" load "$PID" "$AGENT" true dump,file=/dev/full
    grep -q '^\[ERROR\] .*No space left on device' target.out
    expect_nothing_left
    sonde dump -f out.collapsed "$PID"
    expect_burns out.collapsed first 1
}

@test "a full disk keeps the older file, and leaves no other" {
    need_namespaces
    start_java Idle
    mkdir small
    run -0 --separate-stderr unshare --mount sh -c '
        mount -t tmpfs -o size=8k tmpfs small && echo older >small/out.html
        "$@"
        echo $? $(ls -A small) $(cat small/out.html)' - "$SONDE" -d 0 -f small/out.html "$PID"
    expect_equal "$output" "1 out.html older"
    expect_match "$stderr" 'Cannot write small/out\.html: No space left on device'
    sonde dump -f out.html "$PID"
    grep -q '</html>' out.html
}
