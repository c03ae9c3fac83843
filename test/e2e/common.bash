# Shared by the end-to-end tests. Each test works in a folder of its own, and ends what it started.
# shellcheck disable=SC2034 # the variables are for the tests

bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../../.." && pwd)
SONDE=$ROOT/profiler.sh
AGENT=$ROOT/build/lib/libsonde.so
CLASSES=$ROOT/build/test/classes
STARTED=()

# A name that ends as in ", JDK 8, 17, 25+" says which JDKs the test is for; "25+" is 25 and each later one. test/run
# makes a test of each. Under bats alone, it runs on the last.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    [[ ! $BATS_TEST_DESCRIPTION =~ ,\ JDK\ ([0-9]+,\ )*([0-9]+\+?)$ ]] || use_jdk "${BASH_REMATCH[2]}"
}

teardown() {
    local pid
    for pid in "${STARTED[@]}"; do end_process "$pid"; done
}

fail() {
    echo "$*" >&2
    return 1
}

# So that test/run can try this test again with the optional tools hidden.
note_optional() {
    [[ -z ${OPTIONAL_TESTS:-} ]] || echo "$BATS_TEST_DESCRIPTION" >>"$OPTIONAL_TESTS"
}

# need_program NAME: one that we never install, and use where the machine has it.
need_program() {
    note_optional
    command -v "$1" >/dev/null || skip "there is no $1 on the PATH"
}

# need_optional WHAT COMMAND...: skips the test unless the command finds a tool that only make test-all installs.
need_optional() {
    note_optional
    "${@:2}" >/dev/null && return
    [[ ${REQUIRE_ALL_TOOLS:-} ]] || skip "$1 is not installed"
    fail "$1 is not installed"
}

# loader_of PROGRAM
loader_of() {
    readelf -l "$1" | sed -n 's/.*interpreter: \(.*\)]/\1/p'
}

# use_jdk [RELEASE | RELEASE+]: sets JDK, JAVA and RELEASE. With a plus, it takes the newest found. With no argument it
# takes the newest that runs on this machine's C library, since the others cannot run in a container or as another user.
# shellcheck disable=SC2120 # the tests pass one
use_jdk() {
    [[ -f $BATS_RUN_TMPDIR/jdks ]] || "$ROOT/scripts/jdks.sh" >"$BATS_RUN_TMPDIR/jdks"
    while read -r RELEASE JDK; do
        [[ ${1:-} ]] || [[ $(loader_of "$JDK/bin/java") == /lib* ]] && break
    done < <(awk -v wanted="${1:-0+}" '$1 == wanted + 0 || (wanted ~ /\+$/ && $1 > wanted + 0)' "$BATS_RUN_TMPDIR/jdks" | tac)
    JAVA=$JDK/bin/java
    [[ -z ${1:-} || $JDK == /usr/lib/jvm/* ]] || need_optional "JDK $1" test "$JDK"
}

# await WHAT COMMAND...: polls until the command succeeds. The limit only keeps a failure from hanging.
await() {
    local end=$((SECONDS + 60))
    until "${@:2}"; do
        ((SECONDS < end)) || fail "gave up waiting for $1" || return
        sleep 0.02
    done
}

# Runs a command in the background, with its output in target.out, and sets PID.
launch() {
    "$@" >target.out 2>&1 3>&- &
    PID=$!
    STARTED+=("$PID")
}

# Like launch, and waits until the shell's child has become that program.
launch_program() {
    launch "$@"
    await "$1 to start" grep -qx "$1" "/proc/$PID/comm"
}

# Launches java with these arguments, and waits until it prints "ready".
start_java() {
    [[ ${JAVA:-} ]] || use_jdk
    : >target.out
    launch "$JAVA" -cp "$CLASSES" "$@"
    await "the target to be ready" grep -q '^ready' target.out
}

# Only while it is still our child, since the id of one that has been waited for may be another's by now.
end_process() {
    jobs -p | grep -qx "$1" || return 0
    kill -KILL "$1" 2>/dev/null || true
    wait "$1" 2>/dev/null || true
    rm -rf "/tmp/.java_pid$1" /tmp/hsperfdata_*/"$1"
}

# samples FILE [REGEX]: the sum of the counts on the collapsed lines that match.
samples() {
    { grep -aE -- "${2:-}" "$1" || true; } | awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

expect_stack() {
    grep -qaE -- "$2" "$1" || fail "no stack matches $2 in:"$'\n'"$(head -c 3000 "$1")"
}

expect_no_stack() {
    [[ -s $1 ]] || fail "$1 is empty or missing" || return
    if grep -m 3 -aE -- "$2" "$1"; then fail "these stacks should not match $2"; fi
}

# expect_between LOW VALUE HIGH WHAT. The first three may be awk expressions.
expect_between() {
    awk "BEGIN { exit !(($1) <= ($2) && ($2) <= ($3)) }" || fail "$4 is $2, not between $1 and $3"
}

# Fails, and tells test/run that chance or a busy machine may be the cause.
estimate_missed() {
    [[ -z ${MISSED_ESTIMATES:-} ]] || echo "$BATS_TEST_DESCRIPTION" >>"$MISSED_ESTIMATES"
    return 1
}

# expect_between, for a value that sampling estimates.
expect_estimate() {
    expect_between "$@" || estimate_missed
}
