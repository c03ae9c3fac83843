#!/usr/bin/env bats
# The JVM survives sampling at its worst moments, and computes what it would have.

load ../sampling

@test "classes are unloaded during dumps, JDK 8, 11, 17, 25" {
    start_java -XX:+UseSerialGC -Xmx32m Unloading 99999 2
    "$SONDE" start -i 200us "$PID"
    for _ in {1..15}; do "$SONDE" dump -f out.collapsed "$PID"; done
    await "samples in many classes" has_many_shapes
    "$SONDE" stop -f out.collapsed "$PID"
    expect_share 100 '\.spin[0-9]' 'Unloading.Shape[0-9]{5}\.spin[0-9]{5}[; ]'
    expect_no_stack out.collapsed 'even;.*Shape[0-9]*[13579]\.|odd;.*Shape[0-9]*[02468]\.'
}

has_many_shapes() {
    "$SONDE" dump -f out.collapsed "$PID" && (($(grep -oE 'spin[0-9]+' out.collapsed | sort -u | wc -l) >= 30))
}

@test "classes are redefined under garbage collection, JDK 8, 17, 21, 26+" {
    profile interval=200us "-javaagent:$ROOT/build/test/redefiner.jar" -Xmx32m Redefiner
    expect_callers 95 'Victim\.allocate' '^java/lang/Thread\.run;.*Redefiner\.work;Redefiner.Victim\.allocate'
}

@test "stack overflows and null checks are caught at 100 us, JDK 8, 17, 25" {
    profile interval=100us -Xss400k -XX:-OmitStackTraceInFastThrow Faults
    expect_fact overflows 100
    expect_fact nulls 10000
    expect_callers 90 'Faults\.overflow' '^(\[truncated\]|Faults\.main);Faults\.overflow'
}

@test "a program goes on when a sample takes longer than the interval" {
    profile interval=100us,jstackdepth=30000,exclude=Recursion.down -Xint -Xss16m Recursion 25000
}

@test "a storm of deoptimisation leaves stacks whole or marked, JDK 8+" {
    profile interval=100us -Xbatch -XX:-TieredCompilation -XX:CompileThreshold=500 \
        -XX:PerMethodRecompilationCutoff=-1 Deoptimising
    expect_fact wrong 0
    expect_callers 99 'Deoptimization::unpack_frames' '^(Deoptimising\.main|sun/launcher/[^;]*|java/lang/System\.init[^;]*);'
    expect_share 100 'Deoptimising\.down' '^(Deoptimising\.main;Deoptimising\.storm|\[break_[a-z]+\]);'
}

collector() {
    local flags=(-XX:+UnlockExperimentalVMOptions "-XX:+Use$1" -Xmx256m)
    "$JAVA" "${flags[@]}" -version &>/dev/null || skip "this build of JDK $RELEASE has no $1"
    profile interval=200us,threads "${flags[@]}" Garbage
    expect_callers 97 'Garbage\.allocate' '^\[[^;]+\];Garbage\.main;Garbage\.allocate'
}

@test "stacks are whole under ZGC, JDK 11+" { collector ZGC; }
@test "stacks are whole under ShenandoahGC, JDK 11+" { collector ShenandoahGC; }

@test "libraries are loaded and unloaded in a storm" {
    profile interval=100us,threads NativeThreads CHURN_LIBRARIES 1 3 500
    expect_stack out.collapsed 'team_member;churn_libraries;plugin_work[; ]'
    expect_stack out.collapsed 'team_member;churn_libraries;.*dlopen'
}

@test "the imports of libraries are hooked and restored in that storm" {
    touch go
    start_java Cued NativeThreads CHURN_LIBRARIES 1000 1 500
    for _ in {1..10}; do "$SONDE" -d 0.05 -e cpu -i 1ms --nativemem 1 --live --nativelock 0 -o collapsed "$PID"; done >out.collapsed
    expect_stack out.collapsed 'churn_libraries;.*dlopen'
    expect_stack out.collapsed 'churn_libraries;.*import_hooks_refresh'
    "$SONDE" status "$PID"
}

@test "new native threads are sampled inside malloc" {
    profile interval=100us,threads NativeThreads CHURN_HEAP 20 4 10
    expect_callers 99 'churn_heap' 'start_thread;team_member;churn_heap'
    expect_stack out.collapsed 'churn_heap;[^;]*malloc'
}

# blocks_after_visits OPTIONS: how many blocks the JVM holds for itself at its exit.
blocks_after_visits() {
    run_agent "$1,file=out.collapsed" -agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0 \
        -XX:NativeMemoryTracking=summary -XX:+UnlockDiagnosticVMOptions -XX:+PrintNMTStatistics Visitors
    grep -A 1 -E '^- +Internal' target.out | sed -nE 's/.*malloc=[^#]*#([0-9]+).*#.*/\1/p'
}

# Each visit would leave blocks that point to the freed thread, and the JVM writes through those later. There are
# thousands of visits. Without allocation samples, the count differs by up to 900 between runs.
@test "threads that attach while allocations are sampled leave nothing dangling, JDK 21" {
    use_jdk 21
    local plain
    plain=$(blocks_after_visits event=cpu)
    expect_between 100 "$(blocks_after_visits alloc=1k)" "$plain + 1200" "the number of blocks"
    expect_stack out.collapsed 'Visitors\.afterwards'
}

# The JVM takes SIGTRAP and the faults over while it writes the report.
@test "the report of a crash that is the program's own is whole, JDK 8, 17, 25+" {
    ulimit -c 0
    run ! profile event=cpu,interval=100us,wall=1ms -XX:ErrorFile=report NativeThreads CRASH 1 1 50
    expect_text report '^# C +\[libnativethreads\.so'
    expect_text report '^vm_info: '
    expect_no_stack report 'error occurred during error reporting.*id 0x5'
}

children() {
    profile "total,$1" SystemCalls children
    expect_fact failures 0
    expect_fact bytes_written 0
    expect_near 10 "$(samples out.collapsed 'SystemCalls\.afterwards')" "$(fact afterwards)" "the time afterwards"
}

@test "children run unharmed and leave the parent's file alone, by cpu" { children event=cpu,interval=200us; }
@test "children run unharmed and leave the parent's file alone, by ctimer" { children event=ctimer; }
@test "children run unharmed and leave the parent's file alone, by itimer" { children event=itimer; }

@test "a fork that outlasts many intervals is not begun again and again" {
    profile interval=100us,event=cpu,wall=1ms SystemCalls fork
    expect_between 500e3 "$(fact sampled)" "5 * $(fact undisturbed)" "the fork's CPU time"
}
