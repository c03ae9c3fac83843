#!/usr/bin/env bats
# Runs alone, since other programs would break the step between periodic work and the sampler.

load ../native

need_kernel() {
    ((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) <= 1)) || skip "perf events may not watch the kernel"
}

# expect_shares POINTS NAMES...: each function's share of them all is that near to what the target reported.
expect_shares() {
    local name measured=0 truth=0 error
    for name in "${@:2}"; do
        measured+="+$(samples out.collapsed "[;.]${name}[; ]")"
        truth+="+$(fact "$name")"
    done
    for name in "${@:2}"; do
        error="100 * ($(samples out.collapsed "[;.]${name}[; ]") / ($measured) - $(fact "$name") / ($truth))"
        note_figure "$error" "points of error for $name"
        expect_estimate "-$1" "$error" "$1" "the error in the share of $name"
    done
}

# in_step EVENT KIND INTERVAL CYCLES...: 3,000 samples for each cycle. Times are in microseconds.
in_step() {
    local cycle unit=us
    [[ $2 != calls ]] || unit=
    for cycle in "${@:4}"; do
        if [[ ${OUTSIDE:-} ]]; then
            start_cued "$NATIVE/periodic" cued "$2" "$cycle" $((3000 * $3))
            from_outside -e "$1" -i "$3$unit"
        else
            launched -e "$1" -i "$3$unit" -- "$NATIVE/periodic" "$2" "$cycle" $((3000 * $3))
        fi
        expect_shares 3 first second
        expect_near 5 "$(samples out.collapsed ';(first|second)[; ]')" 3000 "the number of samples"
    done
}

@test "the CPU clock is not in step with a cycle that equals, divides or is a multiple of its interval" {
    need_kernel
    in_step cpu cpu 500 500 250 1000
}

@test "nor is it from outside" { OUTSIDE=1 in_step cpu cpu 500 500 250; }

@test "nor is a perf event's clock" {
    need_kernel
    in_step task-clock cpu 500 500
}

@test "nor is a counted event, inside or from outside" {
    need_kernel
    [[ $(uname -m) == x86_64 ]] || skip "breakpoints are those of x86-64"
    in_step known_function calls 20 20 10 40
    OUTSIDE=1 in_step known_function calls 20 20
}

@test "nor is the wall clock, whether the thread sleeps or runs" {
    in_step wall sleep 1000 1000
    need_kernel
    in_step wall spin 1000 1000
}

# Timers fire only on the scheduler's tick, so the cycle is one of whole ticks that the shares divide. The samples
# move through it once in 29 to 44, and the part of a pass at the end skews the shares. So there are several passes.
@test "nor are timers" {
    local engine
    for engine in ctimer itimer; do
        launched -e $engine -i 20ms -- "$NATIVE/periodic" cpu 20000 3600000
        expect_shares 10 first second
    done
}

# Two threads for each processor, which never rest.
load_processors() {
    local i
    for ((i = 0; i < 2 * $(nproc); i++)); do
        sh -c 'while :; do :; done' 3>&- &
        STARTED+=($!)
    done
}

@test "the wall clock places work in short pieces on busy processors" {
    need_kernel
    load_processors
    launched -e wall -- "$NATIVE/periodic" bursts 600 3000000
    expect_shares 5 first second rest
    start_cued "$NATIVE/periodic" cued bursts 600 3000000
    from_outside -e wall
    expect_shares 5 first second rest
}

@test "also in a JVM, beside the CPU clock" {
    need_kernel
    load_processors
    run_agent event=cpu,interval=1ms,wall=1ms,file=all.collapsed Bursts 300 3000
    grep '^\[wall\]' all.collapsed >out.collapsed
    expect_shares 5 first second rest
}

# Timers miss a thread that runs between the scheduler's ticks, as one tends to on a busy processor. Time for which it
# was preempted counts where it is next seen, which can be in another part.
@test "without perf events, what no tick has found has no stack" {
    run_under "$ROOT/build/test/bin/forbid_perf"
    load_processors
    run_agent event=wall,interval=1ms,threads,total,file=out.collapsed Bursts 300 3000
    local name all
    all="($(fact first) + $(fact second) + $(fact rest))"
    for name in first second rest; do
        expect_estimate 0 "$(samples out.collapsed "Bursts\.${name}[; ]")" "$(fact $name) + $(fact preempted) + 0.05 * $all" "the time in $name"
    done
    expect_near 5 "$(samples out.collapsed ';Bursts\.main;|^\[main tid=[0-9]+\];\[not_sampled\]')" "$all" "the thread's time"
}
