#!/usr/bin/env bats
# A short, seeded slice of what make fuzz does at length.

load common

# fuzz NAME RUNS LEAST: the last is a number of edges, which a target that turns its inputs away would miss.
fuzz() {
    mkdir corpus
    run -0 "$ROOT/build/test/fuzz/$1" -seed=1 -runs="$2" -timeout=20 corpus "$ROOT/build/test/fuzz/seeds/$1"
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
