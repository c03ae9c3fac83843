#!/usr/bin/env bats
# --push, against test/push/server.py on the loopback interface.
# shellcheck disable=SC2154 # run sets stderr

load ../native
load ../formats
load ../control

unset http_proxy https_proxy HTTPS_PROXY all_proxy ALL_PROXY "${!SONDE_PUSH_@}"
export no_proxy='*'

# serve ARGUMENTS...: sets PYROSCOPE and OTLP to its addresses.
serve() {
    need_reader go/bin/go
    local pprof
    pprof=$(GOTOOLCHAIN=local "$READER" tool -n pprof)
    need_reader otlp/bin/python
    rm -f port ./*.collapsed
    : >requests
    "$READER" -B "$ROOT/test/push/server.py" "$pprof" "$@" 3>&- &
    SERVER=$!
    STARTED+=("$SERVER")
    await "the server" test -e port
    PYROSCOPE=http://127.0.0.1:$(<port)/ingest OTLP=http://127.0.0.1:$(<port)/v1development/profiles
}

begin_pushing() {
    launch_cli --push "$@"
    await "the push to begin" grep -q '^Pushing every' cli.err
}

# end_pushing STATUS
end_pushing() {
    kill -TERM "$CLI"
    expect_exit "$1" "$CLI"
}

# push_once STATUS URL: one period of a short command.
push_once() {
    run "-$1" --separate-stderr "$SONDE" --push "$2" -i 1ms -- "$NATIVE/shapes" leaf 30
}

# push_example URL KIND [OPTIONS]: see test/push/push_example.c. It leaves its stacks in the file "made".
push_example() {
    rm -f ./*.collapsed
    "$ROOT/build/test/push/push_example" "collect,push=$1${3:+,$3}" "$2" >made 2>cli.err || fail "$(cat cli.err)"
}

# Each type that the server holds, with its total.
totals() {
    local file
    for file in *.collapsed; do echo "${file%.collapsed} $(samples "$file")"; done | LC_ALL=C sort
}

statuses() {
    cut -d ' ' -f 1 requests | paste -sd ' '
}

# Sets SENT and DROPPED to the samples that the CLI owns to.
read_counts() {
    SENT=$(sed -nE 's/^\[INFO\] Pushed ([0-9]+) samples.*/\1/p' cli.err)
    DROPPED=$(sed -nE 's/^Dropped ([0-9]+) samples in.*/\1/p' cli.err)
}

pushes_a_jvm() {
    start_java Idle
    burn second # the first also loads classes
    begin_pushing "$1" --period 0.25 -e cpu -i 1ms --wall 20ms --label service_name=shop --label 'zone=eu 1&2' "$PID"
    burn first
    burn first
    await "three periods" has_more_lines 2 ^200 requests
    expect_equal "$(grep -c 'libcurl\|libssl' "/proc/$PID/maps")" 0
    end_pushing 0
    expect_near 3 "$(samples cpu.collapsed 'Idle\.main;Idle\.first')" 600e6 "the CPU time"
    expect_stack wall.collapsed 'sleep.*Idle\.main'
    expect_no_stack requests '^[^2]'
    expect_no_stack cpu.collapsed 'thread\.(id|name)'
    expect_nothing_left
}

@test "a JVM's periods reach Pyroscope, each sample once, until the CLI is stopped" {
    serve
    pushes_a_jvm "$PYROSCOPE"
    expect_text requests 'name=shop\{zone=eu 1&2\} from=[0-9]+ until=[0-9]+ spyName=javaspy$'
}

@test "a JVM's periods go by OTLP, with the labels as its resource" {
    serve
    pushes_a_jvm "$OTLP"
    expect_text requests ' service\.name=shop zone=eu 1&2$'
}

@test "every event has the type that Grafana knows, or a valid one of its own" {
    serve
    push_example "$PYROSCOPE" events
    diff - <(totals) <<EOF
block:delay:nanoseconds:contentions:count 9000
calls:calls:count:calls:count 10000
cpu 30000000
memory:alloc_space:bytes:space:bytes 3000
memory:inuse_space:bytes:space:bytes 4000
mutex:delay:nanoseconds:contentions:count 5000
nativemem:alloc_space:bytes:nativemem:bytes 6000
nativemem:inuse_space:bytes:nativemem:bytes 7000
perf:alloc_pages:count:perf:count 16000
perf:cpu_clock:nanoseconds:perf:nanoseconds 15000
perf:page_faults:count:perf:count 12000
perf:page_faults_2:count:perf:count 13000
perf:sched_sched_switch:count:perf:count 14000
process_cpu:samples:count:cpu:nanoseconds 2
rss:inuse_space:bytes:rss:bytes 8000
trace:duration:nanoseconds:trace:count 11000
wall 2000
EOF
    # By OTLP, the server makes the type's first part of its fourth.
    totals | sed -E '/^process_cpu/d; s/^([a-z]+)(:[^:]+:[^:]+):[^:]+/\1\2:\1/' >expected
    push_example "$OTLP" events
    diff expected <(totals)
}

@test "a perf event and native memory of a real run reach their types" {
    need_outside
    serve
    sonde --push "$OTLP" -e page-faults --nativemem 0 -- sort -o sorted "$ROOT/README.md"
    expect_stack perf:page_faults:count:perf:count.collapsed .
    expect_stack nativemem:alloc_space:bytes:nativemem:bytes.collapsed alloc
}

# splits URL KIND: every stack arrives once, with its value, and no request is turned away.
splits() {
    : >requests
    push_example "$@"
    cmp <(LC_ALL=C sort made) <(LC_ALL=C sort cpu.collapsed)
    expect_no_stack requests '^[^2]'
    has_more_lines 1 ^200 requests
    expect_text cli.err "Pushed $(wc -l <made) samples in 1 periods"
}

@test "a period with too many stacks for one request is split" {
    serve
    splits "$PYROSCOPE" many
}

@test "a period with too many bytes is split, and sent no faster than the server allows" {
    serve
    splits "$PYROSCOPE" long
}

@test "OTLP is split by the size that Pyroscope converts it to" {
    serve
    splits "$OTLP" libraries
}

@test "a part that fails is sent again or dropped by itself" {
    serve --answers 200,503,200,400,200
    local result=0
    "$ROOT/build/test/push/push_example" "collect,push=$OTLP" long >made 2>cli.err || result=$?
    expect_match "$result $(statuses)" '^1 200 503 200 400( 200)+$'
    read_counts
    expect_equal "$(sort -u cpu.collapsed | wc -l) $(wc -l <cpu.collapsed)" "$SENT $SENT"
    expect_equal $((SENT + DROPPED)) "$(wc -l <made)"
    ((DROPPED > 0))
}

@test "periods that begin in the same millisecond are both kept" {
    serve
    push_example "$PYROSCOPE" twice
    expect_equal "$(samples cpu.collapsed)" 140000000
}

@test "weights that are no whole number of samples add up by OTLP" {
    serve
    push_example "$OTLP" uneven
    expect_equal "$(samples cpu.collapsed)" "$(samples made)"
}

@test "threads are sent with -t, and labels as far as a series has room" {
    serve
    local url
    for url in "$PYROSCOPE" "$OTLP"; do
        push_example "$url" labels threads,label=zone=a
        expect_equal "$(samples cpu.collapsed 'thread\.name:\[main\]')" 10000000
        expect_stack cpu.collapsed 'key0:.*key20:|key20:.*key0:'
        expect_no_stack cpu.collapsed key39
        expect_text cli.err 'at most 30 labels.* key39'
    done
}

@test "--minage and --latency apply to a push" {
    serve
    push_example "$PYROSCOPE" events minage=1500ms
    expect_equal "$(samples rss:inuse_space:bytes:rss:bytes.collapsed)" 4000
    push_example "$OTLP" events latency=100ms
    expect_equal "$(samples cpu.collapsed)" 10000000
}

@test "labels that a server would turn away are refused at the start, and a long period gets a warning" {
    serve
    refused 'at most 1024 bytes in a key and 2048' --push "$PYROSCOPE" --label "a=$(printf %2049s a)" -- true
    local labels=() i
    for i in {0..20}; do labels+=(--label "key$i=a"); done
    refused 'at most 20 labels' --push "$PYROSCOPE" "${labels[@]}" -- true
    refused 'not UTF-8' --push "$OTLP" --label $'a=\xff' -- true
    push_example "$PYROSCOPE" uneven period=1h
    expect_text cli.err 'began more than an hour ago'
}

@test "a killed JVM's last period is pushed too, and -d ends a push" {
    serve
    start_java Digest
    sonde --push "$OTLP" -d 1 "$PID"
    expect_equal "$(statuses)" 200
    expect_text requests 'service\.name=unknown_service$'
    rm cpu.collapsed
    begin_pushing "$OTLP" "$PID"
    sleep 1
    end_process "$PID"
    expect_exit 0 "$CLI"
    expect_text cli.err 'The process was killed'
    expect_stack cpu.collapsed 'Digest\.step'
}

@test "a launched command's processes are pushed in periods, with an agent or without" {
    need_outside
    export SONDE_PUSH_HEADERS='X-Scope-OrgID: tenant'
    serve --header "$SONDE_PUSH_HEADERS"
    # shellcheck disable=SC2016 # for the inner shell
    run -7 "$SONDE" --push "$OTLP" --period 0.2 -i 1ms -- sh -c '"$0" leaf 400 & "$0" qsort 600; wait; env; exit 7' "$NATIVE/shapes"
    [[ $output == *SONDE_LAUNCH=* && $output != *tenant* ]]
    expect_near 5 "$(samples cpu.collapsed 'shapes pid=.*;leaf')" 400e6 "one's time"
    expect_near 5 "$(samples cpu.collapsed 'shapes pid=.*;in_qsort')" 600e6 "the other's"
    has_more_lines 1 ^200 requests
    rm cpu.collapsed
    sonde --push "$OTLP" --period 0.2 -i 1ms -- "$NATIVE/shapes_static" leaf 500
    expect_near 5 "$(samples cpu.collapsed ';leaf')" 500e6 "a static program's time"
}

@test "a JVM and a native process are pushed together, each under its label" {
    serve
    start_cued "$NATIVE/shapes" cue leaf 300
    local other=$PID
    start_java Idle
    begin_pushing "$PYROSCOPE" --period 0.5 -i 1ms "$other" "$PID"
    touch go
    burn first
    expect_exit 0 "$other"
    await "a period" grep -q ^200 requests
    end_pushing 0
    expect_near 5 "$(samples cpu.collapsed "pid=$other\].*;leaf")" 300e6 "the native time"
    expect_estimate 285e6 "$(samples cpu.collapsed "pid=$PID\].*Idle\.first")" 400e6 "the JVM's"
}

@test "a launched process that falls idle has its period pushed at once" {
    serve
    launch_cli --push "$OTLP" --period 0.3 -i 1ms -- "$NATIVE/shapes" leaf 100 cue
    has_all() { [[ -e cpu.collapsed ]] && (($(samples cpu.collapsed) >= 90000000)); }
    await "its samples" has_all
    touch go
    expect_exit 0 "$CLI"
}

@test "from outside, the store is renewed between periods, and so never overflows" {
    serve
    start_cued "$NATIVE/shapes" cue all 150
    begin_pushing "$OTLP" --period 0.05 -i 1ms --memlimit 48k "$PID"
    touch go
    expect_exit 0 "$CLI"
    expect_no_stack cpu.collapsed storage_overflow
    expect_near 10 "$(samples cpu.collapsed ';main;in_')" 900e6 "the time with whole stacks"
    start_cued "$NATIVE/shapes" cue all 150
    from_outside --memlimit 48k
    expect_stack out.collapsed storage_overflow
}

@test "Pyroscope is tried again after 429, any 5xx or a broken connection" {
    serve --answers 429,200,500,200,cut,200
    for _ in 1 2 3; do push_once 0 "$PYROSCOPE"; done
    expect_equal "$(statuses)" "429 200 500 200 cut 200"
    expect_match "$stderr" 'Cannot push yet: .*Pushed [0-9]+ samples in 1 periods'
}

@test "OTLP is tried again only after 429 and 502 to 504" {
    serve --answers 429,502,200,503,504,200,500
    push_once 0 "$OTLP"
    push_once 0 "$OTLP"
    push_once 1 "$OTLP"
    expect_equal "$(statuses)" "429 502 200 503 504 200 500"
}

@test "what is refused is dropped at once, with the server's reason as plain text" {
    serve --answers 400,408,413,422,307,partial,status
    for code in 400 408 413 422 307; do
        push_once 1 "$PYROSCOPE"
        expect_match "$stderr" "Dropped [0-9]+ samples: the server answered $code: as  .31mplanned.*Dropped [0-9]+ samples in 1 periods"
    done
    push_once 1 "$OTLP"
    expect_match "$stderr" 'rejected 1 of its profiles: too old'
    push_once 1 "$OTLP"
    expect_match "$stderr" $'the server answered 400: no pipeline\n'
    expect_equal "$(statuses)" "400 408 413 422 307 partial status"
}

@test "Retry-After is obeyed, in seconds and as a date" {
    serve --answers 503:2,date,200
    push_once 0 "$OTLP"
    mapfile -t times < <(cut -d ' ' -f 2 requests)
    expect_between 2 "${times[1]} - ${times[0]}" 10 "the first wait"
    expect_between 1.9 "${times[2]} - ${times[1]}" 10 "the second"
}

@test "a period gets eight tries" {
    serve --answers 503
    push_once 1 "$OTLP"
    expect_equal "$(statuses)" "503 503 503 503 503 503 503 503"
}

@test "a server that hangs stalls no sampling: the queue drops its oldest, and the exit is bounded" {
    serve --answers hang
    start_cued "$NATIVE/shapes" cue leaf 1500
    begin_pushing "$OTLP" --period 0.05 -i 1ms "$PID"
    touch go
    expect_exit 1 "$CLI"
    expect_text cli.err 'Dropped [0-9]+ samples: 8 later periods are waiting'
    read_counts
    expect_equal "$SENT" 0
    expect_near 5 "$DROPPED" 1500 "the dropped samples"
}

@test "periods wait for a server that comes late" {
    serve
    end_process "$SERVER"
    start_cued "$NATIVE/shapes" cue leaf 300 sleep 60000
    begin_pushing "$OTLP" --period 0.5 -i 1ms "$PID"
    touch go
    await "a failure" grep -q 'Cannot push yet' cli.err
    serve --port "$(<port)"
    await "a success" grep -q ^200 requests
    await "the work to be done" grep -q nanosleep "/proc/$PID/wchan"
    end_pushing 0
    read_counts
    expect_equal "$(samples cpu.collapsed)" "${SENT}000000"
    expect_near 5 "$(samples cpu.collapsed leaf)" 300e6 "the time"
}

@test "credentials come from the environment or a file, and are never shown" {
    serve --header 'Authorization: Basic bWU6c2VjcmV0' --header 'X-Scope-OrgID: tenant'
    printf 'X-Scope-OrgID: tenant\r\n' >headers
    export SONDE_PUSH_HEADERS_FILE=headers
    SONDE_PUSH_BASIC_AUTH=me:secret push_once 0 "$PYROSCOPE"
    # The server repeats what it was given.
    for variable in SONDE_PUSH_BASIC_AUTH=me:hush 'SONDE_PUSH_HEADERS=Authorization: Bearer hush'; do
        run -1 env "$variable" "$SONDE" -L trace --push "$PYROSCOPE" -i 1ms -- "$NATIVE/shapes" leaf 30
        expect_match "$output" $'the server answered 401\n'
        [[ $output != *hush* && $output != *bWU6* ]]
    done
    expect_text requests '^401 .* Bearer hush is no good'
    echo 'Bearer hush' >>headers
    refused "^Line 2 of SONDE_PUSH_HEADERS_FILE is not like 'Name: value'$" --push "$OTLP" -- true
    rm headers
    refused '^Cannot read SONDE_PUSH_HEADERS_FILE: No such file' --push "$OTLP" -- true
}

@test "an answer that repeats a part of the credentials, or their base64, is not shown" {
    serve --repeat
    SONDE_PUSH_BASIC_AUTH=me:secret push_once 1 "$PYROSCOPE"
    expect_match "$stderr" $'the server answered 401\n'
    SONDE_PUSH_HEADERS='Cookie: session=hush' push_once 1 "$PYROSCOPE"
    expect_match "$stderr" $'the server answered 400\n'
    expect_text requests '^401 .* bWU6c2VjcmV0$'
    expect_text requests '^400 .* hush$'
}

has_yielded() {
    ! kill -TERM "$CLI" 2>/dev/null || has_ended "$CLI"
}

@test "what a stuck sender holds at the end is counted as dropped" {
    serve
    start_java Idle
    touch headers
    SONDE_PUSH_HEADERS_FILE=headers begin_pushing "$PYROSCOPE" --period 1h -e wall "$PID"
    rm headers
    mkfifo headers
    burn first
    await "the CLI to give up" has_yielded
    expect_exit 1 "$CLI"
    expect_text cli.err 'Pushed 0 samples'
    expect_text cli.err '^Dropped [1-9][0-9]* samples in 1 periods'
}

@test "the server's certificate and name are checked" {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
        -keyout key.pem -out ca.pem 2>/dev/null
    cat key.pem ca.pem >server.pem
    serve --tls server.pem
    push_once 1 "https${OTLP#http}"
    expect_match "$stderr" 'Dropped [0-9]+ samples: SSL peer certificate'
    export SONDE_PUSH_CA_FILE=ca.pem
    push_once 1 "https://localhost${OTLP#*127.0.0.1}"
    expect_match "$stderr" 'Dropped [0-9]+ samples: SSL peer certificate'
    push_once 0 "https${OTLP#http}"
    expect_equal "$(statuses)" 200
}

@test "only a push needs libcurl, and says so if it is unusable" {
    : >libcurl.so.4
    export LD_LIBRARY_PATH=$PWD
    refused '^--push needs libcurl' --push http://127.0.0.1:1/ingest -- touch ran
    [[ ! -e ran ]]
    sonde -f out.txt -- true
}
