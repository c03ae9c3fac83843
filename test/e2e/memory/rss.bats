#!/usr/bin/env bats
# What has made resident memory grow, against the kernel's own figure.
# shellcheck disable=SC2030,SC2031,SC2154,SC2153 # bats and the helpers set these variables

load ../memory

# grown COMMAND...: launches it under sonde, and lets it end once it is done.
grown() {
    rm -f target.out mapped
    touch go
    (await "the target to be done" grep -qs '^done' target.out && rm go) 3>&- &
    measured -e rss -- "$@"
}

expect_100_mb() {
    expect_near 12 "$(samples out.collapsed "$1")" "100 * $MB" "the growth of $1"
}

expect_kernels_total() {
    local all
    all=$(samples out.collapsed)
    expect_near 10 "$all" "$(fact grown)" "the total"
    expect_estimate 0 "$(samples out.collapsed '(^|;).other. ')" "$all / 10" "what is under [other]"
    expect_estimate 0 "$(samples out.collapsed '[.;]decoy;')" "$all / 100" "the decoy's share"
}

declare -gA PLACES=(
    [small]='.malloc.;.*main;in_small_blocks;malloc_hook' [large]='.malloc.;.*main;in_large_blocks;malloc_hook'
    [mmap]='.mmap.;.*main;in_mappings;mmap_hook' [file]='.mapped files.;.*main;in_a_file;mmap_hook'
    [stacks]='.thread stacks. ' [freed]='.freed but held. '
)

@test "each way of growing is found alone, and what is not resident does not count" {
    for way in "${!PLACES[@]}"; do
        grown "$MEMORY/grow" "$way" vain
        expect_100_mb "${PLACES[$way]}"
        expect_kernels_total
        expect_estimate 0 "$(samples out.collapsed ';in_vain;')" "2 * $MB" "what is not resident"
    done
}

@test "all of them are told apart together" {
    grown "$MEMORY/grow" "${!PLACES[@]}" vain
    for way in "${!PLACES[@]}"; do expect_100_mb "${PLACES[$way]}"; done
    expect_kernels_total
}

@test "an allocator may map memory under its own lock" {
    timeout -s KILL 60 env "LD_PRELOAD=$AGENT $MEMORY/split_malloc.so $MEMORY/split_back_end.so" \
        SONDE_COMMAND=start,event=rss,loop=0.1,file=out.collapsed "$MEMORY/blocks" leaks 30
    expect_stack out.collapsed ';back_end_allocate;mmap_hook'
}

@test "the same on musl and on other allocators, which may give pages back" {
    for allocator in musl "${ALLOCATORS[@]}"; do
        if [[ $allocator == musl ]]; then
            grown "$MEMORY/grow_musl" small large mmap file stacks
        else
            LD_PRELOAD=$allocator grown "$MEMORY/grow" small large mmap file stacks
        fi
        for way in large mmap file stacks; do expect_100_mb "${PLACES[$way]}"; done
        # Most of these have no headers.
        expect_near 20 "$(samples out.collapsed "${PLACES[small]}")" "100 * 8192 * 112" "the small blocks on $allocator"
        expect_kernels_total
    done
}

# size_of KIND start|end: in bytes, by the summary.
size_of() {
    awk -v kind="  $1 " -v column="$2" 'index($0, kind) == 1 { print "(" $(NF - 2 * (column == "start")) " * 1048576)" }' out.txt
}

@test "from outside there are kinds, and the sizes at both ends" {
    start_cued "$MEMORY/grow" small large mmap file stacks vain
    "$SONDE" -e rss -d 60 -f out.jfr "$PID" 2>out.txt 3>&- &
    local sampler=$!
    STARTED+=("$sampler")
    await "sampling to begin" grep -q . out.txt
    touch go
    await "the target to be done" grep -q '^done' target.out
    kill -TERM "$sampler"
    wait "$sampler"
    to_collapsed --rss out.jfr
    expect_kernels_total
    expect_100_mb '^.mapped files.;mapped '
    expect_100_mb '^.thread stacks. '
    expect_near 10 "$(samples out.collapsed '^.(malloc|mmap). ')" "300 * $MB" "the anonymous memory"
    expect_near 2 "$(size_of 'in all' end)" "$(fact resident)" "the size at the end"
    expect_near 2 "$(size_of 'in all' end) - $(size_of 'in all' start)" "$(fact grown)" "the difference"
    use_jdk 17
    "$JDK/bin/jfr" print --events sonde.SeriesPoint out.jfr >points
    expect_text points 'name = "rss thread stacks"'
}

@test "the summary tells of a peak that the program has given back before its end" {
    local script='import time; kept = b"x" * (100 << 20); time.sleep(0.8); del kept'
    measured -e rss -- /usr/bin/python3 -c "$script"
    expect_text out.txt '^It peaked at 1[0-2][0-9]\.[0-9] MB'
    measured -e nativemem --live -- /usr/bin/python3 -c "$script"
    expect_text out.txt '^Earlier, 10[0-9] MB were held'
}

@test "brief children and replaced programs add nothing, and the sizes are those of the largest process" {
    # shellcheck disable=SC2016 # for the inner shell
    measured -e rss -- bash -c 'for i in {1..30}; do echo a | cat; done; sleep 0.5; printf -v big %30000000s; sleep 0.6; exec sleep 0.5'
    expect_between 0 "$(samples out.collapsed)" "10 * $MB" "the total"
    expect_text out.txt '^Resident MB of the largest process, '
    expect_between 0 "$(size_of 'in all' end)" "10 * $MB" "the size at the end"
}

# in_jvm JAVA_ARGUMENTS...
in_jvm() {
    start_java "$@"
    "$SONDE" start -e rss "$PID"
    touch go
    await "the target to be done" grep -q '^done' target.out
    "$SONDE" stop -f out.txt "$PID"
    "$SONDE" dump -f out.collapsed "$PID"
}

@test "a JVM's native leaks have their Java callers, and its decoy has nothing, JDK 8+" {
    in_jvm -XX:+UseSerialGC -Xmn8m NativeGrowth compressors buffers mappings objects
    expect_100_mb '^.malloc.;.*NativeGrowth.keepBuffers;'
    expect_100_mb '^.mapped files.;.*NativeGrowth.keepMapping;'
    expect_100_mb '^.Java heap.'
    expect_between "20 * $MB" "$(samples out.collapsed '^.malloc.;.*NativeGrowth.keepCompressors;')" "150 * $MB" "the compressors' bytes"
    expect_no_stack out.collapsed 'decoy.*Deflater_init'
    expect_kernels_total
}

@test "metaspace and the code cache are told from the rest, JDK 8+" {
    in_jvm -Xshare:off NativeGrowth classes
    expect_near 10 "$(size_of metaspace end)" "$(fact metaspace)" "metaspace"
    expect_between "15 * $MB" "$(samples out.collapsed '^.metaspace.')" "$(fact metaspace)" "its growth"
    expect_between "$MB / 2" "$(size_of 'code cache' end)" "30 * $MB" "the code cache"
    expect_near 10 "$(size_of 'in all' end)" "$(fact resident)" "the whole size"
}

@test "the heap is known under every collector, JDK 25+" {
    for collector in G1 Parallel Z Shenandoah; do
        rm -f go
        in_jvm "-XX:+Use${collector}GC" NativeGrowth objects
        expect_between "80 * $MB" "$(samples out.collapsed '^.Java heap.')" "1.1 * $(fact grown)" "the heap's growth under $collector"
        expect_kernels_total
        end_process "$PID"
    done
}

@test "a killed JVM's file is written by itself" {
    start_java NativeGrowth buffers
    "$SONDE" start -e rss -f "$PWD/out.collapsed" "$PID"
    touch go
    await "the file to name the site" has_most_buffers
    kill_target
    has_most_buffers
}

has_most_buffers() {
    (($(samples out.collapsed keepBuffers 2>/dev/null) > 80 * MB))
}
