#!/usr/bin/env bats
# The AArch64 build, under qemu-user.

load sampling

SYSROOT=$("$ROOT/scripts/sysroot.sh")
BUILT=$ROOT/build/aarch64
AGENT=$BUILT/lib/libsonde.so
JAVA=$SYSROOT/usr/lib/jvm/java-17-openjdk-arm64/bin/java
# The first signs return addresses, always with the same keys. The second does not, and is faster.
SIGNING=(qemu-aarch64 -L "$SYSROOT" -cpu 'max,pauth-impdef=on' -seed 1)
PLAIN=(qemu-aarch64 -L "$SYSROOT" -cpu neoverse-n1)

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    [[ -x $BUILT/test/step_test || ${REQUIRE_ALL_JDKS:-} ]] || skip "there is no cross build; make aarch64 makes one"
}

# preload OPTIONS ARGUMENTS...: profiles a native program into out.collapsed.
preload() {
    SONDE_COMMAND=start,interval=1ms,file=out.collapsed,$1 "${SIGNING[@]}" -E "LD_PRELOAD=$AGENT" "${@:2}"
}

FROM_MAIN='^_start;.*;main;foo;bar '

signed_stacks() {
    preload "event=ctimer,cstack=$2" "$BUILT/test/signed_$1"
    expect_share 100 'bar ' "$FROM_MAIN"
    expect_share 80 '' 'bar '

    # The same library, with nop in place of each xpaclri.
    LC_ALL=C sed 's/\xff\x20\x03\xd5/\x1f\x20\x03\xd5/g' "$AGENT" >unstripping.so
    AGENT=$PWD/unstripping.so preload "event=ctimer,cstack=$2" "$BUILT/test/signed_$1"
    expect_share 80 '' '\[unknown\];bar '
    expect_no_stack out.collapsed 'main;foo;bar'
}

@test "signed return addresses lead to main only when stripped: gcc, dwarf" { signed_stacks gcc dwarf; }
@test "signed return addresses lead to main only when stripped: gcc, fp" { signed_stacks gcc fp; }
@test "signed return addresses lead to main only when stripped: clang, dwarf" { signed_stacks clang dwarf; }
@test "signed return addresses lead to main only when stripped: clang, fp" { signed_stacks clang fp; }

@test "guarded loads and swaps survive faults on AArch64" {
    "${SIGNING[@]}" "$BUILT/test/peek_test"
}

@test "the AArch64 unwinder is right at every instruction" {
    "${SIGNING[@]}" "$BUILT/test/step_test"
}

@test "itimer and ctimer sample a new thread, with pages of 64 KB" {
    for engine in itimer ctimer; do
        preload "event=$engine" -p 65536 "$BUILT/test/signed_gcc" in-thread
        expect_share 80 '' '^[^[]*;foo;bar '
    done
}
