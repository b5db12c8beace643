# shellcheck shell=bash
# The command line of extract-flow, and the options that it makes of that for the flow tool.
# shellcheck disable=SC2034,SC2154 # the parts share their variables

print_help() {
    cat <<'END'
Usage: extract-flow [OPTION...] -o FOLDER VIDEOS...

One folder of dense flow for each video, over all GPUs. An operand is a video, or a folder whose
subfolders are searched too. A rerun does only what is missing or out of date.

Options:
  -o, --output PATH     the folder for the videos' folders; or a template of each one: %s the
                        video's stem, %f its file name, %p its folder's name, %% a percent sign
  -l, --list FILE       take the operands from FILE, or - for stdin: a path on each line
  -f, --format FORMAT   output format; by default jpg, which is an x and a y picture
      --name TEMPLATE   the names within a folder; by default flow_%a_%05d.jpg, flow_%05d.flo
      --tar             write NAME.tar instead of the folder NAME
      --tool TOOL       cv-farneback (the default), cv-hsflow, or the path of either
  -d, --device DEVICE   auto or cuda (all visible GPUs), cuda:N or cpu; by default CV_DEVICE, else auto
  -j, --threads N       CPU threads of all jobs together; by default all that the process may use
      --jobs N          videos at a time; by default 4 for each GPU, or one for 2 threads
  -s, --shard K/N       do only part K of N of the videos, counted from 0
  -r, --resume          skip what is finished, as every run does
      --dry-run         list the videos that are left to do, and their outputs
  -q, --quiet           no warnings and no progress
  -v, --verbose         name each finished video and its device
  -h, --help            print this help
  -V, --version         print the version

The tool's own options, such as -p, --short-side, --bound and --step, are passed on to it.

Formats: jpg, flo, png, npy, tsv

Examples:
  extract-flow --short-side 256 --bound 20 -o flow UCF-101/
  extract-flow --tool cv-hsflow -f flo --tar -l videos.txt -o flow/%p/%s

Exit status: 0 all videos done, 1 something failed, 2 usage.
END
}

# The tool decides which options there are, so --tool is read before the others.
find_tool() {
    local previous='' word
    tool='' tool_name=cv-farneback
    for word; do
        [[ $word != -- ]] || break
        [[ $previous != --tool && $word != --tool=* ]] || tool_name=${word#--tool=}
        previous=$word
    done
    local -a places=("$here/$tool_name" "$(type -P -- "$tool_name" || true)")
    places+=("${CV_BUILD:-$here/../build}/tools/$tool_name")
    [[ $tool_name != */* ]] || places=("$tool_name")
    for word in "${places[@]}"; do
        if [[ -f $word && -x $word ]]; then
            absolute tool "$word"
            return
        fi
    done
}

# Adds the tool's options to $letters and $names. Its help says which of them take a value.
learn_tool_options() {
    local line pattern='^  (-([a-zA-Z]),|   ) --(\[no-\])?([a-z0-9-]+)( [A-Z])?'
    while IFS= read -r line; do
        [[ $line =~ $pattern && ,$names, != *,${BASH_REMATCH[4]}[:,]* ]] || continue
        local letter=${BASH_REMATCH[2]} name=${BASH_REMATCH[4]} value=${BASH_REMATCH[5]:+:}
        names+=,$name$value${BASH_REMATCH[3]:+,no-$name}
        [[ -z $value ]] || takes_value[--$name]=1
        [[ -z $letter ]] || letters+=$letter$value long_name[-$letter]=--$name
    done < <("$tool" -h)
}

# pass_on OPTION [VALUE]. The tool runs in the video's folder, and a file that it reads is a parameter too.
pass_on() {
    local value=${2:-} stamp
    case $1 in
    --benchmark) stop 2 "-b/$1 is for the tool alone; the bound of jpg is --bound" ;;
    --occlusion) [[ $value != */* && $value != - ]] || stop 2 "$1 takes a name within each video's folder" ;;
    --step) step=$value ;;
    --mask | --initial)
        absolute value "$2"
        [[ -f $value && -r $value ]] || stop 1 "$2: not a readable file"
        stamp=$(cksum <"$value")
        ;;
    esac
    tool_options+=("$1${2+=$value}") parameters+=" $1${2+=${stamp:-$value}}"
}

parse_options() {
    local letters=o:l:f:d:j:s:rqvhV words
    local names=output:,list:,format:,name:,tar,tool:,device:,threads:,jobs:,shard:,resume,dry-run,quiet,verbose,help,version
    local -A takes_value=() long_name=()
    [[ -z $tool ]] || learn_tool_options
    if ! words=$(getopt -n extract-flow -o "$letters" -l "$names" -- "$@" 2>&1); then
        words=${words%%$'\n'*}
        [[ -z $tool ]] || stop 2 "${words#extract-flow: }"
        return
    fi
    eval "set -- $words"
    while [[ $1 != -- ]]; do
        case $1 in
        -o | --output) output=$2 && shift ;;
        -l | --list) list=$2 && shift ;;
        -f | --format) format=$2 && shift ;;
        -d | --device) device=$2 && shift ;;
        -j | --threads) threads=$2 && shift ;;
        -s | --shard) shard=$2 && shift ;;
        --name) file_names=$2 && shift ;;
        --jobs) jobs=$2 && shift ;;
        --tar) suffix=.tar ;;
        --dry-run) dry_run=1 ;;
        -q | --quiet) quiet=1 ;;
        -v | --verbose) verbose=1 ;;
        -h | --help) print_help && exit ;;
        -V | --version) [[ -z $tool ]] || { "$tool" -V | sed 's/^[^ ]*/extract-flow/' && exit; } ;;
        --tool)
            [[ $2 == "$tool_name" ]] || stop 2 "give --tool once, and in full"
            shift
            ;;
        -r | --resume) ;;
        *)
            local option=${long_name[$1]:-$1}
            if [[ -n ${takes_value[$option]:-} ]]; then pass_on "$option" "$2" && shift; else pass_on "$option"; fi
            ;;
        esac
        shift
    done
    operands=("${@:2}")
}

check_options() {
    local count='[1-9][0-9]{0,8}' fields='^([^%]|%[sfp%])*$'
    [[ -n $tool ]] || stop 2 "cannot find $tool_name; put it in PATH, or give its path to --tool"
    [[ -n $output && $output != - ]] || stop 2 "-o must name a folder for the results; -h gives help"
    [[ $output =~ $fields ]] || stop 2 "-o: a template knows %s, %f, %p and %%; --name names the files"
    [[ -n $list || ${#operands[@]} -gt 0 ]] || stop 2 "name some videos, or a list of them with -l"
    [[ -z $list || ${#operands[@]} -eq 0 ]] || stop 2 "give either operands or -l"
    [[ $device =~ ^(auto|cpu|cuda(:[0-9]+)?)$ ]] || stop 2 "'$device' is not one of auto, cpu, cuda, cuda:N"
    [[ $threads =~ ^($count)?$ && $jobs =~ ^($count)?$ ]] || stop 2 "-j and --jobs take a whole number from 1"
    [[ $shard =~ ^0*(0|$count)/0*($count)$ && ${BASH_REMATCH[1]} -lt ${BASH_REMATCH[2]} ]] ||
        stop 2 "-s: '$shard' is not K/N with K from 0 to N - 1"
    shard=${BASH_REMATCH[1]} shards=${BASH_REMATCH[2]}
    [[ $file_names != */* && $file_names != - ]] || stop 2 "--name takes a name within each video's folder"
}

# The default names are denseflow's, which show any step but 1 and count the frame that flow leads from.
settle_tool_options() {
    local tag=''
    if [[ -z $file_names ]]; then
        [[ ! $step =~ ^\+?0*([2-9]|[1-9][0-9]+)$ ]] || tag=_p${BASH_REMATCH[1]}
        if [[ $step =~ ^-0*([0-9]+)$ ]]; then
            tag=_m${BASH_REMATCH[1]}
            tool_options=("--start-number=${BASH_REMATCH[1]}" "${tool_options[@]}")
        fi
        case ${format:=jpg} in
        jpg) file_names=flow_%a${tag}_%05d.jpg ;;
        tsv) file_names=flow$tag.tsv ;;
        *) file_names=flow${tag}_%05d.$format ;;
        esac
    fi
    [[ -z $format ]] || pass_on --format "$format"
    pass_on --output "$file_names"
    escape parameters "$("$tool" -V)$parameters"
    try_tool_options
}

# A few frames of one pixel show wrong options, names and option files once, and before any earlier result is
# given up. A dry run computes nothing, so a mask of the videos' size does no harm.
try_tool_options() {
    local status=0 frames=4 frame='P5 1 1 255 x'
    [[ ! $step =~ ^[-+]?0*([0-9]{1,5})$ ]] || frames=$((BASH_REMATCH[1] + 3))
    mkdir "$scratch/trial"
    yes "$frame" | head -n "$((frames + frames % 2))" >"$scratch/frames" || true
    (cd "$scratch/trial" && "$tool" "${tool_options[@]}" --dry-run - <../frames >/dev/null 2>../usage) || status=$?
    ((status == 0)) || stop "$((status == 2 ? 2 : 1))" "$(<"$scratch/usage")"
}
