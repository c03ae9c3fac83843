#!/usr/bin/env bats
# Each rule finds the fault that is planted for it, and no other.

load ../report

# planted OPTIONS JAVA_ARGUMENTS...
planted() {
    run_agent "$1,file=out.report.json" -Xmx256m -Deach=500 "${@:2}"
}

@test "exceptions, patterns and logging are found, with their callers, JDK 8, 25" {
    planted interval=1ms -Deach=400 Planted exceptions patterns logging
    expect_finding out.report.json exceptions '^Throwing exceptions takes [0-9]+% .* in Throwable.<init>, below Planted.validate$'
    expect_finding out.report.json patterns ' in Pattern.compile, below Planted.patterns$'
    expect_finding out.report.json logging ' in Logger.info, below Planted.logging$'
    [[ $(rules_in out.report.json) =~ ^exceptions\ logging\ patterns(\ pauses)?$ ]] || fail "$(rules_in out.report.json)"
}

@test "growing collections are found by their time, and boxing by its bytes, JDK 11, 21" {
    planted interval=1ms Planted collections
    expect_finding out.report.json collections 'of the running time .* in HashMap.resize, below Planted.collections$'
    planted alloc Planted boxing
    expect_finding out.report.json boxing 'of the allocations .* in Long.valueOf, below Planted.boxing$'
}

@test "a hot method that stays interpreted is found, and nothing once it is compiled, JDK 8, 21" {
    planted interval=1ms -Deach=800 -XX:CompileCommand=exclude,Planted::healthy Planted healthy
    expect_finding out.report.json interpreted '^Planted.healthy is hot and stays interpreted'
    planted all,interval=1ms Planted healthy
    expect_equal "$(rules_in out.report.json)" ''
}

@test "a contended lock is found with its holder, and by the wall clock alone" {
    planted lock Planted lock
    expect_finding out.report.json lock '^A lock in Planted.lock is contended.* Planted.lock > Planted.refresh > Thread.sleep$'
    planted event=wall,interval=5ms Planted lock
    expect_finding out.report.json lock '^A lock in Planted.lock is contended'
    launched -e nativelock -o json -f out.json -- "$NATIVE/lock_waits" short
    expect_finding out.json lock '^A lock in take_turns is contended'
}

@test "pauses are found with their cause" {
    planted event=cpu -XX:+UsePerfData Planted pauses
    expect_finding out.report.json pauses '^The JVM was paused for [0-9]{2,3}% .*System.gc'
}

@test "a leak is found among garbage, and none in garbage alone" {
    planted alloc=64k,live -Deach=2000 -Xmn8m Planted leak
    expect_finding out.report.json leak '^Live objects keep growing .* in Planted.leak, '
    planted alloc=64k,live -Xmn8m Planted boxing
    [[ $(rules_in out.report.json) != *leak* ]]
}

@test "a native leak is found beside live objects that no collection has examined" {
    start_java -XX:+UseSerialGC -Xms1g -Xmn800m NativeGrowth buffers slowly
    "$SONDE" start --nativemem 64k --alloc 1k --live "$PID"
    touch go
    await "the target to be done" grep -q '^done' target.out
    "$SONDE" stop -f out.report.json "$PID"
    expect_finding out.report.json leak NativeGrowth.keepBuffers
    "$SONDE" dump -f out.html "$PID"
    "$ROOT/build/bin/sonde-convert" --live out.html out.collapsed
    expect_stack out.collapsed 'not yet collected'
}

@test "javac is still warming up, and a short run is too thin" {
    use_jdk
    "$JAVA" -cp "$CLASSES" JavacSources sources 10
    launched -o json -f out.json -- "$JDK/bin/javac" sources/*.java
    expect_finding out.json warm-up 'its JIT compiler takes [2-7][0-9]% ' || estimate_missed
    planted event=cpu -Deach=100 Planted healthy
    expect_finding out.report.json thin 'too thin .* It has [0-9]{1,2} samples'
}
