#!/usr/bin/env bats
# Spans: sonde's, from Java and C, and async-profiler's.

load ../calls

TRACE=0af7651916cd43dd8448eb211c80319c
IDS="\[trace_id=$TRACE\];\[span_id=b7ad6b7169203331\];"

# expect_roots METHOD ROOTS: there are samples in that method, and all have just these labels.
expect_roots() {
    grep -aE -- "$1" out.collapsed >among.collapsed || fail "no sample is in $1" || return
    if grep -m 3 -avE -- "^$2(\[(pinned|break_[a-z_]+|unknown)\];)*[^[]" among.collapsed; then fail "these should begin with $2"; fi
}

check_requests() {
    run_java Spanned "$1" wall=2ms,file=out.jfr file=out.txt latency=150,file=slow.collapsed
    expect_calls request 121 0 0
    expect_calls query 1 0 0
    expect_calls forgotten 1 0 1
    expect_text out.txt " at [0-9.]+ s in .*, trace $TRACE\$"
    to_collapsed --labels out.jfr
    expect_roots inSlow "\[span=request\];$IDS"
    expect_roots Spanned.inInner "\[span=query\];$IDS"
    expect_roots inQuick '\[span=request\];'
    expect_roots inNone ''
    to_collapsed --latency 150 out.jfr
    expect_equal "$(samples out.collapsed)" "$(samples slow.collapsed)"
    expect_left_out out.collapsed 'inQuick|inNone'
    expect_near 20 "$(samples out.collapsed 'Spanned.in(Slow|Inner)')" 125 "the samples in the slow span"
    to_collapsed --tag request out.jfr
    expect_stack out.collapsed inQuick
    expect_stack out.collapsed Spanned.inInner
    expect_left_out out.collapsed inNone
    to_collapsed --tag query out.jfr
    expect_left_out out.collapsed 'inSlow|inQuick'
}

@test "a span times its work, labels it and carries its ids, JDK 8, 25+" { check_requests platform; }
@test "a span follows its virtual thread between carriers, JDK 21, 25+" { check_requests virtual; }

@test "a launch keeps what a selection by spans needs" {
    use_jdk
    "$SONDE" -e wall -i 2ms --latency 150 -f out.collapsed -- "$JAVA" -cp "$JAR:$USERS" Spanned platform
    expect_stack out.collapsed inSlow
    expect_left_out out.collapsed 'inQuick|inNone'
    "$SONDE" -e wall -i 2ms --group-by trace_id -f out.collapsed -- "$JAVA" -cp "$JAR:$USERS" Spanned platform
    expect_roots inSlow "\[java pid=[0-9]+\];\[trace_id=$TRACE\];"
}

@test "labels and spans are handed to other threads" {
    run_java Spanned handed wall=2ms,file=out.jfr
    to_collapsed --labels out.jfr
    expect_roots 'in(Runnable|Callable|Executor)' "\[span=request\];\[tenant=a\];$IDS"
    expect_roots inNone ''
    to_collapsed --latency 150 out.jfr
    local method
    for method in inRunnable inCallable inExecutor; do expect_stack out.collapsed "$method"; done
    expect_left_out out.collapsed 'inNone|inQuick'
    "$CONVERT" out.jfr out.txt
    expect_text out.txt 'ms  sleep .*Spanned.inExecutor'
}

@test "ids reach pprof's labels and OTLP's links" {
    run_java Spanned platform wall=2ms file=out.pb.gz file=out.otlp
    to_collapsed --group-by trace_id out.pb.gz
    expect_roots inSlow "\[trace_id=$TRACE\];"
    need_reader otlp/bin/python
    "$READER" -c '
from opentelemetry.proto.profiles.v1development.profiles_pb2 import ProfilesData
data = ProfilesData.FromString(open("out.otlp", "rb").read())
tables = data.dictionary
for sample in data.resource_profiles[0].scope_profiles[0].profiles[0].samples:
    link = tables.link_table[sample.link_index]
    lines = [line for at in tables.stack_table[sample.stack_index].location_indices for line in tables.location_table[at].lines]
    print(link.trace_id.hex(), link.span_id.hex(), *(tables.string_table[tables.function_table[line.function_index].name_strindex] for line in lines))' >out.collapsed
    expect_roots inSlow "$TRACE b7ad6b7169203331 "
    expect_roots inQuick '0{32} 0{16} '
}

@test "any number of ids fit in bounded memory, and what gives way is reported" {
    use_jdk 17
    run_java Spanned many alloc=4k file=out.txt group=trace_id,file=out.collapsed
    expect_between 25000 "$(grep -o '^.trace_id=[0-9a-f]*' out.collapsed | sort -u | wc -l)" 30001 "the number of ids"
    expect_text out.txt '^The label user has too many values, so the later ones are .other.$'
    expect_no_stack out.txt 'To save memory'
    run_java Spanned many alloc=4k,memlimit=8m file=out.txt group=trace_id,file=out.collapsed
    expect_calls request 30001 0 0
    expect_text out.txt '^To save memory, some samples lack their trace ids.* had lasted less than'
    expect_no_stack out.collapsed storage_overflow
    expect_stack out.collapsed "^.trace_id=$TRACE"
}

check_peer_spans() {
    CLASSES=$1:$USERS start_java PeerSpans
    "$SONDE" start -e wall -i 5ms -f out.jfr "$PID"
    await "the spans" test -e "done"
    "$SONDE" stop "$PID"
    await "the target to see the stop" grep -q '^fact last' target.out
    expect_fact first 0
    expect_fact last 0
    ((RELEASE == 8)) || "$JDK/bin/jfr" print --events profiler.Span out.jfr >spans
    ((RELEASE == 8)) || expect_equal "$(grep -cE 'tag = ("tagged"|"middle"|N/A|"never"|"backwards")' spans)" 3
    ((RELEASE == 8)) || expect_between 0 "$(grep -c unsampled spans)" 10 "the spans that no sample fell in"
    to_collapsed --tag tagged out.jfr
    expect_left_out out.collapsed 'inLongWait|awaitState'
    expect_near 15 "$(samples out.collapsed inTagged)" 20 "the samples in the span"
    to_collapsed --tag middle out.jfr
    expect_near 15 "$(samples out.collapsed inLongWait)" 20 "the samples in the middle of one wait"
}

@test "async-profiler's spans work from our jar, after an attach, JDK 8, 25+" { check_peer_spans "$JAR"; }

@test "and from its own jar, in files that its converter reads" {
    [[ -f ${PEER:-}/build/jar/async-profiler.jar ]] || skip "PEER does not name a build of async-profiler"
    check_peer_spans "$PEER/build/jar/async-profiler.jar"
    PATH=$JDK/bin:$PATH "$PEER/build/bin/jfrconv" --wall --tag tagged out.jfr peer.collapsed
    expect_stack peer.collapsed inTagged
}

@test "async-profiler's spans find an agent that came first" {
    use_jdk
    CLASSES=$JAR:$USERS start_java "-agentpath:$AGENT=start,event=wall,interval=5ms" PeerSpans
    await "the spans" test -e "done"
    "$SONDE" stop --tag tagged -f out.collapsed "$PID"
    expect_fact first 2
    expect_stack out.collapsed inTagged
    expect_left_out out.collapsed inLongWait
}

@test "spans work from C" {
    cc -O2 -std=c99 -D_GNU_SOURCE -Wall -Wextra -Wpedantic -Werror "-I$ROOT/build/include" -o user "$ROOT/test/targets/span_user.c" \
        "-L$ROOT/build/lib" -lsonde "-Wl,-rpath,$ROOT/build/lib" -pthread
    timeout -s KILL 60 ./user start,event=wall,interval=2ms,file=out.jfr
    "$CONVERT" out.jfr out.txt
    expect_calls request 31 0 0
    [[ $(first_place) == *'sleep    '*'main > in_slow > usleep' ]] || fail "$(head -n 30 out.txt)"
    to_collapsed --labels --latency 100 out.jfr
    expect_roots 'in_slow|in_worker' '\[span=request\];\[trace_id=0a0{28}9c\];\[span_id=b70{12}31\];'
    expect_stack out.collapsed in_worker
    expect_left_out out.collapsed 'in_quick|in_none'
}

@test "spans that close in any order, on any thread, leave no label behind" {
    run_java Spanned overlapping wall=2ms,file=out.jfr file=out.txt
    to_collapsed --labels out.jfr
    expect_roots Spanned.inInner '\[span=third\];'
    expect_roots inNone ''
    expect_text out.txt '^1 spans were closed by another thread'
}

@test "nor do spans that begin or end inside a wrapped task" {
    run_java Spanned acrossTasks wall=2ms,file=out.jfr
    to_collapsed --labels out.jfr
    expect_roots inNone ''
}

@test "a span that stays open over a stop and a resume counts once" {
    run_java Spanned resumed wall=2ms file=out.txt
    expect_calls request 1 0 0
}

@test "a loop's file does not have a span both as unfinished and as finished" {
    use_jdk 17
    run_java Spanned crowded event=cpu,loop=0.2,file=%n.jfr
    for file in ./*.jfr; do
        "$JDK/bin/jfr" print --json --events profiler.Span "$file" | node -e '
            const events = JSON.parse(require("fs").readFileSync(0)).recording.events.map((event) => event.values);
            const starts = events.map((span) => span.eventThread.osThreadId + " " + span.startTime.slice(0, 23));
            console.log(starts.length, starts.length - new Set(starts).size);'
    done >counts
    expect_equal "$(awk '{ all += $1; twice += $2 } END { print (all >= 10000), twice }' counts)" '1 0'
}
