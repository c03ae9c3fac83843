#!/usr/bin/env bats
# Allocation samples name the class, and add up to what the JVM counted.

load ../sampling
load ../formats

# allocations OPTIONS JAVA_ARGUMENTS...: bytes by thread, into out.collapsed.
allocations() {
    run_agent "$1,threads,total,file=out.collapsed" "${@:2}"
}

classes() {
    allocations "event=alloc${1:+,$1}" Columns
    expect_share 95 '^\[fill-names tid=[0-9]+\];' ';Columns\.fill;Columns[$]Names\.grow;java\.lang\.String\[\](_\[[ik]\])? '
    expect_share 95 '^\[fill-times tid=[0-9]+\];' ';Columns\.fill;Columns[$]Times\.grow;long\[\](_\[[ik]\])? '
}

@test "the allocated class is the leaf, JDK 8+" { classes; }
@test "the allocated class is the leaf with tlab, JDK 17" { classes tlab; }

# sizes JVM_FLAGS...: 4 GB is 8,000 samples, so chance accounts for 1.1%.
sizes() {
    "$JAVA" "$@" -version &>/dev/null || skip "this build of JDK $RELEASE lacks $*"
    local sizes=(64 262144 524288 2097152) size
    allocations event=alloc -Xms256m -Xmx256m "$@" AllocSizes 4096 "${sizes[@]}"
    for size in "${sizes[@]}"; do
        expect_near 5 "$(samples out.collapsed "^\[$size tid=")" "$(fact "$size")" "the bytes in objects of $size"
    done
}

@test "totals are right at every size, Parallel, JDK 8, 17" { sizes -XX:+UseParallelGC; }
@test "totals are right at every size, G1, JDK 8, 11, 21" { sizes -XX:+UseG1GC; }
@test "totals are right at every size, CMS, JDK 8" { sizes -XX:+UseConcMarkSweepGC; }
@test "totals are right at every size, Serial, JDK 11, 25" { sizes -XX:+UseSerialGC; }
@test "totals are right at every size, ZGC, JDK 17, 26+" { sizes -XX:+UseZGC; }
@test "totals are right at every size, Shenandoah, JDK 17" { sizes -XX:+UseShenandoahGC -XX:+UnlockExperimentalVMOptions -XX:-ShenandoahPacing; }
@test "totals are right at every size, generational ZGC, JDK 21" { sizes -XX:+UseZGC -XX:+ZGenerational; }
@test "totals are right at every size, Shenandoah, JDK 25+" { sizes -XX:+UseShenandoahGC; }
@test "totals are right at every size, G1 with compact headers, JDK 25+" { sizes -XX:+UseG1GC -XX:+UseCompactObjectHeaders; }

@test "totals are right at other intervals too" {
    use_jdk 25+
    for kb in 16 128; do
        allocations "alloc=${kb}k" -Xms256m -Xmx256m AllocSizes $((8 * kb)) 64 65536
        for size in 64 65536; do
            expect_near 5 "$(samples out.collapsed "^\[$size tid=")" "$(fact "$size")" "the bytes in objects of $size, at $kb KB"
        done
    done
}

mixed() {
    allocations event=alloc "$@" AllocSizes 2048 mixed
    expect_near 5 "$(samples out.collapsed '^\[mixed tid=')" "$(fact mixed)" "the thread's bytes"
    local size
    for size in medium small large; do
        expect_near 10 "$(samples out.collapsed "AllocSizes\.$size;")" "$(fact mixed) / 3" "the bytes in $size objects"
    done
    expect_near 15 "$(samples out.collapsed 'AllocSizes\.small;')" "$(samples out.collapsed 'AllocSizes\.large;')" "the small ones"
}

@test "sizes mixed on one thread have their shares, JDK 8, 11, 21, 25" { mixed -Xms256m -Xmx256m; }
@test "also where the largest fit in a TLAB, JDK 8, 11, 21" { mixed -Xms400m -Xmx400m -XX:+UseParallelGC; }

@test "counts start with the first object, from the start and after attach, JDK 11+" {
    run_agent alloc=1,file=out.collapsed FirstObjects 0
    expect_near 0 "$(samples out.collapsed 'FirstObjects.Token')" 10000 "the tokens"
    start_java Cued FirstObjects 0
    "$SONDE" start --alloc 1 "$PID"
    touch go
    await "the target to be done" grep -q '^done' target.out
    "$SONDE" stop -f out.collapsed "$PID"
    expect_near 0 "$(samples out.collapsed 'FirstObjects.Token')" 10000 "the tokens after attach"
}

# On JDK 8 they never fill a TLAB, so their bytes have no stack.
@test "short threads have their bytes, JDK 8, 11, 21, 25+" {
    run_agent alloc=32k,threads,total,file=out.collapsed FirstObjects 1000
    local where=';FirstObjects\.brief;'
    ((RELEASE > 8)) || where='^\[Thread-'
    expect_near 12 "$(samples out.collapsed "$where")" "1000 * 40960" "their bytes"
}

leak() {
    allocations event=alloc,alloc=64k,live -Xmx256m "$@" Leak gc
    expect_share 95 'Leak\.main' 'Leak\.leak;long\[\]'
    expect_near 15 "$(samples out.collapsed 'Leak\.leak;long\[\]')" "$(fact kept)" "the bytes kept"
}

@test "a leak stands out among garbage, JDK 11+" { leak; }
@test "a leak stands out among garbage, ZGC, JDK 26+" { leak -XX:+UseZGC; }

@test "objects that no collection has judged are set apart, JDK 11, 25+" {
    allocations event=alloc,alloc=64k,live -XX:+UnlockExperimentalVMOptions -XX:+UseEpsilonGC -Xmx256m Generations
    expect_stack out.collapsed '^.main tid=[0-9]+.;.not yet collected.;Generations.main;Generations.early;'
    expect_no_stack out.collapsed '^[^;]*;[^[]'
}

@test "live objects can be chosen by age, and their JFR file has the allocations too, JDK 17, 25+" {
    run_agent event=alloc,alloc=64k,live,file=out.jfr -Xmx256m Generations
    "$JDK/bin/jfr" summary out.jfr >counts
    expect_text counts 'jdk.ObjectAllocationInNewTLAB +[1-9]'
    "$ROOT/build/bin/sonde-convert" --live --total out.jfr all.collapsed
    "$ROOT/build/bin/sonde-convert" --live --total --minage 1500ms out.jfr old.collapsed
    expect_near 20 "$(samples all.collapsed 'Generations.late')" "2 ^ 25" "the young objects' bytes"
    expect_near 0 "$(samples old.collapsed 'Generations.early')" "$(samples all.collapsed 'Generations.early')" "the old objects' bytes"
    expect_no_stack old.collapsed 'Generations.late'
}

@test "a resume without live objects does not add the earlier ones to the file again" {
    use_jdk 17
    start_java Digest
    "$SONDE" start --alloc 1 --live -f out.jfr "$PID"
    "$SONDE" jcmd "$PID" VM.system_properties >properties
    "$SONDE" stop "$PID"
    local before
    before=$(jfr_count out.jfr profiler.LiveObject)
    ((before > 0))
    "$SONDE" resume -e cpu -f out.jfr "$PID"
    "$SONDE" stop "$PID"
    expect_equal "$(jfr_count out.jfr profiler.LiveObject)" "$before"
}

@test "live is refused on JDK 8, with the reason" {
    use_jdk 8
    start_java Idle
    run -1 "$SONDE" start -e alloc --live "$PID"
    [[ $output == *'live needs JDK 11 or later'* ]]
    run -0 "$SONDE" start -e alloc "$PID"
}

no_escape() {
    allocations "$1" -Xbatch NoEscape
    # Ten million objects of 32 bytes, if they were made.
    expect_between 0 "$(fact allocated)" 1e6 "the bytes that the loop allocated"
}

@test "objects that do not escape are still not made, JDK 8" { no_escape event=alloc; }
@test "objects that do not escape are still not made, JDK 17, 25+" { no_escape event=alloc,live; }

@test "allocation is sampled after attach, JDK 8, 17, 25+" {
    start_java -Xms256m -Xmx256m Cued AllocSizes 4096 64
    profile_cued -e alloc -i 512k -t
    expect_near 5 "$(samples out.collapsed '^\[64 tid=')" "$(fact 64)" "the bytes"
}

@test "the heap of JDK 8 stays sound while it is sampled, under each collector" {
    use_jdk 8
    for collector in Serial Parallel ConcMarkSweep G1; do
        allocations event=alloc,alloc=16k -Xmx64m "-XX:+Use${collector}GC" -XX:+UnlockDiagnosticVMOptions \
            -XX:+VerifyBeforeGC -XX:+VerifyAfterGC AllocSizes 100 mixed
        expect_stack out.collapsed 'AllocSizes\.small;AllocSizes\.fill;byte\[\]'
    done
}

@test "a JDK 8 without symbols is refused, with what to install" {
    use_jdk 8
    cp -rL "$JDK/jre" stripped 2>/dev/null || [[ -x stripped/bin/java ]]
    strip "$(find stripped -name libjvm.so)"
    JAVA=$PWD/stripped/bin/java
    LD_LIBRARY_PATH=$JDK/lib start_java Idle
    run -1 "$SONDE" start -e alloc "$PID"
    [[ $output == *'lacks the symbols of AllocTracer'*Install* ]] || fail "$output"
    run -0 "$SONDE" start -e cpu "$PID"
}
