#!/usr/bin/env bats
# A short, seeded slice of what make fuzz does at length.

load ../common

# fuzz NAME RUNS LEAST: the last is a number of edges, which a target that turns its inputs away would miss.
fuzz() {
    mkdir corpus
    run -0 timeout 120 "$ROOT/build/test/fuzz/$1" -seed=1 -runs="$2" -timeout=20 corpus "$ROOT/build/test/fuzz/seeds/$1"
    [[ $output =~ DONE\ +cov:\ ([0-9]+) ]]
    ((BASH_REMATCH[1] >= $3))
}

@test "the ELF and symbol parser survives fuzzing" {
    fuzz elf 1000 350
}

@test "the CFI parser and the unwinder survive fuzzing" {
    fuzz cfi 1500 200
}

@test "the Rust demangler survives fuzzing" {
    fuzz demangle 20000 200
}

@test "the parsers of options and of perf's event names survive fuzzing" {
    fuzz options 3000 450
}

@test "the reader of what an agent sends survives fuzzing" {
    fuzz wire 1000 400
}

@test "the converter's readers survive fuzzing" {
    fuzz readers 400 3000
}

@test "the reader of hsperfdata survives fuzzing" {
    fuzz counters 5000 12
}

@test "the reader of perf maps survives fuzzing" {
    fuzz perf_map 5000 30
}

@test "the reader of a process's mappings survives fuzzing" {
    fuzz maps 5000 35
}

@test "the reader of source jars survives fuzzing" {
    fuzz sources 1000 170
}

@test "the patterns of traced methods survive fuzzing" {
    fuzz patterns 5000 120
}
