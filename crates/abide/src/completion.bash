# Bash passes the word as it was typed, with its backslashes, and quotes only those completions that it is told are files.
_abide_complete() {
    local word candidate
    IFS= read word <<< "$2"
    _clap_complete_abide "$1" "$word" "$3"
    for candidate in "${COMPREPLY[@]}"; do
        # A plain word is left alone, since bash would add a slash to a thread that is named like a directory.
        if [[ $candidate == *[^[:alnum:]/._=-]* ]]; then
            compopt -o filenames 2> /dev/null
            break
        fi
    done
}
complete -o nospace -o bashdefault -F _abide_complete abide
# Bash before 4.4 has no such option.
compopt -o nosort abide 2> /dev/null || true
