# Turns a program's --help into its manual page. Set name and version.

function plain(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return "\\&" text
}

BEGIN {
    print ".TH " toupper(name) " 1 \"\" \"sonde " version "\""
    print ".SH NAME\n" name " \\- " (name == "sonde" ? "sample JVMs and native programs" : "convert, merge and compare profiles")
    print ".SH SYNOPSIS"
}

/^Usage: |^       sonde/ {
    sub(/^(Usage:)? +/, "")
    print plain($0) "\n.br"
    next
}

!NF { next }

!described {
    described = 1
    print ".SH DESCRIPTION"
}

/^[A-Z].*:$/ {
    print ".SS " plain(substr($0, 1, length($0) - 1))
    next
}

# An option's spelling is its first word, further flags, and the name of its value.
match($0, /^  [^ ]+(,? -[^ ]+)*( \[?[A-Z][]A-Z=\/[]*( |$))?/) && !/^  -[^ ]+  -/ {
    help = substr($0, RLENGTH + 1)
    sub(/^ +/, "", help)
    print ".TP\n\\fB" plain(substr($0, 3, RLENGTH - 2)) "\\fR\n" plain(help)
    next
}

{ print ".PP\n" plain($0) }

END { print ".SH SEE ALSO\nThe manual is in share/doc/sonde/docs, under the same prefix." }
