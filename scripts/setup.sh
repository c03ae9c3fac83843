#!/usr/bin/env bash
# Installs what is missing on Debian or Ubuntu, and says what.
#   setup.sh [--check] PURPOSE...    PURPOSE: build, test, lint, bench, heaptrack, jdks, readers, aarch64, dist, spark or matrix
# With --check it installs nothing, and fails if one of Debian's packages is missing.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=()

# need PACKAGE TEST...: the package is wanted unless the test passes.
need() {
    "${@:2}" >/dev/null 2>&1 || packages+=("$1")
}

has_header() {
    "${CC:-cc}" -E -include "$1" -x c /dev/null
}

has_archive() {
    [[ -f $("${CC:-cc}" -print-file-name="$1") ]]
}

has_libc_symbols() {
    local id
    id=$(readelf -n "$("${CC:-cc}" -print-file-name=libc.so.6)" | sed -n 's/.*Build ID: //p')
    [[ -f /usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug ]]
}

has_fuzzer() {
    compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.fuzzer*"
}

has_jdk() {
    [[ -f ${JAVA_HOME:-}/include/jvmti.h || $(scripts/jdks.sh any) ]]
}

jdks_from() {
    awk -v source="$1" '$2 == source { print $1 }' scripts/jdks.txt
}

list_packages() {
    local release
    case $1 in
    build)
        need gcc command -v "${CC:-cc}"
        need g++ has_archive libsupc++.a
        need libxxhash-dev has_header xxhash.h
        need zlib1g-dev has_archive libz.a
        need liblzma-dev has_archive liblzma.a
        need libdw-dev has_header elfutils/libdw.h
        need libpfm4-dev has_header perfmon/pfmlib.h
        need libunwind-dev has_header libunwind.h
        need libpcre2-dev has_archive libpcre2-8.a
        need libminizip-dev has_archive libminizip.a
        need libjansson-dev has_archive libjansson.a
        need libcurl4-gnutls-dev command -v curl-config
        need libasm-java test -f "${ASM_JAR:-/usr/share/java/asm.jar}"
        need default-jdk-headless has_jdk
        ;;
    test)
        need libcmocka-dev has_archive libcmocka.so
        need bats command -v bats
        need libc6-dbg has_libc_symbols
        list_packages bench
        need util-linux command -v setpriv
        need xz-utils command -v xz
        need python3 test -x /usr/bin/python3
        need bsdutils command -v script
        need musl-tools command -v musl-gcc
        need libcurl4 has_archive libcurl.so.4
        need openssl command -v openssl
        need git command -v git
        need pkgconf command -v pkg-config
        need groff-base command -v groff
        need strace command -v strace
        need dwz command -v dwz
        need libtcmalloc-minimal4 has_archive libtcmalloc_minimal.so.4
        need libmimalloc2.0 has_archive libmimalloc.so.2
        need liblucene8-java compgen -G '/usr/share/java/lucene-core-8*.jar'
        need libclojure-java test -f /usr/share/java/clojure.jar
        need clang command -v clang
        need lld command -v ld.lld
        need libclang-rt-dev has_fuzzer
        need firefox-esr command -v firefox-esr
        ;;
    lint)
        need clang-format command -v clang-format
        need clang-tidy command -v clang-tidy
        need shellcheck command -v shellcheck
        ;;
    bench)
        need nodejs command -v node
        need npm command -v npm
        need chromium command -v chromium
        need linux-perf command -v perf
        need time test -x /usr/bin/time
        need sqlite3 command -v sqlite3
        need libjemalloc2 has_archive libjemalloc.so.2
        need libh2-java test -f /usr/share/java/h2.jar
        need libtomcat10-embed-java test -f /usr/share/java/tomcat10-embed-core.jar
        need libtomcat10-java test -f /usr/share/java/tomcat10-annotations-api.jar
        ;;
    jdks)
        for release in $(jdks_from apt); do need "openjdk-$release-jdk-headless" scripts/jdks.sh "$release"; done
        need patchelf command -v patchelf
        ;;
    dist) need musl-tools command -v musl-gcc ;;
    heaptrack) need heaptrack command -v heaptrack ;;
    spark) list_packages jdks ;;
    readers)
        need linux-perf command -v perf
        need runsc command -v runsc
        ;;
    matrix)
        list_packages aarch64
        need qemu-system-x86 command -v qemu-system-x86_64
        need qemu-system-arm command -v qemu-system-aarch64
        need cpio command -v cpio
        need patchelf command -v patchelf
        ;;
    aarch64)
        need g++-aarch64-linux-gnu command -v aarch64-linux-gnu-g++
        need qemu-user command -v qemu-aarch64
        need clang command -v clang
        ;;
    *) echo "Unknown purpose: $1" >&2 && exit 2 ;;
    esac
}

install_packages() {
    if [[ $check_only ]] || ! command -v apt-get >/dev/null; then
        echo "Missing: ${packages[*]} (by their Debian names). On Debian or Ubuntu, make demo installs them." >&2
        exit 1
    fi
    echo "Installing ${packages[*]}"
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -qq -y --no-install-recommends "${packages[@]}" >/dev/null
}

install_node_modules() {
    [[ node_modules/.package-lock.json -nt package-lock.json ]] && return
    echo "Installing the page's test tools into node_modules"
    npm ci --silent --no-audit --no-fund
}

install_jdks() {
    local source release
    for source in conda sid; do
        for release in $(jdks_from $source); do
            scripts/install_jdk.sh $source "$release" "$(scripts/jdks.sh cache)/$release"
        done
    done
}

# Other people's readers of what we write.
install_readers() {
    local home
    home=$(dirname "$(scripts/jdks.sh cache)")
    [[ -x $home/go/bin/go && -x $home/otlp/bin/python ]] && return
    echo "Installing Go and OpenTelemetry's protobuf classes into $home"
    micromamba create -q -y -p "$home/go" -c conda-forge --no-deps go=1.24 >/dev/null
    micromamba create -q -y -p "$home/otlp" -c conda-forge opentelemetry-proto=1.44 >/dev/null
}

# Programs to profile, and a server of debug files. The packages are only unpacked, so that no service starts.
install_real_programs() {
    local home postgres servers library
    home=$(dirname "$(scripts/jdks.sh cache)")
    [[ -x $home/python/bin/python ]] || micromamba create -q -y -p "$home/python" -c conda-forge python=3.12 >/dev/null
    [[ ! -d $home/servers ]] || return 0
    packages=(libdebuginfod1) && install_packages
    postgres=$(apt-cache depends postgresql | sed -n 's/.*Depends: \(postgresql-[0-9]*\)$/\1/p')
    servers=(nginx debuginfod "$postgres" "${postgres/-/-client-}")
    packages=()
    for library in $(apt-cache depends "${servers[@]}" | awk '$1 == "Depends:" && /: lib/ && !/llvm/ { print $2 }'); do
        need "$library" dpkg -s "$library"
    done
    ((${#packages[@]} == 0)) || install_packages
    echo "Unpacking ${servers[*]} into $home/servers"
    rm -rf "$home/servers.new" && mkdir -p "$home/servers.new"
    (cd "$home/servers.new" && apt-get download -qq "${servers[@]}" 2>/dev/null && for file in *.deb; do dpkg -x "$file" . && rm "$file"; done)
    mv "$home/servers.new" "$home/servers"
}

# Only its jars and scripts are used, so it needs no Python.
install_spark() {
    local home
    home=$(dirname "$(scripts/jdks.sh cache)")/spark
    [[ -d $home/pyspark/jars ]] && return
    echo "Installing Apache Spark into $home"
    micromamba create -q -y -p "$home" -c conda-forge --no-deps pyspark=4.1.2 >/dev/null
}

# ROWS may choose some of them.
install_matrix() {
    local rows
    read -ra rows <<<"${ROWS:-}"
    scripts/sysroot.sh install
    test/matrix/install.sh "${rows[@]}"
}

check_only=
if [[ ${1:-} == --check ]]; then
    check_only=yes
    shift
fi
for purpose; do list_packages "$purpose"; done
((${#packages[@]} == 0)) || install_packages
[[ -z $check_only ]] || exit 0
for purpose; do
    case $purpose in
    test | lint | bench) install_node_modules ;;
    jdks) install_jdks ;;
    readers)
        install_readers
        scripts/install_jmh.sh
        install_real_programs
        ;;
    dist) scripts/old_glibc.sh install ;;
    spark) install_spark ;;
    matrix) install_matrix ;;
    aarch64) scripts/sysroot.sh install ;;
    esac
done
