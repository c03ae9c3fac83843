#!/usr/bin/env bats
# A short slice of make soak, and fault injection. docs/soak.md says how to run them at length.

load ../sampling
load ../control

SOAK_CLASSES=$CLASSES:$ROOT/build/test/soak:$ROOT/build/jar/sonde.jar

@test "a slice of the soak passes" {
    local seed
    for seed in 10 11; do TMPDIR=. "$ROOT/test/soak/run" 0 "$seed" 1 3>&-; done
}

scrambled() {
    local walks=${SCRAMBLED_WALKS:-3000}
    HANG_SECONDS=$((120 + ${SCRAMBLED_WALKS:-0} / 100)) CLASSES=$SOAK_CLASSES profile "event=ctimer,threads,lines,sig,$1" \
        -Djava.io.tmpdir=. -Xmx64m Scrambled "${SOAK_SEED:-1}" "$walks"
    expect_between "$walks" "$(samples out.collapsed)" 1e18 "the number of samples"
    expect_between "$walks / 10" "$(samples out.collapsed '\[break_')" 1e18 "the number of broken stacks"
    expect_stack out.collapsed 'Scrambled\.main[^;]*;Stresses\.'
}

@test "wrong registers and damaged frames do no harm, JDK 8, 21" { scrambled cstack=vm; }
@test "wrong registers and damaged frames do no harm, JDK 11" { scrambled cstack=fp; }
@test "wrong registers and damaged frames do no harm, JDK 17, 26+" { scrambled cstack=vmx; }

@test "wrong registers and damaged frames do no harm beside the hooks, tracing and the features, JDK 21" {
    scrambled 'nativemem=64k,live,nativelock=0,trace=Calls.*:1s,features=vtable+comptask+pcaddr'
}

# failing REPEATS OPTIONS COMMANDS...
failing() {
    local limit=300
    [[ -z ${FAILING_REPEATS:-}${EVERY_FAULT:-} ]] || limit=0
    timeout -s KILL "$limit" env "LD_PRELOAD=$LIBRARIES/libledger.so" "$JAVA" -cp "$SOAK_CLASSES" -Xmx64m -XX:-UsePerfData \
        "-Dagent=$AGENT" "-Dcli=$ROOT/build/bin/sonde" Failing "${FAILING_REPEATS:-$1}" "${@:2}" >target.out 2>&1 3>&- ||
        fail "the JVM exited with $?:"$'\n'"$(tail -n 30 target.out | cut -c 1-300)"
    expect_between 4 "$(fact refused)" "$(fact failed)" "the number of refusals"
}

@test "each allocation, mmap and open of start fails in turn, JDK 8" { failing 1000 all,threads,file=out.jfr start; }
@test "each allocation, mmap and open of start fails in turn, JDK 25" { failing 1000 all,event=cs,keep=1s start; }

@test "each place in dump and stop that allocates, maps or opens fails in turn" {
    use_jdk 21
    failing 1 all,interval=2ms,threads,alluser dump,file=out.{html,jfr,pb.gz} stop,collapsed,ann
}

MEMORY_AND_LOCKS=nativemem=4k,live,event=rss,nativelock=0,lock=0,wall=5ms
TRACING='event=cpu,trace=Calls.*,event=Stresses.count,trace=Missing.method,ttsp,nostop,features=vtable+comptask+pcaddr'

need_every_fault() {
    [[ ${EVERY_FAULT:-} ]] || skip "make faults runs it"
}

@test "each place in the start and stop of traced methods that allocates, maps or opens fails in turn, JDK 17" {
    need_every_fault
    failing 1 "$TRACING" start stop
}

@test "each place in the engines for memory and locks that allocates, maps or opens fails in turn, JDK 21" {
    need_every_fault
    failing 1 "$MEMORY_AND_LOCKS" start dump,file=out.jfr stop
}

@test "each place in the report that allocates, maps or opens fails in turn, JDK 21" {
    need_every_fault
    failing 1 "interval=2ms,$MEMORY_AND_LOCKS,trace=Calls.*,trace=Stresses.*" dump,{report,json} dump,latency=1,file=out.otlp
}

@test "each place in jfrsync that allocates, maps or opens fails in turn, JDK 17" {
    need_every_fault
    failing 1 jfrsync=+jdk.CPUInformation,file=out.jfr start stop
}

# failing_native LEAST ARGUMENTS...: make test fails the calls from one stack in 16.
failing_native() {
    local one_in=16 failed
    [[ -z ${EVERY_FAULT:-} ]] || one_in=1
    failed=$(FAILING_ONE_IN=$one_in "$ROOT/test/soak/fail_native" "${@:2}" 3>&-) || fail "$failed"
    expect_between "$1 / $one_in" "$failed" 1e9 "the number of failed calls"
}

NATIVE_OPTIONS=interval=1ms,wall=2ms,nativemem=4k,live,nativelock=0
NATIVE_FLAGS=(-i 1ms --wall 2ms --nativemem 4k --live --nativelock 0)

@test "a preloaded program gives its output and status whichever of the agent's calls fails" {
    failing_native 200 preloaded return "$NATIVE_OPTIONS,file=out.jfr"
}

@test "so does a launched program" {
    failing_native 200 launched return "${NATIVE_FLAGS[@]}" -f out.collapsed
}

@test "so do both, however they end, and with what the watcher does meanwhile" {
    need_every_fault
    local ending
    for ending in _exit exec signal; do
        failing_native 1 preloaded "$ending" "event=ctimer,$NATIVE_OPTIONS,file=out.txt"
        failing_native 1 launched "$ending" "${NATIVE_FLAGS[@]}" -f out.html
    done
    FAILING_MILLIS=220 failing_native 1 preloaded return "event=rss,$NATIVE_OPTIONS,loop=0.1,file=out.txt"
    FAILING_MILLIS=220 failing_native 1 launched return -e rss "${NATIVE_FLAGS[@]}" -f out.html
}

# Reading the settings from a pipe holds the agent's lock. The JVM unloads the agent once for each earlier command.
@test "an exiting JVM waits only once for a command that is stuck, JDK 21" {
    need_every_fault
    start_java Idle
    for _ in {1..5}; do "$SONDE" -d 0 "$PID" &>/dev/null; done
    mkfifo stuck.jfc
    "$SONDE" start --jfrsync "$PWD/stuck.jfc" -f out.jfr "$PID" &>cli.err 3>&- &
    STARTED+=("$!")
    exec 4>stuck.jfc
    touch exit.go
    expect_exit 7 "$PID"
}

@test "each place in the queries that allocates, maps or opens fails in turn" {
    use_jdk 11
    failing 2 event=ctimer list status metrics
}

@test "each place in a CLI's commands that allocates, maps or opens fails in turn" {
    use_jdk 17
    failing 1 all,interval=2ms,threads,alluser 'cli dump -f out.html' 'cli start --all-user --loop 1s -f out-%n.jfr'
}

@test "a child that is forked during a dump, and exits, leaves the file as it should be" {
    use_jdk
    timeout -s KILL 120 "$JAVA" -cp "$SOAK_CLASSES" -Xmx64m -XX:-UsePerfData "-Dagent=$AGENT" Forked collapsed svg pb.gz \
        >target.out 2>&1 3>&- || fail "the JVM exited with $?:"$'\n'"$(tail -n 30 target.out)"
    expect_between 1 "$(fact rounds)" 1e9 "the number of rounds"
    expect_fact spoiled 0
}

@test "the store, the gate and the labels have no race under TSan" {
    setarch -R "$ROOT/build/test/bin/races"
}
