# shellcheck shell=bash
# Finds the videos of a run, names their outputs, and picks those that are left to do.
# shellcheck disable=SC2034,SC2154 # the parts share their variables

VIDEO_EXTENSIONS='3g2|3gp|asf|avi|divx|dv|f4v|flv|gif|h26[45]|hevc|ivf|m2ts|m[24]v|mjpe?g|mkv|mov|mp4|mpe?g|mts|mxf|nut'
VIDEO_EXTENSIONS+='|ogv|qt|rm|rmvb|ts|vob|webm|wmv|y4m'

declare -A stamps=()

read_list() {
    local copy=$scratch/list line number=0 quoted='^"([^"]*)"$'
    cat -- "$list" >"$copy" 2>"$scratch/error" || stop 1 "$list: $(sed 's/.*: //' "$scratch/error")"
    if [[ $(od -An -N2 -tx1 "$copy") =~ ff\ fe|fe\ ff ]]; then
        iconv -f UTF-16 -t UTF-8 "$copy" >"$copy.utf8" 2>/dev/null || stop 1 "$list: damaged UTF-16"
        copy+=.utf8
    fi
    ! grep -qaP '\x00' "$copy" || stop 1 "$list: not text in UTF-8, or in UTF-16 with a byte order mark"
    while IFS=$' \t' read -r line || [[ -n $line ]]; do
        number=$((number + 1))
        [[ $line != '#'* ]] || continue
        [[ $line != *$'\t'* ]] || stop 1 "$list: line $number: several columns, where one path is expected"
        [[ ! $line =~ $quoted ]] || line=${BASH_REMATCH[1]}
        [[ -z $line ]] || operands+=("$line")
    done < <(sed '1s/^\xef\xbb\xbf//; s/\r$//; s/\r/\n/g' "$copy")
    ((${#operands[@]})) || stop 1 "$list: the list names no videos"
}

# add_video PATH SUBFOLDERS
add_video() {
    local path file stem folder rest=$output target=''
    absolute path "$1"
    file=${path##*/} folder=${path%/*}
    stem=${file%.*}
    [[ $stem == *[!.]* ]] || stem=$file
    [[ ${rest//%%/} == *%* ]] || rest=${rest%/}/${2//%/%%}%s
    while [[ $rest == *%* ]]; do
        target+=${rest%%%*} rest=${rest#*%}
        case $rest in
        s*) target+=$stem ;;
        f*) target+=$file ;;
        p*)
            [[ $folder != */ && $folder != */. && $folder != */.. ]] || folder=$(realpath -m -- "$folder")
            target+=${folder##*/}
            ;;
        *) target+=% ;;
        esac
        rest=${rest:1}
    done
    target+=$rest
    while [[ $target == ?*/ ]]; do target=${target%/}; done
    target+=$suffix
    if [[ -n ${owner[$target]:-} ]]; then
        [[ $1 == "${owner[$target]}" || $1 -ef ${owner[$target]} ]] ||
            stop 2 "${owner[$target]} and $1 would both become $target; put %p or %f in -o"
    else
        owner[$target]=$1 videos+=("$1") targets+=("$target")
    fi
}

add_folder() {
    local path name
    absolute path "$1/"
    find -L "$path" -mindepth 1 -name '.*' -prune -o ! -type d -regextype posix-extended \
        -iregex ".*\.($VIDEO_EXTENSIONS)" -printf '%P\0' 2>"$scratch/error" | sort -zV >"$scratch/found" ||
        stop 1 "$1: $(head -n 1 "$scratch/error")"
    [[ -s $scratch/found ]] || stop 1 "$1: the folder holds no videos"
    while IFS= read -rd '' name; do
        add_video "${1%/}/$name" "${name%"${name##*/}"}"
    done <"$scratch/found"
}

# Every shard looks at all the names, since the videos of a clash may be in two shards.
gather_videos() {
    local -A owner=()
    local operand target above
    for operand in "${operands[@]}"; do
        [[ $operand != - && -n $operand ]] || stop 2 "'$operand': a video must be a file"
        if [[ -d $operand ]]; then add_folder "$operand"; else add_video "$operand" ''; fi
    done
    for target in "${targets[@]}"; do
        above=$target
        while [[ $above == ?*/* ]]; do
            above=${above%/*}
            [[ -z ${owner[$above]:-} ]] ||
                stop 2 "the flow of ${owner[$target]} would lie within that of ${owner[$above]}; put %f in -o"
        done
    done
}

# Fills $pending with the numbers of this shard's unfinished videos, and $stamps by their paths.
find_pending() {
    local count=${#videos[@]} i name stamp older=''
    local first=$(((shard * count + shards - 1) / shards)) end=$((((shard + 1) * count + shards - 1) / shards))
    while IFS= read -rd '' name && read -rd '' stamp; do
        stamps[$name]=$stamp
    done < <(printf '%s\0' "${videos[@]:first:end-first}" | xargs -0 stat -L --printf '%n\0%s %.9Y\0' -- 2>/dev/null)
    for ((i = first; i < end; i++)); do
        locate "${videos[i]}" "${targets[i]}"
        if ! is_finished "${stamps[${videos[i]}]:-none}"; then
            pending+=("$i")
        elif [[ $recorded_version != "$version" ]]; then
            older="${targets[i]} is from version $recorded_version"
        fi
    done
    [[ -z $older || -n $quiet ]] || say "warning: flow of another version is kept; delete it to redo it ($older)"
    skipped=$((end - first - ${#pending[@]}))
}

print_plan() {
    local i status=0
    printf 'item\tinput\tframe\tpartner\tpartner_frame\toutput\n'
    for i in "${pending[@]}"; do
        if [[ ! -e ${videos[i]} ]]; then
            say "${videos[i]}: No such file or directory"
            status=1
            continue
        fi
        path_cell video "${videos[i]}" && path_cell target "${targets[i]}"
        printf '%d\t%s\t\t\t\t%s\n' "$i" "$video" "$target"
    done
    return "$status"
}
