#!/usr/bin/env bash
# Runs every linter. The arguments are the C compiler's flags; make lint supplies them.
set -euo pipefail
cd "$(dirname "$0")/.."

mapfile -t c_files < <(find src converter examples include test scripts -name '*.[ch]')
mapfile -t shell_files < <(find profiler.sh packaging scripts test .ci -name '*.sh' -o -name '*.bash' -o -name '*.bats' -o -name run)

scripts/layers.sh
clang-format --dry-run --Werror "${c_files[@]}"
shellcheck --external-sources --source-path=SCRIPTDIR "${shell_files[@]}"
npx eslint .
npx tsc -p .
# The analyzer's own budget for a function, 225000 nodes, takes several times as long.
tidy() {
    grep '\.c$' | xargs -P "$(nproc)" -I{} clang-tidy --quiet {} -- "$@" -Iinclude \
        -Xclang -analyzer-config -Xclang "max-nodes=${ANALYZER_NODES:-30000}" 2>&1 | { grep -v 'warnings\? generated' || true; }
}
printf '%s\n' "${c_files[@]}" | grep -v /aarch64/ | tidy "$@"
printf '%s\n' "${c_files[@]}" | grep /aarch64/ | tidy "$@" --target=aarch64-linux-gnu
echo "Lint passed"
