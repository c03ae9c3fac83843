#!/usr/bin/env bats
# Our pprof, OTLP, speedscope and SVG files, as other people's readers see them.

load ../sampling
load ../formats

pprof() {
    need_reader go/bin/go
    GOTOOLCHAIN=local "$READER" tool pprof -symbolize=none "$@"
}

@test "go tool pprof reads lines, inlined frames, labels and every event" {
    example file=x.pb.gz full >full.pb.gz
    pprof -sample_index=samples -traces -lines full.pb.gz >traces
    expect_text traces 'java/util/HashMap\.hash :339 \(inline\)'
    expect_text traces 'p/App\.work :20$'
    expect_text traces 'sched: +SCHED_IDLE'
    expect_text traces 'thread\.name: +main'
    local column
    for column in samples=13 cpu=135000001 wall=450000000 alloc=2100001 live=530000 lock=7000001 lock_samples=3; do
        pprof -sample_index="${column%=*}" -unit="$([[ $column == al* || $column == li* ]] && echo B || echo ns)" -top full.pb.gz >top
        expect_text top "of ${column#*=}[a-zB]* total"
    done
    example pprof empty >empty.pb
    pprof -raw empty.pb >raw
    expect_text raw 'PeriodType: cpu nanoseconds'
}

@test "OpenTelemetry's own classes read our OTLP" {
    need_reader otlp/bin/python
    example otlp,total full | decode_otlp >decoded
    local line
    for line in 'cpu nanoseconds 135000001' 'wall nanoseconds 450000000' 'alloc bytes 2100001' 'lock nanoseconds 7000001' \
        'cpu java/util/HashMap.hash:339 p/App.work:20 p/App.main:10 main 1700000000100000000 1700000001100000000'; do
        expect_line decoded "$line"
    done
    example otlp empty | decode_otlp >decoded
    expect_text decoded '^cpu .* 0$'
}

@test "speedscope's schema accepts our file, and speedscope opens it" {
    "$CONVERT" - made.speedscope.json <<<$'a/B.main;a/B.work 30\na/B.main;</script>"\\x 10'
    node "$ROOT/test/formats/open_in_browser.js" made.speedscope.json >shown
    expect_line shown '30 (75%) 30 (75%) a/B.work'
    expect_line shown '10 (25%) 10 (25%) </script>"\x'
    example speedscope,total full >full.speedscope.json
    node "$ROOT/test/formats/open_in_browser.js" full.speedscope.json >shown
    expect_text shown '^50.00ms .*Monitor::wait$'
}

@test "Chromium draws, searches and zooms our SVG, whatever the names" {
    printf 'main;work;leaf 25\nmain;<b>&]]>\x01\xef\xbf\xbf\xff 75\n' | "$CONVERT" --title '<&' - made.svg
    run -0 node "$ROOT/test/formats/open_in_browser.js" made.svg work
    expect_equal "$output" $'work (25 samples, 25.00%)\nMatched 25.0% of all\n295 then 1180'
}

@test "the agent and the CLI write every format of a real run" {
    local format
    for format in html svg pb.gz otlp speedscope.json jfr; do
        run_agent "interval=1ms,file=agent.$format" Digest 200
        zgrep -qa stepHash "agent.$format" || to_collapsed -I '.*stepHash' "agent.$format"
    done
    start_java Digest
    "$SONDE" -d 1 -i 1ms -f cli.collapsed "$PID"
    for format in tree heatmap pprof jfr; do
        "$SONDE" dump -o "$format" -f "cli.$format" "$PID"
        to_collapsed "cli.$format"
        expect_equal "$(samples out.collapsed 'Digest\.stepHash')" "$(samples cli.collapsed 'Digest\.stepHash')"
    done
    grep -q '"tree":true' cli.tree
    grep -q '"heat":true' cli.heatmap
}
