#!/usr/bin/env bats
# LD_PRELOAD with a command in the environment, and programs that do what a profiler does not expect.

load ../native
load ../control

@test "CPU time adds up, and is shared out between the threads" {
    preloaded total,threads "$NATIVE/shapes" threads 100
    expect_near 10 "$(samples out.collapsed "^.heavy tid=$(fact heavy).;.*;worker;leaf")" 300e6 heavy
    expect_near 10 "$(samples out.collapsed "^.light tid=$(fact light).;.*;worker;leaf")" 100e6 light
    expect_equal "$(grep -vc '^fact' target.out)" 0
}

@test "the wall clock sees a sleep, and does not cut it short" {
    preloaded event=wall,interval=5ms,total "$NATIVE/shapes" sleep 400
    expect_estimate 370e6 "$(samples out.collapsed ';main;usleep;.*nanosleep')" 600e6 "the sleep"
}

@test "async-profiler's variable and library name work too" {
    ASPROF_COMMAND=start,event=ctimer,flat LD_PRELOAD=$ROOT/build/lib/libasyncProfiler.so "$NATIVE/shapes" leaf 100 >out.txt
    expect_text out.txt 'engine ctimer'
    expect_text out.txt ' leaf$'
}

@test "with no command it does nothing, and a bad one is said once and harms nobody" {
    expect_equal "$(LD_PRELOAD=$AGENT sh -c 'cat /proc/$$/task/*/comm' 2>&1)" sh
    SONDE_COMMAND=start,interval=never LD_PRELOAD=$AGENT sh -c '/bin/echo one; /bin/echo two' >out.txt 2>errors
    expect_equal "$(<out.txt)" $'one\ntwo'
    expect_equal "$(grep -c "ERROR.*never" errors) of $(wc -l <errors)" "1 of 1"
}

@test "a program that creates a JVM later gets mixed stacks, JDK 8, 17, 25+" {
    host_jvm "$NATIVE/embedder"
    preloaded features=mixed ./embedder "$LIBJVM" "$CLASSES" Phases
    expect_estimate 80 "$(samples out.collapsed ';main;before_the_jvm')" 120 "the work before"
    expect_callers 99 'Budget\.burn' '^_start;.*;main;host_java;.*;Phases\.main;'
    expect_near 10 "$(samples out.collapsed 'Phases\.large') * 1e6" "$(fact large)" "the Java work"
}

@test "a forked child has a file of its own, and the parent goes on" {
    preloaded '' "$NATIVE/habits" forks
    expect_estimate 90 "$(samples out.collapsed ';before')" 110 before
    expect_estimate 270 "$(samples out.collapsed ';after')" 330 after
    expect_no_stack out.collapsed in_child
    expect_estimate 180 "$(samples "out.$(fact child).collapsed" ';in_child')" 220 "the child's work"
    expect_no_stack "out.$(fact child).collapsed" ';before'
}

@test "a child that ends after its parent does not overwrite its file" {
    # shellcheck disable=SC2016
    preloaded '' sh -c '(until [ -s out.collapsed ]; do sleep 0.05; done; "$0" qsort 50; touch ended) & exec "$0" leaf 50' "$NATIVE/shapes"
    await "the child" test -e ended
    expect_stack out.collapsed ';leaf'
    expect_no_stack out.collapsed in_qsort
    cat out.*.collapsed >children
    expect_stack children in_qsort
}

storm() {
    preloaded "interval=100us,$1" "$NATIVE/storms" "$LIBRARIES/libplugin.so" 1000
    expect_equal "$(grep -c '^fact' target.out)" 7
    expect_stack out.collapsed ';rage;opens;.*dlopen'
}

@test "storms of fork, vfork, exec, dlopen and dlclose at 10 kHz" { storm event=cpu; }
@test "the same by a signal that outlives exec, and with the wall clock" { storm event=cpu,signal=27,wall=1ms; }
@test "the same by the timer that outlives exec" { storm event=itimer; }
@test "the same with libunwind" { storm cstack=unwind; }

# habit NAME [FLAGS...]: the program did as it does alone, and its later work was all sampled.
habit() {
    launched --total "${@:2}" -- "$NATIVE/habits" "$1"
    expect_near 12 "$(samples out.collapsed ';after')" 300e6 "the work after $1"
}

@test "a program may reset every signal" {
    habit resets
    habit resets -e ctimer
}

@test "a program may handle every signal, and gets only its own" {
    habit takes_over
    habit takes_over -e ctimer
}

@test "a program may handle faults" { habit handles_faults; }
@test "a program may fail to exec" { habit fails_to_exec; }

# The signal finds malloc's lock held about every other time.
@test "a program may end in a handler that interrupted malloc" {
    for _ in 1 2 3 4 5 6; do
        habit exits_in_handler
        expect_no_stack out.txt killed
    done
}

@test "a program may end with its last thread" {
    habit leaves_main
    expect_equal "$(grep -c killed out.txt)" 0
}

@test "a program may enter a user namespace, which takes a single thread" {
    "$NATIVE/habits" unshares || skip "user namespaces are forbidden here"
    habit unshares
}

@test "a crash handler that runs only once does not cost the profile" {
    ulimit -c 0
    run -139 env SONDE_COMMAND=start,interval=1ms,file=out.collapsed "LD_PRELOAD=$AGENT" "$NATIVE/habits" crashes_twice
    expect_stack out.collapsed ';before'
}

@test "a program may set its time zone after the agent has named a file by the time" {
    TZ=UTC preloaded file=out-%t.jfr "$NATIVE/habits" sets_zone
    TZ=UTC preloaded file=out-%t.txt,loop=00:00:00 "$NATIVE/habits" sets_zone_in_children
}

@test "a program may cancel its threads" {
    habit cancels
    preloaded event=cs "$NATIVE/habits" cancels
}

@test "a program's own limit on its CPU time still ends it" {
    run -154 "$SONDE" -e wall -f out.txt -- "$NATIVE/habits" limits_its_time
}

@test "a window stays open while the agent pauses, and a perf event counts nothing outside one" {
    habit unshares_nothing --begin before
    launched -e task-clock --begin in_child -- "$NATIVE/habits" unshares_nothing
    expect_equal "$(samples out.collapsed)" 0
}

@test "a program whose children get a PID namespace leaves what came before" {
    "$NATIVE/habits" unshares_pids || skip "user namespaces are forbidden here"
    preloaded file=out.txt "$NATIVE/habits" unshares_pids
    expect_text out.txt '^Sampling ended early'
    expect_text out.txt ' before$'
}

@test "a program may change its user and then its group, as setpriv does" {
    ((EUID == 0)) || skip "only root can change its user"
    cp "$AGENT" . && chmod 755 . libsonde.so
    launched --libpath libsonde.so -- setpriv --reuid 65534 --regid 65534 --clear-groups id -u
    expect_equal "$(<target.out)" 65534
}

@test "a program may close all descriptors, and the summary says if that cost samples" {
    habit closes_all
    launched -i 100ms -- "$NATIVE/habits" closes_all at_once
    grep -q 'engine perf_events' out.txt || skip "timers have no descriptors"
    expect_text out.txt "^The program closed sonde's descriptors"
    expect_stack out.collapsed ';after'
}

@test "a program may block every signal, and the summary says what was missed" {
    for engine in cpu ctimer; do
        for way in blocks blocks_and_leaves; do
            launched -e "$engine" -i 4ms -- "$NATIVE/habits" "$way"
            expect_estimate 65 "$(lost_samples)" 85 "the number lost"
            expect_text out.txt 'threads that block'
        done
    done
}

@test "a program that waits for every signal does not get ours" {
    launched -- "$NATIVE/habits" awaits_any_signal
}

@test "a program may take the signal behind the C library's back, and the summary says so" {
    launched -- "$NATIVE/habits" takes_over_directly
    expect_text out.txt '^Another handler has taken signal'
}

@test "the files stay where the first process began, wherever it and its children go" {
    mkdir elsewhere && echo precious >elsewhere/out.collapsed
    # shellcheck disable=SC2016
    preloaded '' bash -c 'cd elsewhere; "$0" qsort 50; exec "$0" leaf 50' "$NATIVE/shapes"
    expect_equal "$(cat elsewhere/*)" precious
    expect_stack out.collapsed ';leaf'
    grep -q in_qsort out.*.collapsed
}

@test "the log does not go into a file that the program opened" {
    mkdir gone
    preloaded log=log,file=gone/out.txt sh -c 'exec 3>own 4>&3 5>&3 6>&3 7>&3; rmdir gone'
    expect_equal "$(<own)" ''
    expect_text log 'ERROR.*gone/out.txt'
}

@test "the files that we write meanwhile take none of the program's descriptors" {
    # shellcheck disable=SC2016
    hoard='while (open my $one, "/") { push @all, $one } alarm 10; 1 until -s "out"'
    ulimit -n 256
    for options in jfr collapsed,loop=1s collapsed,timeout=1; do
        preloaded "file=out,$options" perl -e "$hoard"
        rm out
    done
}
