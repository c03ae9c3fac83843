#!/usr/bin/env bats
# Waits for native locks, what holders do, and windows between two functions.

load ../delays

@test "each kind of wait has its time, its function and its holder" {
    launched -e nativelock --total --holders -f out.collapsed -- "$LOCK_WAITS" kinds
    local pair
    for pair in for_mutex:mutex_lock for_reading:rwlock_rdlock for_writing:rwlock_wrlock in_vain:mutex_lock for_the_dead:mutex_lock; do
        expect_near 5 "$(samples out.collapsed "held by keeper.*;main;.*${pair%:*};pthread_${pair#*:}_hook ")" "$(fact "${pair%:*}")" "${pair%:*}"
    done
    expect_equal "$(wc -l <out.collapsed)" 5
}

@test "OTLP's totals come back with a sample for each wait, not for each nanosecond" {
    launched -e nativelock --total -f out.otlp -- "$LOCK_WAITS" kinds
    to_collapsed out.otlp
    expect_between 5 "$(samples out.collapsed)" 1000 "the samples"
}

@test "short waits add up at any threshold" {
    local threshold
    for threshold in 0 10us 1ms; do
        launched --nativelock $threshold --total -f out.collapsed -- "$LOCK_WAITS" short
        expect_near 10 "$(samples out.collapsed take_turns)" "$(fact waited)" "the waits at $threshold"
    done
}

@test "waits are walked by .debug_frame" {
    cc -O2 -g -fomit-frame-pointer -fno-asynchronous-unwind-tables -D_GNU_SOURCE -iquote "$ROOT/test" -pthread -o program \
        "$ROOT/test/native/lock_waits.c"
    launched -e nativelock --total -f out.collapsed -- ./program kinds
    expect_stack out.collapsed '_start;.*;main;.*for_the_dead;pthread_mutex_lock_hook '
}

@test "a wait that never ends is in every file of a loop, with its holder" {
    preloaded 'nativelock,total,holders,loop=1,file=out-%n.collapsed' "$LOCK_WAITS" deadlock
    expect_near 10 "$(samples out-0.collapsed 'for_ever;for_mutex;pthread_mutex_lock_hook')" 1e9 "the first second"
    expect_near 10 "$(cat out-*.collapsed | samples - 'for_ever;for_mutex')" 2e9 "the whole wait"
    expect_stack out-1.collapsed '^\[held by lock_waits[] ].*for_ever'
}

@test "a thread that waits in a hook while the engine starts again is counted once" {
    local began=${EPOCHREALTIME/./}
    launched -e nativelock --total -f out.collapsed -- "$LOCK_WAITS" restarted
    expect_between 5e8 "$(samples out.collapsed again_and_again)" "(${EPOCHREALTIME/./} - $began) * 1000" "the waits"
    expect_no_stack out.collapsed wait_for_native_lock
}

@test "the wait of a thread that is cancelled does not go on" {
    launched -e nativelock --total -f out.collapsed -- "$LOCK_WAITS" cancelled
    expect_between 0 "$(samples out.collapsed for_mutex)" 5e8 "the wait"
}

@test "JFR has async-profiler's event, and the summary has what the holder did" {
    use_jdk
    launched -e nativelock -f out.jfr -- "$LOCK_WAITS" kinds
    expect_equal "$(jfr_count out.jfr profiler.NativeLock)" 5
    to_collapsed --nativelock --total out.jfr
    expect_near 5 "$(samples out.collapsed for_reading)" "$(fact for_reading)" "the wait"
    "$CONVERT" --nativelock out.jfr out.txt
    expect_text out.txt '^ +[789][0-9]{2} ms  sleep +.*hold > nap > usleep$' || estimate_missed
}

@test "the holders of Java's locks are seen sleeping and computing, JDK 8, 17, 25+" {
    run_agent event=lock,file=out.txt Stopped holders
    expect_text out.txt '^ +([7-9][0-9]{2} ms|1\.[0-9]+ s)  sleep +.*Stopped.reload > Thread.sleep$' || estimate_missed
    expect_text out.txt '^ +[0-9.]+ m?s  running +.*Stopped.compute > Stopped.spin' || estimate_missed
    # Now and then, a holder that has just been woken is seen before it has left its own wait, or just after its turn.
    expect_no_stack out.txt '^ +([0-9]{3} ms|[0-9.]+ s)  (monitor|park) '
}

@test "native locks and native memory share the imports, and a JVM runs as before, JDK 8, 25+" {
    run_agent nativelock=0,nativemem=1k,file=out.jfr "-Djava.library.path=$ROOT/build/test/lib" NativeDeadlock briefly
    to_collapsed --nativelock out.jfr
    expect_stack out.collapsed 'NativeDeadlock.lockTwice.*;pthread_mutex_lock_hook '
    to_collapsed --nativemem out.jfr
    expect_stack out.collapsed ';malloc_hook '
}

@test "a deadlock from before the attach is found" {
    start_java "-Djava.library.path=$ROOT/build/test/lib" NativeDeadlock
    local run
    for run in 1 2; do
        "$SONDE" -d 1 -e nativelock --total -f out.collapsed "$PID"
        expect_near 10 "$(samples out.collapsed 'NativeDeadlock.main;NativeDeadlock.lockTwice;.*;pthread_mutex_lock_hook ')" 1e9 "the wait in run $run"
    done
}

@test "--begin and --end keep the samples between two functions" {
    use_jdk
    launched -i 1ms --begin open_window --end 'close_w*' -f out.jfr -- "$LOCK_WAITS" windows
    to_collapsed --total out.jfr
    expect_near 15 "$(samples out.collapsed inside)" 2e8 "the time inside"
    expect_no_stack out.collapsed outside
    expect_equal "$(jfr_count out.jfr profiler.Window)" 10
    launched -i 1ms --begin open_window --total -f out.collapsed -- "$LOCK_WAITS" windows
    expect_near 15 "$(samples out.collapsed outside)" 1.8e8 "the time outside after the first call"
    launched -i 1ms --begin open_window --end close_window --nostop --total -f out.collapsed -- "$LOCK_WAITS" windows
    expect_near 15 "$(samples out.collapsed outside)" 2e8 "the time outside"
}

@test "--begin takes a C++ name in libjvm, and names what it cannot find, JDK 8, 17" {
    start_java -XX:+UseSerialGC Cued Stopped collections
    run -1 "$SONDE" -d 0 --begin no_such_function "$PID"
    [[ $output == *'Begin address not found'*no_such_function* ]]
    run -1 "$SONDE" -d 0 --begin JVM_GC --end JVM_GC "$PID"
    [[ $output == *'same address'* ]]
    "$SONDE" start -i 1ms --begin SafepointSynchronize::begin --end SafepointSynchronize::end "$PID"
    touch go
    await "the target to be done" grep -q '^done' target.out
    "$SONDE" stop -f out.collapsed "$PID"
    expect_share 80 . 'VMThread::'
}
