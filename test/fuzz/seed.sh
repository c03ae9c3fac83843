#!/usr/bin/env bash
# Makes each target's first inputs, in FOLDER/NAME. The program write_seeds lies beside FOLDER.
#   seed.sh FOLDER
set -euo pipefail
unit=$(realpath "$(dirname "$0")/../unit")
mkdir -p "$1"/{elf,cfi,demangle,options,wire,readers,counters,perf_map,maps,sources,patterns}
cp -r "$(dirname "$0")/findings/." "$1" # inputs that once failed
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

# quoted FOLDER REGEX FILES...: each string in those tests that matches.
quoted() {
    local count=0 text
    grep -ohE "\"$2\"" "${@:3}" | tr -d '"' | while read -r text; do
        count=$((count + 1))
        printf %s "$text" >"$1/$count"
    done
}
quoted demangle '_(R|ZN)[^"]+' "$unit/demangle_test.c"
quoted options '[a-z{][^" ]+' "$unit/options_test.c" "$unit/perf_events_test.c"
# shellcheck disable=SC2016 # the name of a nested class
printf 'trace=a.B$C.get*(I)V:5ms,event=a.*.<init>,nativemem=4k,live,nativelock,ttsp,jfrsync=+jdk.A,latency=5,file=a.jfr' >options/engines

../write_seeds | base64 -d | python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.decompress(sys.stdin.buffer.read()))' \
    >readers/packed
cp "$unit"/fixtures/profiles/* readers
iconv -t UTF-16 readers/thread_dumps.txt >readers/utf16
gzip -c readers/pprof >readers/pprof.gz
printf 'java 12/13 [001] 50.000100: 250000 cpu-clock:u: \n\t7f10 Ljava/io/File;::list+0x4 (/tmp/perf-12.map)\n\n' >readers/perf

printf '%24s\x20\0\0\0\1\0\0\0\x28\0\0\0\x14\0\0\0\x08\0\0\0B\0\0\0\x20\0\0\0sun.name\0\0\0\0text\0\0\0\0' '' >counters/one

printf '1000 10 JS:*f /a b.js:1:2\n0x1008\t0x80  py::g\r\nffffffffffffff00 ff last\n' >perf_map/three
printf '%s\n' '7f00-7f10 r-xp 00001000 fe:01 1234   /lib/a b.so (deleted)' '7f10-7f20 ---p 00000000 00:00 0 ' >maps/two
printf '%s\n' java/util/HashMap get '(I)V' 'java.util.*.get*' 'java.util.HashMap.get(J)V' HashMap.got 'a.B.<init>' >patterns/four

python3 - <<'END'
import zipfile
for name, method in ("stored", zipfile.ZIP_STORED), ("deflated", zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile("sources/" + name, "w", method) as jar:
        jar.writestr("README", "no source")
        with jar.open("main/p/App.java", "w", force_zip64=method == zipfile.ZIP_DEFLATED) as source:
            source.write(b"\xef\xbb\xbf" + b"one\ntwo\r\nthree\r" * 8)
END
