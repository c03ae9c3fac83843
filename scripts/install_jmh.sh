#!/usr/bin/env bash
# Unpacks Debian unstable's JMH into the cache, unless it is there. Its jars are then in jmh/usr/share/java.
set -euo pipefail

scripts=$(dirname "$0")
home=$(dirname "$("$scripts/jdks.sh" cache)")/jmh

[[ -d $home ]] && exit
echo "Installing JMH into $home"
"$scripts/debian.sh" sid "$(dpkg --print-architecture)" "$home.new" libjmh-java libjoptsimple-java libcommons-math3-java
mv "$home.new" "$home"
