#!/usr/bin/env bats
# The converter's command line, and its reading of text.
# shellcheck disable=SC2016 # Java names hold dollars

load ../sampling
load ../formats

CLEAN=$'[main tid=7];a/B.run_[j];operator new(unsigned long) 3\na/B.run_[j];a/B$$Lambda.0x01.go_[i] 20\nidle 100'

@test "collapsed files as other tools save them give the same result as a clean one" {
    local variant
    for variant in 's/^//' 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/$/\n\n \r/' 's/$/ \t /' 's/ \([0-9]*\)$/ \t\1/' '1s/^/# made in 2025\n/' \
        's/^idle 100/idle 60\nnever 0\nidle 40/'; do
        sed "$variant" <<<"$CLEAN" >in.txt
        to_collapsed in.txt
        expect_equal "$(<out.collapsed)" "$CLEAN"
    done
    expect_equal "$(printf %s "$CLEAN" | gzip | "$CONVERT" -o collapsed -)" "$CLEAN"
    expect_equal "$("$CONVERT" in.txt - | sed 's/$/\r/' | "$CONVERT" -o collapsed - -)" "$CLEAN"
}

@test "bad input is named, with its line, and the older output is kept" {
    not_converted '^standard input: it is not collapsed stacks.* line 3: .* a count$' - <<<$'a 1\n\na;b\nc'
    not_converted 'line 1 .* too large' - <<<'a 99999999999999999999'
    not_converted 'more than 2\^63' - <<<$'a 9000000000000000000\nb 9000000000000000000'
    not_converted 'line 1: .* carriage return' - <<<$'a 1\rb 2'
    seq -f 'a%g 1' 9000 | gzip | head -c 5000 >cut.gz
    not_converted 'gzip data is cut off' cut.gz
    not_converted 'missing: cannot read it: No such file' missing
    not_converted 'Is a directory' .
    not_converted 'in ELF' "$CONVERT"
    not_converted 'it is not JFR' - < <(head -c 100 /dev/zero)
    not_converted "not one of sonde's" - <<<'<!DOCTYPE html>'
    not_converted 'no times' --from 5 - <<<'a 1'
    not_converted 'can have 50000000 samples at most' -o jfr - <<<'a 1000000000000'
    [[ ! $(find . -name '.sonde*') ]]
}

@test "past the limits of depth and length it refuses, and at them it works" {
    yes f | head -n 100000 | paste -sd ';' | sed 's/$/ 1/' >deep.txt
    "$CONVERT" deep.txt deep.html
    to_collapsed deep.html
    cmp deep.txt out.collapsed
    not_converted 'deeper than 100000' - < <(sed 's/^/f;/' deep.txt)
    not_converted 'line 1 is longer than 16 MB' - < <(yes | tr -d '\n')
}

@test "the converter takes the CLI's names and extensions for formats" {
    printf 'a;b 3\na;c 1\n' >in.collapsed
    "$CONVERT" in.collapsed out.txt
    expect_stack out.txt '^--- 3 events'
    "$CONVERT" -o flat=1 in.collapsed flat.out
    expect_equal "$(grep -E '^ +[0-9]+ +[0-9.]+%|^--- [0-9]' flat.out | xargs)" '3 75.00% 3 b'
    "$CONVERT" in.collapsed out
    expect_stack out '<!DOCTYPE html'
    local name
    for name in flamegraph html tree heatmap svg collapsed jfr pprof pb.gz otlp speedscope text traces=1 flat summary; do
        "$CONVERT" -o "$name" in.collapsed converted
        "$SONDE" -o "$name" -f launched -- true
        expect_equal "$(head -c 2 launched | od -An -tx1 | cut -c -3)" "$(head -c 2 converted | od -An -tx1 | cut -c -3)" ||
            [[ $name == collapsed && ! -s launched ]]
    done
}

@test "a comparison of two launched runs pairs their processes" {
    echo '[java pid=1];a;b 3' >before.collapsed
    echo '[java pid=2];a;b 5' >after.collapsed
    to_collapsed --diff before.collapsed after.collapsed
    expect_equal "$(<out.collapsed)" '[java];a;b 3 5'
}

@test "the rate of sampling is not worked out from a part of the samples" {
    example jfr full >full.jfr
    "$CONVERT" full.jfr all.txt
    expect_stack all.txt ' 13 per CPU second'
    "$CONVERT" -I '.*hash' full.jfr part.txt
    expect_no_stack part.txt 'per CPU second'
}

@test "bad flags are refused" {
    echo 'a 1' >in.txt
    not_converted "Unknown option '--cpus'" --cpus in.txt
    not_converted "Unknown format 'png'" -o png in.txt
    for word in lock alloc cpu start file=x; do
        not_converted "Unknown format '$word'" -o "collapsed,$word" in.txt
    done
    "$CONVERT" -o collapsed,total,threads in.txt out.txt
    not_converted "Invalid regular expression '\*a'" -I '*a' in.txt
    not_converted "Invalid --to: unknown unit 'x' in '5x'" --to 5x in.txt
    run -1 "$CONVERT" in.txt -o
    expect_equal "$output" '-o needs a value: FORMAT'
    run -0 "$ROOT/build/bin/jfrconv" -Xmx1g -Dx=y --help
}

@test "outputs are named after inputs, several inputs merge, and no input is replaced" {
    mkdir in folder
    echo 'a 1' >in/one.txt
    echo $'a 2\nb 5' | gzip >in/two.collapsed.gz
    "$CONVERT" in/one.txt
    "$CONVERT" -o pb.gz in/one.txt in/two.collapsed.gz folder
    to_collapsed one.html folder/one.pb.gz folder/two.pb.gz
    expect_equal "$(<out.collapsed)" $'a 4\nb 5'
    run -1 "$CONVERT" -o collapsed out.collapsed
    expect_equal "$output" './out.collapsed is an input too; name another output'
    example jfr full | tee a.jfr >b.jfr
    run -1 "$CONVERT" a.jfr b.jfr
    run -1 "$CONVERT" -o collapsed a.jfr b.jfr
    cmp a.jfr b.jfr
    echo 'a 1' | tee x1.collapsed x2.collapsed >x3.collapsed
    run -1 "$CONVERT" x?.collapsed
    cmp x1.collapsed x3.collapsed
    echo 'a 1' | tee x1.stacks >x2.stacks
    run -1 "$CONVERT" x?.stacks
    run -1 "$CONVERT" -o collapsed x?.stacks
    cmp x1.stacks x2.stacks
}

@test "an event in two units is paired in a diff, and kept apart in a merge" {
    example jfr full >in.jfr
    "$CONVERT" in.jfr in.collapsed
    to_collapsed --diff in.collapsed in.jfr
    expect_equal "$(awk '$NF != $(NF - 1)' out.collapsed)" ""
    to_collapsed -o collapsed --cpu in.jfr in.collapsed
    expect_equal "$(samples out.collapsed '^\[cpu\];') $(samples out.collapsed '^\[cpu in events\];')" '13 13'
    run -0 to_collapsed --alloc - <<<'a 1'
    [[ $output == *'does not say which event'* ]]
}

@test "a pprof file with no counts is weighed by its values" {
    # One column, cpu in nanoseconds; samples of 99 and of 1, at two addresses.
    printf '\x0a\x04\x08\x01\x10\x02\x12\x04\x08\x01\x10\x63\x12\x04\x08\x02\x10\x01\x22\x04\x08\x01\x18\x0a\x22\x04\x08\x02\x18\x0b' >in.txt
    printf '\x32\x00\x32\x03cpu\x32\x0bnanoseconds' >>in.txt
    converts '0xa 99 0xb 1'
}

# converts FLAGS... EXPECTED: from in.txt.
converts() {
    expect_equal "$("$CONVERT" -o collapsed "${@:1:$#-1}" in.txt - | xargs -d '\n')" "${!#}"
}

@test "the flags for names and stacks" {
    printf '%s\n' 'main;a/B$$Lambda.0x01.go_[i] 20' 'main;CompileBroker::compiler_thread_loop;x 7' 'a/C.run_[1] 3' >in.txt
    converts -I 'a/\w\.run' 'a/C.run_[1] 3'
    converts -X '(?i)MAIN' --dot 'a.C.run_[1] 3'
    converts -I '.*go' --simple --norm -r 'B$$Lambda.go_[i];main 20'
    converts --skip 1 -X x '[skipped] 3 a/B$$Lambda.0x01.go_[i] 20'
    converts --classify -X '.*go' '[c1_comp];a/C.run_[1] 3 [jit];main;CompileBroker::compiler_thread_loop;x 7'
    converts --grain 10 'a/C.run_[1] 10 main;a/B$$Lambda.0x01.go_[i] 20'
    not_converted 'No sample matches the selection: in.txt holds samples \(30 samples\)' -I mai in.txt
}

@test "a diff has both counts, or is a page" {
    echo $'a/B$$Lambda.0x01.go 10\ngone 30' >before.txt
    echo $'a/B$$Lambda.0x02.go 300\nnew 100' >in.txt
    converts --diff before.txt 'a/B$$Lambda.go 10 300 gone 30 0 new 0 100'
    "$CONVERT" --diff before.txt in.txt
    run -0 node "$ROOT/test/page/inspect.js" in.diff.html --search Lambda
    expect_equal "${lines[2]}" 'matched: 10 → 300'
}

@test "perf script's output is read, with and without call chains" {
    cat >in.txt <<'EOF'
# captured on a day
C2 Compiler 12/13 [001] 50.000100:     250000 cpu-clock:pppH:
	ffffffff81000010 vfs_read+0x10 ([kernel.kallsyms])
	    7f10 Ljava/io/File;::list+0x4 (/tmp/perf-12.map)
	    7f20 a::b(int (*)()) (/lib/a.so (deleted))
	    7f30 [unknown] (/bin/java)

              sh    14    52.000100:     250000 cpu-clock:pppH:      4010 main+0x1 (/bin/sh)
EOF
    converts -t --total '[C2 Compiler tid=13];[java];a::b(int (*)());java/io/File.list;vfs_read_[k] 250000 [sh tid=14];main 250000'
    for from in 1000 1000ms 1s -500ms; do converts --from "$from" 'main 1'; done
    to_collapsed --cpu - <<<$'sh 1 1.0: 5 cycles:u: 10 a (/b)\nsh 1 2.0: 5 stalled-cycles-frontend: 10 a (/b)'
    expect_equal "$(<out.collapsed)" 'a 1'
    run -0 to_collapsed - < <(cat in.txt - <<<'nonsense')
    [[ $output == *'line 9 is skipped: it is neither a sample nor a frame'* ]]
    expect_equal "$(samples out.collapsed)" 2
}

@test "what perf itself prints is read" {
    perf record -q -e cpu-clock -g -o perf.data -- awk 'BEGIN { while (i++ < 3e6); }' || skip "perf is missing, or may not sample here"
    perf script -i perf.data | to_collapsed -t -
    expect_equal "$(samples out.collapsed '^\[(awk|perf-exec) tid=')" "$(perf script -i perf.data -F time -G | wc -l)"
    to_collapsed - < <(perf script -i perf.data)
    local choice
    for choice in --fields={+misc,-time,-event,-comm} --show-task-events --show-mmap-events --header; do
        expect_equal "$(perf script -i perf.data "$choice" | "$CONVERT" -o collapsed - 2>&1)" "$(<out.collapsed)"
    done
    not_converted 'pipe the output of perf script' perf.data
}

@test "fractions share their factor with a timed profile too" {
    "$SONDE" -i 1ms -f timed.jfr -- "$ROOT/build/test/native/shapes" leaf 100
    to_collapsed timed.jfr
    echo 'new 0.5' >>out.collapsed
    "$CONVERT" --diff timed.jfr out.collapsed diff.collapsed
    expect_equal "$(awk '$NF != $(NF - 1)' diff.collapsed)" 'new 0 5'
}

@test "what --diff writes is read as a comparison, and fractions share their factor" {
    echo $'a;b 10\ngone 2.5' >before.txt
    echo $'a;b 30\nnew 1' >in.txt
    "$CONVERT" --diff before.txt in.txt diff.collapsed
    expect_equal "$(<diff.collapsed)" $'a;b 100 300\ngone 25 0\nnew 0 10'
    to_collapsed diff.collapsed
    cmp diff.collapsed out.collapsed
    "$CONVERT" diff.collapsed again.html
    run -0 node "$ROOT/test/page/inspect.js" again.html --search '^b$'
    expect_equal "${lines[2]}" 'matched: 100 → 300'
}

@test "of two counts, the later one is read where there can be no comparison" {
    run -0 "$CONVERT" - out.txt <<<'main;parse 10 30'
    [[ $output == *'only the second, later one is read'* ]]
    expect_text out.txt '^--- 30 events'
}

@test "pictures and reports are named, and not read" {
    example svg full >in.svg
    not_converted 'a picture in SVG' in.svg
    example text full >in.txt
    not_converted 'a text report' in.txt
}

@test "a range counts on the common time of files and pipes" {
    printf 'a 1 %s: cpu-clock: 10 %s (/a)\n' 10.0 first 20.0 second >early.txt
    printf 'a 1 %s: cpu-clock: 10 %s (/a)\n' 30.0 third 40.0 fourth | to_collapsed --from 5s --to -5s - <(gzip <early.txt)
    expect_equal "$(<out.collapsed)" $'second 1\nthird 1'
}

@test "what Node itself writes is read" {
    node --cpu-prof --cpu-prof-name=in.cpuprofile --eval 'function hot() { for (let i = 0; i < 5e7; i++); } hot();'
    to_collapsed in.cpuprofile
    expect_equal "$(samples out.collapsed)" "$(node --print 'JSON.parse(fs.readFileSync("in.cpuprofile")).samples.length')"
    expect_stack out.collapsed ';hot [0-9]+$'
}

@test "Go's own profiles are read" {
    need_reader go/bin/go
    local profile
    profile=$(dirname "$READER")/../go/src/cmd/compile/default.pgo
    to_collapsed --total "$profile"
    GOTOOLCHAIN=local "$READER" tool pprof -symbolize=none -unit=ns -top "$profile" >top
    expect_text top "of $(samples out.collapsed)ns total"
    expect_stack out.collapsed '^runtime\.main;main\.main;'
}

@test "a slow input shows progress on a terminal only" {
    local slow="(seq -f 'a%g 1' 90000; sleep 0.5; echo 'b 1') | '$CONVERT' - out.collapsed"
    script -qec "$slow" shown </dev/null >/dev/null
    expect_text shown 'Read [0-9]+ MB'
    expect_equal "$(sh -c "$slow" 2>&1)" ""
}

@test "files stored in each version of our formats still open whole" {
    example collapsed,threads,holders,lines,ann,total full >expected
    local stored
    for stored in "$ROOT"/test/formats/stored/*; do
        to_collapsed --cpu --wall --alloc --live --lock -t --holders --lines --total "$stored"
        diff expected out.collapsed
    done
}
