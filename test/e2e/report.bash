# Shared by the tests of the report, the findings and comparisons.

load ../native
load ../formats

# query FILE EXPRESSION: checks the JSON against the schema, and prints an expression of its top-level members.
query() {
    node "$ROOT/test/formats/query_report.js" "$@"
}

# rules_in FILE: of its findings, but for those that any short run may have.
rules_in() {
    query "$1" 'findings.map(({ rule }) => rule).filter((rule) => !["warm-up", "thin"].includes(rule)).sort().join(" ")'
}

# expect_finding FILE RULE REGEX: for its statement and its evidence.
expect_finding() {
    query "$1" "findings.filter(({ rule }) => rule === '$2').map((each) => each.statement + '. ' + each.evidence).join()" >finding
    expect_text finding "$3" || fail "$(query "$1" 'JSON.stringify(findings)')"
}

expect_report_size() {
    expect_between 1 "$(wc -l <"$1")" 60 "the number of lines"
    expect_between 1 "$(LC_ALL=C.UTF-8 wc -L <"$1")" 120 "the width"
}
