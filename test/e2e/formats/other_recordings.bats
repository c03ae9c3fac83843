#!/usr/bin/env bats
# JFR files as they grow, and as the converter reads them.

load ../sampling
load ../formats

@test "the JDK's own recordings are read, JDK 8+" {
    "$JAVA" -cp "$CLASSES" -XX:StartFlightRecording=settings=profile,filename=target.jfr -Xint Digest 1500 >target.out
    "$JAVA" -cp "$CLASSES" -XX:StartFlightRecording=settings=profile,filename=locks.jfr Contention 5 30000 >target.out
    use_jdk
    to_collapsed --cpu -t --lines target.jfr
    expect_equal "$(samples out.collapsed)" "$(jfr_count target.jfr jdk.ExecutionSample)"
    expect_stack out.collapsed '^\[main tid=[0-9]+\];Digest\.main:[0-9]+_\[.\];Digest\.step(Read|Shuffle|Hash):[0-9]+_\[.\][; ]'
    to_collapsed --lock --total locks.jfr
    expect_near 10 "$(samples out.collapsed 'Contention\.waiter.*(Guard|ReentrantLock[$]NonfairSync)_')" "$(fact monitor) + $(fact reentrant)" "the waits"
    expect_no_stack out.collapsed 'CountDownLatch|getTask'
    to_collapsed --alloc target.jfr
    expect_stack out.collapsed 'Digest\.stepRead.*;(byte\[\]|char\[\]|java\.lang\.String)'
}

@test "the JDK's CPU-time samples are read" {
    use_jdk 25+
    "$JAVA" -cp "$CLASSES" -XX:StartFlightRecording=jdk.CPUTimeSample#enabled=true,filename=in.jfr Digest 1000 >target.out
    to_collapsed --cpu-time in.jfr
    expect_equal "$(samples out.collapsed)" "$(jfr_count in.jfr jdk.CPUTimeSample)"
    "$JDK/bin/jfr" scrub --exclude-events jdk.ExecutionSample in.jfr only.jfr >/dev/null
    "$CONVERT" only.jfr plain.collapsed
    cmp plain.collapsed out.collapsed
}

@test "the JDK's thread dumps are read, JDK 8, 25+" {
    start_java Digest
    local dump
    for dump in 1 2; do "$JDK/bin/jcmd" "$PID" Thread.print -l >"$dump.txt"; done
    run -0 to_collapsed -t --wall 1.txt 2.txt
    expect_equal "$output" ""
    expect_equal "$(samples out.collapsed '^\[main tid=[0-9]+\];Digest\.main')" 2
    expect_equal "$(samples out.collapsed)" "$(grep -h -A1 'Thread.State:' 1.txt 2.txt | grep -c $'^\tat ')"
}

@test "async-profiler's flame graphs and OTLP are read, with the stacks of its collapsed output" {
    [[ -x ${PEER:-}/build/bin/jfrconv ]] || skip "PEER does not name a build of async-profiler"
    AGENT=$PEER/build/lib/libasyncProfiler.so run_agent event=cpu,interval=1ms,file=theirs.jfr Digest 300
    local format
    for format in collapsed html otlp; do
        PATH=$JDK/bin:$PATH "$PEER/build/bin/jfrconv" --cpu -t -o "$format" theirs.jfr "theirs.$format"
        "$CONVERT" -o collapsed "theirs.$format" - | sed 's/_\[.\]//g' | "$CONVERT" - "$format.collapsed"
        diff collapsed.collapsed "$format.collapsed"
    done
    expect_stack html.collapsed 'Digest\.main'
}

@test "async-profiler's recordings are read, with its converter's counts" {
    [[ -x ${PEER:-}/build/bin/jfrconv ]] || skip "PEER does not name a build of async-profiler"
    use_jdk 25+
    AGENT=$PEER/build/lib/libasyncProfiler.so run_agent event=cpu,interval=1ms,wall=10ms,alloc=64k,lock=0,file=theirs.jfr DeepVirtual 1000
    run_agent event=cpu,interval=1ms,wall=10ms,alloc=64k,lock=0,file=ours.jfr DeepVirtual 1000
    local file flag
    for file in theirs.jfr ours.jfr; do
        for flag in --cpu --wall --alloc --lock; do
            PATH=$JDK/bin:$PATH "$PEER/build/bin/jfrconv" "$flag" "$file" peer.collapsed
            to_collapsed "$flag" "$file"
            expect_equal "$(samples out.collapsed)" "$(samples peer.collapsed)"
        done
    done
}

@test "events, states and times are selected, and an empty selection says what there is" {
    example jfr full >in.jfr
    local choice
    for choice in '--cpu=13' '--wall=9' '--alloc --total=2100001' '--live=1' '--lock --total=7000001' '--cpu --from 1000=7' \
        '--cpu --to -900=1' '--state runnable=1' '--state sleeping=8' '--state park=6' '--state default=13' '--from 0=17'; do
        read -ra flags <<<"${choice%=*}"
        to_collapsed "${flags[@]}" in.jfr
        expect_equal "$choice $(samples out.collapsed)" "$choice ${choice#*=}"
    done
    not_converted 'in.jfr holds cpu \(13 samples\), wall \(9 samples\), alloc .* over 2000 ms$' --cpu-time in.jfr
    example jfr empty >empty.jfr
    run -0 to_collapsed empty.jfr
    expect_equal "$output $(<out.collapsed)" '[WARN] empty.jfr holds no samples '
}

@test "a recording that is cut off gives its whole chunks, and a warning" {
    example jfr chunks >whole.jfr
    head -c -10 whole.jfr >cut.jfr
    run -0 to_collapsed cut.jfr
    [[ $output == *'cut.jfr: The recording is cut off'* ]]
    expect_equal "$(samples out.collapsed)" 4
    gzip <whole.jfr | head -c -30 | to_collapsed -
    expect_between 4 "$(samples out.collapsed)" 8 "the samples"
    not_converted 'has no whole chunk' - < <(head -c 500 whole.jfr)
}

@test "a recording past 4 GB is read to its end" {
    example jfr native >small.jfr
    # Nine events of a type that nothing reads fill most of the first chunk, and take no room on disk.
    node --eval '
        const fs = require("node:fs"), chunk = fs.readFileSync("small.jfr"), file = fs.openSync("large.jfr", "w");
        const [filler, count] = [2 ** 29, 9], grown = Buffer.from(chunk);
        grown.writeBigUInt64BE(BigInt(chunk.length + count * filler), 8);
        fs.writeSync(file, grown);
        for (let i = 0; i <= count; i++) {
            const bytes = i < count ? Buffer.from([128, 128, 128, 128, 2, 127]) : chunk;
            fs.writeSync(file, bytes, 0, bytes.length, chunk.length + i * filler);
        }'
    (ulimit -v 200000 && to_collapsed large.jfr)
    expect_equal "$(<out.collapsed)" 'main;read 4'
}

grown_to() {
    to_collapsed --cpu "$1" 2>/dev/null && (($(samples out.collapsed) >= $2))
}

@test "the agent's file grows in chunks, which every JDK reads, and stop finishes it" {
    start_java Digest
    "$SONDE" start -e cpu -i 1ms --wall 10ms --chunktime 1s -f "$PWD/out.jfr" "$PID"
    await "the file to grow" grown_to out.jfr 2500
    "$SONDE" stop -f whole.collapsed "$PID"
    run -0 to_collapsed --cpu out.jfr
    expect_equal "$output" ""
    local release count
    count=$(samples whole.collapsed '^\[cpu\]')
    expect_equal "$(samples out.collapsed)" "$count"
    for release in $("$ROOT/scripts/jdks.sh" required | grep -vx 8); do
        use_jdk "$release"
        "$JDK/bin/jfr" summary out.jfr >counts
        expect_text counts 'Chunks: ([2-9]|[1-9][0-9])'
        expect_equal "$("$JAVA" -cp "$PROGRAMS" ReadRecording out.jfr | grep -c '^jdk.ExecutionSample')" "$count"
    done
    head -c $(($(stat -c %s out.jfr) - 100)) out.jfr | to_collapsed --cpu -
    expect_between "$count - 1000" "$(samples out.collapsed)" "$count" "what a cut leaves"
}

@test "a growing file that is removed is written whole at the end" {
    start_java Digest
    "$SONDE" start -i 1ms --timeout 2s -f "$PWD/out.jfr" "$PID"
    await "the file to grow" grown_to out.jfr 100
    rm out.jfr
    await "the file to be written" grown_to out.jfr 100
    "$SONDE" dump -f whole.collapsed "$PID"
    expect_equal "$(samples out.collapsed)" "$(samples whole.collapsed)"
}

@test "with nobatch, a reader of standard events sees every wall sample" {
    run_agent event=wall,nobatch,file=out.jfr Digest 500
    to_collapsed --wall out.jfr
    expect_equal "$(jfr_count out.jfr jdk.ExecutionSample)" "$(samples out.collapsed)"
}

@test "samples have the times at which they were taken" {
    run_agent event=cpu,interval=1ms,file=out.jfr Bursts 600000 1
    local start
    start=$("$JAVA" -cp "$PROGRAMS" ReadRecording out.jfr | awk '/Bursts.first/ { print $2; exit }')
    start=$(date -d "$start" +%s%3N)
    to_collapsed -I 'Bursts.spin' --to $((start + 500)) out.jfr
    expect_share 100 '' 'Bursts\.first'
    to_collapsed -I 'Bursts.spin' --from $((start + 700)) out.jfr
    expect_share 100 '' 'Bursts\.second'
}
