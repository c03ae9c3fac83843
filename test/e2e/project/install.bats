#!/usr/bin/env bats
# make install and make dist, from a clone whose path has a space, and which is gone by the time of the tests.

load ../sampling
load ../control

SPINNER='#include <time.h>
    void spin(void) { while (clock() < CLOCKS_PER_SEC / 5) {} } int main(void) { spin(); }'

has_old_glibc() {
    [[ -x $("$ROOT/scripts/old_glibc.sh")/cc ]]
}

# The clone borrows our objects for its ordinary build. The release is compiled anew, but not optimised.
setup_file() {
    export PLACE="$BATS_FILE_TMPDIR/a place"
    unset MAKEFLAGS MAKELEVEL
    mkdir -p "$PLACE/origin"
    cd "$PLACE" || return
    tar -C "$ROOT" --exclude=./{.git,build,node_modules} -c . | tar -C origin -x
    git -C origin init -q
    git -C origin add .
    git -C origin -c user.name=test -c user.email=test@localhost commit -qm test
    git clone -q "file://$PLACE/origin" clone
    rm -rf origin
    mkdir -p clone/build/lib
    cp -r "$ROOT/build/obj" clone/build
    cp -r "$ROOT/build/lib/musl" clone/build/lib
    make -s -C clone install DESTDIR="$PLACE/staged" PREFIX='/opt/my tools' >/dev/null
    if has_old_glibc || [[ ${REQUIRE_ALL_TOOLS:-} ]]; then
        make -s -C clone -j"$(nproc)" dist CFLAGS=-O0 DIST_EXTRAS= >/dev/null
        mv clone/build/dist/* .
    fi
    mv clone 'moved clone'
}

# Sets TOP.
unpack() {
    need_optional "glibc 2.17" has_old_glibc
    mkdir 'un packed'
    tar -C 'un packed' -xf "$PLACE"/sonde-*.tar.gz
    TOP=$(echo "$PWD/un packed"/sonde-*)
}

# runs_main_command PROGRAM: as the README gives it.
runs_main_command() {
    local words
    read -ra words < <(grep -m 1 '^\./profiler\.sh' "$ROOT/README.md")
    start_java Digest
    words=("${words[@]/#PID/$PID}")
    "$1" "${words[@]:1}" -d 1
    grep -qF "${2:?}/libsonde.so" "/proc/$PID/maps"
    "$ROOT/build/bin/sonde-convert" out.html out.collapsed
    expect_stack out.collapsed 'Digest\.main.*;Digest\.step'
}

@test "the README's main command works from a clone" {
    runs_main_command "$PLACE/moved clone/profiler.sh" "$PLACE/moved clone/build/lib"
}

@test "the README's main command works from the tarball, which has what async-profiler's has" {
    unpack
    runs_main_command "$TOP/profiler.sh" "$TOP/lib"
    (cd "$TOP" && ls -L bin/{asprof,jfrconv} lib/{libasyncProfiler,musl/libsonde}.so include/asprof.h async-profiler.jar LICENSE)
    "$JDK/bin/jar" xf "$TOP/async-profiler.jar"
    cmp linux-*/libasyncProfiler.so "$TOP/lib/libsonde.so"
}

@test "the tarball needs no glibc newer than 2.17, and samples a program on that one" {
    unpack
    local file old
    for file in lib/libsonde.so bin/sonde bin/sonde-convert; do
        expect_equal "$file $({ readelf -V "$TOP/$file" | grep -oE 'GLIBC_[0-9A-Z_.]+' && echo GLIBC_2.17; } | sort -V | tail -n 1)" "$file GLIBC_2.17"
    done
    old=$("$ROOT/scripts/old_glibc.sh")
    echo "$SPINNER" | "$old/cc" -x c -o program -
    cp "$TOP/lib/libsonde.so" .
    old=$(echo "$old"/*/sysroot/lib64)
    # Only the old loader may see the variable.
    (SONDE_COMMAND=start,file=out.collapsed LD_PRELOAD=./libsonde.so exec "$old"/ld-2.17.so --library-path "$old" ./program)
    expect_estimate 15 "$(samples out.collapsed 'main;spin')" 25 "the samples"
}

@test "the Debian package has the same files under /usr, owned by root" {
    unpack
    local package=("$PLACE"/sonde_*.deb)
    expect_equal "$(dpkg-deb -f "${package[0]}" Package Depends | paste -sd ' ')" "Package: sonde Depends: libc6 (>= 2.17)"
    expect_equal "$(dpkg-deb -c "${package[0]}" | grep -vc ' root/root ')" 0
    dpkg-deb -x "${package[0]}" root
    for folder in bin lib include share/java; do diff -r "root/usr/$folder" "$TOP/$folder"; done
    ls root/usr/share/{man/man1/sonde.1.gz,doc/sonde/copyright}
}

# A root that has the machine's C library and nothing else, with a database of packages that says so.
make_scratch_root() {
    mkdir -p root/{proc,tmp,var/lib/dpkg}
    # shellcheck disable=SC2016 # for dpkg-query
    dpkg-query -W -f 'Package: libc6\nStatus: install ok installed\nArchitecture: ${Architecture}\nVersion: ${Version}
Maintainer: ${Maintainer}\nDescription: C library\n' "libc6:$(dpkg --print-architecture)" >root/var/lib/dpkg/status
    dpkg-query -L "libc6:$(dpkg --print-architecture)" | grep -E '/(ld-|lib)[^/]*\.so\.[0-9]+$' | xargs cp --parents -t root
    cp --parents "$(loader_of /bin/sh)" root
}

scratch_dpkg() {
    PATH=$PATH:/usr/sbin:/sbin dpkg --root="$PWD/root" --log="$PWD/dpkg.log" --force-not-root "$@"
}

in_scratch_root() {
    unshare --pid --fork --root=root --wd=/tmp --mount-proc "$@"
}

@test "dpkg installs the package where there is only the C library, and it works there and can be removed" {
    need_optional "glibc 2.17" has_old_glibc
    need_namespaces
    make_scratch_root
    echo "$SPINNER" | cc -x c -o root/tmp/program -
    find root ! -type d ! -path 'root/var/*' ! -path 'root/tmp/*' | sort >before
    scratch_dpkg --install "$PLACE"/sonde_*.deb
    expect_equal "$(scratch_dpkg --status sonde | grep ^Status)" "Status: install ok installed"
    in_scratch_root /usr/bin/asprof -i 1ms -f out.html -- ./program
    in_scratch_root /usr/bin/jfrconv out.html out.collapsed
    expect_stack root/tmp/out.collapsed 'main;spin'
    runs_main_command root/usr/bin/sonde "$PWD/root/usr/lib"
    scratch_dpkg --purge sonde
    find root ! -type d ! -path 'root/var/*' ! -path 'root/tmp/*' | sort | diff before -
}

@test "an installation works where it is put, with pkg-config, and can be removed" {
    cp -a "$PLACE/staged/opt/my tools" prefix
    runs_main_command prefix/bin/sonde "$PWD/prefix/lib"
    local flags
    read -ra flags < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs sonde)
    echo '#include <asprof.h>
        #include <sonde.h>
        int main(void) { asprof_init(); return asprof_execute("status", 0) != 0; }' | cc -x c -o program - "${flags[@]}"
    LD_LIBRARY_PATH=prefix/lib ./program
    touch prefix/bin/other
    env -u MAKEFLAGS make -s -C "$PLACE/moved clone" uninstall PREFIX="$PWD/prefix"
    expect_equal "$(find prefix ! -type d)" prefix/bin/other
}

completions() {
    local COMPREPLY=()
    _sonde "$@"
    echo "${COMPREPLY[*]}"
}

@test "it has manual pages, completion and the licences of what is linked in" {
    cd "$PLACE/staged/opt/my tools"
    local program flag page
    for program in sonde sonde-convert; do
        page=$(groff -man -Tascii -ww -P-cbou -rLL=500n "share/man/man1/$program.1" 2>&1)
        [[ $page != *warning:* ]]
        for flag in $("bin/$program" --help | grep -oE -- '--[a-z-]+'); do [[ $page == *"$flag"* ]]; done
    done
    # shellcheck source=/dev/null
    source share/bash-completion/completions/sonde
    expect_equal "$(completions bin/sonde --chunk sonde)" "--chunksize --chunktime"
    expect_equal "$(completions bin/sonde sta sonde)" "start status"
    expect_equal "$(completions bin/sonde fla -o)" "flamegraph flat"
    expect_equal "$(completions bin/sonde-convert p -o)" "pprof pb.gz"
    expect_equal "$(completions bin/sonde-convert O -o)" ""
    for holder in 'Yann Collet' 'Mark Adler' 'University of Cambridge' 'Petri Lehtinen' liblzma 'Free Software Foundation'; do
        expect_text share/doc/sonde/THIRD-PARTY "$holder"
    done
}
