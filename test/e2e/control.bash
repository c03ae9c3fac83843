# Helpers for the tests of the command line. Load common first.
# shellcheck disable=SC2034,SC2154 # bats sets and reads these variables

NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# Runs the CLI, with its streams apart in $output and $stderr, and expects success.
sonde() {
    run -0 --separate-stderr "$SONDE" "$@"
}

expect_equal() {
    [[ $1 == "$2" ]] || fail "expected '$2', got '$1'"
}

# expect_match TEXT REGEX
expect_match() {
    [[ $1 =~ $2 ]] || fail "expected a match for '$2' in '$1'"
}

# expect_failure REGEX COMMAND...: exit status 1, the cause on stderr, and nothing on stdout.
expect_failure() {
    run -1 --separate-stderr "${@:2}"
    expect_match "$stderr" "$1"
    expect_equal "$output" ""
}

# refused REGEX ARGUMENTS...
refused() {
    expect_failure "$1" "$SONDE" "${@:2}"
}

# Has Idle burn 300 ms in the method of this name.
burn() {
    local before
    before=$(grep -c "^$1 done" target.out) || true
    touch "$1.go"
    await "$1 to be done" has_more_lines "$before" "^$1 done" target.out
}

has_more_lines() {
    (($(grep -c "$2" "$3") > $1))
}

# expect_burns FILE METHOD COUNT: each burn is 30 samples at the default interval.
expect_burns() {
    local low=$((30 * $3 - 10)) high=$((30 * $3 + 14))
    (($3)) || high=0
    expect_estimate "$low" "$(samples "$1" "Idle\\.main;Idle\\.$2")" "$high" "the count of Idle.$2"
}

is_inactive() {
    [[ $("$SONDE" status "$PID") == "Profiler is not active" ]]
}

ask_status_at_once() {
    local clis=() cli
    for _ in 1 2 3 4 5 6; do
        "$SONDE" status "$PID" >>replies 3>&- &
        clis+=($!)
    done
    for cli in "${clis[@]}"; do wait "$cli"; done
    expect_equal "$(uniq -c replies | xargs)" "6 Profiler is not active"
}

lacks_profiler_thread() {
    ! grep -qsx sonde /proc/"$PID"/task/*/comm
}

expect_no_litter() {
    expect_equal "$(find . /tmp -maxdepth 1 -name ".attach_pid$PID"; find . -name '.sonde-*')" ""
}

expect_nothing_left() {
    is_inactive || fail "a run is still active"
    await "the profiler's thread to end" lacks_profiler_thread
    expect_no_litter
}

expect_unharmed() {
    expect_match "$(grep State "/proc/$PID/status")" '\((sleeping|running|disk sleep)\)'
    expect_equal "$(grep -c 'Full thread dump' target.out)" 0
    expect_no_litter
}

# Runs the CLI in the background, with its streams in cli.out and cli.err, and sets CLI.
launch_cli() {
    : >cli.err
    "$SONDE" "$@" >cli.out 2>cli.err 3>&- &
    CLI=$!
    STARTED+=("$CLI")
}

# The same, for a run that lasts longer than any test. Returns once it is under way.
begin_collecting() {
    launch_cli -d 100 "$@" "$PID"
    await "the run to begin" grep -q '^Profiling for' cli.err
}

has_ended() {
    ! grep -qsE '^State:\s+[^Z]' "/proc/$1/status"
}

# expect_exit STATUS PID, for a child.
expect_exit() {
    local got=0
    await "process $2 to end" has_ended "$2"
    wait "$2" || got=$?
    [[ $got == "$1" ]] || fail "process $2 ended with $got, not $1:"$'\n'"$(tail cli.err target.out 2>&1)"
}

need_root() {
    ((EUID == 0)) || skip "only root can act as another user"
}

need_namespaces() {
    unshare --pid --fork --mount-proc --net true 2>/dev/null || skip "unshare is not allowed here"
}

need_product_outside_tmp() {
    [[ $ROOT != /tmp/* ]] || skip "a private /tmp would hide this checkout"
}

# Sets PUBLIC to a folder with the product and the targets that every user can read, and goes there.
publish() {
    PUBLIC=$(mktemp -d /tmp/sonde-test-XXXXXX)
    cp -r "$ROOT/build/bin" "$ROOT/build/lib" "$CLASSES" "$PUBLIC"
    chmod -R a+rX "$PUBLIC"
    chmod 777 "$PUBLIC"
    CLASSES=$PUBLIC/classes
    cd "$PUBLIC" || return
}

# The JDK may lie in root's home, so the other user sees it through a private mount. Arguments go to setpriv.
# PROGRAM names another class.
start_idle_as_nobody() {
    [[ ${JAVA:-} ]] || use_jdk
    mkdir jdk
    : >target.out
    # shellcheck disable=SC2016 # for the inner shell
    launch unshare --mount sh -c 'mount --bind "$0" jdk && exec "$@"' "$JDK" \
        "${NOBODY[@]}" "$@" jdk/bin/java -cp "$CLASSES" "${PROGRAM:-Idle}"
    await "the target to be ready" grep -q '^ready' target.out
}

teardown() {
    local pid
    for pid in "${STARTED[@]}"; do end_process "$pid"; done
    [[ -z ${PUBLIC:-} ]] || rm -rf "$PUBLIC"
    [[ -z ${MEMORY_GROUP:-} ]] || rmdir "$MEMORY_GROUP"
}
