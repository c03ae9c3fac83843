# Completion for sonde and sonde-convert. The words come from the program's own --help.

_sonde() {
    local program=$1 word=$2 previous=$3 words
    case $previous in
    -f | --file | --libpath) return ;;
    -e | --event) words='cpu wall alloc lock nativemem nativelock rss ctimer itimer' ;;
    -o | --output)
        words=$("$program" --help | awk '/^Formats/ { listing = 1; next } !NF { listing = 0 } listing { sub(/\[?=.*/, ""); print $1 }')
        ;;
    *)
        if [[ $word == -* ]]; then
            words=$("$program" --help | awk '/^  -/ { for (i = 1; $i ~ /^-/; i++) print $i }' | tr -d ,)
        elif [[ $program != *convert ]]; then
            words="$("$program" --help | awk '/^Actions/ { listing = 1; next } !NF { listing = 0 } listing { print $1 }') jps $(pgrep -x java)"
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _sonde sonde sonde-convert profiler.sh
