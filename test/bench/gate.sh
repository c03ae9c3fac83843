#!/usr/bin/env bash
# Counts how often --fail-above 20% fails for the same code, and for code in which a tenth has doubled.
#   gate.sh [TRIALS] [ROUNDS OF WORK] [INTERVAL]
set -euo pipefail
cd "$(dirname "$0")/../.."

trials=${1:-100} rounds=${2:-600} interval=${3:-1ms}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# record NAME PARSES
record() {
    ./profiler.sh -L none -i "$interval" -f "$work/$1.jfr" -- "${JAVA_HOME:+$JAVA_HOME/bin/}java" -cp build/test/classes Stages "$rounds" "$2"
}

fails() {
    local status=0
    build/bin/sonde-convert --diff "$work/$1.jfr" "$work/$2.jfr" --fail-above 20% >"$work/report" || status=$?
    ((status == 0 || status == 3)) || exit "$status"
    ((status == 3))
}

alarms=0 caught=0
record before 1
for ((trial = 0; trial < trials; trial++)); do
    record same 1
    record doubled 2
    ! fails before same || alarms=$((alarms + 1))
    ! fails before doubled || caught=$((caught + 1))
    mv "$work/same.jfr" "$work/before.jfr"
done
echo "In $trials trials of $(build/bin/sonde-convert -o report "$work/before.jfr" | grep -om 1 '[0-9]* samples'), the same code failed $alarms times, and the doubling $caught times"
