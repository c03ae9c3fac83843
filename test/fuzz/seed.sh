#!/usr/bin/env bash
# Makes each target's first inputs, in FOLDER/NAME.
#   seed.sh FOLDER
set -euo pipefail
unit=$(realpath "$(dirname "$0")/../unit")
mkdir -p "$1"/{elf,cfi,demangle}
cd "$1"

small=(-shared -fPIC -nostdlib "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=4096")
cc -O1 -DCOLOUR=red "${small[@]}" -o elf/plain "$unit/fixtures/plugin.c"
cc -O1 -DCOLOUR=red "${small[@]}" -mstackrealign -mincoming-stack-boundary=3 -fexceptions -Wl,--hash-style=sysv \
    -o elf/realigned "$unit/fixtures/plugin.c"
cc -DTAKE_ADDRESS "${small[@]}" -Wl,-z,ibtplt -o elf/stubs "$unit/fixtures/stubs.S"
clang --target=aarch64-linux-gnu -fuse-ld=lld "${small[@]}" -o elf/arm "$unit/fixtures/stubs.S"
xz -c --check=none elf/plain >mini
printf 'common\0abcdefgh' >altlink
objcopy -S --add-gnu-debuglink=elf/plain --add-section .gnu_debugdata=mini --add-section .gnu_debugaltlink=altlink \
    elf/plain elf/stripped

for name in plain realigned; do
    objcopy -O binary -j .eh_frame_hdr -j .eh_frame "elf/$name" "cfi/$name"
done

count=0
grep -oE '"_(R|ZN)[^"]+"' "$unit/demangle_test.c" | tr -d '"' | while read -r symbol; do
    count=$((count + 1))
    printf %s "$symbol" >"demangle/$count"
done
