#!/bin/sh
# Installs what the named groups of packages.txt need and this system lacks.
# usage: packages.sh GROUP...
#        packages.sh --check GROUP...     only says what is missing, and then fails
#        packages.sh --find PACKAGE       prints the first of its files that exists
set -eu

table=${TICKPROF_PACKAGES:-${0%/*}/packages.txt}
mode=install
case $1 in --check | --find)
    mode=${1#--}
    shift
    ;;
esac

# shellcheck disable=SC2086 # $CC may be several words
has() {
    case $1 in
    /*) [ -e "$1" ] ;;
    pc:*) pkg-config --exists "${1#*:}" ;;
    h:*) echo "#include <${1#*:}>" | ${CC:-gcc} -E - ;;
    lib:*) [ -f "$(${CC:-gcc} -print-file-name="${1#*:}")" ] ;;
    py:*) "${PYTHON:-python3}" -c "import importlib.util as u; exit(not u.find_spec('${1#*:}'))" ;;
    *) command -v "$1" ;;
    esac >/dev/null 2>&1
}

# Sets `found` to the first of the |-separated choices that is there, or fails.
present() {
    IFS='|'
    for found in $1; do
        unset IFS
        has "$found" && return 0
    done
    return 1
}

# Of a name such as bookworm:rustc-web|rustc, the one for this release.
debian_name() {
    case $1 in
    *:*)
        release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release 2>/dev/null || true)
        choices=${1#*:}
        if [ "$release" = "${1%%:*}" ]; then echo "${choices%|*}"; else echo "${choices#*|}"; fi
        ;;
    *) echo "$1" ;;
    esac
}

# Prints the list $1, with the word $2 if that is new.
with() {
    case "$1 - " in *" $2 "*) echo "$1" ;; *) echo "$1 $2" ;; esac
}

# Succeeds if the comma-separated list $1 holds one of the other arguments.
wanted() {
    list=,$1,
    shift
    for group; do
        case $list in *,"$group",*) return 0 ;; esac
    done
    return 1
}

packages='' arch='' fedora='' unnamed='' needed=false
while read -r groups package evidence in_arch in_fedora; do
    case $groups in '' | '#'*) continue ;; esac
    if [ "$mode" = find ]; then
        [ "$package" != "$1" ] || ! present "$evidence" || echo "$found"
    elif wanted "$groups" "$@" && ! present "$evidence"; then
        packages=$(with "$packages" "$(debian_name "$package")")
        arch=$(with "$arch" "${in_arch:--}")
        fedora=$(with "$fedora" "${in_fedora:--}")
        [ -n "$in_arch" ] || unnamed="$unnamed ${evidence%%|*}"
        # Another system may keep a file in a place that the table lacks.
        case $groups:$evidence in extras:* | *:/*) ;; *) needed=true ;; esac
    fi
done <"$table"
[ -n "$packages" ] || exit 0

if ! command -v apt-get >/dev/null; then
    [ -n "$arch$fedora$unnamed" ] || exit 0
    if $needed; then
        echo "ERROR: some packages are missing. Install them as root, then run make again."
    else
        echo "Some packages seem to be missing. The build goes on without them."
    fi
    [ -z "$arch" ] || command -v dnf >/dev/null || echo "  Arch:    pacman -S --needed$arch"
    [ -z "$fedora" ] || command -v pacman >/dev/null || echo "  Fedora:  dnf install$fedora"
    [ -z "$unnamed" ] || echo "  For the tests and linters:$unnamed"
    $needed || exit 0
    exit 1
fi

install="apt-get install -y --no-install-recommends$packages"
if [ "$mode" = check ]; then
    echo "Some packages are missing. \`make deps-$1\` installs them, or run as root:"
    echo "  $install"
    exit 1
fi

echo "Some packages are missing. This installs them:"
sudo=''
if [ "$(id -u)" = 0 ]; then
    echo "  $install"
else
    echo "  sudo $install"
    if ! command -v sudo >/dev/null; then
        echo "ERROR: there is no sudo. Run the apt-get line as root, then run make again."
        exit 1
    fi
    printf 'Run it now? [Y/n] '
    read -r answer || [ -n "$answer" ] || answer=no
    case $answer in
    '' | [Yy] | [Yy][Ee][Ss]) sudo=sudo ;;
    *)
        echo "ERROR: nothing was installed. Run that line yourself, then run make again."
        exit 1
        ;;
    esac
fi

# Standard input may hold commands for the kernel's shell, so apt-get must not read it.
as_root() {
    $sudo env DEBIAN_FRONTEND=noninteractive "$@" </dev/null
}

# The package lists are fetched where they are missing, or so old that a download fails.
# shellcheck disable=SC2086 # these are lists of words
if ! apt-get install --simulate $packages >/dev/null 2>&1 </dev/null || ! as_root $install; then
    echo "  apt-get update"
    as_root apt-get update || echo "apt-get update failed; trying the lists that there are."
    if ! as_root $install; then
        echo "ERROR: apt-get could not install:$packages"
        exit 1
    fi
fi
