#!/usr/bin/env bats
# Node and Python, whose generated code is named by a perf map.
# shellcheck disable=SC2016 # the scripts are for other shells
# shellcheck disable=SC2154 # run sets stderr

load ../native
load ../control

SCRIPTS=$ROOT/test/native
NODE_FLAGS=(--perf-basic-prof --interpreted-frames-native-stack --no-turbo-inlining)
JS='(JS|LazyCompile|Function):[~^+*]'

teardown() {
    local pid
    for pid in "${STARTED[@]}"; do end_process "$pid"; done
    [[ -n ${IN_NAMESPACE:-} ]] || sed -n 's|^fact pid \(.*\)|/tmp/perf-\1.map|p' target.out 2>/dev/null | xargs -r rm -f
}

need_python() {
    need_outside
    need_installed "Python 3.12" python/bin/python
}

expect_whole_and_named() {
    grep -vE '\[unknown\]|\[break_' out.collapsed | grep -E "$FROM_START" >whole.collapsed
    note_figure "100 * $(samples whole.collapsed) / $(samples out.collapsed)" "percent whole and named"
    expect_between 98 "100 * $(samples whole.collapsed) / $(samples out.collapsed)" 100 "the share of whole, named stacks"
    expect_no_stack out.txt 'have no names|perf map|perf-PID'
}

expect_node_calls() {
    expect_whole_and_named
    expect_share 50 . ";node::[^;]*;.*;Builtin:JSEntry;.*;${JS}outer [^;]*calls\\.js"
    expect_callers 98 "${JS}middle " "${JS}outer [^;]*;${JS}middle "
    expect_callers 98 "${JS}small " "${JS}middle [^;]*;${JS}small "
    expect_stack out.collapsed "${JS}sorted [^;]*;.*JsonStringif"
}

expect_python_calls() {
    expect_whole_and_named
    expect_share 70 . ';Py_RunMain;.*;py::<module>:[^;]*calls\.py;.*;py::main:.*;py::outer:'
    expect_no_stack out.collapsed 'unknown.*py::'
    expect_callers 100 'py::small:' 'py::outer:.*;py::middle:.*;py::small:'
}

@test "Node from outside has whole, named stacks with the true callers" {
    start_cued node "${NODE_FLAGS[@]}" "$SCRIPTS/calls.js" 600 cue
    from_outside
    expect_node_calls
}

@test "so has a launched Node, also one that is told by its environment" {
    need_outside
    launched -- node "${NODE_FLAGS[@]}" "$SCRIPTS/calls.js" 500
    expect_node_calls
    rm "/tmp/perf-$(fact pid).map"
    NODE_OPTIONS=--perf-basic-prof launched -- sh -c 'node "$0" 100; true' "$SCRIPTS/calls.js"
    expect_stack out.collapsed "^.node pid=$(fact pid).;_start;.*;${JS}(outer|middle) "
}

@test "without a map, the summary names Node's flag" {
    start_cued node "$SCRIPTS/calls.js" 100 cue
    from_outside
    expect_text out.txt 'node --perf-basic-prof'
    launched -- node "$SCRIPTS/calls.js" 100
    expect_text out.txt 'node --perf-basic-prof'
}

@test "the map is found in the process's own /tmp, by its own id" {
    need_namespaces
    IN_NAMESPACE=yes
    cp "$SCRIPTS/calls.js" .
    start_cued unshare --pid --fork --kill-child --mount-proc sh -c \
        'mount -t tmpfs none /tmp && exec node --perf-basic-prof --input-type=module - 60000 <calls.js'
    expect_fact pid 1
    sonde -d 400ms -i 1ms --children -f out.collapsed "$PID"
    expect_share 50 . "${JS}(outer|middle) "
}

@test "a map that is old, another user's, a link or a pipe is not used, and the summary says why" {
    start_cued node --perf-basic-prof "$SCRIPTS/calls.js" 60000
    local map=/tmp/perf-$PID.map change cause
    await "compiled code" grep -q '\*middle' "$map"
    mv "$map" true.map
    while IFS='|' read -r change cause; do
        [[ $change != *chown* ]] || ((EUID == 0)) || continue
        rm -f "$map"
        sh -c "$change" "$map"
        sonde -d 150ms -i 1ms -f out.collapsed "$PID"
        expect_match "$stderr" "$cause"
        expect_no_stack out.collapsed middle
    done <<'END'
cp true.map "$0"; touch -d yesterday "$0"|older than the program
cp true.map "$0"; chown 54321 "$0"|neither root nor
ln -s "$PWD/true.map" "$0"|not a regular file
mkfifo "$0"|not a regular file
cp true.map "$0"; truncate -s 8G "$0"|too large
END
}

@test "Python from outside has whole, named stacks with the true callers" {
    need_python
    start_cued "$INSTALLED" -X perf "$SCRIPTS/calls.py" 400 cue
    from_outside
    expect_python_calls
}

@test "so has a launched Python, and without the flag the summary names it" {
    need_python
    launched -- "$INSTALLED" -X perf "$SCRIPTS/calls.py" 400
    expect_python_calls
    rm "/tmp/perf-$(fact pid).map"
    launched -- "$INSTALLED" "$SCRIPTS/calls.py" 50
    expect_text out.txt 'python -X perf'
}

@test "a forked Python has the names from before the fork too" {
    need_python
    start_cued env PYTHONPERFSUPPORT=1 "$INSTALLED" "$SCRIPTS/calls.py" 300 fork
    from_outside --children
    expect_python_calls
}

@test "a launched Python's short forks are sampled from their start" {
    need_python
    launched -i 1ms --total -- "$INSTALLED" -X perf -c '
import os, time
def child():
    while time.process_time() < 0.04: pass
    os.remove(f"/tmp/perf-{os.getpid()}.map")
    os._exit(0)
for _ in range(10): os.wait() if os.fork() else child()
print("fact pid", os.getpid())'
    rm "/tmp/perf-$(fact pid).map"
    expect_estimate 340e6 "$(samples out.collapsed)" 600e6 "the time of all"
}

@test "the wall clock walks a Python that sleeps" {
    need_python
    start_cued "$INSTALLED" -X perf "$SCRIPTS/calls.py" 1 cue
    sonde -d 300ms -e wall -i 10ms -f out.collapsed "$PID"
    [[ $stderr != *'Blocked threads could not'* ]] || skip "ptrace_scope hides blocked threads"
    expect_share 70 . '^_start;.*;py::<module>:.*;py::main:.*sleep'
}
