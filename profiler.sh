#!/bin/sh
# Runs sonde from any folder, also through a link to this file.
root=$(dirname -- "$(readlink -f -- "$0")")
if [ ! -x "$root/build/bin/sonde" ]; then
    echo "sonde is not built yet: run make in $root" >&2
    exit 1
fi
exec "$root/build/bin/sonde" "$@"
