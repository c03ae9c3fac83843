#!/usr/bin/env bats
# Native stacks are whole and right without frame pointers, by every way in and with every unwinder.

load ../native

@test "stacks reach main through callbacks, the PLT, the vDSO, signal frames and exceptions" {
    preloaded interval=200us "$NATIVE/shapes" all 200
    expect_shapes
}

@test "so they do from outside" {
    start_cued "$NATIVE/shapes" cue all 200
    from_outside -i 500us
    expect_shapes
}

@test "and in a static program, which has no index of its CFI" {
    [[ $(readelf -lW "$NATIVE/shapes_static") != *GNU_EH_FRAME* ]] || skip "this linker writes that index"
    need_outside
    launched -i 500us -- "$NATIVE/shapes_static" all 150
    expect_shapes
    expect_text out.txt 'from outside'
}

@test "and where patchelf has moved the program headers of a program and its library" {
    [[ $(printf '%s\n' 5.18 "$(uname -r)" | sort -V | head -n 1) == 5.18 ]] || skip "Linux runs such a program only from 5.18"
    /usr/bin/python3 "$ROOT/test/tools/move_headers.py" "$NATIVE/shapes" shapes
    /usr/bin/python3 "$ROOT/test/tools/move_headers.py" "$(c++ -print-file-name=libstdc++.so.6)" libstdc++.so.6
    export LD_LIBRARY_PATH=$PWD
    preloaded '' ./shapes exceptions 100
    expect_stack out.collapsed '^_start;.*;main;in_exceptions;thrower;.*__cxa_throw;'
    start_cued ./shapes cue exceptions 100
    from_outside
    expect_stack out.collapsed '^_start;.*;main;in_exceptions;thrower;.*__cxa_throw;'
}

@test "and with libunwind" {
    preloaded cstack=unwind,interval=500us "$NATIVE/shapes" all 150
    expect_shapes
}

@test "sonde's unwinder and libunwind agree on thousands of samples" {
    "$NATIVE/differential" >target.out
    note_figure "$(fact compared)" "stacks compared"
    expect_between 3000 "$(fact compared)" 1e9 "the number compared"
    expect_between 0 "$(fact differing)" 0 "the number that differ"
    expect_between 0 "$(fact only_theirs)" 0 "the number that only libunwind completes"
    "$NATIVE/differential" spoiled >target.out
    expect_between 1 "$(fact differing)" 1e9 "the number that differ once a frame is dropped"
}

@test "fp follows frame pointers, and only them" {
    preloaded cstack=fp "$NATIVE/shapes_fp" leaf 100
    expect_callers 95 ';leaf[; ]' ';main;descend;descend;leaf[; ]'
    preloaded cstack=fp "$NATIVE/shapes" leaf 100
    expect_no_stack out.collapsed ';main;descend;descend;leaf '
}

@test "no leaves native frames out" {
    preloaded cstack=no "$NATIVE/shapes" leaf 100
    sed -i '/^\[not_sampled\] /d' out.collapsed # it has no stack in any mode
    expect_share 100 . '^\[no_Java_frame\] '
}

@test "a stack of a thousand frames is whole inside, and marked as cut from outside" {
    preloaded '' "$NATIVE/shapes" deep 100
    expect_stack out.collapsed ';main(;descend){1001};leaf '
    start_cued "$NATIVE/shapes" cue deep 100
    from_outside
    expect_share 100 ';leaf[; ]' '^\[break_stack_copy\];descend;'
    expect_text out.txt 'broken .*\[break_stack_copy\]'
}

# These are stripped, so the frame after the C library's is their main.
real_program() {
    launched -i 500us -- "$@"
    expect_between 400 "$(samples out.collapsed)" 1e9 "the number of samples"
    expect_callers 99.5 . '\];[^;[]+;(__libc_start_main|start_thread|_dl_init|_dl_start)[; ]'
}

@test "xz, with threads" {
    seq 400000 >numbers
    real_program xz -T2 --block-size=1MiB numbers
}

@test "python3" {
    real_program /usr/bin/python3 -c 'import json, re, zlib
for i in range(60):
    text = json.dumps([{"n": n, "s": str(n) * 3} for n in range(3000)])
    sorted(json.loads(text), key=lambda row: row["s"]), re.findall(r"\d+7", text), zlib.compress(text.encode())'
}

@test "sqlite3" {
    real_program sqlite3 :memory: 'create table t as with recursive n(i) as (select 1 union all select i + 1 from n
        limit 300000) select i, hex(i * 7919 % 10007) s from n; create index s on t(s); select count(distinct s) from t'
}

need_go() {
    GO=$(dirname "$("$ROOT/scripts/jdks.sh" cache)")/go/bin/go
    need_optional Go test -x "$GO"
    need_outside
}

# With cgo, importing net makes it a dynamic program.
@test "Go, which has no .eh_frame, has its true callers in leaves and in functions that have just made a call" {
    need_go
    local cgo
    for cgo in 0 1; do
        CC=cc CGO_ENABLED=$cgo "$GO" build -o callers "$ROOT/test/native/callers.go"
        launched -- ./callers
        local start='\];runtime\.goexit[^;]*;runtime\.main;main\.main;'
        expect_callers 99 'main\.fib' "${start}main\.fib"
        expect_callers 99 'main\.leaf' "${start}main\.framed;main\.leaf[; ]"
        expect_callers 99 'main\.framed' "${start}main\.framed[; ]"
        expect_callers 99 'main\.endless' '\];runtime\.goexit[^;]*;main\.worker;main\.endless[; ]'
    done
}

build_without_tables() {
    cc -O2 -fomit-frame-pointer -fno-asynchronous-unwind-tables -D_GNU_SOURCE -iquote "$ROOT/test" "$@" \
        "$ROOT/test/native/no_tables.c"
}

expect_all_callers() {
    expect_callers "${1:-99}" ';inner[; ]' '_start;.*;main;outer;middle;inner[; ]'
}

@test ".debug_frame is read from the file or its debug file, compressed or not" {
    build_without_tables -g -o whole
    local form
    for form in none zlib zlib-gnu zstd; do
        objcopy --compress-debug-sections=$form whole program || continue
        launched -- ./program 100
        expect_all_callers
        objcopy --only-keep-debug --compress-debug-sections=$form whole program.debug
        objcopy --strip-debug --add-gnu-debuglink=program.debug whole program
        launched -- ./program 100
        expect_all_callers
    done
    start_cued ./program 100 cued
    from_outside
    expect_all_callers
}

@test "and a library's, once a sample has missed it" {
    build_without_tables -g -shared -fPIC -o libprogram.so
    cc -o program -L. -lprogram -Wl,-rpath,"$PWD"
    launched -- ./program 1000
    expect_all_callers 75
}

@test "with no CFI at all, the code shows its callers up to one that never returns, and no false one" {
    [[ $(uname -m) == x86_64 ]] || skip "this is about the frames of x86-64"
    build_without_tables -o program
    launched -- ./program 100
    expect_share 100 ';inner[; ]' '\];\[unknown\];outer;middle;inner[; ]'
}
