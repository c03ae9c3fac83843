#!/usr/bin/env bash
# Keeps Debian's arm64 libraries and JDK in a folder of the cache, for the cross build and the emulator.
# The compiler for the cross build is cc in it.
#   sysroot.sh          prints the folder
#   sysroot.sh install  fills it, unless it is up to date
set -euo pipefail

root=$(dirname "$("$(dirname "$0")/jdks.sh" cache)")/aarch64
packages=(libc6 libgcc-s1 libstdc++6 zlib1g zlib1g-dev liblzma5 liblzma-dev libpcre2-dev libjansson-dev libcmocka0
    libcmocka-dev libunwind8 libunwind-dev libminizip-dev openjdk-17-jre-headless)

install() {
    echo "Unpacking Debian's arm64 packages into $root"
    rm -rf "$root"
    "$(dirname "$0")/debian.sh" own arm64 "$root" "${packages[@]}"
    cd "$root"
    cat >cc <<END
#!/bin/sh
exec aarch64-linux-gnu-gcc -B"$root/usr/lib/aarch64-linux-gnu/" -isystem "$root/usr/include/aarch64-linux-gnu" "\$@"
END
    chmod +x cc
    echo "${packages[*]}" >packages
}

case ${1:-} in
'') echo "$root" ;;
install) [[ $(cat "$root/packages" 2>/dev/null) == "${packages[*]}" ]] || install ;;
*) echo "Unknown command: $1" >&2 && exit 2 ;;
esac
