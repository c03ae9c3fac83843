#!/usr/bin/env bash
# Measures a JVM's memory while its profile is rotated, and its classes and threads churn.
#   rotations COUNT [EXTENSION]
# After each tenth it prints the rotations so far, the resident KB, the mappings and the descriptors. Each is the
# least of several readings, since a rotation needs more while it writes.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
count=$1 extension=${2:-jfr}
jdk=$("$root/scripts/jdks.sh" "${BENCH_JDK:-any}")

cd "$(mktemp -d)"
# A fixed heap and no compiler leave the profiler as the only thing that could grow.
"$jdk/bin/java" -Xms32m -Xmx32m -XX:+AlwaysPreTouch -XX:+UseSerialGC -Xint -XX:-UsePerfData -cp "$root/build/test/classes" \
    "-agentpath:$root/build/lib/libsonde.so=start,all,interval=1ms,wall=5ms,alloc=16k,loop=0.01,file=%n.$extension" \
    Churn 86400000 >target.out 2>&1 3>&- &
pid=$!
trap 'kill -KILL $pid; wait $pid 2>/dev/null || true; rm -rf "$PWD"' EXIT

least() {
    for _ in {1..12}; do "$@" && sleep 0.007; done | sort -n | sed -n 1p
}

resident() { awk '$1 == "VmRSS:" { print $2 }' "/proc/$pid/status"; }
mappings() { wc -l <"/proc/$pid/maps"; }
# The wall clock has one more for each thread that is busy just then, up to a limit.
descriptors() { find "/proc/$pid/fd" -mindepth 1 ! -lname '*/syscall' 2>/dev/null | wc -l; }

for ((done = count / 10; done <= count; done += count / 10)); do
    until [[ -e $done.$extension ]]; do
        kill -0 "$pid" || { cat target.out >&2 && exit 1; }
        sleep 0.05
    done
    echo "$done $(least resident) $(least mappings) $(least descriptors || true)"
    seq -f "%.0f.$extension" $((done - count / 10)) $((done - 1)) | xargs rm -f
done
