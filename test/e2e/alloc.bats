#!/usr/bin/env bats
# Allocation samples name the class, and add up to what the JVM counted.

load sampling

# allocations OPTIONS JAVA_ARGUMENTS...: bytes by thread, into out.collapsed.
allocations() {
    run_agent "$1,threads,total,file=out.collapsed" "${@:2}"
}

classes() {
    use_jdk "$1"
    allocations "event=alloc${2:+,$2}" AllocatingTarget
    expect_share 95 '^\[AllocThread-1 tid=[0-9]+\];' ';AllocatingTarget\.allocate;java\.lang\.Integer\[\](_\[[ik]\])? '
    expect_share 95 '^\[AllocThread-2 tid=[0-9]+\];' ';AllocatingTarget\.allocate;int\[\](_\[[ik]\])? '
}

@test "the allocated class is the leaf, JDK 8" { classes 8; }
@test "the allocated class is the leaf, JDK 11" { classes 11; }
@test "the allocated class is the leaf, JDK 17" { classes 17; }
@test "the allocated class is the leaf, JDK 21" { classes 21; }
@test "the allocated class is the leaf, JDK 25" { classes 25; }
@test "the allocated class is the leaf with tlab, JDK 17" { classes 17 tlab; }

# sizes RELEASE JVM_FLAGS...: 4 GB is 8,000 samples, so chance accounts for 1.1%.
sizes() {
    use_jdk "$1"
    "$JAVA" "${@:2}" -version &>/dev/null || skip "this build of JDK $1 lacks ${*:2}"
    local sizes=(64 262144 524288 2097152) size
    allocations event=alloc -Xms256m -Xmx256m "${@:2}" AllocSizes 4096 "${sizes[@]}"
    for size in "${sizes[@]}"; do
        expect_near 5 "$(samples out.collapsed "^\[$size tid=")" "$(fact "$size")" "the bytes in objects of $size"
    done
}

@test "totals are right at every size, Parallel, JDK 8" { sizes 8 -XX:+UseParallelGC; }
@test "totals are right at every size, G1, JDK 8" { sizes 8 -XX:+UseG1GC; }
@test "totals are right at every size, CMS, JDK 8" { sizes 8 -XX:+UseConcMarkSweepGC; }
@test "totals are right at every size, G1, JDK 11" { sizes 11 -XX:+UseG1GC; }
@test "totals are right at every size, Serial, JDK 11" { sizes 11 -XX:+UseSerialGC; }
@test "totals are right at every size, Parallel, JDK 17" { sizes 17 -XX:+UseParallelGC; }
@test "totals are right at every size, ZGC, JDK 17" { sizes 17 -XX:+UseZGC; }
@test "totals are right at every size, Shenandoah, JDK 17" { sizes 17 -XX:+UseShenandoahGC -XX:+UnlockExperimentalVMOptions -XX:-ShenandoahPacing; }
@test "totals are right at every size, G1, JDK 21" { sizes 21 -XX:+UseG1GC; }
@test "totals are right at every size, generational ZGC, JDK 21" { sizes 21 -XX:+UseZGC -XX:+ZGenerational; }
@test "totals are right at every size, Serial, JDK 25" { sizes 25 -XX:+UseSerialGC; }
@test "totals are right at every size, ZGC, JDK 25" { sizes 25 -XX:+UseZGC; }
@test "totals are right at every size, Shenandoah, JDK 25" { sizes 25 -XX:+UseShenandoahGC; }
@test "totals are right at every size, G1 with compact headers, JDK 25" { sizes 25 -XX:+UseG1GC -XX:+UseCompactObjectHeaders; }

@test "totals are right at other intervals too" {
    use_jdk 25
    for kb in 16 128; do
        allocations "alloc=${kb}k" -Xms256m -Xmx256m AllocSizes $((8 * kb)) 64 65536
        for size in 64 65536; do
            expect_near 5 "$(samples out.collapsed "^\[$size tid=")" "$(fact "$size")" "the bytes in objects of $size, at $kb KB"
        done
    done
}

# mixed RELEASE PERCENT: how far each size may be from its third.
mixed() {
    use_jdk "$1"
    allocations event=alloc -Xms256m -Xmx256m AllocSizes 2048 mixed
    expect_near 5 "$(samples out.collapsed '^\[mixed tid=')" "$(fact mixed)" "the thread's bytes"
    local size
    for size in small medium large; do
        expect_near "$2" "$(samples out.collapsed "AllocSizes\.$size;")" "$(fact mixed) / 3" "the bytes in $size objects"
    done
}

@test "sizes mixed on one thread add up, JDK 8" { mixed 8 75; }
@test "sizes mixed on one thread add up, JDK 11" { mixed 11 20; }
@test "sizes mixed on one thread add up, JDK 17" { mixed 17 20; }
@test "sizes mixed on one thread add up, JDK 21" { mixed 21 20; }
@test "sizes mixed on one thread add up, JDK 25" { mixed 25 8; }

leak() {
    use_jdk "$1"
    allocations event=alloc,alloc=64k,live -Xmx256m "${@:2}" Leak gc
    expect_share 95 'Leak\.main' 'Leak\.leak;long\[\]'
    expect_near 15 "$(samples out.collapsed 'Leak\.leak;long\[\]')" "$(fact kept)" "the bytes kept"
}

@test "a leak stands out among garbage, JDK 11" { leak 11; }
@test "a leak stands out among garbage, JDK 17" { leak 17; }
@test "a leak stands out among garbage, JDK 21" { leak 21; }
@test "a leak stands out among garbage, JDK 25" { leak 25; }
@test "a leak stands out among garbage, ZGC" { leak 25 -XX:+UseZGC; }

@test "live is refused on JDK 8, with the reason" {
    use_jdk 8
    start_java Idle
    run -1 "$SONDE" start -e alloc --live "$PID"
    [[ $output == *'live needs JDK 11 or later'* ]]
    run -0 "$SONDE" start -e alloc "$PID"
}

no_escape() {
    use_jdk "$1"
    allocations "$2" -Xbatch NoEscape
    # Ten million objects of 32 bytes, if they were made.
    expect_between 0 "$(fact allocated)" 1e6 "the bytes that the loop allocated"
}

@test "objects that do not escape are still not made, JDK 8" { no_escape 8 event=alloc; }
@test "objects that do not escape are still not made, JDK 17" { no_escape 17 event=alloc,live; }
@test "objects that do not escape are still not made, JDK 25" { no_escape 25 event=alloc,live; }

attached() {
    use_jdk "$1"
    start_java -Xms256m -Xmx256m Cued AllocSizes 4096 64
    profile_cued -e alloc -i 512k -t
    expect_near 5 "$(samples out.collapsed '^\[64 tid=')" "$(fact 64)" "the bytes"
}

@test "allocation is sampled after attach, JDK 8" { attached 8; }
@test "allocation is sampled after attach, JDK 17" { attached 17; }
@test "allocation is sampled after attach, JDK 25" { attached 25; }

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
