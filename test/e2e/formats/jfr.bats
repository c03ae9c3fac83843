#!/usr/bin/env bats
# Our recordings, as the JDK's own readers see them.

load ../report

read_recording() {
    "$JAVA" -Dfile.encoding=UTF-8 -cp "$PROGRAMS" ReadRecording "$1"
}

counts_of_first_words() {
    awk '{ print $1 }' | LC_ALL=C sort | uniq -c | awk '{ printf "%s=%s ", $2, $1 }'
}

# The events with stacks, counted by jfr summary, by jfr print and by RecordingFile.
expect_counts() {
    local samples='^ ?(jdk.(Execution|Object|JavaMonitor|ThreadPark)|profiler\.(Live|Wall))'
    "$JDK/bin/jfr" summary "$1" >counts
    "$JDK/bin/jfr" print "$1" >printed
    read_recording "$1" >events
    expect_equal "$(grep -E "$samples" counts | awk '$2 { print $1 "=" $2 }' | LC_ALL=C sort | tr '\n' ' ')" "$2"
    expect_equal "$(grep -E "$samples" printed | counts_of_first_words)" "$2"
    expect_equal "$(grep -v '^sonde\.' events | counts_of_first_words)" "$2"
}

@test "a resume at another interval gives the file the time and the duration of the page" {
    start_java Digest
    for command in 'start -i 10ms' 'resume -i 1ms'; do
        # shellcheck disable=SC2086 # several words
        "$SONDE" $command -f out.jfr "$PID"
        sleep 0.3
        "$SONDE" stop "$PID" >stopped.txt
        sleep 0.3
    done
    "$SONDE" dump -f out.html "$PID"
    for file in out.jfr out.html; do "$CONVERT" -o json $file >$file.json; done
    expect_equal "$(query out.jfr.json 'events[0].value')" "$(query out.html.json 'events[0].value')"
    expect_near 1 "$(query out.jfr.json run.duration)" "$(query out.html.json run.duration)" "the duration"
}

@test "a growing file takes the events that a preloaded agent gets when it meets the JVM, JDK 17" {
    use_jdk
    # A slow start lets the first piece come before the JVM.
    echo 'int usleep(unsigned); __attribute__((constructor)) static void wait(void) { usleep(600000); }' |
        cc -shared -fPIC -o slow.so -x c -
    SONDE_COMMAND=start,all,alloc=1k,file=out.jfr LD_PRELOAD="$PWD/slow.so $AGENT" "$JAVA" -cp "$CLASSES" Planted boxing
    "$JDK/bin/jfr" print --events sonde.Source out.jfr >sources
    expect_text sources heap_sampler
    to_collapsed --alloc out.jfr
    expect_stack out.collapsed Planted.boxing
}

@test "the JDK's readers open our recordings: all events, several chunks, none, and no Java frame, JDK 8+" {
    example jfr full >full.jfr
    expect_counts full.jfr "jdk.ExecutionSample=13 jdk.JavaMonitorEnter=2 jdk.ObjectAllocationInNewTLAB=3 \
jdk.ObjectAllocationOutsideTLAB=1 jdk.ThreadPark=1 profiler.LiveObject=1 profiler.WallClockSample=3 "
    local work='<p.App.work:20/JIT compiled <p.App.main:10/Interpreted' second=2023-11-14T22:13:20
    expect_line events "jdk.ExecutionSample $second.100Z sampledThread=main state=STATE_DEFAULT ns=0 <java.util.HashMap.hash:339/Inlined $work"
    expect_line events "profiler.WallClockSample $second.060Z sampledThread=task state=STATE_SLEEPING samples=6 ns=0 $work"
    expect_line events "jdk.ObjectAllocationInNewTLAB $second.300Z eventThread=main [Ljava.lang.String; allocationSize=48 tlabSize=500001 ns=0 $work"
    expect_stack events "^sonde.Interval $second.500Z .* ns=3000000 $work"
    expect_stack events 'JavaMonitorEnter .* previousOwner=</script>.* java.lang.Object ns=2500001 '
    expect_stack events '<libjvm.so.Monitor::wait:0/C\+\+ .* truncated$'

    # Each chunk keeps its own names and times.
    example jfr chunks >chunks.jfr
    expect_counts chunks.jfr "jdk.ExecutionSample=8 "
    expect_equal "$(grep -c '22:13:22.500Z sampledThread=b/Second.leaf .*<b.Second.leaf.*<b.Second.two' events)" 3
    expect_equal "$(grep -c '22:13:23.500Z sampledThread=c/Third.leaf .*<c.Third.leaf.*<c.Third.three' events)" 4

    example jfr empty >empty.jfr
    expect_counts empty.jfr ""
    example jfr native >native.jfr
    expect_counts native.jfr "jdk.ExecutionSample=2 "
}
