#!/bin/sh
# Installs what the named groups of packages.txt need and this system lacks.
# usage: packages.sh [--check] GROUP...      --check only says what is missing
set -eu

table=${TICKPROF_PACKAGES:-${0%/*}/packages.txt}
check_only=false
if [ "$1" = --check ]; then
    check_only=true
    shift
fi

# Succeeds if one of the |-separated programs or file patterns exists.
present() {
    IFS='|'
    for choice in $1; do
        unset IFS
        case $choice in
        /*) [ -e "$choice" ] && return 0 ;;
        *) command -v "$choice" >/dev/null && return 0 ;;
        esac
    done
    return 1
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

packages='' programs='' others=''
while read -r groups package evidence; do
    case $groups in '' | '#'*) continue ;; esac
    if wanted "$groups" "$@" && ! present "$evidence"; then
        packages="$packages $package"
        case $evidence in
        /*) others="$others $package" ;;
        *) programs="$programs ${evidence%%|*}" ;;
        esac
    fi
done <"$table"
[ -n "$packages" ] || exit 0

# Other systems keep libraries in other places, so there only a missing program is an error.
if ! command -v apt-get >/dev/null; then
    [ -z "$others" ] || echo "Not found, but perhaps installed elsewhere (Debian's names):$others"
    [ -n "$programs" ] || exit 0
    echo "ERROR: these programs are missing:$programs"
    echo "Install them with your system's package manager, then run make again."
    exit 1
fi

install="apt-get install -y --no-install-recommends$packages"
if $check_only; then
    echo "Some packages are missing. \`make deps-$1\` installs them, or run as root:"
    echo "  $install"
    exit 0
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
