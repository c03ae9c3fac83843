#!/usr/bin/env bats
# Native allocations, and the blocks that are still held.
# shellcheck disable=SC2030,SC2031,SC2154,SC2153 # bats and the helpers set these variables

load ../memory

# expect_family TIMES: each function has allocated its size so many times.
expect_family() {
    local site
    for site in malloc=1001 calloc=1002 realloc=1003 posix_memalign=1004 aligned_alloc=1024 memalign=1006 valloc=1007 \
        reallocarray=1008 strdup=10 pointer=1010; do
        expect_bytes $(($1 * ${site#*=})) ";main;by_${site%=*};"
    done
}

check_family() {
    measured -e nativemem --total -- "$@" family
    expect_family 200
    measured -e nativemem --live -- "$@" family
    expect_family 100
}

@test "with no interval, the whole malloc family is counted exactly, under async-profiler's names" {
    check_family "$MEMORY/blocks"
    for name in malloc calloc realloc posix_memalign aligned_alloc; do expect_stack out.collapsed ";by_$name;${name}_hook [0-9]+$"; done
    expect_text out.txt '^0 lost, 0 broken'
    measured -e nativemem -- "$MEMORY/blocks" family
    expect_bytes 200 ';by_malloc;'
}

@test "the same in a program at a fixed address, and in one with sealed imports" {
    check_family "$MEMORY/blocks_fixed"
    check_family "$MEMORY/blocks_sealed"
}

@test "the same on musl" {
    check_family "$MEMORY/blocks_musl"
}

@test "the same on jemalloc, tcmalloc and mimalloc, preloaded before us or after" {
    for allocator in "${ALLOCATORS[@]}"; do
        for order in "$allocator:$AGENT" "$AGENT:$allocator"; do
            LD_PRELOAD=$order SONDE_COMMAND=start,nativemem,total,file=out.collapsed "$MEMORY/blocks" family
            expect_family 200
            LD_PRELOAD=$order SONDE_COMMAND=start,nativemem,live,file=out.collapsed "$MEMORY/blocks_fixed" family
            expect_family 100
        done
    done
}

@test "new and the allocators' own functions count once, and exceptions pass through" {
    for allocator in '' "${ALLOCATORS[@]}"; do
        # mimalloc is built as C, and aborts where it should throw.
        [[ $allocator == *mimalloc* ]] && throws=() || throws=(throw)
        for times in 200 100; do
            ((times == 200)) && kind=total || kind=live
            LD_PRELOAD=$allocator:$AGENT SONDE_COMMAND=start,nativemem,$kind,file=out.collapsed "$MEMORY/objects" "${throws[@]}" >target.out 2>/dev/null
            expect_fact destroyed $((100 * ${#throws[@]}))
            expect_bytes $((times * 200)) ';by_new;'
            expect_bytes $((times * 300)) ';by_array;'
            expect_bytes $((times * 512)) ';by_aligned;'
            expect_bytes $(((times - 100) * 1000)) ';by_library;'
            [[ -z $allocator ]] || expect_bytes 40000 ';by_own_entry;'
        done
    done
}

@test "the summary says which allocations cannot be seen" {
    measured -e nativemem -- env LD_PRELOAD="libmimalloc.so.2:$AGENT" "$MEMORY/objects"
    expect_text out.txt 'allocations by mi_recalloc are not seen'
    measured -e nativemem -- "$MEMORY/blocks_own_malloc" family
    expect_text out.txt 'The allocator is linked into the program'
    run ! "$SONDE" -e nativemem -- "$NATIVE/shapes_static"
    [[ $output == *'Calls of malloc can be seen only from inside'* ]]
}

@test "a library that is opened later is seen from its first call, each time" {
    for plugin in plugin.so plugin_sealed.so; do
        measured -e nativemem --total -- "$MEMORY/blocks" plugin "$MEMORY/$plugin"
        expect_bytes 2000 ';use_plugin;plugin_work;malloc_hook'
        measured -e nativemem --live -- "$MEMORY/blocks" plugin "$MEMORY/$plugin"
        expect_bytes 1400 ';plugin_work;'
    done
}

@test "a library that is bound to another allocator keeps it, and is named" {
    for plugin in plugin.so plugin_sealed.so; do
        measured -e nativemem -- env LD_PRELOAD="libjemalloc.so.2:$AGENT" "$MEMORY/blocks" deep_plugin "$MEMORY/$plugin"
        expect_no_stack out.collapsed plugin_work
    done
    expect_text out.txt 'plugin_sealed.so are not seen, since it uses an allocator of its own'
}

@test "malloc and free are also seen where a program has asked a library for them" {
    measured -e nativemem --live -- "$MEMORY/blocks" by_name
    expect_bytes 77 ';call_by_name;malloc_hook'
}

@test "a child that is forked while another thread calls dlsym can open a library" {
    LD_PRELOAD=$AGENT SONDE_COMMAND=start,nativemem=1g "$MEMORY/blocks" children "$MEMORY/plugin.so" >target.out
}

@test "a child that is forked while another thread holds the loader's lock runs, and is profiled" {
    for program in blocks blocks_fixed; do
        measured -e nativemem --live -- "$MEMORY/$program" beside_loader
        expect_bytes 480 ';left_behind;'
    done
    for event in rss nativelock; do measured -e $event -- "$MEMORY/blocks" beside_loader; done
    LD_PRELOAD=$AGENT CHILD_COMMAND=start,event=cpu "$MEMORY/blocks" beside_loader
}

# Each has an even chance of a sample, so all 40 agree once in 2^39 runs.
@test "forked children are sampled independently" {
    measured --nativemem 68k -- "$MEMORY/blocks" equal_children
    expect_between 1 "$(grep -c ';left_behind;' out.collapsed)" 39 "the children with a sample"
}

@test "without native frames, the agent's own blocks still do not count" {
    LD_PRELOAD=$AGENT SONDE_COMMAND=start,nativemem,live,total,file=with.collapsed "$MEMORY/blocks" leaks 100
    LD_PRELOAD=$AGENT SONDE_COMMAND=start,nativemem,live,total,cstack=no,file=out.collapsed "$MEMORY/blocks" leaks 100
    expect_bytes "$(samples with.collapsed)" .
}

@test "the summary is of what --minage leaves" {
    measured -e nativemem --live --minage 5m -- "$MEMORY/blocks" leaks 10
    expect_text out.txt '^nativelive: 0 samples'
    expect_text out.txt '^--minage leaves out 10[0-9.]+ MB'
}

@test "with an interval, equal bytes in small and large blocks read alike" {
    measured --nativemem 128k --total -- "$MEMORY/blocks" sizes
    expect_near 5 "$(samples out.collapsed ';in_small_blocks;')" "1024 * $MB" "the small blocks' bytes"
    expect_near 5 "$(samples out.collapsed ';in_a_large_block;')" "1024 * $MB" "the large blocks' bytes"
}

@test "realloc may move, shrink, fail or free, and errno is kept" {
    for program in blocks blocks_musl; do
        measured -e nativemem --live -- "$MEMORY/$program" reallocs
        expect_bytes 100 ';first_size;'
        expect_bytes 5050 ';resized;'
    done
}

@test "addresses that other threads use again at once give no false leak, and hide none" {
    measured -e nativemem --live -- "$MEMORY/blocks" trade
    expect_bytes 96000 ';trade;'
    expect_bytes 96000 ';left_behind;'
    LD_PRELOAD=$AGENT SONDE_COMMAND=start,nativemem,file=out.jfr "$MEMORY/blocks" trade
    to_collapsed --nativemem --total out.jfr
    expect_bytes 9600000 ';passed_on;'
    to_collapsed --nativemem --leak --tail 0 --total out.jfr
    expect_bytes 96000 ';trade;'
    expect_bytes 96000 ';left_behind;'
    # A tenth of this run is no longer than a wait for a processor.
    to_collapsed --nativemem --leak --tail 0.5 --total out.jfr
    expect_between 48 "$(samples out.collapsed ';left_behind;')" 95999 "the bytes before the tail"
}

@test "no block falls between two loops, however many threads are in the hooks" {
    LD_PRELOAD=$AGENT SONDE_COMMAND=start,nativemem,live,all,total,loop=0.05,file=%n.collapsed "$MEMORY/blocks" crowd
    cat ./*.collapsed >all
    expect_between 4 "$(find . -name '*.collapsed' | wc -l)" 10000 "the number of loops"
    expect_equal "$(samples all '^.nativemem.*;passed_on;')" $((32 * 100000 * 48))
    expect_equal "$(samples "$(find . -name '*.collapsed' | sort -V | tail -n 1)" '^.nativelive.*;trade;')" $((32 * 1000 * 48))
}

@test "fifty runs by the C interface leave every allocator's blocks with it, and no hook behind" {
    for preloaded in '' "${ALLOCATORS[@]}" "${ALLOCATORS[@]/#/$AGENT:}"; do
        LD_PRELOAD=$preloaded timeout -s KILL 100 "$MEMORY/blocks" cycles "$AGENT"
        expect_bytes 3000 'start_and_stop;passed_on;'
        expect_bytes 48 ';left_behind;'
    done
}

@test "children that are forked amid allocations go on, with blocks of their own" {
    measured -e nativemem --live -- "$MEMORY/blocks" forks
    expect_bytes $((30 * 10 * 48)) ';left_behind;'
}

expect_leak_first() {
    grep -m 1 -A 2 -E '^--- [0-9]+ bytes' "$1" | grep -q keep_growing || fail "the leak is not first in:"$'\n'"$(head -n 40 "$1")"
    expect_text "$1" '^Still growing by [0-9.]+ MB/s: keep_growing < '
    expect_no_stack "$1" '^Still growing.*(fill_pool|use_at_the_end|churn)'
}

@test "a site that keeps growing ranks before a larger pool, and before a buffer in use at the end" {
    measured -e nativemem --live -f leaks.txt -- "$MEMORY/blocks" leaks 300
    expect_leak_first leaks.txt
    measured -e nativemem --live -f leaks.jfr -- "$MEMORY/blocks" leaks 300
    "$CONVERT" --nativemem --live leaks.jfr live.txt
    expect_leak_first live.txt
    to_collapsed --nativemem --leak --tail 0 --total leaks.jfr
    expect_bytes $((300 * 32768)) ';keep_growing;'
    expect_bytes $((64 * MB)) ';fill_pool;'
    expect_no_stack out.collapsed churn
    "$CONVERT" --nativemem --leak --tail 0 leaks.jfr leak.txt
    expect_leak_first leak.txt
}

@test "--tail leaves out the youngest blocks, and --leak needs the frees" {
    measured --nativemem 1 -f leaks.jfr -- "$MEMORY/blocks" leaks 100
    to_collapsed --nativemem --leak leaks.jfr
    expect_no_stack out.collapsed use_at_the_end
    expect_between 1 "$(samples out.collapsed ';keep_growing;')" 99 "the blocks left by default"
    cp out.collapsed default.collapsed
    to_collapsed --nativemem --leak --tail 10% leaks.jfr
    cmp default.collapsed out.collapsed
    not_converted 'tail must be between 0 and 1' --nativemem --leak --tail 1.5 leaks.jfr
    measured -e nativemem --nofree -f nofree.jfr -- "$MEMORY/blocks" family
    not_converted 'needs the frees' --nativemem --leak nofree.jfr
    to_collapsed --nativemem --total nofree.jfr
    expect_family 200
    run -1 "$SONDE" -e nativemem --live --nofree -- true
    [[ $output == *'live cannot be combined with nofree'* ]]
}

@test "the JDK reads the events, and each free names an earlier block" {
    use_jdk 17
    measured -e nativemem -f out.jfr -- "$MEMORY/blocks" leaks 20
    "$JDK/bin/jfr" print --events profiler.Malloc,profiler.Free out.jfr >events
    expect_text events 'keep_growing'
    expect_equal "$(awk '/^profiler/ { type = $1 } $1 == "address" && $3 { held[$3] += type == "profiler.Malloc" ? 1 : -1 }
        END { for (address in held) wrong += held[address] < 0 || held[address] > 1; print wrong }' events)" 0
}

@test "each file of a loop has all the blocks that are held, also of a closed library, and merging does not add them up" {
    LD_PRELOAD=$AGENT SONDE_COMMAND=start,nativemem,live,threads,loop=0.2,file=%n.jfr "$MEMORY/blocks" leaks 200
    local files
    mapfile -t files < <(find . -name '*.jfr' | sort -V)
    expect_between 3 ${#files[@]} 100 "the number of files"
    for inputs in "--live ${files[-1]}" "--live ${files[*]}" "--leak --tail 0 ${files[*]}"; do
        # shellcheck disable=SC2086 # several words
        to_collapsed --nativemem --total -t $inputs
        expect_bytes $((200 * 32768)) '^.blocks tid=.*;main;keep_growing;'
        expect_bytes $((64 * MB)) ';fill_pool;'
    done
    LD_PRELOAD=$AGENT SONDE_COMMAND=start,nativemem,live,loop=0.1,file=out.collapsed "$MEMORY/blocks" plugin "$MEMORY/plugin.so"
    expect_bytes 1400 ';use_plugin;plugin_work;'
}

@test "a merge has the latest held blocks of each process" {
    LD_PRELOAD=$AGENT SONDE_COMMAND=start,nativemem,live,loop=0.2,file=a-%n.jfr "$MEMORY/blocks" leaks 100
    LD_PRELOAD=$AGENT SONDE_COMMAND=start,nativemem,live,loop=0.2,file=b-%n.jfr "$MEMORY/blocks" leaks 100
    for inputs in 'a-*.jfr b-*.jfr' '?-0.jfr ?-[1-9]*.jfr' '--by-process b-*.jfr a-*.jfr'; do
        # shellcheck disable=SC2086 # patterns
        to_collapsed --nativemem --live --total $inputs
        expect_bytes $((200 * 32768)) ';main;keep_growing;'
        expect_bytes $((128 * MB)) ';fill_pool;'
    done
    "$CONVERT" --by-process ./?-[1-9]*.jfr later.jfr
    to_collapsed --nativemem --live --total ./?-0.jfr later.jfr
    expect_bytes $((128 * MB)) ';fill_pool;'
}

@test "so has a merge of pages, which have no pid" {
    LD_PRELOAD=$AGENT SONDE_COMMAND=start,nativemem,live,loop=0.2,file=%n.html "$MEMORY/blocks" leaks 100
    to_collapsed --nativemem --live --total ./*.html
    expect_bytes $((100 * 32768)) ';main;keep_growing;'
}

@test "a merge adds up the held blocks of different launches, in any format" {
    for format in html pb.gz otlp; do
        measured -e nativemem --live -f a.$format -- "$MEMORY/blocks" leaks 10
        measured -e nativemem --live -f b.$format -- "$MEMORY/blocks" leaks 10
        to_collapsed --nativemem --live --total a.$format b.$format
        expect_bytes $((128 * MB)) ';fill_pool;'
    done
}

@test "a process counts once in a file of its own and a file with its label" {
    LD_PRELOAD=$AGENT SONDE_COMMAND=start,nativemem,live,loop=0.2,file=a-%n.jfr "$MEMORY/blocks" leaks 100
    "$CONVERT" --by-process a-0.jfr labelled.jfr
    to_collapsed --nativemem --live --total labelled.jfr a-[1-9]*.jfr
    expect_bytes $((64 * MB)) ';fill_pool;'
}

@test "processes with one pid on two hosts stay apart" {
    unshare --pid --uts --fork true || skip "namespaces need root"
    for host in web1 web12; do
        unshare --pid --uts --fork --mount-proc sh -c "hostname $host; exec env LD_PRELOAD='$AGENT' \
            SONDE_COMMAND=start,nativemem,live,file=$host-%p.jfr '$MEMORY/blocks' leaks 10"
    done
    to_collapsed --by-process --nativemem --live --total web1-1.jfr web12-1.jfr
    expect_bytes $((64 * MB)) '^.web1 pid=1.;.*;fill_pool;'
    expect_bytes $((64 * MB)) '^.web12 pid=1.;.*;fill_pool;'
}

@test "a window has all the blocks that are held, once" {
    LD_PRELOAD=$AGENT SONDE_COMMAND=start,nativemem,live,keep=1s,file=out.collapsed "$MEMORY/blocks" leaks 300
    expect_bytes $((300 * 32768)) ';main;keep_growing;'
    expect_bytes $((64 * MB)) ';fill_pool;'
}

@test "past --memlimit the held bytes are estimated, and the summary says so" {
    touch go
    (await "the target to be done" grep -qs '^done' target.out && rm go) 3>&- &
    measured -e nativemem --live --memlimit 4m -- "$MEMORY/grow" small
    expect_near 5 "$(samples out.collapsed ';in_small_blocks;')" "100 * 8192 * 112" "the bytes held"
    expect_text out.txt 'Too many blocks were held'
    measured -e nativemem --memlimit 300k -f out.jfr -- "$MEMORY/blocks" leaks 300
    run -0 "$CONVERT" --nativemem --leak out.jfr leaks.txt
    [[ $output == *'--leak finds only a part'* ]]
}

@test "a process that is killed leaves one file, which names the site" {
    for events in nativemem,live event=rss; do
        rm -f ./*.txt
        launch env LD_PRELOAD="$AGENT" SONDE_COMMAND="start,$events,file=%t.txt" "$MEMORY/blocks" leaks 100000
        await "a first file" compgen -G '*.txt'
        sleep 1.5
        kill_target
        cat ./*.txt >left
        expect_text left keep_growing
        expect_text left 'saved before the run.s end'
        expect_between 1 "$(find . -name '*.txt' | wc -l)" 2 "the number of files"
    done
}

@test "so does one that was launched, and nothing counts twice" {
    launch "$SONDE" -e nativemem --live -f out.collapsed -- sh -c "echo \$\$ >pid; exec '$MEMORY/blocks' leaks 100000"
    await "the target to be ready" grep -qs '^ready' target.out
    sleep 1.5
    kill -KILL "$(<pid)"
    wait "$PID" || true
    expect_between "63 * $MB" "$(samples out.collapsed ';fill_pool;')" "65 * $MB" "the pool's bytes"
    expect_stack out.collapsed ';main;keep_growing;malloc_hook'
}

IN_BUFFERS=';NativeGrowth.keepBuffers;.*Unsafe.allocateMemory0?;(Unsafe_AllocateMemory0?;)?(os::malloc;)*malloc_hook'

@test "in a JVM, native blocks have their Java callers, at each dump, JDK 8+" {
    start_java NativeGrowth compressors buffers
    "$SONDE" start -e nativemem --live "$PID"
    touch go
    await "the target to be done" grep -q '^done' target.out
    for action in dump stop; do
        "$SONDE" $action -f out.collapsed "$PID"
        expect_bytes $((100 * MB)) "$IN_BUFFERS"
        expect_between "100 * $MB" "$(samples out.collapsed ';NativeGrowth.keepCompressors;.*Deflater_init')" "150 * $MB" "the compressors' bytes"
        expect_no_stack out.collapsed 'decoy.*Deflater_init'
    done
}

@test "--leak sees the growth of a run that was resumed after a longer stop" {
    start_java NativeGrowth buffers slowly
    "$SONDE" start --nativemem 64k -f out.jfr "$PID"
    "$SONDE" stop "$PID" >stopped.txt
    sleep 3
    "$SONDE" resume --nativemem 64k -f out.jfr "$PID"
    touch go
    await "the target to be done" grep -q '^done' target.out
    "$SONDE" stop "$PID" >stopped.txt
    "$ROOT/build/bin/sonde-convert" --nativemem --leak --tail 0 -o json out.jfr >out.json
    node "$ROOT/test/formats/query_report.js" out.json 'JSON.stringify(findings)' >findings
    expect_text findings 'keeps? growing.*NativeGrowth.keepBuffers'
}

@test "a launched JVM's blocks are followed from before it starts, JDK 8, 17, 25+" {
    touch go
    (await "the target to be done" grep -qs '^done' target.out && rm go) 3>&- &
    measured -e nativemem --live -- "$JAVA" -cp "$CLASSES" NativeGrowth buffers
    expect_bytes $((100 * MB)) "$IN_BUFFERS"
    expect_stack out.collapsed 'JNI_CreateJavaVM;.*init_globals.*malloc_hook'
}

@test "--all has nativemem at 512k" {
    start_java Digest
    "$SONDE" -d 1 --all -f out.jfr "$PID" 2>out.txt
    expect_text out.txt '^nativemem: '
    "$JDK/bin/jfr" print --events jdk.ActiveSetting out.jfr | grep -A 1 '"nativemem"' | grep -q '"524287"'
}
