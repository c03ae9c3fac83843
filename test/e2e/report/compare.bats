#!/usr/bin/env bats
# Comparisons of real runs. test/unit/compare_test.c has the chances of a false alarm and of a miss.

load ../report

# record FILE PARSES
record() {
    launched -f "$1" -- "$JAVA" -cp "$CLASSES" Stages 300 "$2"
}

change_of() {
    query out.json "((each) => $2)(comparison.events[0].methods.find(({ method }) => method === '$1'))"
}

@test "two launches line up, and only the method that grew has changed, JDK 11, 21" {
    record before.jfr 1
    record after.html 6
    run -3 "$CONVERT" --diff before.jfr after.html -o report --fail-above 20%
    [[ $output =~ Failed:\ cpu\ grew.*Stages.parse$'\n' && $output =~ ms\ +\+[0-9]+\ ms\ +[3-9]\.[0-9]+x.*grew,\ FAILS\ +Stages.parse ]] || fail "$output" || estimate_missed
    "$CONVERT" --diff before.jfr after.html -o json >out.json
    expect_equal "$(change_of Stages.render each.exceeds_noise)" false || estimate_missed
    "$CONVERT" --diff --shares before.jfr after.html -o json >out.json
    expect_estimate 0.5 "$(change_of Stages.render each.ratio)" 0.9 "the ratio of render's shares"
    run -0 "$CONVERT" --diff after.html before.jfr --fail-above 1000% || estimate_missed
    [[ $output == *Passed:* ]]

    "$CONVERT" --diff -t before.jfr after.html out.collapsed
    grep -E 'Stages.render_...;Stages.work_.j. ' out.collapsed | sort -k3 -rn | head -n 1 >heaviest
    expect_text heaviest '^\[java\];\[stage-\*\];.*Stages[$][$]Lambda\.run.* [1-9][0-9]* [1-9][0-9]*$'
}

@test "a folder's spread gives the noise" {
    mkdir steady varying after empty
    local run
    for run in 1 2 3 4; do
        echo "main;work $((10000 + run))" >steady/$run.collapsed
        echo "main;work $((run * 4000))" >varying/$run.collapsed
    done
    for run in 1 2; do echo "main;work $((15000 + run))" >after/$run.collapsed; done
    run -3 "$CONVERT" --diff steady after --fail-above 20%
    [[ $output == *'steady, the mean of 4 runs'* && $output =~ 10003\ +15002\ +\+4999\ +1.50x ]] || fail "$output"
    run -0 "$CONVERT" --diff varying after/ --fail-above 20%
    run -0 "$CONVERT" --diff steady after --fail-above 60%
    "$CONVERT" --diff steady after out.collapsed
    expect_line out.collapsed 'main;work 20005 30003'
    run -3 "$CONVERT" --diff steady after --fail-above 20% out.html
    run -0 node "$ROOT/test/page/inspect.js" out.html
    [[ $output == *'10,003 samples → 15,002 samples (+4,999, 1.50×, beyond the noise)'* ]] || fail "$output"
    "$CONVERT" --diff varying after out.html
    run -0 node "$ROOT/test/page/inspect.js" out.html
    [[ $output == *'within the noise'* ]]
    run -1 "$CONVERT" --diff steady empty -o report
    [[ $output == *'The folder empty has 0 files'* ]]
}

@test "a check that cannot judge fails with 1" {
    echo 'main 5' >some.collapsed
    : >none.collapsed
    run -1 "$CONVERT" --diff some.collapsed none.collapsed --fail-above 20%
    [[ $output == *'none.collapsed'* ]]
    run -1 "$CONVERT" --diff some.collapsed some.collapsed --fail-above 20
    [[ $output == *'must be a percentage'* ]]
    run -1 "$CONVERT" some.collapsed --fail-above 20%
    [[ $output == *'need --diff'* ]]
}

@test "waiting that begins or grows fails the check, and waiting that shrinks does not" {
    use_jdk
    run_agent event=cpu,lock=1ms,file=none.jfr -Deach=100 Planted healthy
    run_agent event=cpu,lock=1ms,wall=5ms,file=short.jfr -Deach=400 Planted lock
    run_agent event=cpu,lock=1ms,wall=5ms,file=long.jfr -Deach=1200 Planted lock
    run -3 "$CONVERT" --diff none.jfr long.jfr --fail-above 20%
    [[ $output == *'Failed: lock grew'* && $output == *'only one side has it: wall'* ]] || fail "$output"
    run -3 "$CONVERT" --lock --diff none.jfr long.jfr --fail-above 20%
    run -0 "$CONVERT" --lock --diff long.jfr none.jfr --fail-above 20%
    run -0 "$CONVERT" --wall --diff long.jfr short.jfr --fail-above 50% || estimate_missed
    run -3 "$CONVERT" --wall --diff short.jfr long.jfr --fail-above 50%
    [[ $output =~ grew,\ FAILS\ +Planted.main ]] || fail "$output"
}
