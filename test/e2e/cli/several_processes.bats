#!/usr/bin/env bats
# Several processes in one profile. What selects by user, cgroup or system runs in a PID namespace of its own.

load ../native
load ../control

# in_own_world FUNCTION: runs it as the first process there, so that all it starts ends with it.
in_own_world() {
    unshare --pid --fork --mount-proc true || skip "PID namespaces need root"
    use_jdk
    export SONDE NATIVE JAVA CLASSES
    cp "$NATIVE/shapes" other && chmod 755 . other
    timeout -s KILL 100 unshare --pid --fork --kill-child --mount-proc bash -ec "$(declare -f await fail start_three holds_file "$1"); $1" 3>&-
}

# A JVM, a native program, and another user's native program.
start_three() {
    "$JAVA" -cp "$CLASSES" Digest >java.out &
    java=$!
    "$NATIVE/shapes" qsort 60000 &
    native=$!
    setpriv --reuid 54321 --regid 54321 --clear-groups ./other vdso 60000 &
    other=$!
    await "the JVM" grep -qs ready java.out
    printf 'fact %s\n' "java $java" "native $native" "other $other" >target.out
}

# holds_file PID FILE: sonde maps a program's file at its first sample.
holds_file() {
    grep -q "$2" "/proc/$1/maps"
}

select_all_ways() {
    start_three
    "$JAVA" -XX:+DisableAttachMechanism -cp "$CLASSES" Digest >closed.out &
    await "the closed JVM" grep -qs ready closed.out
    "$SONDE" -d 1 -f system.collapsed --system 2>system.txt
    "$SONDE" -d 1 -f pids.collapsed "$java" "$other" "$other" 99999 2>pids.txt
    "$SONDE" -d 1 -f user.collapsed --uid 54321
    "$SONDE" -d 1 -f nobody.collapsed --uid 54322 2>nobody.txt || echo "status $?" >>nobody.txt
    "$SONDE" -d 1 -f labels.pprof "$java" "$native"
}

@test "pids, --uid and --system give one profile, and a process that cannot be profiled is only reported" {
    in_own_world select_all_ways
    expect_equal "$(roots system.collapsed)" "java other shapes"
    expect_stack system.collapsed "^.java pid=$(fact java).;Digest\\.main;Digest\\.step"
    expect_stack system.collapsed "^.shapes pid=$(fact native).;_start;.*;in_qsort"
    expect_text system.txt '^Left out: java pid=[0-9]+\. Attach is disabled'
    expect_equal "$(roots pids.collapsed)" "java other"
    expect_text pids.txt '^Left out: .*No such process: 99999'
    expect_equal "$(roots user.collapsed)" other
    expect_equal "$(<nobody.txt)" $'No process matches\nstatus 1'
    gzip -dcf labels.pprof | grep -aq cgroup
}

select_by_cgroup() {
    mkdir tree
    mount -t cgroup2 none tree
    group=tree/$GROUP
    mkdir -p "$group/inner"
    start_three
    echo "$java" >"$group/cgroup.procs"
    echo "$other" >"$group/inner/cgroup.procs"
    "$SONDE" -d 1 -f group.jfr --cgroup "$group"
    "${SONDE%/*}/build/bin/sonde-convert" --group-by cgroup group.jfr group.collapsed
    "$SONDE" -d 1 -f both.collapsed --cgroup "$group" --uid 54321
    kill "$java"
    "$SONDE" -d 60 -f later.collapsed --cgroup "$group" --group-by cgroup 2>later.txt &
    await "the run" grep -q '^Profiling for' later.txt
    kill "$other"
    mkdir "$group/later"
    echo "$native" >"$group/later/cgroup.procs"
    await "the process to be taken in" holds_file $! "$NATIVE/shapes"
    kill $!
    wait $!
}

@test "--cgroup takes the cgroups below it too, and labels each process with its own" {
    export GROUP=sonde-test-$$
    unshare --mount sh -c 'mkdir probe && mount -t cgroup2 none probe && test -w probe/cgroup.procs' || skip "no cgroup can be made here"
    status=0 && in_own_world select_by_cgroup || status=$?
    await "the cgroup to empty" unshare --mount sh -c "mount -t cgroup2 none tree && find tree/$GROUP -depth -type d -exec rmdir {} +"
    ((status == 0))
    expect_stack group.collapsed "^.(cgroup=)?/$GROUP.;.java pid=$(fact java).;Digest"
    expect_stack group.collapsed "^.(cgroup=)?/$GROUP/inner.;.other pid=$(fact other).;_start"
    expect_no_stack group.collapsed 'shapes pid'
    expect_equal "$(roots both.collapsed)" other
    expect_stack later.collapsed "^.(cgroup=)?/$GROUP/later.;.shapes pid=$(fact native).;_start"
    refused 'Cannot list the processes of cgroup' --cgroup "$PWD/missing"
}

# None of the later processes is a child of one that is sampled.
start_later_as_user() {
    as_user=(setpriv --reuid 54321 --regid 54321 --clear-groups)
    cp "$NATIVE/family" .
    "${as_user[@]}" sleep 60 &
    first=$!
    await "the first process" grep -qx sleep "/proc/$first/comm"
    "$SONDE" -d 60 -i 1ms --total -f out.collapsed --uid 54321 2>out.txt &
    sampler=$!
    await "the run" grep -q '^Profiling for' out.txt
    kill "$first"
    "$NATIVE/shapes" qsort 100
    "${as_user[@]}" ./other vdso 60000 &
    await "the process to be taken in" holds_file "$sampler" "$PWD/other"
    kill $!
    "${as_user[@]}" --inh-caps +setuid --ambient-caps +setuid ./family other 1500 >family.out &
    await "the parent to be taken in" sh -c "ls -l /proc/$sampler/fd | grep -q perf_event && sleep 0.5"
    touch go
    wait $!
    kill "$sampler"
    wait "$sampler"
}

@test "--uid outlasts its first processes, takes in later ones, and lets go of a child that changes its user" {
    in_own_world start_later_as_user
    expect_stack out.collapsed '^.other pid=[0-9]+.;_start;.*;in_vdso'
    expect_no_stack out.collapsed in_qsort
    expect_estimate 0 "$(samples out.collapsed in_child)" 900e6 "the time of the other user's child"
}

push_later_processes() {
    /usr/bin/python3 -c '
import http.server, zlib
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        start = body.find(b"\x1f\x8b\x08")
        with open("pushed", "ab") as out:
            out.write(body if start < 0 else zlib.decompressobj(31).decompress(body[start:]))
        self.send_response(200)
        self.end_headers()
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()' >port 2>server.out &
    await "the server" test -s port
    no_proxy='*' "$SONDE" --push "http://127.0.0.1:$(<port)/ingest" --period 0.3 --system 2>out.txt &
    sampler=$!
    await "the push" grep -q '^Pushing every' out.txt
    start_three
    for name in stepHash in_qsort in_vdso; do await "$name to be pushed" grep -qsa $name pushed; done
    kill "$sampler"
    wait "$sampler"
}

@test "--system takes in later programs and JVMs while it pushes" {
    in_own_world push_later_processes
    expect_no_stack out.txt 'Left out|Dropped'
}

loop_over_several() {
    start_three
    "$SONDE" --loop 400ms -d 1400ms -f 'loop-%n.collapsed' "$java" "$native"
    "$SONDE" status "$java" >status.txt
}

@test "--loop writes a JVM and a native program into the same files" {
    in_own_world loop_over_several
    expect_equal "$(roots loop-0.collapsed)" "java shapes"
    expect_equal "$(roots loop-1.collapsed)" "java shapes"
    expect_equal "$(<status.txt)" "Profiler is not active"
}

loop_over_slow_jvm() {
    start_three
    "$SONDE" --loop 1500ms -f 'loop-%n.collapsed' "$java" "$native" 2>cli.txt &
    cli=$!
    await "the loop" grep -qs '^Profiling' cli.txt
    sleep 0.3
    kill -STOP "$java"
    sleep 2.1
    ls >while_stopped.txt
    kill -CONT "$java"
    await "the second file" test -e loop-1.collapsed
    kill -TERM "$cli"
    wait "$cli"
}

@test "a loop's file waits for a JVM that is slow to hand in its period" {
    in_own_world loop_over_slow_jvm
    expect_equal "$(grep -c '^loop-' while_stopped.txt)" 0
    expect_equal "$(roots loop-0.collapsed)" "java shapes"
    expect_equal "$(roots loop-1.collapsed)" "java shapes"
}
