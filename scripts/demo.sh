#!/usr/bin/env bash
# Starts the example, profiles it as a user would, and names the page.
set -euo pipefail
cd "$(dirname "$0")/.."

jdk=$(scripts/jdks.sh any)
mkdir -p build/demo
"$jdk/bin/javac" -d build/demo scripts/Demo.java
"$jdk/bin/java" -cp build/demo Demo build/demo >build/demo/output.log 2>&1 &
pid=$!
trap 'kill "$pid"' EXIT

echo "./profiler.sh -d 5 -e cpu -f build/demo.html $pid"
./profiler.sh -d 5 -e cpu -f build/demo.html "$pid"
echo "Open $PWD/build/demo.html in a browser"
