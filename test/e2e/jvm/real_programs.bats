# Real programs: nearly every stack is whole, and its frames are true. With AT_LENGTH set, each test samples for longer
# and prints its figures; make whole runs them so, on every JDK.

load ../sampling

H2=$ROOT/build/test/h2.jar
LUCENE=$ROOT/build/test/lucene.jar
CLOJURE=/usr/share/java/clojure.jar:/usr/share/java/spec.alpha.jar:/usr/share/java/core.specs.alpha.jar
CLASSES=$CLASSES:$ROOT/build/test/whole:$H2:$LUCENE:$CLOJURE

MOST_BROKEN=0.1
if [[ ${AT_LENGTH:-} ]]; then
    RUN_SECONDS=8 SOURCES=200 ROUNDS=700 INTERVAL=250us
else
    RUN_SECONDS=3 SOURCES=80 ROUNDS=200 INTERVAL=100us
fi

# print_share PART ALL WHAT
print_share() {
    [[ -z ${AT_LENGTH:-} ]] || awk "BEGIN { printf \"# JDK ${RELEASE:?}: %.3f%% of $2 $3\n\", 100 * ($1) / $2 }" >&3
}

# expect_few PART ALL PERCENT WHAT. Too many get no second try.
expect_few() {
    print_share "$1" "$2" "$4"
    note_figure "100 * ($1) / $2" "percent of $2 that $4"
    expect_estimate 500 "$2" 1e9 "the number of samples"
    expect_between 0 "100 * ($1) / $2" "$3" "the percentage that $4"
}

show_heaviest() {
    awk '{ print $NF, substr($0, 1, 200) }' | sort -rn | sed 8q
}

# expect_whole MAIN_METHOD. A stack with a marker is broken, and so is one of the main thread's that has the wrong
# root. Before and after main, the launcher's and the JVM's own calls are the right ones.
expect_whole() {
    local thread='^\[main tid=[0-9]+\];' all
    local by_jvm='(java|jdk)/[^;]*\.<clinit>|java/lang/(System\.(init|getProperty)|Thread\.exit|Shutdown\.shutdown|[A-Za-z]*\.<init>)'
    local roots="($1[;:_ ]|${1%.*}\.<clinit>|sun/launcher/|$by_jvm|clone3?;|libc\.so)" marker='\[(break_[a-z_]+|unknown)\]'
    # Those have no stack to be whole. One that a busy machine has held up stands for many intervals.
    expect_estimate 0 "$(samples out.collapsed "$thread.not_sampled")" "0.02 * $(samples out.collapsed "$thread")" "the samples with no stack"
    sed -i '/\[not_sampled\]/d' out.collapsed
    all=$(samples out.collapsed "$thread")
    grep -avE "$marker" out.collapsed >unbroken
    { grep -aE "$marker" out.collapsed || true; grep -aE "$thread" unbroken | grep -avE "$thread$roots"; } | show_heaviest
    expect_few "$all - $(samples unbroken "$thread$roots")" "$all" "$MOST_BROKEN" "stop short in the main thread"
    all=$(samples out.collapsed)
    expect_few "$all - $(samples unbroken)" "$all" "$MOST_BROKEN" "are broken in any thread"
    expect_no_finding
}

# Two more roots from before and after main. Only for a program that loads few classes, since in others the first would
# hide stacks that stop at the JVM's call of a loader.
drop_launchers_calls() {
    sed -i -E '/^.main tid=[0-9]+.;java.lang.(ClassLoader\.loadClass|ThreadGroup\.add)/d' out.collapsed
}

# But for what holds of any short run, and the rules in TRUE_FINDINGS.
expect_no_finding() {
    "$ROOT/build/bin/sonde-convert" -o json out.collapsed >report.json
    node "$ROOT/test/formats/query_report.js" report.json "findings.map(({ rule, statement }) => rule + ': ' + statement).join('\n')" >findings
    ! grep -vE "^(warm-up|${TRUE_FINDINGS:-thin}): |^$" findings
}

# expect_true_calls JAR
expect_true_calls() {
    local checked false_calls false_inlines
    "$JAVA" -cp "/usr/share/java/asm.jar:/usr/share/java/asm-tree.jar:$ROOT/build/test/tools" \
        CheckCalls "$1" out.collapsed | tee verdict
    read -r checked false_calls false_inlines < <(tail -n 1 verdict)
    expect_few "$false_calls" "$checked" 0.1 "have a false call"
    # C2 itself records the wrong call site for a little of the code that it inlines.
    expect_few "$false_inlines" "$checked" 3 "have a false inlined call"
}

attach_to() {
    start_java "$@"
    "$SONDE" -d "$RUN_SECONDS" -i "$INTERVAL" -t -a --lines -f out.collapsed "$PID"
    end_process "$PID"
}

@test "javac's stacks are whole from a cold start, JDK 8, 17, 26+" {
    "$JAVA" -cp "$CLASSES" JavacSources sources "$SOURCES"
    "$JDK/bin/javac" "-J-agentpath:$AGENT=start,interval=$INTERVAL,threads,file=out.collapsed" sources/*.java
    expect_whole com/sun/tools/javac/Main.main
}

@test "H2's stacks are whole, and its calls are in its bytecode, JDK 8, 11, 21, 25" {
    attach_to H2Queries 1000000
    expect_whole H2Queries.main
    expect_true_calls "$H2"
}

@test "Lucene's stacks are whole, and its calls are in its bytecode, JDK 17, 26+" {
    profile "interval=$INTERVAL,threads,ann,lines" LuceneSearches "${RUN_SECONDS}000"
    expect_whole LuceneSearches.main
    expect_true_calls "$LUCENE"
}

@test "Clojure's stacks are whole through method handles, JDK 11, 21" {
    profile "interval=$INTERVAL,threads" clojure.main "$ROOT/test/whole/handles.clj" "${RUN_SECONDS}000"
    expect_stack out.collapsed 'invokeWithArguments;.*LambdaForm.*;user.eval'
    expect_whole clojure/main.main
}

@test "stacks are whole while exceptions unwind them, JDK 8, 17, 25" {
    profile "interval=$INTERVAL,threads" Throwing $((RUN_SECONDS * 700))
    drop_launchers_calls
    TRUE_FINDINGS=exceptions expect_whole Throwing.main
}

@test "stacks are whole under -Xint, JDK 8, 26+" {
    attach_to -Xint H2Queries 1000000
    TRUE_FINDINGS=interpreted expect_whole H2Queries.main
}

# The JVM shows no native frames, and ends a hidden class's name with its address. JDK 8 makes up lines for hidden
# frames, from 1000000 on.
as_java_trace() {
    sed -E 's/_\[[01ij]\];/;;/g; s/(^|;;)([^;]+;)+([^;]+;;| [0-9]+$)/\1\3/g; s/;;/;/g; s/[/.+](0x[0-9a-f]+|[0-9]+)\././g; s,/,.,g; s/:100[0-9]{4};/;/g'
}

@test "at known points, the frames and lines are those of the JVM's own traces, JDK 8, 21, 26+" {
    profile "interval=$INTERVAL,ann,lines" -XX:+UnlockDiagnosticVMOptions -XX:+ShowHiddenFrames KnownPoints "${RUN_SECONDS}000"
    as_java_trace <traces.txt >theirs
    sed -nE 's/KnownPoints\.point[^;]*;KnownPoints\.linger.* / /p' out.collapsed | as_java_trace >ours
    awk 'NR == FNR { known[$0]; next } !($1 in known)' theirs ours >differing
    head -n 3 differing
    expect_few "$(samples differing)" "$(samples ours)" "$MOST_BROKEN" "differ from the JVM's own traces"
}

@test "wall-clock stacks are whole under frequent collections and handshakes, JDK 8, 17, 26+" {
    run_agent event=wall,interval=1ms,threads,file=out.collapsed -XX:+UseG1GC -Xmx128m \
        -XX:CompileCommand=exclude,Collecting::interpret Collecting "${RUN_SECONDS}000"
    expect_stack out.collapsed '^.worker.*;Collecting\.loop;.*SafepointSynchronize::block'
    drop_launchers_calls
    expect_whole Collecting.main
    local all
    all=$(samples out.collapsed '^.worker')
    expect_few "$all - $(samples unbroken '^.worker[^;]*;(java/lang/Thread\.run|clone3?;|libc\.so)')" "$all" "$MOST_BROKEN" "stop short in a worker"
}

GRADER=-agentpath:$LIBRARIES/libgrade.so

# Of the samples in compiled code. JDK 8 leaves many instructions to the record of the method's exit, which no rule can match.
expect_grade() {
    local all wrong
    all=$(fact compiled) wrong=$(fact wrong)
    print_share "$(fact wrong_by_nearest)" "$all" "would name a false method by the nearest record"
    print_share "$(fact wrong_with_defaults)" "$all" "differ from the fine records, default scopes included"
    ((RELEASE > 8)) || print_share "$wrong" "$all" "differ from the fine records, exits included"
    ((RELEASE > 8)) || wrong="$wrong - $(fact wrong_at_exit)"
    expect_few "$wrong" "$all" 5 "name a method that was not on the stack"
    print_share "$(fact misplaced)" "$((all + $(fact misplaced)))" "are in code with misplaced records"
    expect_few "$(fact inlined) - $(fact kept)" "$(fact inlined)" 80 "inlined frames are left out"
}

@test "the rule for coarse code names few false methods in H2, JDK 11, 26+" {
    "$JAVA" "$GRADER" -cp "$CLASSES" H2Queries "$ROUNDS" >target.out
    expect_grade
}

@test "the rule for coarse code names few false methods in javac, JDK 8, 21" {
    "$JAVA" -cp "$CLASSES" JavacSources sources "$SOURCES"
    "$JDK/bin/javac" "-J$GRADER" sources/*.java >target.out
    expect_grade
}

@test "the rule for coarse code names few false methods in Lucene, JDK 17" {
    "$JAVA" "$GRADER" -cp "$CLASSES" LuceneSearches "${RUN_SECONDS}000" >target.out
    expect_grade
}
