#!/usr/bin/env bats
# Counting and timing the calls of Java methods.
# shellcheck disable=SC2016 # the names of nested classes have a $

load ../calls

ALL='trace=Traced$Service.*,trace=Traced$Made.<init>,trace=Traced$Plugin.run,trace=java.sql.Time.valueOf(Ljava/lang/String;)Ljava/sql/Time;'

expect_outcomes() {
    expect_fact caught 18
    expect_calls 'Traced$Service.call' 30 15 0
    expect_calls 'Traced$Service.recovers' 15 0 0
    expect_calls 'Traced$Service.descend' 10 0 0
    expect_calls 'Traced$Service.get' 1 0 0
    expect_calls 'Traced$Service.tiny' 100000 0 0
    expect_calls 'Traced$Service.stuck' 2 0 2
    expect_calls 'Traced$Made.<init>' 9 2 0
    expect_calls 'Traced$Plugin.run' 1 0 0
    expect_calls java.sql.Time.valueOf 1 0 0
    expect_text out.txt '^1 of the constructors. calls have no time, as in Traced.Made.<init>'
    expect_text out.txt 'methods match. Rewriting a method can change the speed'
}

@test "calls count however they end, from any loader or module, JDK 8, 11, 17, 21, 25+" {
    run_agent "$ALL,file=out.jfr" -Xverify:all Traced outcomes
    expect_equal "$(grep -vc '^fact\|^Profiling started\|^.INFO' target.out)" 0
    "$CONVERT" out.jfr out.txt
    expect_outcomes
    expect_no_stack out.txt 'No class that is loaded so far'
    to_collapsed --trace out.jfr
    sed -i -E 's/_\[.\]//g' out.collapsed
    expect_equal "$(samples out.collapsed 'Traced.outcomes;Traced.Service.call [0-9]')" 15
    expect_equal "$(samples out.collapsed 'Traced.outcomes;Traced.Service.call;.threw. ')" 15
    expect_equal "$(samples out.collapsed 'Service.tiny ')" 100000
    expect_stack out.collapsed 'lambda.outcomes.[0-9];Traced.Service.stuck;.unfinished. 1$'
    expect_stack out.collapsed 'Traced.Service.stuck;Traced.Service.stuck;.unfinished. 1$'
    expect_no_stack out.collapsed SondeCalls
    ((RELEASE == 8)) || expect_equal "$(jfr_count out.jfr jdk.MethodTrace)" "$(samples out.collapsed)"
}

@test "the same after an attach, with only the slow calls recorded, JDK 8, 17, 25+" {
    start_java -Xcheck:jni Cued Traced outcomes
    local warnings
    warnings=$(grep -c 'WARNING in native' target.out || true) # of JDK 8's launcher
    "$SONDE" start -e "cpu,$ALL" --trace 'Traced$Service.tiny:1s' "$PID"
    touch go
    await "the target to be done" grep -q '^done' target.out
    "$SONDE" stop -f out.txt "$PID"
    expect_outcomes
    expect_equal "$(grep -cE 'WARNING.*(JNI|native method)|Re-registering' target.out)" "$warnings"
    "$SONDE" dump -f out.html "$PID"
    to_collapsed --trace out.html
    expect_no_stack out.collapsed 'Service.tiny'
    "$CONVERT" out.html out.txt
    expect_outcomes
}

@test "percentiles are within 2% of what the program measures" {
    run_agent trace=Traced.spin:1s,file=out.txt Traced percentiles
    expect_calls Traced.spin 2000 0 0
    local row column=3 rank
    read -ra row < <(percentile_row Traced.spin)
    for rank in 1000 1800 1980 1998 2000; do
        expect_between "0.98 * $(fact "inside$rank")" "${row[column++]}" "1.02 * $(fact "outside$rank")" "the duration of rank $rank"
    done
}

@test "-e counts calls by stack, all or one in so many, JDK 8, 25+" {
    run_agent 'event=Traced$Service.descend,event=Traced$Service.call(ID)J,file=out.collapsed' Traced outcomes
    expect_equal "$(samples out.collapsed 'Traced.outcomes;Traced.Service.call ')" 30
    expect_equal "$(grep -c 'Service.descend 1$' out.collapsed)" 10
    run_agent 'event=Traced$Service.tiny,interval=100,file=out.jfr' Traced outcomes
    to_collapsed out.jfr
    expect_equal "$(samples out.collapsed)" 1000
    to_collapsed --cpu --total out.jfr
    expect_equal "$(samples out.collapsed 'Service.tiny')" 100000
    ((RELEASE == 8)) || expect_equal "$(jfr_count out.jfr jdk.ExecutionSample)" 1000
}

@test "a slow call's time is split by its causes, JDK 8, 25+" {
    run_agent trace=Traced.request:100ms,wall=2ms,file=out.txt Traced causes
    expect_calls Traced.request 105 0 0
    expect_text out.txt '^Traced.request: 5 slow calls' || estimate_missed # a busy machine can make any call slow
    expect_near 5 "$(average_part sum)" "$(average_part '')" "the sum of the parts"
    expect_near 20 "$(average_part running)" 31 "running"
    expect_near 20 "$(average_part 'sleeping or parked')" 60 "sleeping"
    expect_near 20 "$(average_part 'waiting for locks')" 120 "locks"
    expect_near 20 "$(average_part 'in I/O')" 90 "I/O"
    expect_text out.txt 'ms  monitor  Traced.request > Traced.enterMonitor$'
    expect_text out.txt 'ms  park     Traced.request > Traced.takeLock > ReentrantLock.lock$'
    expect_left_out out.txt 'ms  sleep .*usualWork'
}

@test "time spent waiting for a processor is told from running" {
    launch taskset -c 0 sh -c 'while :; do :; done'
    run_under taskset -c 0
    run_agent trace=Budget.burn,wall=2ms,file=out.txt Traced causes
    expect_calls Budget.burn 5 0 0
    expect_text out.txt '= .*[0-9] ms waiting for a processor'
    expect_text out.txt ' (29|3[0-5])\.[0-9] ms running' || estimate_missed
}

@test "--latency keeps what happened in slow calls, for every event, in the converter and the CLI" {
    start_java Cued Traced causes
    "$SONDE" start -e cpu -i 1ms --wall 2ms --lock 0 --alloc 1k --trace Traced.request "$PID"
    touch go
    await "the target to be done" grep -q '^done' target.out
    "$SONDE" stop -f all.jfr "$PID"
    "$SONDE" dump --latency 100 --total -f direct.collapsed "$PID" 2>summary
    expect_text summary '^This is only what happened in calls and spans of at least 100 ms, of which 5 were recorded' || estimate_missed
    expect_left_out direct.collapsed 'usualWork|[^e]holder|lambda.causes'
    expect_near 10 "$(samples direct.collapsed '^.wall')" "$(samples direct.collapsed '^.trace')" "the wall time"
    expect_near 20 "$(samples direct.collapsed '^.cpu.*Budget.burn')" 150e6 "the CPU time"
    expect_near 20 "$(samples direct.collapsed '^.lock')" 600e6 "the waits"
    local event file
    for event in cpu wall lock trace; do
        to_collapsed "--$event" --latency 100ms --total all.jfr
        expect_equal "$(samples out.collapsed)" "$(samples direct.collapsed "^.$event")"
    done
    for file in x.html x.pb.gz x.jfr; do
        "$SONDE" dump --latency 100 -f "$file" "$PID"
        to_collapsed --wall --total "$file"
        expect_equal "$(samples out.collapsed)" "$(samples direct.collapsed '^.wall')"
    done
    not_converted 'No sample matches' --latency 5s --wall all.jfr
    not_converted 'No Span/MethodTrace events found' --latency 5 x.pb.gz
}

@test "a call follows its virtual thread between carriers, JDK 21, 25+" {
    run_agent 'trace=Traced.handle:100ms,trace=Traced$Service.stuck,wall=5ms,file=out.jfr' Traced virtual
    "$CONVERT" out.jfr out.txt
    expect_calls Traced.handle 604 0 0
    expect_calls 'Traced$Service.stuck' 1 0 1
    [[ $(first_place) == *'sleep    Traced.handle > Traced.slowWait > Thread.sleep' ]] || fail "$(head -n 40 out.txt)"
    to_collapsed --wall --total --latency 150 --tag Traced.handle out.jfr
    expect_no_stack out.collapsed stuck
    expect_no_stack out.collapsed usualWork || estimate_missed # a busy machine can make any call slow
    expect_near 20 "$(samples out.collapsed slowWait)" 800e6 "the time in slow calls"
}

@test "a pattern that matches nothing is named at once, with the nearest names" {
    start_java Cued Traced outcomes
    run -0 "$SONDE" start --trace Traced.outcome --trace ConcurrentHashMap.put --trace java.util.Map.get \
        --trace 'Traced.spin(I)V' --trace java.util.Map.Entry.getKey "$PID"
    echo "$output" >out.txt
    expect_text out.txt 'No method matches Traced.outcome, .* The nearest: outcomes$'
    expect_text out.txt 'matches ConcurrentHashMap.put. The nearest: java.util.concurrent.ConcurrentHashMap$'
    expect_text out.txt '^java.util.Map.get is abstract or native'
    expect_text out.txt 'The nearest: spin\(J\)J$'
    expect_text out.txt 'The nearest: .*java.util.Map\$Entry'
    "$SONDE" stop -f out.txt "$PID"
    expect_text out.txt 'No method matches Traced.outcome'
    run -1 "$SONDE" --trace outcomes "$PID"
    [[ $output == *'Unexpected format for tracing target'* ]]
    run -1 "$SONDE" --trace Traced.outcomes:soon "$PID"
    [[ $output == *'Invalid latency format in tracing target'* ]]
}

@test "a loop rewrites nothing again, and its files add up" {
    use_jdk 17
    start_java -Xlog:redefine+class+load=info Cued Traced outcomes
    "$SONDE" start --trace 'Traced$Service.*:1ms' --trace Traced.outcomes --loop 200ms -f 'part-%n.jfr' "$PID"
    touch go
    await "the target to be done" grep -q '^done' target.out
    rm -f marker && touch marker
    await "more files" bash -c '(($(find . -name "part-*.jfr" -newer marker | wc -l) > 3))'
    expect_equal "$(grep -c 'redefined name=Traced,' target.out)" 1
    "$SONDE" stop "$PID"
    expect_equal "$(grep -c 'redefined name=Traced,' target.out)" 2
    "$CONVERT" part-*.jfr out.txt
    expect_calls 'Traced$Service.stuck' 2 0 2
    expect_calls 'Traced$Service.tiny' 100000 0 0
    expect_calls Traced.outcomes 1 0 0
}

metaspace_kb() {
    "$JDK/bin/jcmd" "$PID" GC.heap_info | awk '$1 == "Metaspace" { print $3 + 0 }'
}

has_parts() {
    (($(find . -name 'part-*' | wc -l) >= $1))
}

@test "Metaspace stays flat over the loops of a traced run, JDK 17" {
    start_java -Xint Traced busy
    "$SONDE" start --trace 'Traced*.*:1s' --trace 'java.util.HashMap.*:1s' --loop 20ms -f 'part-%n.collapsed' "$PID"
    await "the first files" has_parts 5
    local before
    before=$(metaspace_kb)
    await "many more files" has_parts $(($(find . -name 'part-*' | wc -l) + 40))
    expect_between "$before" "$(metaspace_kb)" "$before + 16" "Metaspace, in KB"
    ((before > 0))
}

@test "at stop the original code is back, JDK 8, 25+" {
    start_java -Xint Traced busy
    "$SONDE" -d 0.3 -e cpu -i 1ms --trace 'Traced$Service.tiny:1s' -f out.collapsed "$PID" 2>out.txt
    expect_text out.txt 'The JVM first had to compile that code again'
    expect_stack out.collapsed 'Service.tiny;java/lang/SondeCalls'
    "$SONDE" -d 0.3 -e cpu -i 1ms -f out.collapsed "$PID"
    expect_stack out.collapsed 'Service.tiny'
    expect_no_stack out.collapsed SondeCalls
}

@test "a launched JVM is traced" {
    use_jdk
    "$SONDE" --trace 'Traced$Service.call' -f out.txt -- "$JAVA" -cp "$CLASSES" Traced outcomes
    expect_calls 'Traced$Service.call' 30 15 0
}

@test "the JDK's own traced calls are read, JDK 25+" {
    "$JAVA" -cp "$CLASSES" '-XX:StartFlightRecording:filename=jdk.jfr,jdk.MethodTrace#filter=Traced::request' Traced causes >target.out
    to_collapsed --trace jdk.jfr
    expect_equal "$(samples out.collapsed 'Traced.causes[^;]*;Traced.request[^;]*$')" 105
    to_collapsed --lock --latency 100 jdk.jfr
    expect_equal "$(samples out.collapsed enterMonitor)" 5
}

@test "the example of the guide names the monitor, on Tomcat" {
    use_jdk 11+
    local server client
    CLASSES=$(<"$ROOT/build/test/tomcat/classpath")
    start_java Store 500
    server=$PID
    "$JAVA" -cp "$CLASSES" Customers "$(sed -n 's/^ready //p' target.out)" 4 >client.out 2>&1 3>&- &
    client=$!
    STARTED+=("$client")
    await "the first answers" grep -q ready client.out
    "$SONDE" -d 3 --trace 'Store$Orders.doGet:50ms' --wall 10ms --lock 1ms "$server" >out.txt
    expect_text out.txt '^Store.Orders.doGet: [0-9]+ slow calls'
    [[ $(first_place) == *'monitor  Store$Orders.doGet > Store$Rates.get' ]] || fail "$(head -n 40 out.txt)" || estimate_missed
    expect_text out.txt 'sleep    .*Store.Rates.reload > Thread.sleep$'
    grep -m 1 -A 1 '^What the holders' out.txt >holders
    expect_text holders 'sleep    .*Store.Rates.reload > Thread.sleep$' || estimate_missed
    expect_near 5 "$(average_part sum)" "$(average_part '')" "the sum of the parts"
}
