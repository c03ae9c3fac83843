#!/usr/bin/env bats
# check says what will work, what will not, and what would change it.
# shellcheck disable=SC2030,SC2031,SC2154,SC2153 # bats and the helpers set these variables

load ../common
load ../control
load ../box

expect_row() {
    grep -qE "^  $1" <<<"$stderr" || fail "no row matches '$1' in:"$'\n'"$stderr"
}

@test "a JVM for which all works: OK alone on standard output, and nothing is sampled" {
    need_root
    start_java Idle
    sonde check "$PID"
    expect_equal "$output" OK
    for what in agent cpu 'kernel frames' wall alloc live lock; do expect_row "yes  $what"; done
    expect_nothing_left
    refused 'has not started' dump "$PID"
    sonde check -L warn "$PID"
    expect_equal "$output|$stderr" "OK|"
}

@test "a container under a seccomp filter: timers run, as check says, and --fdtransfer is the remedy" {
    use_jdk 8
    launch_box "mount -t tmpfs tmpfs tmp; cp '$ROOT/build/test/bin/forbid_perf' ." \
        "${BOX_USER[@]}" /forbid_perf "$(box_java)" -cp /classes Idle
    await "the target to be ready" grep -q '^ready' target.out
    sonde check "$PID"
    expect_equal "$output" OK
    expect_match "$stderr" 'run by user 61001 under a seccomp filter.*PID, mount, network\. It calls itself 1'
    expect_row 'yes  agent +brought in as a copy'
    expect_row 'yes  cpu +by timers'
    expect_row 'no   kernel frames'
    expect_row " +To change that: sonde --fdtransfer $PID\$"
    expect_row 'no   live +live needs JDK 11'
    refused 'perf' check -e cpu-clock "$PID"
    sonde check --fdtransfer "$PID"
    expect_row 'yes  kernel frames'

    sonde start "$PID"
    box_burn first
    sonde stop -f out.collapsed "$PID"
    expect_match "$stderr" 'engine ctimer'
    expect_burns out.collapsed first 1
}

@test "a JVM that cannot be attached to: the cause, the remedy, and no OK" {
    start_java -XX:+DisableAttachMechanism Idle
    refused '^Attach is disabled.*-agentpath' check "$PID"
    expect_unharmed
}

@test "a native program" {
    need_root
    launch_program sleep 100
    sonde check "$PID"
    expect_equal "$output" OK
    expect_match "$stderr" "Process $PID \\(sleep\\) is a native program"
    expect_row 'yes  cpu +by perf events, from outside'
    expect_row 'yes  wall'
    expect_row 'no   alloc'
    refused 'sampled only in a JVM' check -e alloc "$PID"
    expect_failure 'no   cpu.*outside any seccomp filter.*no   wall.*sonde -e wall -- COMMAND' \
        "$ROOT/build/test/bin/forbid_perf" "$SONDE" check "$PID"
}
