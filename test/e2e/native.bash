# For tests of native programs. Each way in leaves its profile in out.collapsed and its summary in out.txt.
# shellcheck disable=SC2034 # the variables are for the tests

load ../sampling

NATIVE=$ROOT/build/test/native
# Where the main thread and the others begin.
FROM_START='(^|;)(_start;.*main|_*clone3?;start_thread)[; ]'

# preloaded OPTIONS COMMAND...: fails unless it exits with 0. It leaves no summary.
preloaded() {
    timeout -s KILL 60 env "SONDE_COMMAND=start,interval=1ms,file=out.collapsed${1:+,$1}" "LD_PRELOAD=$AGENT" "${@:2}" \
        >target.out 2>&1 3>&- || fail "the program exited with $?:"$'\n'"$(head -c 3000 target.out)"
}

# launched FLAGS... -- COMMAND...: likewise.
launched() {
    timeout -s KILL 60 "${WRAPPER[@]}" "$SONDE" -i 1ms -f out.collapsed "$@" >target.out 2>out.txt 3>&- ||
        fail "sonde exited with $?:"$'\n'"$(head -c 3000 out.txt)"
}

need_outside() {
    (($(</proc/sys/kernel/perf_event_paranoid) <= 2 || EUID == 0)) || skip "perf events are forbidden to this user"
}

# Starts a program that prints "ready" and then waits for its cue.
start_cued() {
    need_outside
    rm -f go target.out
    launch "${WRAPPER[@]}" "$@"
    await "the target to be ready" grep -qs '^ready' target.out
}

# from_outside FLAGS...: samples the cued program at PID to its end.
from_outside() {
    : >out.txt
    "${WRAPPER[@]}" "$SONDE" -d 60 -i 1ms -f out.collapsed "$@" "$PID" 2>out.txt 3>&- &
    local sampler=$!
    STARTED+=("$sampler")
    await "sampling to begin" grep -q . out.txt
    touch go
    wait "$sampler" || fail "sonde exited with $?: $(<out.txt)"
    wait "$PID"
}

# Every shape was sampled under its caller, and nearly every stack is whole.
expect_shapes() {
    local shape
    for shape in 'in_qsort;.*qsort.*;compare' 'in_plt;' 'in_vdso;.*clock_gettime' 'in_signal;.*raise;.*;handler' \
        'in_exceptions;thrower;.*__cxa_throw;_Unwind_RaiseException' 'in_odd_frames;with_alloca'; do
        expect_stack out.collapsed ";main;$shape"
    done
    expect_callers 99.5 . "$FROM_START"
}

# need_installed WHAT PATTERN: sets INSTALLED to a program that scripts/setup.sh readers puts beside the JDKs.
need_installed() {
    INSTALLED=$(compgen -G "$(dirname "$("$ROOT/scripts/jdks.sh" cache)")/$2" | tail -n 1) || true
    need_optional "$1" test -x "$INSTALLED"
}

free_port() {
    /usr/bin/python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# is_listening PORT
is_listening() {
    grep -q " 0100007F:$(printf %04X "$1") 00000000:0000 0A " /proc/net/tcp
}

# The names in the root frames of a file's processes.
roots() {
    cut -d';' -f1 "$1" | sed 's/ pid=.*//' | sort -u | tr -d '[' | xargs
}
