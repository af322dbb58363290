# shellcheck shell=bash disable=SC2034
# The packages that warptune needs, for ./run and .ci/run: Debian's or Ubuntu's, or conda-forge's where those
# are too old or too few.

build_packages=(g++ cmake ninja-build libboost-program-options-dev libsqlite3-dev libtomlplusplus-dev
    nlohmann-json3-dev libfmt-dev libxxhash-dev)
test_packages=(libgtest-dev libgmock-dev librapidcheck-dev pkg-config libopenmpi-dev openmpi-bin python3-venv)
# For the report's tests, which skip without it. Ubuntu's is a snap, which a container cannot run.
if grep -qsx ID=debian /etc/os-release; then
    test_packages+=(chromium)
fi
conda_test_packages=(gtest gmock rapidcheck)
lint_packages=(clang-format clang-tidy libclang-dev llvm-dev lld shellcheck git)

# Prints those of the packages that are not installed, a line each.
not_installed() {
    local package
    for package in "$@"; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || echo "$package"
    done
}

can_be_root() {
    ((EUID == 0)) || command -v sudo >/dev/null
}

apt_get() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get "$@" -qq >&2
}

install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so install your system's equivalents of these yourself: $*" >&2
        return
    fi
    local missing
    mapfile -t missing < <(not_installed "$@")
    ((${#missing[@]} > 0)) || return 0
    if ! can_be_root; then
        echo "Some packages are missing. As root, run: apt-get install ${missing[*]}" >&2
        exit 1
    fi
    echo "Installing ${missing[*]}" >&2
    apt_get update
    apt_get install -y --no-install-recommends "${missing[@]}"
}

# Prints those of the packages that apt's lists do not offer, a line each.
not_offered() {
    local package
    for package in "$@"; do
        [[ $(LC_ALL=C apt-cache policy "$package") =~ Candidate:\ [0-9] ]] || echo "$package"
    done
}

# Prints which of the packages apt cannot install, or nothing. Ubuntu 22.04 has no toml++.
why_too_few() {
    command -v dpkg-query >/dev/null || return 0
    local lacking
    mapfile -t lacking < <(not_installed "$@")
    mapfile -t lacking < <(not_offered "${lacking[@]}")
    # The lists may be old, or empty as in a new container.
    if ((${#lacking[@]} > 0)) && can_be_root; then
        apt_get update || return 0
        mapfile -t lacking < <(not_offered "${lacking[@]}")
    fi
    ((${#lacking[@]} == 0)) || echo "This system's apt has no ${lacking[*]}."
}

# system_version PROGRAM PACKAGE: that of the program, or else of the package that apt would install.
system_version() {
    { "$1" --version || LC_ALL=C apt-cache policy "$2" | grep Candidate; } 2>/dev/null |
        grep -oE '[0-9]+\.[0-9]+\.[0-9]+' | head -n 1 || true
}

# is_older VERSION THAN. An unknown version is not.
is_older() {
    [[ -n $1 ]] && ! printf '%s\n' "$2" "$1" | sort --check=quiet --version-sort
}

# Prints why the system's toolchain cannot build warptune, or nothing.
why_too_old() {
    local compiler cmake
    compiler=$(system_version "${CXX:-g++}" g++)
    cmake=$(system_version cmake cmake)
    if is_older "$compiler" 11; then
        echo "This system's compiler is version $compiler, and warptune needs 11 or later."
    elif is_older "$cmake" 3.21; then
        echo "This system's CMake is version $cmake, and warptune needs 3.21 or later."
    fi
}

# install_conda_toolchain FOLDER FILE [PACKAGE...]: the environment of that file, and further packages.
install_conda_toolchain() {
    local folder=$1 file=$2 manager package
    manager=$(conda_manager)
    if ! cmp --silent "$file" "$folder/installed.yml"; then
        require_conda "$manager"
        echo "Installing a toolchain from conda-forge in $folder" >&2
        rm -rf "$folder"
        "$manager" env create --yes --quiet --prefix "$folder" --file "$file" >&2
        cp "$file" "$folder/installed.yml"
    fi
    for package in "${@:3}"; do
        compgen -G "$folder/conda-meta/$package-[0-9]*" >/dev/null && continue
        require_conda "$manager"
        "$manager" install --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "${@:3}" >&2
    done
}

# Prints the newest N from 17 for which `$1 libclang1-N libclang-common-N-dev` prints nothing.
newest_libclang() {
    local version
    for version in $(apt-cache pkgnames libclang1- | grep -oE '[0-9]+$' | sort -rn); do
        if ((version >= 17)) && [[ -z $("$1" "libclang1-$version" "libclang-common-$version-dev") ]]; then
            echo "$version"
            return
        fi
    done
}

install_system_libclang() {
    local version
    command -v dpkg-query >/dev/null && can_be_root || return 1
    [[ -n $(newest_libclang not_offered) ]] || apt_get update || return 1
    version=$(newest_libclang not_offered)
    [[ -n $version ]] || return 1
    echo "Installing libclang $version" >&2
    apt_get install -y --no-install-recommends "libclang1-$version" "libclang-common-$version-dev"
}

# install_libclang FOLDER: the system's package, else conda-forge's in that folder. warptune works without it,
# so this never fails, and does not try again while the folder is there.
install_libclang() {
    local folder=$1 manager
    [[ -z ${WARPTUNE_LIBCLANG:-} && ! -d $folder ]] || return 0
    if command -v dpkg-query >/dev/null && [[ -n $(newest_libclang not_installed) ]]; then return 0; fi
    install_system_libclang && return 0
    manager=$(conda_manager)
    if [[ -n $manager ]]; then
        echo "Installing libclang from conda-forge in $folder" >&2
        "$manager" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
            libclang13=21 clang-21 >&2 && return 0
    fi
    mkdir -p "$folder"
    echo "Going on without libclang 17 or later, so some kernels get fewer knobs (docs/rewriting.md)." \
        "To try again, with apt or with micromamba on PATH, remove $folder." >&2
}

conda_manager() {
    type -P "${MAMBA_EXE:-micromamba}" "${CONDA_EXE:-conda}" | head -n 1 || true
}

require_conda() {
    [[ -z $1 ]] || return 0
    cat >&2 <<'END'
./run can take a toolchain from conda-forge, with micromamba or conda, and finds neither.
Install one (neither needs root), put it on PATH, and run this again:
  micromamba:  https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html
  conda:       https://conda-forge.org/download/
END
    exit 1
}
