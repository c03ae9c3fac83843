#!/usr/bin/env bash
# Keeps conda-forge's glibc 2.17 in a folder of the cache, for make dist. cc in it compiles against that.
#   old_glibc.sh          prints the folder
#   old_glibc.sh install  fills it, unless it is there
set -euo pipefail

home=$(dirname "$("$(dirname "$0")/jdks.sh" cache)")/glibc-2.17
cpu=$(uname -m)
root=$home/$cpu-conda-linux-gnu/sysroot

install() {
    echo "Installing glibc 2.17's headers and libraries into $home"
    rm -rf "$home"
    micromamba create -q -y -p "$home" -c conda-forge --no-deps "sysroot_linux-${cpu/x86_64/64}=2.17" >/dev/null
    # The kernel's headers, its list of calls and the headers of other libraries stay the machine's own.
    cp "$(cc -M -include sys/syscall.h -x c /dev/null | grep -om 1 '/[^ ]*/bits/syscall.h')" "$root/usr/include/bits/"
    printf '#!/bin/sh\nexec cc --sysroot="%s" -B"%s/usr/lib64" -idirafter /usr/include -idirafter /usr/include/%s-linux-gnu "$@"\n' \
        "$root" "$root" "$cpu" >"$home/cc"
    chmod +x "$home/cc"
}

case ${1:-} in
'') echo "$home" ;;
install) [[ -x $home/cc ]] || install ;;
*) echo "Unknown command: $1" >&2 && exit 2 ;;
esac
