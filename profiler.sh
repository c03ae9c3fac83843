#!/bin/sh
# Runs sonde from any folder, also through a link to this file.
root=$(dirname -- "$(readlink -f -- "$0")")
# A checkout has the first, and an unpacked release the second.
for program in "$root/build/bin/sonde" "$root/bin/sonde"; do
    [ -x "$program" ] && exec "$program" "$@"
done
echo "sonde is not built yet: run make in $root" >&2
exit 1
