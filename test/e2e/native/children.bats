#!/usr/bin/env bats
# The children of a process that is sampled from outside, and loops.
# shellcheck disable=SC2016 # the scripts are for other shells
# shellcheck disable=SC2154 # run sets stderr

load ../native
load ../control

has_agent() {
    grep -qsx sonde /proc/"$1"/task/*/comm
}

@test "children and grandchildren that are forked during the run have their true times, under their own processes" {
    start_cued "$NATIVE/family" late 150
    from_outside --total
    for role in parent child grandchild; do
        expect_near 12 "$(samples out.collapsed "^.family pid=[0-9]+.;_start;.*;in_$role")" 150e6 "the $role"
    done
    expect_stack out.collapsed "^.family pid=$PID.;.*;in_parent"
    expect_equal "$(grep -E ';in_(parent|child|grandchild)' out.collapsed | cut -d';' -f1 | sort -u | wc -l)" 3
    expect_callers 99 ';in_' "$FROM_START"
}

@test "a process whose children have no sample has no root frame" {
    start_cued "$NATIVE/shapes" cue leaf 50
    from_outside
    expect_no_stack out.collapsed ' pid='
}

@test "a daemon is followed after the first process has ended" {
    start_cued "$NATIVE/family" daemon 150
    from_outside --total
    expect_near 12 "$(samples out.collapsed ';in_child')" 150e6 "the child"
    expect_near 12 "$(samples out.collapsed ';in_grandchild')" 150e6 "the grandchild"
}

@test "a child that runs another program has that one's name, and its perf events" {
    start_cued sh -c 'echo ready; until [ -e go ]; do sleep 0.05; done; "$0" qsort 150; true' "$NATIVE/shapes"
    from_outside -e task-clock --total
    expect_near 15 "$(samples out.collapsed '^.shapes pid=[0-9]+.;_start;.*;in_qsort')" 150e6 "the child"
}

@test "a busy child from before the run is pointed out, and --children samples it once" {
    start_cued "$NATIVE/family" early 600
    from_outside
    expect_text out.txt 'were not sampled\. Add --children$'
    expect_equal "$(samples out.collapsed in_child)" 0
    start_cued "$NATIVE/family" early 200
    from_outside --children --total
    expect_near 12 "$(samples out.collapsed '^.family pid=[0-9]+.;_start;.*;in_child')" 200e6 "the child"
    expect_no_stack out.txt 'Add --children'
}

@test "a thousand brief children leave nothing open, and the summary says that they are missed" {
    start_cued "$NATIVE/family" brief 1000
    run_under prlimit --nofile=1024
    from_outside -i 100ms
    expect_text out.txt '^Many children ended before their first sample'
    expect_no_stack out.txt 'descriptors|could not be read'
}

@test "a child that becomes a JVM gets the agent" {
    use_jdk
    start_cued sh -c 'echo ready; until [ -e go ]; do sleep 0.05; done; "$@" >java.out & echo $! >child; wait' - "$JAVA" -cp "$CLASSES" Digest
    local jvm
    begin_collecting -f out.collapsed
    touch go
    await "the JVM" grep -qs ready java.out
    jvm=$(<child)
    await "the agent" has_agent "$jvm" || { kill "$jvm" && false; }
    sleep 0.5
    kill "$jvm"
    expect_exit 0 "$CLI"
    expect_stack out.collapsed "^.java pid=$jvm.;Digest\\.main;Digest\\.step"
    expect_text cli.err '^0 lost'
}

@test "--loop puts each sample in one file, and ends with the process" {
    start_cued "$NATIVE/family" late 300
    launch_cli --loop 100ms -i 1ms --total -f 'loop-%n.collapsed' "$PID"
    await "the loop" grep -q '^Profiling in a loop' cli.err
    touch go
    expect_exit 0 "$CLI"
    cat loop-*.collapsed >all
    expect_near 10 "$(samples all ';in_(parent|child|grandchild)')" 900e6 "the work"
    expect_between 3 "$(grep -l in_child loop-*.collapsed | wc -l)" 1e9 "the number of files with the child"
}

@test "no sample is lost while the CLI is held up" {
    start_cued "$NATIVE/shapes" cue leaf 500
    mkfifo loop-1.collapsed
    launch_cli --loop 50ms -i 1ms --total -f 'loop-%n.collapsed' "$PID"
    await "the first file" test -e loop-0.collapsed
    touch go
    wait "$PID"
    cat loop-1.collapsed >all
    rm loop-1.collapsed
    expect_exit 0 "$CLI"
    cat loop-*.collapsed >>all
    expect_near 10 "$(samples all ';main;descend;descend;leaf')" 500e6 "the work"
    expect_no_stack cli.err '^[1-9][0-9]* lost'
}

@test "--loop ends at --timeout, and gives each file its own time" {
    start_cued "$NATIVE/shapes" cue
    sonde --loop 1s --timeout 1200ms -e wall -f '%p-%t.jfr' "$PID"
    files=("$PID"-*.jfr)
    expect_equal "${#files[@]}" 2
    "$ROOT/build/bin/sonde-convert" --wall "${files[0]}" out.collapsed
    expect_stack out.collapsed ';main;'
}

@test "a loop outlasts a folder that is gone, and then fails" {
    start_cued "$NATIVE/shapes" cue
    mkdir out
    launch_cli --loop 50ms -e wall -f 'out/%n.txt' "$PID"
    await "a file" test -e out/0.txt
    mv out away
    await "a failure" grep -q 'does not exist' cli.err
    mkdir out
    await "another file" compgen -G 'out/*.txt'
    kill -TERM "$CLI"
    expect_exit 1 "$CLI"
    expect_text cli.err "of the loop's [0-9]+ files could not be written"
}
