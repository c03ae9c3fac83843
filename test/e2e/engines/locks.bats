#!/usr/bin/env bats
# Lock samples weigh what the wait took, and name the lock and its holder.

load ../sampling

LOCKS='java\.util\.concurrent\.(locks\.)?'
declare -gA CLASS_OF=([monitor]='Contention[$]Guard' [reentrant]="${LOCKS}ReentrantLock"
    [read]="${LOCKS}ReentrantReadWriteLock" [semaphore]="${LOCKS}Semaphore")

expect_waits() {
    local kind
    for kind in "${!CLASS_OF[@]}"; do
        expect_near 10 "$(samples out.collapsed "^\[$kind-waiter .*Contention\.waiter;.*;${CLASS_OF[$kind]}[^;]* ")" \
            "$(fact "$kind")" "the wait for the $kind lock"
    done
    # Two threads may truly contend for a class that is being loaded.
    grep -av 'ClassLoader\.loadClass' out.collapsed >loaded.collapsed
    expect_no_stack loaded.collapsed 'ThreadPoolExecutor\.getTask|CountDownLatch\.await|Bursts\.rest'
    # A thread that ends holds its own monitor for a moment. The join itself takes 200 ms or more.
    expect_estimate 0 "$(samples loaded.collapsed 'Thread\.join')" 20e6 'the wait in join'
}

contention() {
    run_agent event=lock,holders,threads,total,file=out.collapsed "$@" Contention 20 10000
    expect_waits
    local kind
    for kind in monitor reentrant read; do
        expect_share 90 "^\[$kind-waiter .*Contention\.waiter;" "^[^;]*;\[held by $kind-holder tid=[0-9]+\];"
    done
}

@test "waits are timed, with the lock and its holder, JDK 8+" { contention; }
@test "waits are timed, with the lock and its holder, ZGC, JDK 25+" { contention -XX:+UseZGC; }
@test "waits are timed, with the lock and its holder, Shenandoah, JDK 17" { contention -XX:+UseShenandoahGC; }
@test "waits are timed, with the lock and its holder, compact headers, JDK 25+" { contention -XX:+UseCompactObjectHeaders; }

@test "waits are timed after attach, JDK 8, 17, 25+" {
    start_java Cued Contention 20 10000
    profile_cued -e lock -t
    expect_waits
}

@test "waits below the interval still add up" {
    run_agent lock=3ms,total,file=out.collapsed Contention 800 1000
    expect_near 15 "$(samples out.collapsed 'Contention\.waiter;')" \
        "$(fact monitor) + $(fact reentrant) + $(fact read) + $(fact semaphore)" "the waits"
}

@test "a wait that began before the run and outlasts it is counted" {
    start_java -Didle=true WallStates
    "$SONDE" -d 1 -e lock -t --total -f out.collapsed "$PID"
    expect_share 100 '' '^\[monitor tid=.*WallStates\.monitor;java\.lang\.Object'
    expect_estimate 0.9e9 "$(samples out.collapsed)" 2e9 "the wait"
}

@test "the waits of virtual threads are timed, JDK 21+" {
    run_agent event=lock,threads,total,file=out.collapsed -Dvirtual=true Contention 10 100000
    expect_waits
}
