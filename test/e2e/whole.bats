# Real programs: nearly every stack of the main thread is whole, and its calls are true.

load sampling

H2=$ROOT/build/test/h2.jar

# expect_whole FILE MAIN_METHOD. Before and after main, the launcher's and the JVM's own calls are the right roots.
expect_whole() {
    local thread='^\[main tid=[0-9]+\];' all whole launcher
    all=$(samples "$1" "$thread")
    whole=$(samples "$1" "$thread$2[;:_ ]")
    grep -avE '\[(break_[a-z]+|unknown)\]' "$1" >unbroken
    launcher=$(samples unbroken "$thread(sun/launcher/|java/lang/System\.initPhase|clone3?;|libc\.so|java/lang/Thread\.exit)")
    note_figure "100 * ($all - $whole - $launcher) / $all" "percent short of main"
    expect_between 1000 "$all" 1e9 "the number of samples"
    expect_between 0 "100 * ($all - $whole - $launcher) / $all" 0.5 "the percentage that stops short of main"
}

javac_stacks_are_whole() {
    use_jdk "$1"
    "$JAVA" -cp "$CLASSES" JavacSources sources 40
    "$JDK/bin/javac" "-J-agentpath:$AGENT=start,interval=500us,threads,file=out.collapsed" sources/*.java
    expect_whole out.collapsed com/sun/tools/javac/Main.main
}

h2_stacks_are_whole_and_true() {
    use_jdk "$1"
    CLASSES=$CLASSES:$H2 start_java H2Queries 1000000
    "$SONDE" -d 3 -i 250us -t -a --lines -f out.collapsed "$PID"
    expect_whole out.collapsed H2Queries.main

    local checked false_calls false_inlines
    "$JAVA" -cp "/usr/share/java/asm.jar:/usr/share/java/asm-tree.jar:$ROOT/build/test/tools" \
        CheckCalls "$H2" out.collapsed | tee verdict
    read -r checked false_calls false_inlines < <(tail -n 1 verdict)
    expect_between 500 "$checked" 1e9 "the number of samples checked"
    expect_between 0 "100 * $false_calls / $checked" 0.1 "the percentage with a false call"
    # C2 itself records the wrong call site for a little of the code that it inlines.
    expect_between 0 "100 * $false_inlines / $checked" 3 "the percentage with a false inlined call"
}

interpreted_stacks_are_whole() {
    use_jdk "$1"
    CLASSES=$CLASSES:$H2 start_java -Xint H2Queries 1000000
    "$SONDE" -d 2 -i 250us -t -f out.collapsed "$PID"
    expect_whole out.collapsed H2Queries.main
}

@test "JDK 8: javac's stacks are whole from a cold start" { javac_stacks_are_whole 8; }
@test "JDK 11: javac's stacks are whole from a cold start" { javac_stacks_are_whole 11; }
@test "JDK 17: javac's stacks are whole from a cold start" { javac_stacks_are_whole 17; }
@test "JDK 21: javac's stacks are whole from a cold start" { javac_stacks_are_whole 21; }
@test "JDK 25: javac's stacks are whole from a cold start" { javac_stacks_are_whole 25; }
@test "JDK 8: H2's stacks are whole, and its calls are in its bytecode" { h2_stacks_are_whole_and_true 8; }
@test "JDK 11: H2's stacks are whole, and its calls are in its bytecode" { h2_stacks_are_whole_and_true 11; }
@test "JDK 17: H2's stacks are whole, and its calls are in its bytecode" { h2_stacks_are_whole_and_true 17; }
@test "JDK 21: H2's stacks are whole, and its calls are in its bytecode" { h2_stacks_are_whole_and_true 21; }
@test "JDK 25: H2's stacks are whole, and its calls are in its bytecode" { h2_stacks_are_whole_and_true 25; }
@test "JDK 8: stacks are whole under -Xint" { interpreted_stacks_are_whole 8; }
@test "JDK 11: stacks are whole under -Xint" { interpreted_stacks_are_whole 11; }
@test "JDK 17: stacks are whole under -Xint" { interpreted_stacks_are_whole 17; }
@test "JDK 21: stacks are whole under -Xint" { interpreted_stacks_are_whole 21; }
@test "JDK 25: stacks are whole under -Xint" { interpreted_stacks_are_whole 25; }
