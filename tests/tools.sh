# Shared by ./run and the scripts in .ci and tests, which set $top to the top of the project.
# shellcheck shell=bash disable=SC2034,SC2154

# GCC 16 and Node.js 26 are newer than Debian's, and so are left to the user.
build_packages=(
    binutils libc6-dev meson ninja-build pkgconf
    libmicrohttpd-dev libgnutls28-dev libjansson-dev zlib1g-dev libxxhash-dev
    libdeflate-dev libzstd-dev liblz4-dev libblosc-dev libaec-dev libbz2-dev liblzf-dev
    libspng-dev
)
test_packages=(libcmocka-dev libcurl4-openssl-dev)
llvm=22 # the version of clang and its tools
sanitizer_packages=("clang-$llvm" "libclang-rt-$llvm-dev" "llvm-$llvm")

sample_dataset=diffraction.h5/scan/pattern/intensity # in config/sample

fail() {
    echo "error: $*" >&2
    exit 1
}

# Shows a command's output only if it fails. Errors inside a function still end it.
quietly() {
    local log status
    log=$(mktemp)
    set +e
    (set -e; "$@") >"$log" 2>&1
    status=$?
    set -e
    ((status == 0)) || cat "$log" >&2
    rm "$log"
    return "$status"
}

is_installed() {
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

# Installs those of the Debian packages that are missing. Elsewhere, meson says what it lacks.
need_packages() {
    command -v apt-get >/dev/null || return 0
    local package missing=() as_root=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    # One unreachable source fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get update -qq >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# configure FOLDER [MESON OPTIONS]: makes a build folder, or gives an existing one the options.
configure() {
    if [[ ! -f $1/build.ninja ]]; then
        quietly meson setup "$1" "$top" "${@:2}"
    elif (($# > 1)); then
        quietly meson configure "$@"
    fi
}

# The names of the fuzz targets, with commas between them.
fuzz_targets() {
    basename -s .c "$top"/tests/fuzz/fuzz_*.c | cut -d_ -f2- | paste -sd,
}

# test_build FOLDER [MESON TEST ARGUMENTS]: builds, tests, and ends with the count of test cases.
# A program that fails outside any case, as on a leak, counts as one failure.
test_build() {
    local status=0 log=$1/meson-logs/testlog.txt
    ninja -C "$1"
    : >"$log"
    meson test -C "$1" --no-rebuild --print-errorlogs "${@:2}" || status=$?
    awk 'function close_program() { failed += open ? open : broken; open = broken = 0 }
         /^result: /         { close_program(); broken = $0 !~ /exit status (0|77)$/ }
         /^\[ RUN      \]/   { open++ }
         /^\[       OK \]/   { open--; passed++ }
         /^\[  SKIPPED \]/   { if (open) open-- }
         END { close_program(); printf "%d passed, %d failed\n", passed, failed }' "$log"
    return "$status"
}

# need_conda_environment PREFIX FILE [OTHERWISE]: installs what FILE lists from conda-forge, unless
# PREFIX has it. OTHERWISE tells a user without micromamba what else would do.
need_conda_environment() {
    ! cmp -s "$2" "$1/environment.yml" || return 0
    command -v micromamba >/dev/null || fail "this needs micromamba on PATH${3:+, or $3}"
    echo "Installing ${2#"$top"/} into $1" >&2
    rm -rf "$1"
    micromamba create --yes --quiet --prefix "$1" --file "$2" >&2
    cp "$2" "$1/environment.yml"
}

# Puts the tools of tests/environment.yml first on PATH. SLAB_PYTHON_ENV names an environment that
# has them already.
use_python_environment() {
    local prefix=${SLAB_PYTHON_ENV:-$top/build-python}
    [[ -n ${SLAB_PYTHON_ENV:-} ]] || need_conda_environment "$prefix" "$top/tests/environment.yml" \
        "SLAB_PYTHON_ENV set to a conda environment with the packages in tests/environment.yml"
    [[ -x $prefix/bin/python ]] || fail "there is no $prefix/bin/python"
    export PATH=$prefix/bin:$PATH
}

# Makes the folder $scratch. It is removed on exit, and a server that still runs is stopped.
use_scratch() {
    scratch=$(mktemp -d)
    trap '[[ -z ${server:-} ]] || kill "$server"; rm -rf "$scratch"' EXIT
}

# serve_in_background COMMAND...: starts a server, and sets $server to its process and $url.
serve_in_background() {
    exec {output}< <(exec "$@")
    server=$! server_parent=$!
    read -r -u "$output" url || fail "$* did not start"
}

# Expects the server to exit with 0.
stop_server() {
    kill "$server"
    server=
    wait "$server_parent"
}

fetch() {
    curl --silent --show-error --fail --noproxy '*' "$@"
}
