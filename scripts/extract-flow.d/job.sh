# shellcheck shell=bash
# usage: bash job.sh SETTINGS SLOT 'VIDEO TARGET NUMBER STAMP', where the four are quoted for the shell
# Makes the flow of one video, and adds how that went to the run's outcomes.
# shellcheck disable=SC2034,SC2154 # the parts share their variables

# shellcheck source=scripts/extract-flow.d/common.sh
source "${0%/*}/common.sh"
# shellcheck source=/dev/null
source "$1"

fail() {
    say "$name: $*"
    echo "$number failed" >>"$scratch/outcomes"
    exit 1
}

must() {
    local said
    said=$("$@" 2>&1) || fail "${said%%$'\n'*}"
}

# An outdated result goes first, so that it cannot pass for the new one should this run fail.
remove_outdated() {
    [[ -e $target || -L $target ]] || return 0
    read_record || [[ -z $recorded_video ]] || fail "$output is the flow of another video, $recorded_video"
    inventory "$target" >"$log.held" 2>/dev/null || fail "$output cannot be read"
    local foreign
    # A file of ours may have been emptied.
    foreign=$(comm -23 "$log.held" <(tail -n +4 "$state/record" 2>/dev/null | sed 'p; s/^f [0-9]*/f 0/' | sort) |
        sed -n '1s/^. [0-9]* /\//p')
    [[ -z $foreign ]] || fail "$output${foreign%/} is in the way, and extract-flow did not make it"
    must mv -T "$target" "$state/work/outdated"
    must rm -rf "$state/record" "$state/work/outdated"
}

# Prints the first error in ffmpeg's log, as ffmpeg exits 0 after some. While it opens a file it also
# tries the sound, so only the container's errors count until then. Sound pictures draw a few too.
first_error() {
    awk -v container="[$1 @" -v status="$2" '
        /^\[info\] Stream mapping:/ { decoding = 1 }
        /^\[error\] .*: Broken pipe$/ { exit }
        /^\[image2pipe @|mmco: unref short|number of reference frames|unable to decode APP/ { next }
        /^(\[[^]]* @ [^]]*\] )*\[(error|fatal)\] ./ && (decoding || status || index($0, container) == 1) {
            sub(/^(\[[^]]*\] )*(file:.*: )?/, "")
            print
            exit
        }' "$log.ffmpeg"
}

# is_cut_short CONTAINER: for those whose early end ffmpeg takes for the true one.
is_cut_short() {
    local size=${stamp% *} at declared
    case $1 in
    avi) # the length of all but 8 bytes; a writer that could not go back has left it at its largest
        declared=$(od -An -j4 -N4 -tu4 --endian=little "$video")
        ((declared != 0xffffffff && declared + 8 > size))
        ;;
    asf) # the length, in the file properties object
        at=$(head -c 65536 "$video" | grep -aboP '\xa1\xdc\xab\x8c\x47\xa9' | sed -n '1s/:.*//p')
        [[ -n $at ]] && (($(od -An -j$((at + 40)) -N8 -td8 --endian=little "$video") > size))
        ;;
    mpegts) ((size % 188 && size % 192 && size % 204)) ;; # the sizes that a packet can have
    gif) [[ $(tail -c 64 "$video" | tr -d '\0' | tail -c 1) != ';' ]] ;;
    ogg) # the last page's end-of-stream flag
        [[ $(tail -c 65536 "$video" | grep -aoP 'OggS\x00\K[\x00-\x07]' | tr '\0-\7' 0-7 | tail -n 1) != [4-7] ]]
        ;;
    flv | mxf) # the duration, give or take a second and the longest frame
        ffprobe -v quiet -show_entries packet=pts_time:format=duration -of csv "file:$video" |
            awk -F, '/^packet/ && $2 + 0 > end { if ($2 - end > gap) gap = $2 - end; end = $2 + 0 }
                     /^format/ { declared = $2 + 0 }
                     END { exit declared <= end + gap + 1 }'
        ;;
    *) false ;;
    esac
}

# Writes the flow into the working folder. Frames go as PGM, which unlike Y4M minds no timestamps.
compute() {
    local container cause line statuses=(0 0)
    local -a run=("$tool" "${tool_options[@]}" -d "$device" -j "$threads" ${quiet:+-q} -)
    if cmp -s -n 10 "$video" - <<<'YUV4MPEG2 '; then # ffmpeg would drop a cut frame without a word
        { "${run[@]}" <"$video" &>"$log.tool"; } 2>/dev/null || statuses[1]=$?
    else
        {
            AV_LOG_FORCE_NOCOLOR=1 ffmpeg -nostdin -nostats -v repeat+level+info -xerror -threads "$threads" \
                -filter_threads 1 -protocol_whitelist file -i "file:$video" -map 0:V:0 "$sync_option" passthrough \
                -vf 'format=gray|gray16be' -threads 1 -c:v pgm -f image2pipe - 2>"$log.ffmpeg" |
                "${run[@]}" &>"$log.tool"
        } 2>/dev/null || statuses=("${PIPESTATUS[@]}")
        container=$(sed -n 's/^\[info\] Input #0, \([^ ]*\), from .*/\1/p' "$log.ffmpeg")
        [[ $container != tty ]] || fail "text, not a video; a list of videos needs -l"
        cause=$(first_error "$container" "${statuses[0]}")
        [[ $cause != 'Stream map'* ]] || fail "no video stream"
        [[ -z $cause ]] || fail "ffmpeg: $cause"
        ((statuses[0] == 0 || statuses[1] != 0)) || fail "ffmpeg ended with status ${statuses[0]}"
        ! is_cut_short "$container" || fail "the file is cut short"
    fi
    cause=$(grep -v -m 1 '^[^:]*: warning: ' "$log.tool" || true)
    ((statuses[1] <= 2)) || cause=''
    ((statuses[1] == 0)) || fail "${cause:-${tool##*/} ended with status ${statuses[1]}}"
    while IFS= read -r line; do say "$name: $line"; done <"$log.tool"
}

# publish NAME, of a folder in the work folder. One rename makes the result appear whole.
publish() {
    local result=$state/work/new/$1 path
    if [[ -n $suffix ]]; then
        TAR_OPTIONS='' must tar -cf "$state/work/archive" --format=gnu --sort=name --mtime=@0 --owner=0 --group=0 \
            --numeric-owner --mode=a-st,u=rwX,go=rX --no-unquote -C "$state/work/new" -- "$1"
        result=$state/work/archive
    fi
    escape path "$video"
    { printf '%s\n' "$path" "$stamp" "$parameters" && inventory "$result"; } 2>/dev/null >"$state/work/record" ||
        fail "cannot write in $state"
    must mv -T "$state/work/record" "$state/record"
    must mv -T "$result" "$target"
}

slot=$(($2 - 1)) log=$scratch/$2
eval "set -- $3"
name=$1 output=$2 number=$3 stamp=$4 threads=$(((threads + jobs - 1 - slot) / jobs))
((threads > 0)) || threads=1
((${#gpus[@]} == 0)) || export CUDA_VISIBLE_DEVICES=${gpus[slot % ${#gpus[@]}]}
locate "$name" "$output"
[[ -e $video ]] || fail "No such file or directory"
[[ -f $video && -r $video ]] || fail "not a readable file"
must mkdir -p "$state"
must touch "$state/lock"
exec 9>>"$state/lock"
flock 9 2>/dev/null || true # some cluster file systems have no locks
trap 'trap "" HUP INT TERM && cd / && rm -rf "$state/work"' EXIT
trap 'trap "" HUP INT TERM && exit 1' HUP INT TERM
if ! is_finished "$stamp"; then
    folder=${target##*/} && folder=${folder%"$suffix"}
    must rm -rf "$state/work"
    must mkdir -p "$state/work/new/$folder"
    remove_outdated
    cd "$state/work/new/$folder"
    compute
    publish "$folder"
fi
echo "$number done" >>"$scratch/outcomes"
[[ -z $verbose ]] || say "$name: $output, with -d $device -j $threads${gpus[*]:+ on GPU $CUDA_VISIBLE_DEVICES}"
