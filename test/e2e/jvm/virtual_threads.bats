#!/usr/bin/env bats
# Virtual threads have whole stacks and their own names, mounted or not.

load ../sampling

WHOLE='DeepVirtual\.task;(DeepVirtual\.down;){300}'

deep() {
    run_agent event=cpu,interval=1ms,alloc=256k,lock,threads,file=out.collapsed "$@" DeepVirtual 3000
    expect_callers 99 '^\[cpu\].*DeepVirtual\.compute' "^\[cpu\];\[deep virtual\];.*${WHOLE}DeepVirtual\.compute"
    expect_callers 99 '^\[alloc\].*DeepVirtual\.allocate' "^\[alloc\];\[deep virtual\];.*${WHOLE}DeepVirtual\.allocate;byte\[\]"
    expect_callers 99 '^\[lock\].*DeepVirtual\.contend' "^\[lock\];\[deep virtual\];.*${WHOLE}DeepVirtual\.contend"
}

@test "stacks go on through frozen frames, JDK 21+" { deep; }
@test "stacks go on through frozen frames, interpreted, JDK 21" { deep -XX:CompileCommand=exclude,DeepVirtual::down; }
@test "stacks go on through frozen frames, ZGC, JDK 25+" { deep -XX:+UseZGC -Xmx128m; }
@test "stacks go on through frozen frames, Shenandoah, JDK 21" { deep -XX:+UseShenandoahGC -Xmx128m; }
@test "stacks go on through frozen frames, Parallel with compact headers, JDK 25+" { deep -XX:+UseParallelGC -XX:+UseCompactObjectHeaders; }

# has_allocations [ROOTS]
has_allocations() {
    "$SONDE" dump -f out.collapsed "$PID" 2>/dev/null && grep -qE "${1:-}${WHOLE}DeepVirtual\.allocate" out.collapsed
}

# The JVM logs the operation by which it begins to tell JVMTI of each mount, which slows virtual threads.
@test "allocations are sampled without notes of mounts, which tracing can still turn on, JDK 21+" {
    nm "$JDK/lib/server/libjvm.so" | grep -q VM_SetNotifyJvmtiEventsMode || skip "this libjvm has no symbols"
    local option
    for option in -Dattached "-agentpath:$AGENT=start,alloc=64k"; do
        start_java "$option" -Xlog:safepoint:file=safepoints.log Cued DeepVirtual 100000
        touch go
        [[ $option == -agentpath* ]] || "$SONDE" start --alloc 64k "$PID"
        await "the virtual thread's allocations" has_allocations
        "$SONDE" stop -f out.collapsed "$PID"
        expect_no_stack safepoints.log SetNotifyJvmtiEventsMode
        "$SONDE" start --alloc 64k --trace DeepVirtual.allocate "$PID"
        await "those of the traced run" has_allocations '^\[alloc\].*'
        "$SONDE" stop -f out.collapsed "$PID"
        expect_text safepoints.log SetNotifyJvmtiEventsMode
        end_process "$PID"
    done
}

# unmounted COUNT JVM_FLAGS...
unmounted() {
    start_java "${@:2}" ManyVirtual "$1"
    "$SONDE" -d 3 -e wall -t --total -f out.collapsed "$PID"
    local elapsed
    elapsed=$(samples out.collapsed '^\[VM Thread ')
    expect_near 10 "$(samples out.collapsed 'ManyVirtual\.inExecutor;.*LockSupport\.park')" "$elapsed * $1 * 3 / 4" "the time in the executor"
    expect_near 10 "$(samples out.collapsed 'ManyVirtual\.alone;.*LockSupport\.park')" "$elapsed * $1 / 4" "the time of the others"
    expect_share 100 'ManyVirtual\.(alone|inExecutor)' '^\[virtual threads\];'
    expect_near 10 "$(samples out.collapsed '^\[stuck virtual\];.*\[pinned\].*Pinning\.<clinit>')" "$elapsed" "the pinned time"
}

@test "unmounted threads are shown where they wait, JDK 21+" { unmounted 100; }
@test "unmounted threads are shown where they wait, ZGC, JDK 25+" { unmounted 100 -XX:+UseZGC; }
@test "a million unmounted threads add up, JDK 25" { unmounted 1000000 -Xmx3g -XX:+UseParallelGC; }
