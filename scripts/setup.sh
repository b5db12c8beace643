# shellcheck shell=bash
# Sourced by the other scripts: finds the build folders, installs what is missing, builds, and runs
# pytest. A script states its needs with the need_* functions, then calls install_missing.

set -euo pipefail

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
CV_BUILD=$(realpath -m -- "${CV_BUILD:-$root/build}")
CV_SANITIZED_BUILD=$(realpath -m -- "${CV_SANITIZED_BUILD:-$root/build-sanitize}")
CV_THREADS_BUILD=$(realpath -m -- "${CV_THREADS_BUILD:-$root/build-threads}")
export CV_BUILD CV_SANITIZED_BUILD CV_THREADS_BUILD

missing=() # Debian packages
extras=()  # Installed along with missing ones, but no reason to touch a machine that has the rest.
modules=()
python=
passed=0 failed=0 skipped=0

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
    say "$@"
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

prebuilt() {
    [[ ${CV_PREBUILT:-} == 1 ]]
}

# need_program PROGRAM [PACKAGE]
need_program() {
    have "$1" || missing+=("${2:-$1}")
}

have_header() {
    local -a compiler
    read -ra compiler <<<"${CC:-cc} ${CPPFLAGS:-} ${CFLAGS:-}"
    "${compiler[@]}" -E -x c - <<<"#include <$1>" &>/dev/null
}

# need_header HEADER PACKAGE
need_header() {
    have_header "$1" || missing+=("$2")
}

need_build_tools() {
    [[ -n ${CC:-} ]] || need_program cc gcc
    need_program meson
    need_program ninja ninja-build
    need_program pkg-config
    need_header stdio.h libc6-dev
    need_header png.h libpng-dev
    need_header jpeglib.h libjpeg-dev
    need_header zlib.h zlib1g-dev
    have_header tiffio.h || extras+=(libtiff-dev)
}

# find_python MODULE...: sets $python to the first Python that has them all.
find_python() {
    local candidate module imports='import sys'
    for module; do
        imports+=", $module"
    done
    while IFS= read -r candidate; do
        if "$candidate" -c "$imports; sys.exit(sys.version_info < (3, 10))" &>/dev/null; then
            python=$candidate
            return 0
        fi
    done < <(type -aP python3 python /usr/bin/python3)
    return 1
}

# need_python MODULE:PACKAGE...
need_python() {
    local pair
    modules=("${@%%:*}")
    find_python "${modules[@]}" && return
    for pair; do
        /usr/bin/python3 -c "import ${pair%%:*}" &>/dev/null || missing+=("${pair#*:}")
    done
}

# True in containers, where Debian's policy hook keeps a new package from starting its daemon.
services_are_forbidden() {
    local status=0
    /usr/sbin/policy-rc.d munge start &>/dev/null || status=$?
    ((status == 101))
}

need_test_tools() {
    [[ -n ${CXX:-} ]] || need_program c++ g++
    need_python pytest:python3-pytest numpy:python3-numpy cv2:python3-opencv
    [[ -n $python ]] && "$python" -c 'import xdist' &>/dev/null || extras+=(python3-pytest-xdist)
    have ffmpeg || extras+=(ffmpeg)
    have colmap || extras+=(colmap)
    have dpkg-shlibdeps || extras+=(dpkg-dev)
    have gnuplot || extras+=(gnuplot-nox)
    have groff || extras+=(groff-base)
    have make || extras+=(make)
    have parallel || extras+=(parallel)
    # The tests start a Slurm of their own. Its packages would start another, unless the system forbids that.
    if services_are_forbidden && ! PATH=$PATH:/usr/sbin type slurmctld slurmd sbatch munged ip &>/dev/null; then
        extras+=(slurmctld slurmd slurm-client munge iproute2)
    fi
}

need_lint_tools() {
    [[ -n ${CXX:-} ]] || need_program c++ g++
    need_program clang-format
    need_program clang-tidy
    need_program shellcheck
}

install_missing() {
    if ((${#missing[@]})); then
        local -a packages apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=120)
        mapfile -t packages < <(printf '%s\n' "${missing[@]}" "${extras[@]}" | sort -u)
        if ! have apt-get || [[ ! -e /etc/debian_version ]]; then
            die "install your system's equivalents of these Debian packages: ${packages[*]}"
        fi
        if ((EUID != 0)); then
            have sudo || die "have root run: apt-get install ${packages[*]}"
            apt=(sudo "${apt[@]}")
        fi
        say "installing ${packages[*]}"
        # One unreachable source fails the update, though the others may serve.
        "${apt[@]}" update >&2 || say "apt-get update failed; trying the package lists at hand"
        "${apt[@]}" install -y --no-install-recommends "${packages[@]}" >&2 ||
            die "could not install ${packages[*]}"
    fi
    missing=() extras=()
    ((${#modules[@]} == 0)) || [[ -n $python ]] || require_python "${modules[@]}"
}

# require_python MODULE...
require_python() {
    find_python "$@" || die "found no Python 3.10 or later with these modules: $*"
}

# configure FOLDER [MESON_OPTION...]: a folder that is already configured keeps its options.
configure() {
    [[ -e $1/build.ninja ]] || meson setup "${@:2}" "$1" "$root" >&2
}

# shellcheck disable=SC2120 # only CI adds options
configure_sanitized() {
    configure "$CV_SANITIZED_BUILD" -Dcuda=disabled -Db_sanitize=address,undefined -Db_lundef=false \
        -Doptimization=1 -Ddebug=true "$@"
    configure "$CV_THREADS_BUILD" -Dcuda=disabled -Db_sanitize=thread -Db_lundef=false -Doptimization=1 "$@"
}

# build FOLDER TARGET...
build() {
    configure "$1"
    ninja -C "$@" >&2
}

# Runs pytest from the project's root, on all cores where it has xdist, and adds to the counts.
run_pytest() {
    local report suite status=0
    local -a workers=()
    "$python" -c 'import xdist' &>/dev/null && workers=(-n "$(nproc)")
    report=$(mktemp)
    (cd "$root" && "$python" -m pytest -q -c tests/pytest.ini --rootdir . -o testpaths=tests \
        --junitxml "$report" "${workers[@]}" "$@") || status=$?
    suite=$(grep -o -m 1 '<testsuite [^>]*' "$report") || true
    rm -f "$report"

    local -A count=([tests]=0 [failures]=0 [errors]=0 [skipped]=0)
    local name
    for name in "${!count[@]}"; do
        if [[ $suite =~ \ $name=\"([0-9]+)\" ]]; then
            count[$name]=${BASH_REMATCH[1]}
        fi
    done
    passed=$((passed + count[tests] - count[failures] - count[errors] - count[skipped]))
    failed=$((failed + count[failures] + count[errors]))
    skipped=$((skipped + count[skipped]))
    return "$status"
}

# print_counts STATUS, for the EXIT trap. A script that stopped early counts as one failure.
print_counts() {
    (($1 == 0 || failed > 0)) || failed=1
    echo "$passed passed, $failed failed, $skipped skipped"
}
