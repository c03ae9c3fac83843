#!/usr/bin/env bats
# A running process with no agent, sampled by the CLI.
# shellcheck disable=SC2016 # the scripts are for other shells

load ../native
load ../control

@test "threads that were there and threads that come later have their true shares and names" {
    for steps in 'cued-threads 100' 'cue threads 100'; do
        # shellcheck disable=SC2086
        start_cued "$NATIVE/shapes_static" $steps
        from_outside -t --total
        expect_near 10 "$(samples out.collapsed "^.heavy tid=$(fact heavy).;.*;worker;leaf")" 300e6 heavy
        expect_near 10 "$(samples out.collapsed "^.light tid=$(fact light).;.*;worker;leaf")" 100e6 light
        expect_text out.txt '^Process exited'
    done
}

@test "--filter and --thread-name choose threads" {
    start_cued "$NATIVE/shapes" cued-threads 50
    from_outside -t --filter "$(fact light)"
    expect_share 100 . '^\[light tid='
    start_cued "$NATIVE/shapes" cue threads 50
    from_outside -t --thread-name 'hea*'
    expect_share 100 . '^\[heavy tid='
}

@test "nothing is put into the process, and it gets no signal" {
    start_cued "$NATIVE/shapes" cue
    before=$(cat "/proc/$PID/maps"; ls "/proc/$PID/task" "/proc/$PID/fd")
    strace -f -o calls -e trace=perf_event_open,kill,tkill,tgkill,pidfd_send_signal,rt_sigqueueinfo,ptrace,process_vm_writev,fcntl \
        "$SONDE" -d 1 -e cpu,wall -f out.html "$PID"
    expect_equal "$(cat "/proc/$PID/maps"; ls "/proc/$PID/task" "/proc/$PID/fd")" "$before"
    expect_text calls "perf_event_open.*, $PID, "
    expect_no_stack calls 'kill|send_signal|sigqueue|ptrace|writev|F_SETOWN|F_SETSIG'
}

@test "a ring that is filling is read at once" {
    need_outside
    run_under prlimit --memlock=0
    # The rings must then fit in the kernel's allowance for each user, which other tests may have used up.
    ((EUID != 0)) || run_under setpriv --reuid 54330 --regid 54330 --clear-groups --inh-caps +dac_override --ambient-caps +dac_override
    start_cued "$NATIVE/shapes" cue leaf 500
    run_under strace -o calls -e trace=poll,ppoll,epoll_wait,epoll_pwait
    from_outside
    local wakeups
    wakeups=$(grep -c '^p\?poll.* = 1 ' calls)
    expect_between 5 "$wakeups" 1e9 "the number of wakeups"
    expect_between "$wakeups - 1" "$(grep -c '^epoll.*, 64, 0' calls)" 1e9 "the number of readings"
}

@test "names resolve when the program has been deleted, and has exited" {
    cp "$NATIVE/shapes" gone
    start_cued ./gone cue leaf 200
    rm gone
    from_outside
    expect_share 95 . ';main;descend;descend;leaf'
}

@test "it follows an exec, and libraries that are loaded meanwhile" {
    start_cued sh -c 'echo ready; until [ -e go ]; do sleep 0.01; done; exec "$0" exceptions 150' "$NATIVE/shapes"
    from_outside
    expect_share 90 . ';main;in_exceptions;'
    expect_stack out.collapsed '__cxa_throw;_Unwind_RaiseException'
}

@test "the wall clock sees sleepers and workers" {
    start_cued "$NATIVE/shapes" cued-threads 300
    from_outside -e wall -i 10ms -t --total
    grep -q '^Blocked threads could not' out.txt && skip "ptrace_scope hides blocked threads"
    expect_estimate 270e6 "$(samples out.collapsed '^.sleeper.*;worker;usleep')" 400e6 "the sleep"
    expect_between 850e6 "$(samples out.collapsed '^.heavy.*;worker;leaf')" 60e9 "the work"
}

@test "kernel frames stand on their callers" {
    ((EUID == 0)) || skip "only root may watch the kernel"
    start_cued "$NATIVE/shapes" cue kernel 200
    from_outside
    expect_share 80 . ';main;in_kernel;.*read;.*vfs_read_\[k\]'
}

@test "a user who may not watch the kernel still gets true totals" {
    (($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "perf_event_paranoid is not 2"
    drop_privileges
    start_cued "$NATIVE/shapes" cue kernel 400 leaf 200
    from_outside --total
    expect_near 20 "$(samples out.collapsed '^\[kernel\]')" 400e6 "the kernel's time"
    expect_near 15 "$(samples out.collapsed ';leaf')" 200e6 "the program's time"
    expect_text out.txt '^Time in the kernel is under \[kernel\]'
}

@test "what cannot be done from outside is refused, with the way that works" {
    start_cued "$NATIVE/shapes" cue
    refused 'only in a JVM' -e alloc "$PID"
    refused 'Timers work only inside .* -- COMMAND' -e ctimer "$PID"
    expect_failure 'sampled by perf events.* -- COMMAND' "$ROOT/build/test/bin/forbid_perf" "$SONDE" "$PID"
}

@test "a loop's last file is named by the variables of the process that has ended" {
    need_outside
    PLACE=a%n launch_program sleep 2
    "$SONDE" --loop 400ms -f '%{PLACE}-%n.txt' "$PID"
    expect_equal "$(find . -name '*-[0-9]*.txt' | grep -v '^./a%n-')" ''
    [[ -s a%n-1.txt ]]
}

@test "a process whose first thread has left is still there" {
    need_outside
    launch perl -Mthreads -e 'threads->create(sub { 1 while 1 }); syscall $ARGV[0], 0' "$([[ $HOSTTYPE == x86_64 ]] && echo 60 || echo 93)"
    await "the first thread to leave" grep -q '^State:.Z' "/proc/$PID/status"
    "$SONDE" -d 1 -i 1ms -f out.collapsed "$PID"
    expect_callers 99 . 'start_thread;.*Perl_runops'
}
