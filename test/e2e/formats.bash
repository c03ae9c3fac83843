# Shared by the tests of the formats and of the converter.
# shellcheck disable=SC2034 # the variables are for the tests

CONVERT=$ROOT/build/bin/sonde-convert
PROGRAMS=$ROOT/build/test/formats

# example OPTIONS KIND: see test/formats/write_example.c, and test/unit/every_event.h for the totals.
example() {
    "$PROGRAMS/write_example" "$@"
}

# expect_line FILE TEXT: one of its lines is exactly that.
expect_line() {
    grep -qaxF -- "$2" "$1" || fail "no line is '$2' in:"$'\n'"$(head -c 3000 "$1")"
}

expect_equal() {
    [[ $1 == "$2" ]] || fail "got '$1', not '$2'"
}
