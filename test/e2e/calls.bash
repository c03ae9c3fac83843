# For the tests of traced methods and spans. They read the summary in out.txt.

load ../java

# percentile_row NAME: the counts, and then the five durations in nanoseconds.
percentile_row() {
    awk -v name="$1" 'BEGIN { unit["ns"] = 1; unit["us"] = 1e3; unit["ms"] = 1e6; unit["s"] = 1e9 }
        NF >= 14 && $5 in unit && substr($0, 77) == name {
            printf "%s %s %s", $1, $2, $3
            for (i = 4; i < 14; i += 2) printf " %.0f", $i * unit[$(i + 1)]
            print ""
        }' out.txt
}

# expect_calls NAME CALLS THREW UNFINISHED
expect_calls() {
    [[ $(percentile_row "$1") == "$2 $3 $4 "* ]] || fail "$1 should have $2 calls, $3 that threw and $4 unfinished:"$'\n'"$(head -n 40 out.txt)"
}

# expect_left_out FILE REGEX: what came just before or after the chosen calls. A tick of the wall clock that is kept
# waiting also stands for the periods that it missed, and those can lie across a call's edge.
expect_left_out() {
    expect_no_stack "$@" || estimate_missed
}

# average_part PART: its milliseconds in the first average of slow calls. With "" it is the whole, and with "sum" that
# of the parts.
average_part() {
    grep -m 1 -A 1 '^On average:' out.txt | tail -n 1 | sed -E 's/ [=+] /\n/g' | awk -v part="$1" '
        { value = $1 * ($2 == "s" ? 1000 : $2 == "ms" ? 1 : 0.001); name = $0; sub(/^ *[^ ]+ [^ ]+ ?/, "", name) }
        name == part || (part == "sum" && name != "") { sum += value }
        END { print sum + 0 }'
}

# first_place: where the slow calls spend the most beyond the usual ones.
first_place() {
    grep -m 1 -A 1 '^Where they spend' out.txt | tail -n 1
}
