#!/usr/bin/env bats
# What a profile holds besides its samples, as the JDK's jfr tool sees it.

load ../sampling
load ../formats

# print_events FILE TYPE: one to a line.
print_events() {
    "$JDK/bin/jfr" print --stack-depth 20 --events "$2" "$1" | tr -s ' \n' ' ' | sed 's/} /}\n/g' >events
}

@test "a profile has its command, host and JVM, and no secret, JDK 11, 25+" {
    SECRET_VARIABLE=hunter1 start_java -Ddb.password=hunter2 -Dshop=open Idle
    "$SONDE" -d 0 -f out.html "$PID"
    "$CONVERT" out.html out.jfr
    print_events out.jfr sonde.Fact
    expect_text events 'key = "command" value = ".*/java .* -Ddb.password=\*\*\* -Dshop=open Idle"'
    expect_text events "key = \"host\" value = \"$(uname -n)\""
    expect_text events "key = \"JVM\" value = \"OpenJDK 64-Bit Server VM \\($RELEASE"
    expect_no_stack out.jfr hunter
}

@test "so has that of a native program, from inside and from outside" {
    use_jdk
    "$SONDE" -e wall -f launched.jfr -- sleep 0.3
    print_events launched.jfr sonde.Fact
    expect_text events 'key = "command" value = "sleep 0.3"'
    need_perf
    launch_program sleep 77
    "$SONDE" -d 0 -f outside.jfr "$PID"
    print_events outside.jfr sonde.Fact
    expect_text events 'key = "command" value = "sleep 77"'
}

@test "a launched program that is sampled from outside has its own command" {
    use_jdk
    need_perf
    local static=$ROOT/build/test/native/shapes_static
    "$SONDE" -f direct.jfr -- "$static" leaf 300
    print_events direct.jfr sonde.Fact
    expect_equal "$(grep -o '"command" value = ".*"' events)" "\"command\" value = \"$static leaf 300\""
    "$SONDE" -f child.jfr -- sh -c "$static leaf 301; true"
    print_events child.jfr sonde.Fact
    expect_text events "\"command\" value = \"$static leaf 301\""
}

# expect_one_wait FILE LEAST MOST: in seconds.
expect_one_wait() {
    print_events "$1" sonde.Interval
    grep 'WallStates\.monitor' events >waits
    expect_equal "$(wc -l <waits)" 1
    expect_text waits 'holder = "main".* kind = "lock" name = "java/lang/Object" .*eventThread = "monitor"'
    expect_between "$2" "$(sed -E 's/.* duration = ([0-9.]+) s .*/\1/' waits)" "$3" "the length of the wait"
}

@test "a long wait for a lock is one interval, which a window cuts and a choice of events drops" {
    start_java WallStates
    "$SONDE" -d 2 -e cpu --lock 1ms -f out.html "$PID"
    "$CONVERT" out.html out.jfr
    expect_one_wait out.jfr 1.9 30
    "$CONVERT" --from 300 --to 1800 out.jfr cut.jfr
    expect_one_wait cut.jfr 1.5 1.5
    "$CONVERT" -I 'java.lang.Object' out.jfr class.jfr
    expect_one_wait class.jfr 1.9 30
    "$CONVERT" -X 'java.lang.Object' out.jfr others.jfr
    expect_equal "$("$JDK/bin/jfr" print --events sonde.Interval others.jfr | grep -c '"java/lang/Object"')" 0
    "$CONVERT" --cpu out.jfr cpu.jfr
    expect_equal "$(jfr_count cpu.jfr sonde.Interval)" 0
}

@test "the parts of one in a growing file are joined when it is read" {
    start_java WallStates
    "$SONDE" start -e lock -f "$PWD/grown.jfr" "$PID"
    sleep 2
    "$SONDE" stop "$PID"
    "$CONVERT" grown.jfr out.jfr
    expect_one_wait out.jfr 1.9 30
}

@test "a rate limit leaves the intervals whole, and a long --lock is stated" {
    start_java WallStates
    "$SONDE" -d 2 --lock 10ms --ratelimit lock:1 -f out.jfr "$PID"
    expect_one_wait out.jfr 1.9 30
    print_events out.jfr sonde.Fact
    expect_text events 'key = "shortest interval" value = "10 ms"'
}
