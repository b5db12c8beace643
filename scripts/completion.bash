# shellcheck shell=bash
# Bash completion for cv-tools. It asks the tool's -h, so it always fits the installed version.

# _cv_tools_values OPTION HELP: prints the words that OPTION takes; fails where it takes a path or nothing.
_cv_tools_values() {
    local pattern="^  (-.,|   ) (--[a-z0-9-]+) ([A-Z][^ ]*) +(.*)" line
    local choices='\(([a-z0-9-]+(, [a-z0-9-]+)+)(;[^()]*)?\)$'
    while IFS= read -r line; do
        [[ $line =~ $pattern && ($1, == "${BASH_REMATCH[1]}" || $1 == "${BASH_REMATCH[2]}") ]] || continue
        case ${BASH_REMATCH[2]}=${BASH_REMATCH[3]} in
        *=PATH | *=FILE | *=MASK | *=CALIB | *=POINTS | *=LEFT) return 1 ;;
        --format=*) sed -n 's/^Formats: //p' <<<"$2" ;;
        --preset=*) sed -n '/^Presets:/,/^$/s/^  \([^ ]*\).*/\1/p' <<<"$2" ;;
        --device=*) echo auto cpu cuda ;;
        --tool=*) echo cv-farneback cv-hsflow ;;
        *)
            if [[ $line =~ $choices ]]; then
                echo "${BASH_REMATCH[1]}"
            elif [[ $line =~ [0-9],\ or\ ([a-z]+)[\;\)] ]]; then
                echo "${BASH_REMATCH[1]}"
            fi
            ;;
        esac
        return 0
    done <<<"$2"
    return 1
}

# _cv_tools_help COMMAND, as it was typed: prints its help with each entry on one line.
_cv_tools_help() {
    local program tool
    # xargs takes off quotes and backslashes, and expands nothing.
    program=$(xargs printf %s <<<"$1" 2>/dev/null)
    program=${program/#\~\//$HOME/}
    {
        "$program" -h
        # extract-flow passes on the flow tool's options, which come second so that its own prevail.
        if [[ $program == *extract-flow ]]; then
            [[ ${COMP_WORDS[*]} == *cv-hsflow* ]] && tool=cv-hsflow || tool=cv-farneback
            "${program%extract-flow}$tool" -h | grep -vE '^Formats:|^  -b,'
        fi
    } 2>/dev/null | sed -z 's/\n \{12,\}/ /g'
}

_cv_tools() {
    local word=$2 option=$3 help words earlier
    COMPREPLY=()
    for earlier in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $earlier != -- ]] || return 0
    done
    # Bash splits --name=value into three words.
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word != = ]] || word=

    help=$(_cv_tools_help "$1")
    if words=$(_cv_tools_values "$option" "$help"); then
        compopt +o default 2>/dev/null
    elif [[ $word == -* ]]; then
        words=$(sed -En 's/^  (-.,|   ) (--[^ ]+).*/\2/; T; s/--\[no-\](.*)/--\1 --no-\1/; p' <<<"$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "${words//,/}" -- "$word")
}

# The build fills in the names from tools/list.tsv.
complete -o default -F _cv_tools @COMMANDS@
