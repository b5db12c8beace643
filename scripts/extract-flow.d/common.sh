# shellcheck shell=bash
# What extract-flow and its jobs share: messages, paths, and the records of finished videos.
#
# Beside an output NAME, .extract-flow/NAME/ holds a lock, the work in progress, and a record: the
# video, its size and time, the parameters, and then a line for each file that was made.
# shellcheck disable=SC2034,SC2154 # the parts share their variables

set -euo pipefail
export LC_ALL=C # names are bytes, and sort alike on every host

# escape VARIABLE TEXT: keeps the text to one cell of one line, as the tools' tables do.
escape() {
    local text=${2//\\/\\\\}
    text=${text//$'\t'/\\t} && text=${text//$'\n'/\\n}
    printf -v "$1" %s "${text//$'\r'/\\r}"
}

# path_cell VARIABLE PATH: likewise, and so that a spreadsheet takes it for no formula.
path_cell() {
    if [[ $2 == [-+=@]* ]]; then escape "$1" "./$2"; else escape "$1" "$2"; fi
}

say() {
    local message
    escape message "$*"
    printf 'extract-flow: %s\n' "$message" >&2
}

# stop STATUS MESSAGE
stop() {
    say "${@:2}"
    exit "$1"
}

# absolute VARIABLE PATH: no program takes the result for an option or a URL.
absolute() {
    if [[ $2 == /* ]]; then printf -v "$1" %s "$2"; else printf -v "$1" %s "$PWD/$2"; fi
}

# locate VIDEO TARGET
locate() {
    absolute video "$1"
    absolute target "$2"
    state=${target%/*}/.extract-flow/${target##*/}
}

# A sorted line for each file of a folder, or the one line of an archive.
inventory() {
    find "$1" -printf '%y %s %P\n' | sed '/^d [0-9]* $/d' | sort
}

# Sets $recorded_*, and fails if the output is not there or came from a different video that still is.
read_record() {
    recorded_video=''
    [[ -e $target && -f $state/record ]] || return 1
    { IFS= read -r recorded_video && read -r recorded_stamp && IFS= read -r recorded_parameters; } <"$state/record"
    printf -v recorded_video %b "$recorded_video"
    [[ $video -ef $recorded_video || ! -e $recorded_video ]] || cmp -s "$video" "$recorded_video"
}

# is_finished STAMP. Sizes count too, since a power cut can leave a file empty. The version does not, so that
# an upgrade costs no stored flow.
is_finished() {
    local tool_then options_then tool_now options_now
    read_record || return 1
    read -r tool_then _ recorded_version options_then <<<"$recorded_parameters"
    read -r tool_now _ version options_now <<<"$parameters"
    [[ $recorded_stamp == "$1" && "$tool_then $options_then" == "$tool_now $options_now" ]] || return 1
    [[ -z $(comm -13 <(inventory "$target") <(tail -n +4 "$state/record")) ]]
}
