#!/usr/bin/env bash
# Checks every include against the tables in docs/architecture.md. Run it at the top of the tree.
set -euo pipefail

grep -rE --include='*.[ch]' '^\s*#\s*include\s*"' src converter include | awk -F'|' '
    function names_in(cell) {
        gsub(/\.\.\/|[`,]/, "", cell)
        return " " cell " "
    }
    function has(names, name) {
        return index(names, " " name " ") > 0
    }
    # The folders of a layer count as that layer, unless some have rows of their own.
    function folder_of(path, parts) {
        return split(path, parts, "/") > 2 && parts[1] in divided ? parts[1] "/" parts[2] : parts[1]
    }
    function layer_of(folder) {
        sub(/\/.*/, "", folder)
        return folder
    }
    function allows(from, to) {
        if (!(from in rule) || !(to in rule))
            return 0
        if (from == to || from == layer_of(to))
            return 1
        if (layer_of(from) != layer_of(to)) {
            from = layer_of(from)
            to = layer_of(to)
        }
        return rule[from] ~ /all above/ ? row[to] < row[from] && !has(rule[from], to) : has(rule[from], to)
    }

    NR == FNR {
        if (NF == 5 && split(names_in($2), words, " ") == 1 && $2 ~ /`/) {
            rule[words[1]] = names_in($4)
            row[words[1]] = NR
            if (words[1] ~ /\//)
                divided[layer_of(words[1])] = 1
        }
        next
    }
    {
        split($0, fields, /[:"]/)
        file = fields[1]
        if (fields[3] ~ /\.\./ || !allows(folder_of(file ~ /^src\// ? substr(file, 5) : file), folder_of(fields[3]))) {
            print file " may not include " fields[3] "; see docs/architecture.md"
            failed = 1
        }
    }
    END { exit failed }
' docs/architecture.md -
