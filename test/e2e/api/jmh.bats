#!/usr/bin/env bats
# JMH itself, with -prof async. scripts/install_jmh.sh installs it.

load ../sampling
load ../formats

# run_jmh SETTINGS JAVA_OPTIONS...: sets RESULTS to the folder of its profiles.
run_jmh() {
    local jars
    jars=$(dirname "$("$ROOT/scripts/jdks.sh" cache)")/jmh/usr/share/java
    need_optional JMH test -f "$jars/jmh-core.jar"
    jars=$jars/jmh-core.jar:$jars/jmh-generator-annprocess.jar:$jars/joptsimple.jar:$jars/commons-math3.jar
    mkdir classes
    "$JDK/bin/javac" -J-XX:TieredStopAtLevel=1 -cp "$jars" -processor org.openjdk.jmh.generators.BenchmarkProcessor \
        -d classes "$ROOT/test/jmh/Phases.java"
    # Its lock is in the temporary folder, and would be shared with any other JMH on the machine.
    "$JAVA" -cp "classes:$jars" "-Djava.io.tmpdir=$PWD" "${@:2}" org.openjdk.jmh.Main \
        -f 1 -jvmArgsAppend -Xmx32m -wi 1 -w 200ms -i 2 -r 200ms -foe true -prof "async:$1" >jmh.out 2>&1 || fail "$(cat jmh.out)"
    RESULTS=$(echo profiles/bench.Phases.run-*)
}

# expect_measured REGEX CONVERTER_ARGUMENTS...: such stacks are there, and none of the warm-up.
expect_measured() {
    to_collapsed "${@:2}"
    expect_stack out.collapsed "jmhStub[^;]*;bench/Phases\\.run[^;]*;bench/Phases\\.measured[^;]*;$1"
    expect_no_stack out.collapsed 'Phases\.warming'
}

@test "the recipe for JMH gives every kind of output, of the measured iterations only, JDK 25" {
    run_jmh "libPath=$AGENT;output=flamegraph,tree,collapsed,text;dir=profiles;interval=1000000"
    expect_text jmh.out '\] bench\.Phases\.measured$'
    local file
    for file in flame-cpu-forward.html flame-cpu-reverse.html tree-cpu.html collapsed-cpu.csv; do
        expect_measured 'bench/Phases\.fill' "$RESULTS/$file"
    done
    expect_text "$RESULTS/flame-cpu-reverse.html" '"reverse":true'
}

@test "JMH finds the library by async-profiler's name, and gets JFR with two events, JDK 8" {
    run_jmh 'output=jfr;event=cpu;alloc=64k;dir=profiles;interval=1000000' "-Djava.library.path=$ROOT/build/lib"
    expect_measured 'bench/Phases\.fill' --cpu "$RESULTS/jfr-cpu.jfr"
    expect_measured 'long\[\]' --alloc "$RESULTS/jfr-cpu.jfr"
}
