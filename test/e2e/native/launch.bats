#!/usr/bin/env bats
# profiler.sh -- COMMAND
# shellcheck disable=SC2016,SC2154 # the scripts are for the launched shell, and bats sets stderr

load ../native
load ../control

@test "streams, arguments and the exit status pass through" {
    run -7 --separate-stderr "$SONDE" -L error -f out.html -- sh -c 'cat; echo "$1" >&2; exit 7' sh '-d  two' <<<'from stdin'
    expect_equal "$output" 'from stdin'
    expect_equal "$stderr" '-d  two'
    grep -q '<html' out.html
}

@test "the command gets no descriptor, mask or ignored signal of ours" {
    # The C library keeps signals 32 and 33 for its threads.
    look='sed -nE "s/^(Sig(Blk|Ign):).*(.{8})$/\1 \3/p" /proc/self/status; ls /proc/self/fd'
    expect_equal "$("$SONDE" -e ctimer -f out.txt -- sh -c "$look" 2>/dev/null)" "$(sh -c "$look")"
}

@test "a signal to sonde reaches the command, whose death sonde shares" {
    launch "$SONDE" -f out.collapsed -- sh -c 'trap "echo got; exit 5" USR1; echo ready; while :; do :; done'
    await "the command" grep -q ready target.out
    kill -USR1 "$PID"
    status=0 && wait "$PID" || status=$?
    expect_equal "$status $(grep -c '^got' target.out)" "5 1"
    run perl -e 'system @ARGV; print "signal ", $? & 127' "$SONDE" -L error -f out.txt -- sh -c 'kill -TERM $$'
    expect_equal "$output" "signal 15"
}

@test "Ctrl-C reaches a command that makes its own process group" {
    run -130 script -qec "exec '$SONDE' -f out.txt -- timeout 60 sh -c 'touch ready; exec sleep 60'" /dev/null < <(
        await "the command" test -e ready && printf '\003' && await "the profile" test -s out.txt)
}

@test "a window is not measured against all the command's CPU time" {
    launched --keep 1s -- "$NATIVE/shapes" leaf 2500
    expect_no_stack out.txt 'samples stand for'
}

@test "a signal ends a launch whose output blocks" {
    mkfifo unread
    run -143 timeout --preserve-status -k 20 3 "$SONDE" -o collapsed -f unread -- true
}

@test "a killed command leaves what it had sent, and the summary says so" {
    run -137 "$SONDE" -f out.collapsed -- timeout -s KILL --foreground --preserve-status 1.5 "$NATIVE/shapes" leaf 60000
    expect_match "$output" 'shapes pid=[0-9]+ was killed'
    expect_stack out.collapsed ';leaf'
}

@test "mistakes are found before the command runs" {
    expect_failure 'folder missing/ does not exist' "$SONDE" -f missing/out.html -- touch ran
    expect_failure 'Only perf events' "$SONDE" -e itimer --all-user -- touch ran
    expect_failure 'can only be collected' "$SONDE" start -- touch ran
    [[ ! -e ran ]]
    run -127 "$SONDE" -f out.html -- ./missing
    expect_match "$output" '^Cannot run ./missing: No such file'
    [[ ! -e out.html ]]
}

@test "children appear under their processes: executed, forked, static and with a new environment" {
    need_outside
    launched --total -- sh -c '"$0/shapes" qsort 200; "$0/habits" forks; "$0/shapes_static" vdso 600; env -i "$0/shapes" plt 600' "$NATIVE"
    expect_near 10 "$(samples out.collapsed '^\[shapes pid=[0-9]+\];_start;.*;in_qsort')" 200e6 "the executed child"
    expect_near 10 "$(samples out.collapsed "^.habits pid=$(fact child).;_start;.*;in_child")" 200e6 "the forked child"
    expect_estimate 100e6 "$(samples out.collapsed '^\[shapes_static pid=[0-9]+\];_start;.*;in_vdso')" 660e6 "the static child"
    expect_estimate 100e6 "$(samples out.collapsed '^\[shapes pid=[0-9]+\];_start;.*;in_plt')" 660e6 "the child with no agent"
    expect_share 100 . '^\[[^;]+ pid=[0-9]+\];'
}

@test "what a program did before exec is kept under its own name" {
    launched -- sh -c 'i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done; exec "$0" leaf 100' "$NATIVE/shapes"
    expect_equal "$(cut -d';' -f1 out.collapsed | sort -u | tr -d '0-9\n')" '[sh pid=][shapes pid=]'
    expect_equal "$(grep -o '^[^;]*' out.collapsed | tr -dc '0-9\n' | sort -u | wc -l)" 1
}

@test "processes that are shorter than the interval get their share" {
    launched -i 20ms -- sh -c 'for i in $(seq 150); do "$0" qsort 4; done' "$NATIVE/shapes"
    expect_estimate 12 "$(samples out.collapsed ';in_qsort')" 70 "the count, of about 35,"
}

@test "a child in another network namespace is sampled from outside, and not taken for killed" {
    unshare -Urn true || skip "user namespaces are forbidden here"
    need_outside
    launched -i 100us -- unshare -Urn "$NATIVE/shapes" leaf 600
    expect_stack out.collapsed '^\[shapes pid=[0-9]+\];.*;leaf'
    expect_no_stack out.txt killed
}

@test "-d ends the profile, and the command runs on" {
    launch "$SONDE" -d 1 -e wall -i 10ms --total -f out.collapsed -- "$NATIVE/shapes" cue leaf 50
    await "the profile" test -s out.collapsed
    expect_estimate 0.7e9 "$(samples out.collapsed)" 1.2e9 "the time"
    touch go
    wait "$PID"
    expect_text target.out '^fact cpu'
}

@test "a daemon does not hold sonde up, and lives on" {
    launched -- sh -c '"$0" cue >daemon.out 2>&1 & "$0" leaf 50' "$NATIVE/shapes"
    touch go
    await "the daemon to finish" grep -q '^fact cpu' daemon.out
}

@test "it works from a folder with a space, and for a program with AddressSanitizer" {
    mkdir 'a b' && cp -r "$ROOT"/build/{bin,lib} 'a b'
    SONDE='a b/bin/sonde' launched -- "$NATIVE/shapes" leaf 50
    expect_stack out.collapsed ';leaf'
    launched -- "$ROOT/build/test/unit/idmap_test"
}

@test "a JVM behind a script is sampled from its start, JDK 8, 11, 21+" {
    launched -e cpu,alloc --alloc 16k -f both.txt -- sh -c '"$0" -cp "$1" Garbage 50; true' "$JAVA" "$CLASSES"
    expect_text out.txt '^alloc: [1-9][0-9]* samples'
    launched --total -- sh -c '"$0" -cp "$1" Phases; true' "$JAVA" "$CLASSES"
    expect_near 10 "$(samples out.collapsed '^\[java pid=[0-9]+\];Phases\.main;Phases\.large')" "$(fact large)" "the Java work"
    expect_stack out.collapsed 'JNI_CreateJavaVM'
    expect_equal "$(grep -vc '^fact' target.out)" 0
}

@test "the job stops when the command does, and only then" {
    job() { timeout -s KILL 20 script -qec "bash -mc '\"$SONDE\" -L error -f out.txt -- sh job.sh; echo status \$?; fg'" /dev/null; }
    for stop in 'kill -TSTP $$' 'kill -TSTP 0' 'trap "kill -STOP $$" TSTP; kill -TSTP 0'; do
        echo "$stop; echo resumed" >job.sh
        expect_match "$(job)" 'status 148.*resumed'
    done
    echo 'trap "" TSTP; kill -TSTP 0; echo ignored' >job.sh
    expect_match "$(job)" 'ignored.*status 0'
}

@test "stacks in a library's constructor are whole" {
    launched -i 100us -- sh -c 'for i in $(seq 30); do /bin/true; done'
    expect_stack out.collapsed ';on_load'
    expect_callers 90 ';on_load' '^[^;]+;(ld-linux|_dl_start_user|_start)'
}

@test "sampling goes on when sonde has been too slow to answer" {
    launch "$SONDE" -e wall -i 5ms -f out.collapsed -- "$NATIVE/shapes" cue leaf 50
    await "the command" grep -q ready target.out
    kill -STOP "$PID" && sleep 3.6 && kill -CONT "$PID"
    touch go
    wait "$PID"
    expect_stack out.collapsed ';leaf'
}
