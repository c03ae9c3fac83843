#!/usr/bin/env bats
# What the build promises: exports, dependencies, layers, and no installing unasked.

load common
load control

@test "the library exports exactly the listed names" {
    listed=$(sed -n 's/^ *\([A-Za-z_][A-Za-z0-9_]*\);$/\1/p' "$ROOT/src/agent/exports.map" | sort)
    expect_match "$listed" Agent_OnAttach
    expect_equal "$(nm -D --defined-only "$AGENT" | awk '{ print $NF }' | sort)" "$listed"
}

@test "the library needs only the C library and the loader" {
    needed=$(readelf -d "$AGENT" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p')
    expect_match "$needed" 'libc\.so'
    # Before glibc 2.34, the C library came in several files.
    expect_equal "$(grep -vE '^(lib(c|dl|pthread|rt)\.so|ld-linux)' <<<"$needed")" ""
}

@test "the links lead to the product" {
    [[ $ROOT/build/lib/libasyncProfiler.so -ef $AGENT ]]
    [[ $ROOT/build/libasyncProfiler.so -ef $AGENT ]]
    [[ $ROOT/build/bin/asprof -ef $ROOT/build/bin/sonde ]]
    [[ $ROOT/build/bin/jfrconv -ef $ROOT/build/bin/sonde-convert ]]
}

@test "includes point one way" {
    declare -A below=(
        [base]='' [sigsafe]=''
        [native]='base sigsafe'
        [jvm]='base sigsafe native'
        [perf]='base'
        [source]='base perf sigsafe native jvm'
        [profile]='base' [options]='base perf'
        [format]='base profile'
        [resolve]='base perf sigsafe native jvm source profile'
        [outside]='base perf sigsafe native jvm source profile resolve'
        [agent]='include base perf sigsafe native jvm source profile format options resolve'
        [cli]='base perf sigsafe native jvm source profile format options resolve outside'
    )
    cd "$ROOT/src"
    count=0
    while IFS=: read -r file included; do
        layer=${file%%/*} included=${included#*\"}
        [[ -v below[$layer] ]] || fail "the layer $layer has no rule"
        [[ " $layer ${below[$layer]} " == *" ${included%%/*} "* && $included != *..* ]] ||
            fail "$file may not include ${included%\"*}"
        count=$((count + 1))
    done < <(grep -rE --include='*.[ch]' '^\s*#\s*include\s*"' -- *)
    ((count > 100))
    run -1 grep -rE '#\s*include\s*"(sigsafe|native|jvm|source|agent|cli)/' "$ROOT/converter"
}

@test "plain make runs no installer, also when a tool is missing" {
    cp -r "$ROOT"/{LICENSE,Makefile,converter,include,java,packaging,scripts,src,test} .
    mkdir spies
    for installer in apt-get apt sudo npm npx pip micromamba curl wget; do
        printf '#!/bin/sh\necho %s >>"%s/installed"\n' "$installer" "$PWD" >"spies/$installer"
    done
    unset MAKEFLAGS MAKELEVEL
    # A compiler that answers questions but compiles nothing keeps this quick.
    # shellcheck disable=SC2016 # for the script
    printf '#!/bin/sh\ncase " $*" in *" -o "*) while [ "$1" != -o ]; do shift; done; : >"$2" ;; *) exec cc "$@" ;; esac\n' >spies/idle-cc
    chmod +x spies/*
    PATH=$PWD/spies:$PATH run -0 make CC=idle-cc
    expect_match "$output" 'LD build/bin/sonde'

    PATH=$PWD/spies:$PATH run -2 make CC=absent-cc
    expect_match "$output" 'Missing: gcc'
    [[ ! -e installed ]]
}
