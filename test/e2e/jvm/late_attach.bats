#!/usr/bin/env bats
# Code that was compiled before the attach, or whose records are false. real_programs.bats grades the rule for it.

load ../sampling

COARSE='^([89][0-9]|100)% of the samples fell in coarse code'
WARM=(-Xbatch -XX:+UseSerialGC -XX:CompileCommand=quiet '-XX:CompileCommand=inline,Inlining::mix')

@test "no inlined method gets time for being near, and the summary and the page say what is coarse, JDK 8, 11, 21, 26+" {
    start_java "${WARM[@]}" Inlining
    "$SONDE" start -i 1ms "$PID"
    sleep 1
    "$SONDE" stop -f out.collapsed "$PID"
    expect_estimate 200 "$(samples out.collapsed 'Inlining\.work')" 1e9 "the number of samples"
    expect_between 0 "$(samples out.collapsed 'Inlining\.label')" "0.05 * $(samples out.collapsed 'Inlining\.work')" "the samples in label"
    "$SONDE" dump -f out.txt "$PID"
    expect_text out.txt "$COARSE"
    "$SONDE" dump -f out.jfr "$PID"
    "$ROOT/build/bin/sonde-convert" out.jfr out.html
    expect_text out.html "\"${COARSE#^}"
}

# recompiled ARGUMENTS...
recompiled() {
    start_java "${WARM[@]}" -Xcheck:jni "$@"
    "$SONDE" -d 1 -i 1ms --recompile -a -f out.collapsed "$PID" 2>summary
    expect_text summary '^[1-9][0-9]* hot methods were compiled again before the run'
    expect_share 90 'Inlining\.work' 'Inlining\.step_...;Inlining\.mix_\[i\]'
    # JDK 8 warns of its own static calls.
    grep -v CallStaticObjectMethod target.out >printed
    expect_no_stack printed 'WARNING in native method|WARNING: JNI|WhiteBox|WB '
}

@test "recompile shows the inlined method, JDK 8, 11, 17, 25" { recompiled Inlining; }
@test "recompile works under ZGC, JDK 17, 26+" { recompiled -XX:-UseSerialGC -XX:+UseZGC Inlining; }
@test "recompile finds lambdas, JDK 8, 26+" { recompiled Inlining lambda; }
@test "recompile works in a program with virtual threads, JDK 21, 26+" { recompiled Inlining virtual; }

@test "recompile says when the JVM's flags rule it out" {
    start_java "${WARM[@]}" -XX:+UnlockDiagnosticVMOptions -XX:-DebugNonSafepoints Inlining
    "$SONDE" -d 1 -i 1ms --recompile -f out.txt "$PID"
    expect_text out.txt '^No method was compiled again: the JVM was started with -XX:-DebugNonSafepoints'
}

@test "recompile discards two methods at most if the JVM compiles none, JDK 11, 25" {
    start_java "${WARM[@]}" -XX:+UnlockDiagnosticVMOptions -XX:+PrintCompilation Inlining lambda
    echo '[{match: "*.*", Exclude: true}]' >nothing.json
    "$SONDE" jcmd "$PID" Compiler.directives_add "$PWD/nothing.json"
    : >target.out
    "$SONDE" -d 1 -i 1ms --recompile -f out.txt "$PID"
    expect_text out.txt "^No method was compiled again: the JVM no longer compiles them"
    expect_between 0 "$(grep -ac 'Inlining.*made not entrant' target.out)" 2 "the number of discarded methods"
}

flag_is() {
    "$SONDE" jcmd "$PID" VM.flags -all | grep -E "(DebugNonSafepoints|WhiteBoxAPI) " >flags
    expect_text flags "DebugNonSafepoints +:?= $1" && expect_text flags 'WhiteBoxAPI += false'
}

@test "the JVM's flag is on only during a run, unless it was on before, JDK 8, 25+" {
    start_java -XX:+UnlockDiagnosticVMOptions Idle
    "$SONDE" start --recompile "$PID"
    flag_is true
    "$SONDE" stop "$PID"
    flag_is false
    "$SONDE" start --timeout 1s -f "$PWD/timed.txt" "$PID"
    await "the run to end" test -s timed.txt
    flag_is false
    run -1 "$SONDE" start --signal 11 "$PID"
    flag_is false
    start_java -XX:+UnlockDiagnosticVMOptions "-agentpath:$AGENT" Idle
    "$SONDE" -d 1 "$PID"
    flag_is true
}

@test "the first method to use the thread's register does not get the time before later uses, JDK 8, 17" {
    profile ann -XX:+UseG1GC -Xmx64m -XX:CompileCommand=dontinline,TwoAllocations::both TwoAllocations
    local all
    all=$(samples out.collapsed 'TwoAllocations\.both_\[j\]')
    expect_estimate 200 "$all" 1e9 "the number of samples"
    expect_between 0 "$(samples out.collapsed 'both_\[j\];TwoAllocations\.small')" "0.05 * $all" "the samples in small"
}

@test "a call that C2 inlined late does not get the time of the code around it, JDK 21+" {
    profile ann -Xbatch -XX:CompileCommand=dontinline,LateBoxing::step LateBoxing
    expect_estimate 300 "$(samples out.collapsed 'LateBoxing\.step_\[j\]')" 1e9 "the number of samples"
    expect_between 0 "$(samples out.collapsed 'step_\[j\];LateBoxing\.box')" "0.05 * $(samples out.collapsed 'LateBoxing\.step_\[j\]')" "the samples in box"
}

@test "in a large method, no time goes to an inlined method by misplaced records, JDK 8, 11, 21" {
    start_java -Xbatch -XX:-TieredCompilation -XX:CompileThreshold=1000 -XX:CompileCommand=quiet \
        -XX:CompileCommand=dontinline,LargeMethod::work '-XX:CompileCommand=inline,LargeMethod::prepare*' \
        -XX:CompileCommand=inline,LargeMethod::spin "-agentpath:$AGENT" LargeMethod
    "$SONDE" -d 1 -i 1ms -a -f out.collapsed "$PID" 2>summary
    local all spin
    all=$(samples out.collapsed 'LargeMethod\.work_\[j\]') spin=$(samples out.collapsed 'work_\[j\];LargeMethod\.spin')
    expect_estimate 100 "$all" 1e9 "the number of samples"
    expect_between 0 "$(samples out.collapsed 'work_\[j\];LargeMethod\.prepare')" "0.05 * $all" "the samples in prepare"
    if ((RELEASE == 8)); then
        expect_text summary "^This JVM's records of inlining are false"
    else
        expect_between "0.9 * $all" "$spin" "$all" "the samples in spin"
        expect_no_stack summary 'records of inlining'
    fi
}
