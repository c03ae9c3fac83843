#!/usr/bin/env bats
# Names and lines of native frames, by each way in.

load common
load control

SOURCE=$ROOT/test/targets/inlining.c
LINES="outer:$(grep -n 'the call' "$SOURCE" | cut -d: -f1);inner:$(grep -n 'the loop' "$SOURCE" | cut -d: -f1)"
LOOP='outer:[0-9]+;inner:[0-9]+'

build() {
    cc -O2 -g -D_GNU_SOURCE -pthread "$@" "$SOURCE"
}

# preloaded OPTIONS COMMAND...
preloaded() {
    SONDE_COMMAND=start,interval=1ms,$1 LD_PRELOAD=$AGENT "${@:2}"
}

# The JVM gets a native thread that spins.
start_spinning_jvm() {
    use_jdk
    build -DLIBRARY -shared -fPIC -o libspin.so
    launch env LD_PRELOAD="$PWD/libspin.so" "$JAVA" -cp "$CLASSES" Idle
    await "the target to be ready" grep -q '^ready' target.out
}

has_spun() {
    "$SONDE" dump -o collapsed "$PID" 2>/dev/null | grep -q outer
}

@test "lines and inlined functions reach every format, and the target never loads libdw" {
    start_spinning_jvm
    sonde start -i 1ms "$PID"
    await "samples" has_spun
    sonde stop -f plain.collapsed "$PID"
    expect_no_stack plain.collapsed ';outer:|;inner[:; ]'
    for format in collapsed txt svg speedscope.json html jfr pb.gz; do
        sonde dump --lines -f "out.$format" "$PID"
    done
    expect_stack out.collapsed ";$LOOP"
    for file in out.{txt,svg,speedscope.json}; do expect_stack "$file" 'inner:[0-9]+'; done
    for file in out.{html,jfr,pb.gz}; do
        "$ROOT/build/bin/sonde-convert" --lines "$file" back.collapsed
        expect_equal "$(samples back.collapsed ";$LOOP")" "$(samples out.collapsed ";$LOOP")"
    done
    run ! grep libdw "/proc/$PID/maps"
}

@test "a collection has lines, and its kernel frames have names" {
    need_root
    start_spinning_jvm
    launch_cli -d 1 -i 1ms --lines -f out.collapsed "$PID"
    wait "$CLI"
    expect_stack out.collapsed ";$LOOP"
    expect_no_stack out.collapsed '\[kernel\]'
}

@test "a file that the agent writes says why it has no native lines" {
    build -o program
    preloaded lines,file=out.txt ./program
    expect_stack out.txt ' outer$'
    expect_stack out.txt '^Native frames have no lines'
    preloaded file=plain.txt ./program
    expect_no_stack plain.txt 'have no lines'
}

@test "a deleted executable keeps its names without privileges or a build id" {
    build -o program -Wl,--build-id=none
    local without=()
    ((EUID)) || without=(setpriv --bounding-set '-sys_admin,-checkpoint_restore')
    "${without[@]}" env SONDE_COMMAND=start,file=out.collapsed LD_PRELOAD="$AGENT" ./program program
    expect_stack out.collapsed ';main;outer[; ]'
}

@test "a stripped program shows one offset for each function" {
    build -o program
    offset=$(nm program | sed -n 's/^0*\(.*\) t outer$/\1/p')
    strip program
    preloaded file=out.collapsed ./program
    expect_between 90 "100 * $(samples out.collapsed ";program\+0x${offset}[; ]") / $(samples out.collapsed)" 100 "its share"
}

@test "rustc's two manglings are read" {
    command -v rustc >/dev/null || skip "rustc is not installed"
    cat >app.rs <<'END'
struct Mill<T>(T);
impl<T> Mill<T> {
    #[inline(never)]
    fn grind(&self) { for i in 0..100_000_000 { std::hint::black_box(i); } }
}
fn main() { Mill(1u8).grind(); }
END
    rustc -O -C symbol-mangling-version=v0 app.rs
    preloaded file=v0.collapsed ./app
    expect_stack v0.collapsed ';<app::Mill<u8>>::grind[; ]'
    RUSTC_BOOTSTRAP=1 rustc -O -Z unstable-options -C symbol-mangling-version=legacy app.rs
    preloaded file=legacy.collapsed ./app
    expect_stack legacy.collapsed ';app::Mill<T>::grind[; ]'
    expect_no_stack legacy.collapsed '(^|;)_(R|ZN)|::h[0-9a-f]{16}'
}
