#!/usr/bin/env bats
# The actions, their replies, and how a run ends.
# shellcheck disable=SC2030,SC2031,SC2154,SC2153 # bats and the helpers set these variables

load ../common
load ../control

@test "start, dump, status and stop, JDK 8+" {
    start_java Idle
    sonde status "$PID"
    expect_equal "$output|$stderr" "Profiler is not active|"
    refused '^Profiler has not started$' dump "$PID"
    refused '^Profiler has not started$' stop "$PID"

    sonde start "$PID"
    expect_equal "$output|${stderr_lines[-1]}" "|Profiling started"
    burn first
    sonde dump -f running.collapsed "$PID"
    expect_burns running.collapsed first 1
    sonde status "$PID"
    expect_match "$output" '^Profiling is running for [0-9]+ seconds$'

    sonde stop -f stopped.collapsed "$PID"
    expect_equal "$output|${stderr_lines[-1]}" "|Wrote stopped.collapsed"
    expect_burns stopped.collapsed first 1
    expect_nothing_left
    expect_unharmed
}

@test "data outlives stop; resume keeps it and start clears it" {
    start_java Idle
    sonde start "$PID"
    burn first
    sonde stop -f stopped.collapsed "$PID"
    burn second
    sonde dump -f dumped.collapsed "$PID"
    sonde stop -f again.collapsed "$PID"
    cmp stopped.collapsed dumped.collapsed
    cmp stopped.collapsed again.collapsed

    sonde resume "$PID"
    expect_equal "${stderr_lines[-1]}" "Profiling started"
    burn second
    sonde stop -f resumed.collapsed "$PID"
    expect_burns resumed.collapsed first 1
    expect_burns resumed.collapsed second 1

    sonde start "$PID"
    burn second
    sonde stop -f cleared.collapsed "$PID"
    expect_burns cleared.collapsed first 0
    expect_burns cleared.collapsed second 1
}

@test "collect is the default, takes its words in any order, and keeps stdout for the profile" {
    start_java Digest
    sonde "$PID" -o collapsed -d 1
    expect_equal "${stderr_lines[0]}|${stderr_lines[1]}" "Profiling for 1 seconds|Done"
    expect_match "$output" 'Digest\.main;Digest\.step'
    expect_equal "$(grep -cvE '^[^ ].* [0-9]+$' <<<"$output")" 0
    sonde -d 0 "$PID" collect -f out.txt
    expect_equal "$output|${stderr_lines[-1]}" "|Wrote out.txt"
    expect_nothing_left
}

@test "list, check, version and metrics" {
    start_java Idle
    sonde list "$PID"
    expect_match "$output" $'^Basic events:\n  cpu\n  alloc\n  nativemem\n  rss\n  lock\n  nativelock\n  wall\n  itimer\n  ctimer\nJava method calls:\n  ClassName.methodName\nPerf events:'
    mapfile -t events < <(sed -n 's/^  //p' <<<"$output")
    for event in "${events[@]}"; do
        sonde check -e "$event" "$PID"
        expect_equal "$output" OK
    done
    expect_nothing_left
    sonde version -f version.txt "$PID"
    expect_equal "$output|$(cat version.txt)" "|4.5"

    sonde start "$PID"
    burn first
    sonde stop -f out.collapsed "$PID"
    sonde metrics "$PID"
    expect_match "$output" $'\n'"samples_total $(samples out.collapsed)"$'\nsamples_skipped_total 0\n'
}

@test "timeout returns at once, then stops the run and writes the file where the caller stood" {
    start_java Digest
    mkdir '100%p, sure'
    cd '100%p, sure'
    sonde --timeout 1 -f out.collapsed "$PID"
    expect_equal "$output|${stderr_lines[-1]}" "|Profiling started"
    await "the file" test -e out.collapsed
    expect_stack out.collapsed 'Digest\.main;Digest\.step'
    expect_nothing_left
}

@test "timeout takes a time of day" {
    start_java Idle
    sonde --timeout "$(date -d '-1 minute' +%T)" -f tomorrow.txt "$PID"
    sonde status "$PID"
    expect_match "$output" 'is running'
    sonde stop "$PID"
    sonde --timeout "$(date -d '+5 seconds' +%T)" -f today.txt "$PID"
    await "the file" test -e today.txt
    [[ ! -e tomorrow.txt ]]
    expect_nothing_left
}

@test "loop puts each sample in one file, and timeout ends it" {
    start_java Idle
    sonde --loop 1s -f 'loop-%n.collapsed' "$PID"
    burn first
    files=$(find . -name 'loop-*' | wc -l)
    await "two more files" test -e "loop-$((files + 1)).collapsed"
    sonde stop "$PID"
    cat loop-*.collapsed >all
    expect_burns all first 1

    sonde --loop 1 --timeout 3 -f 'ring-%n{2}.txt' "$PID"
    await "the run to end" is_inactive
    expect_equal "$(echo ring-*)" "ring-0.txt ring-1.txt"
}

@test "file patterns take the target's pid and environment, whoever writes the file" {
    PLACE=theirs start_java Idle
    PLACE=ours sonde -d 0 -f 'cli-%p-%{PLACE}-%n-%t.txt' "$PID"
    expect_match "$(echo cli-*)" "^cli-$PID-theirs-0-20[0-9]{6}-[0-9]{6}\\.txt$"
    PLACE=ours sonde start -f 'agent-%p-%{PLACE}-%n-%t.txt' "$PID"
    touch return.go
    expect_exit 0 "$PID"
    expect_match "$(echo agent-*)" "^agent-$PID-theirs-0-20[0-9]{6}-[0-9]{6}\\.txt$"
}

@test "paths may hold commas, spaces and percent signs" {
    start_java Idle
    mkdir 'a, b'
    sonde -d 0 -f 'a, b/50% of it,flat=1 %%p.txt' "$PID"
    sonde start -f 'a, b/later,threads 5%.txt' "$PID"
    touch return.go
    expect_exit 0 "$PID"
    expect_equal "$(ls -A 'a, b')" $'50% of it,flat=1 %p.txt\nlater,threads 5%.txt'
}

@test "SIGINT, SIGTERM and SIGHUP save the profile so far" {
    start_java Idle
    for signal in INT TERM HUP; do
        [[ $signal != HUP || -z $(trap -p HUP) ]] || continue # under nohup it is rightly ignored
        begin_collecting -f "$signal.collapsed"
        burn first
        kill -"$signal" "$CLI"
        expect_exit 0 "$CLI"
        grep -qx Interrupted cli.err
        expect_burns "$signal.collapsed" first 1
        expect_nothing_left
    done
}

@test "an interrupt that arrives twice, as through timeout or sudo, still saves the profile" {
    start_java Idle
    begin_collecting -f out.txt
    kill -STOP "$PID" "$CLI"
    kill -INT "$CLI"
    kill -TERM "$CLI"
    kill -CONT "$CLI"
    await "both signals to be taken" grep -qsE '^ShdPnd:\s+0+$' "/proc/$CLI/status"
    kill -CONT "$PID"
    expect_exit 0 "$CLI"
    grep -q 'Execution profile' out.txt
}

@test "the file is written although the reader of stderr has gone" {
    start_java Idle
    mkfifo messages
    "$SONDE" -d 100 -f out.txt "$PID" 2>messages 3>&- &
    CLI=$!
    STARTED+=("$CLI")
    expect_equal "$(head -n 1 messages)" "Profiling for 100 seconds"
    kill -INT "$CLI"
    expect_exit 0 "$CLI"
    grep -q 'Execution profile' out.txt
}

@test "a CLI that waits for a pipe's reader can be ended" {
    start_java Idle
    mkfifo unread
    launch_cli -d 0 -f unread "$PID"
    await "the run to end" grep -qx Done cli.err
    kill -TERM "$CLI"
    expect_exit 143 "$CLI"
}

@test "stop from elsewhere ends a collect, and both get the profile" {
    start_java Idle
    begin_collecting -f collected.collapsed
    burn first
    sonde stop -f stopped.collapsed "$PID"
    expect_exit 0 "$CLI"
    grep -qx 'Stopped by another command' cli.err
    expect_burns collected.collapsed first 1
    cmp collected.collapsed stopped.collapsed
}

# exit_during_run HOW STATUS
exit_during_run() {
    start_java Idle
    begin_collecting -f out.collapsed
    burn first
    if [[ $1 == TERM ]]; then kill -TERM "$PID"; else touch "$1.go"; fi
    expect_exit "$2" "$PID"
    expect_exit 0 "$CLI"
    grep -qx 'Process exited' cli.err
    expect_burns out.collapsed first 1
}

@test "a return from main saves the profile, JDK 8, 21" { exit_during_run return 0; }
@test "System.exit saves the profile, JDK 11, 25+" { exit_during_run exit 7; }
@test "SIGTERM to the target saves the profile, JDK 17" { exit_during_run TERM 143; }

@test "a target that exits just as the run ends leaves its profile" {
    start_java Idle
    begin_collecting -f out.collapsed
    burn first
    # The CLI wakes to find both at once.
    kill -STOP "$CLI"
    touch return.go
    expect_exit 0 "$PID"
    kill -TERM "$CLI"
    kill -CONT "$CLI"
    expect_exit 0 "$CLI"
    expect_burns out.collapsed first 1

    start_java Idle
    begin_collecting -f raced.collapsed
    burn first
    kill -TERM "$PID" "$CLI"
    expect_exit 0 "$CLI"
    expect_burns raced.collapsed first 1
}

@test "a killed CLI stops its run, and the data can be dumped" {
    start_java Idle
    begin_collecting -f out.collapsed
    burn first
    end_process "$CLI"
    await "the run to stop" lacks_profiler_thread
    expect_nothing_left
    [[ ! -e out.collapsed ]]
    sonde dump -f out.collapsed "$PID"
    expect_burns out.collapsed first 1
}

has_samples() {
    (($("$SONDE" metrics "$PID" | sed -n 's/^samples_total //p') >= $1))
}

@test "a stopped CLI does not hang the JVM's exit, even with a profile too big for the socket" {
    start_java CliManyStacks
    begin_collecting -i 1ms -f out.collapsed
    await "a large profile" has_samples 500
    kill -STOP "$CLI"
    touch return.go
    expect_exit 0 "$PID"
    kill -CONT "$CLI"
    expect_exit 0 "$CLI"
    expect_match "$(<cli.err)" 'exited, and could not wait for sonde. Up to the last ([2-9]|[0-9]{2}) s is missing'
}

@test "commands race with the JVM's exit, JDK 8+" {
    start_java Idle
    sonde start -t "$PID"
    touch exit.go
    until has_ended "$PID"; do
        for action in stop start dump; do
            timeout 60 "$SONDE" "$action" -t "$PID" >/dev/null 2>>cli.err || expect_equal $? 1
        done
    done
    expect_exit 7 "$PID"
    expect_no_litter
}

@test "profiler.sh runs from any folder and through a link, and asprof is the same program" {
    start_java Idle
    mkdir 'other folder'
    ln -s "$SONDE" 'other folder/linked.sh'
    cd 'other folder'
    run -0 ./linked.sh -d 0 -f out.txt "$PID"
    grep -q 'Execution profile' out.txt
    run -0 "$ROOT/build/bin/asprof" start "$PID"
    sonde status --libpath "$ROOT/build/lib/libasyncProfiler.so" "$PID"
    expect_match "$output" 'is running'
    run -0 "$ROOT/build/bin/asprof" --version
    expect_match "${lines[0]}" '^Async-profiler 4\.5 built on '
}

@test "help and version need no target" {
    sonde --help
    expect_match "$output|$stderr" '^Usage: sonde .*--reverse.*\|$'
    sonde -v
    expect_match "$output" '^sonde [0-9]'
    refused '^Usage: sonde '
}
