#!/usr/bin/env bats
# The sampling signal is shared with the application, and does it no harm.

load ../sampling

PROF=$(kill -l PROF)
TRAP=$(kill -l TRAP)

# The target sends itself one signal a millisecond, which would show in the total if it were counted.
expect_true_total() {
    expect_near 10 "$(samples out.collapsed 'sendWhileBusy')" "$(fact busy)" "the sender's time"
}

# A signal that is sent while one of the same number is pending merges with it.
expect_own_signals() {
    expect_between 380 "$(fact own)" 400 "the number of its own signals that it got"
}

earlier_handler() {
    start_java "-Dsignal=$2" -Dchaining=NEVER Cued ForeignSignals
    profile_cued -e "$1"
    expect_own_signals
    expect_fact others 0
    expect_true_total
}

@test "an earlier SIGTRAP handler gets its signals and none of cpu's" { earlier_handler cpu "$TRAP"; }
@test "an earlier SIGPROF handler gets its signals and none of ctimer's" { earlier_handler ctimer "$PROF"; }
@test "an earlier SIGPROF handler gets its signals and none of itimer's" { earlier_handler itimer "$PROF"; }

later_handler() {
    profile "total,$1" "-Dsignal=$2" -Dchaining=ALSO_NULL ForeignSignals
    expect_own_signals
    expect_true_total
}

@test "a later SIGTRAP handler may chain to cpu, also with no context" { later_handler event=cpu "$TRAP"; }
@test "a later SIGPROF handler may chain to cpu, also with no context" { later_handler "signal=$PROF" "$PROF"; }
@test "a later SIGPROF handler may chain to ctimer, also with no context" { later_handler event=ctimer "$PROF"; }

@test "a later SIGVTALRM handler may chain to the wall clock, also with no context" {
    profile total,event=cpu,wall=5ms "-Dsignal=$(kill -l VTALRM)" -Dchaining=ALSO_NULL ForeignSignals
    expect_own_signals
    expect_near 10 "$(samples out.collapsed '^.cpu.*sendWhileBusy')" "$(fact busy)" "the sender's time"
    expect_stack out.collapsed '^.wall.*sendWhileBusy'
}

displaced() {
    profile_as_text "event=$1" "-Dsignal=$PROF" -Dchaining=NEVER ForeignSignals
    expect_text out.txt "Another handler has taken signal $PROF"
}

@test "a later handler that keeps ctimer's signals is reported" { displaced ctimer; }
@test "a later handler that keeps itimer's signals is reported" { displaced itimer; }

@test "a stray SIGPROF with no handler of its own is not counted" {
    profile total,event=ctimer "-Dsignal=$PROF" ForeignSignals
    expect_true_total
}

@test "a sample on a nearly full alternate stack is lost, and counted as such" {
    profile_as_text interval=4ms ForeignSignals 2048
    expect_near 15 "$(lost_samples)" 75 "the number of lost samples"
}

@test "a sample on an alternate stack with 13 KB left goes through the other handler" {
    profile '' ForeignSignals 13312
    expect_callers 95 'busy_handler' '^ForeignSignals\.main;.*Java_ForeignSignals_burnOnAlternateStack;.*busy_handler'
}

blocked() {
    start_java Cued NativeThreads SPIN_WITH_SIGNALS_BLOCKED 1 2 600
    profile_cued -i 10ms "$@"
    # Perf's clock goes on while a hypervisor has taken the processor, and the thread's does not.
    expect_near 20 "$(lost_samples) * 10e6" "$(fact threads)" "the lost time"
}

@test "the samples of threads that block the signal are counted as lost, by cpu" { blocked -e cpu; }
@test "the samples of threads that block the signal are counted as lost, by ctimer" { blocked -e ctimer; }
@test "the samples of threads that block a real-time signal are counted as lost" { blocked --signal "$(kill -l RTMIN+3)"; }

waits() {
    profile "$1" SystemCalls waits
    expect_stack out.collapsed countInterruptedWaits
    expect_fact interrupted 0
}

@test "poll, select, epoll_wait and nanosleep see no EINTR, by cpu" {
    printf '%s\n' 6.1 "$(uname -r)" | sort -CV || skip "before Linux 6.1, perf events signal inside system calls"
    waits interval=100us
}

@test "poll, select, epoll_wait and nanosleep see no EINTR, by ctimer" { waits event=ctimer; }

# The kernel delivers a blocked SIGTRAP ahead of a fault.
@test "a program that blocks SIGTRAP survives its own faults, JDK 8, 17, 25+" {
    need_perf
    run_under env --block-signal=TRAP
    profile_as_text "" Faults
    expect_text out.txt 'engine perf_events'
}
