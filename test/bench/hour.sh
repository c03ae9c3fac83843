#!/usr/bin/env bash
# Measures the resident memory that every event and --loop add to Tomcat under load.
#   hour [MINUTES]
# It prints, for each minute, the least and the most KB above the size before the attach, and the growth of a twin that
# has no profiler.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
java=$("$root/scripts/jdks.sh" "${BENCH_JDK:-any}")/bin/java
classes=$(<"$root/build/test/tomcat/classpath")

cd "$(mktemp -d)"
started=()
trap 'kill -KILL "${started[@]}"; wait 2>/dev/null; rm -rf "$PWD"' EXIT

# A fixed heap, and no C2 with its large arenas, leave the profiler as the only thing that should grow. Sets PID.
start_server() {
    "$java" -Xms256m -Xmx256m -XX:+AlwaysPreTouch -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:+StartAttachListener \
        -cp "$classes" Store 2000000000 >"$1.out" 2>"$1.err" &
    PID=$!
    started+=("$PID")
    until grep -q '^ready' "$1.out"; do kill -0 "$PID" && sleep 0.2 || exit; done
    "$java" -XX:TieredStopAtLevel=1 -cp "$classes" Customers "$(cut -d ' ' -f 2 "$1.out")" 4 >/dev/null 2>&1 &
    started+=($!)
}

resident() { awk '$1 == "VmRSS:" { print $2 }' "/proc/$1/status"; }

start_server profiled && profiled=$PID
start_server twin && twin=$PID
sleep 45
before=$(resident "$profiled") twin_before=$(resident "$twin")
"$root/profiler.sh" --all --loop 1m -f "$PWD/%n{3}.jfr" "$profiled"
echo "minute, least KB, most KB, the twin's KB, the file's KB"
for ((minute = 1; minute <= ${1:-60}; minute++)); do
    for _ in {1..30}; do sleep 2 && resident "$profiled"; done | sort -n >sizes
    echo "$minute $(($(head -n 1 sizes) - before)) $(($(tail -n 1 sizes) - before)) $(($(resident "$twin") - twin_before))" \
        "$(du -k ./*.jfr | sort -n | tail -n 1 | cut -f 1)"
done
