#!/usr/bin/env bats
# --dump-when saves the window by itself, and a process that is killed leaves it behind.
# shellcheck disable=SC2154 # run sets stderr

load ../sampling
load ../control
load ../formats

# saved NUMBER REGEX: the file appears, and gives that reason.
saved() {
    await "file $1" test -s "at-$1.txt"
    expect_text "at-$1.txt" "^Saved because $2 [0-9:]{8}"
}

# A busy machine can make any call last longer, so no length has a close upper bound.
@test "a slow call and a call that never ends each write a new file, also in a later run, JDK 8, 25" {
    start_java Incidents
    sonde --keep 2s --dump-when call:200ms --trace Incidents.call --wall 20ms -f at-%n.txt "$PID"
    burn slow
    await "the call's file" grep -rqE '^Saved because a call took ([3-9][0-9]{2} ms|[0-9.]+ s) from' .
    sonde stop "$PID"
    local earlier=(at-*.txt)
    cksum at-*.txt >sums
    sonde --keep 2s --dump-when call:1s --trace Incidents.call --wall 20ms -f at-%n.txt "$PID"
    burn quick
    touch stuck.go
    saved ${#earlier[@]} 'a call was still running after 1.00 s from'
    expect_text "at-${#earlier[@]}.txt" 'Incidents.call'
    cksum "${earlier[@]}" | cmp - sums
}

@test "a pause writes the window, from the agent's own options" {
    start_java "-agentpath:$AGENT=start,dumpwhen=pause:100us;rss:100%;cpu:9999,file=at-%n.txt" Incidents
    burn pause
    saved 0 'a pause took [1-9][0-9.]* [mu]?s from'
    await "the log's line" grep -q 'Saved because a pause took' target.out
    expect_text target.out 'WARN.*The cpu of dumpwhen cannot be reached'
}

# A busy machine gives the spike an unknown share of a processor. incidents_test.c checks when the file comes.
@test "a high load writes a file that shows it" {
    start_java Incidents
    sonde --keep 4s --dump-when cpu:0.05 -f 'at-%n.html' "$PID"
    touch spike.go
    await "the file" test -s at-0.html || estimate_missed
    expect_text at-0.html 'Saved because the process used up to (0\.[1-9]|[1-9]\.[0-9]) processors'
    to_collapsed at-0.html
    expect_stack out.collapsed 'Incidents\.spike' || estimate_missed
}

@test "files come no faster than one in half a window" {
    start_java Incidents
    sonde --keep 2s --dump-when call:200ms --trace Incidents.call -f at-%n.txt "$PID"
    local began=${EPOCHREALTIME/./} files
    burn many
    saved 2 'a call (took|was still running after) ([0-9]{3} ms|[0-9.]+ s) from'
    files=(at-*.txt)
    expect_between 3 "${#files[@]}" "(${EPOCHREALTIME/./} - $began) / 1e6 + 1" "the number of files"
}

@test "a lost incident is reported, though the window's file has failed in the same way" {
    mkdir gone
    start_java "-agentpath:$AGENT=start,keep=2s,trace=Incidents.call,dumpwhen=call:200ms,file=gone/%n.txt" Incidents
    await "the window's file" compgen -G 'gone/*.jfr'
    mv gone away
    await "the warning" grep -q 'WARN.*would not leave its window' target.out
    burn slow
    await "the error" grep -q 'ERROR.*Cannot write gone/0.txt' target.out
}

# Sets MEMORY_GROUP to a new cgroup with a limit of that many bytes.
make_memory_group() {
    local own limit=memory.limit_in_bytes group
    own=$(sed -nE 's/^[0-9]+:memory://p' /proc/self/cgroup)
    group=/sys/fs/cgroup/memory$own/sonde-$$
    [[ $own ]] || group=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)/sonde-$$ limit=memory.max
    mkdir "$group" 2>/dev/null || skip "no cgroup can be made here"
    MEMORY_GROUP=$group
    echo "$1" | tee "$MEMORY_GROUP/$limit" &>/dev/null || skip "a new cgroup has no memory limit here"
    [[ $(wc -l </proc/swaps) == 1 ]] || skip "with swap, a process is not killed at its limit"
}

@test "a share of the cgroup's limit writes a file, and the OOM killer leaves the window" {
    make_memory_group $((300 << 20))
    use_jdk
    : >target.out
    # shellcheck disable=SC2016 # for the inner shell
    launch sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$MEMORY_GROUP" "$JAVA" -Xmx2g -Xmn8m -XX:+UseSerialGC -cp "$CLASSES" \
        "-agentpath:$AGENT=start,wall=20ms,keep=4s,dumpwhen=rss:50%,file=at-%n.txt" Incidents
    await "the target to be ready" grep -q '^ready' target.out
    await "the window's file" compgen -G 'sonde-window-*.jfr'
    [[ ! -e at-0.txt ]]
    burn grow
    saved 0 'the resident size reached (1[5-9]|2[0-9])[0-9] MB at'
    touch burst.go
    expect_exit 137 "$PID"
    expect_window_ends_at "${EPOCHREALTIME/./}" sonde-window-"$PID"-*.jfr || estimate_missed
    [[ ! -e at-1.txt ]]
}

# expect_window_ends_at MICROSECONDS FILE
expect_window_ends_at() {
    to_collapsed --wall --from $(($1 / 1000 - 1000)) "$2" && expect_stack out.collapsed 'Incidents\.main'
}

# Has Idle work, rest for longer than its window of 2 s and a slice, and work again. Then it kills Idle.
work_twice_and_kill() {
    burn first
    sleep 2.8
    burn second
    sleep 1
    end_process "$PID"
}

expect_only_later_work() {
    to_collapsed --cpu "$1"
    expect_estimate 20 "$(samples out.collapsed 'Idle\.second')" 44 "the later work"
    expect_no_stack out.collapsed 'Idle\.first'
    to_collapsed --wall --total "$1"
    expect_estimate 1.7e9 "$(samples out.collapsed 'Idle\.main')" "$2" "the length of the window"
}

@test "a killed JVM leaves its window in /tmp, which the JDK reads too" {
    start_java Idle
    sonde --keep 2s -e cpu --wall 20ms "$PID"
    [[ $stderr =~ leaves\ its\ window\ in\ (/tmp/sonde-window-$PID-[0-9-]+.jfr) ]] || fail "$stderr"
    local window=window.jfr left=${BASH_REMATCH[1]}
    work_twice_and_kill
    mv "$left" "$window"
    expect_equal "$(stat -c %a "$window")" 600
    expect_only_later_work "$window" 3.1e9
    to_collapsed --cpu "$window"
    "$JAVA" -cp "$PROGRAMS" ReadRecording "$window" >events
    expect_equal "$(grep -c '^jdk.ExecutionSample.*second' events)" "$(samples out.collapsed 'Idle\.second')"
}

@test "the CLI that waits writes the last window of a killed JVM" {
    start_java Idle
    begin_collecting --keep 2s -e cpu --wall 20ms -f killed.jfr
    work_twice_and_kill
    expect_exit 0 "$CLI"
    expect_only_later_work killed.jfr 2.1e9
}

@test "so does a relay, which also writes the files of incidents" {
    unshare --mount true 2>/dev/null || skip "unshare is not allowed here"
    mkdir outside
    run_under unshare --mount sh -c 'mount -t tmpfs none outside && exec "$@"' sh
    start_wrapped_java Idle
    sonde --keep 2s --dump-when rss:1m -e cpu --wall 20ms -f outside/%n.jfr "$PID"
    expect_match "$stderr" 'stays to write'
    await "the incident's file" test -s outside/0.jfr
    work_twice_and_kill
    await "the last window" test -s outside/1.jfr
    expect_only_later_work outside/1.jfr 2.1e9
}

@test "a launched and a preloaded program leave their windows too" {
    # shellcheck disable=SC2016 # for the inner shell
    local script='early() { while ((SECONDS < 3)); do :; done; }; early; kill -KILL $$'
    run -137 "$SONDE" --keep 1s --total -f out.collapsed -- bash -c "$script"
    expect_estimate 0.3e9 "$(samples out.collapsed)" 1.1e9 "the time in the window"
    run -137 env "LD_PRELOAD=$AGENT" SONDE_COMMAND=start,keep=1s,file=out.html bash -c "$script"
    to_collapsed --total sonde-window-*.jfr
    expect_estimate 0.3e9 "$(samples out.collapsed)" 1.7e9 "the time in the window's file"
}

@test "a run that ends in order leaves only its own file" {
    start_java "-agentpath:$AGENT=start,keep=1s,file=first.html" Idle
    await "the window's file" compgen -G 'sonde-window-*.jfr'
    sonde stop "$PID"
    sonde --keep 1s -f second.html "$PID"
    await "the window's file" compgen -G 'sonde-window-*.jfr'
    touch exit.go
    expect_exit 7 "$PID"
    env "LD_PRELOAD=$AGENT" SONDE_COMMAND=start,keep=1s,file=third.html bash -c 'while ((SECONDS < 2)); do :; done'
    expect_equal "$(echo ./*.html ./*.jfr*)" './first.html ./second.html ./third.html ./*.jfr*'
}

@test "conditions that cannot work are refused, with the cause" {
    refused 'is not like cpu:80%' --dump-when cpu -f %t.html $$
    refused 'not between 1 and 100' --dump-when cpu:200% -f %t.html $$
    refused 'or processors such as 2.5' --dump-when cpu:2s -f %t.html $$
    refused 'pause needs a unit' --dump-when pause:200 -f %t.html $$
    refused 'rss needs a unit' --dump-when rss:90 -f %t.html $$
    refused 'name them with %t or %n' --dump-when rss:90% -f out.html $$
    refused 'name them with %t or %n' --dump-when rss:90% -f out%%n.html $$
    refused 'without -d' --dump-when rss:90% -d 5 -f %t.html $$
    refused 'LD_PRELOAD' --dump-when rss:90% -f %t.html -- true
    refused 'choose one' --dump-when rss:90% --loop 1m -f %t.html $$
}
