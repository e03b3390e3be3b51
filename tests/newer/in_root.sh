#!/bin/sh
# Unpacks the source in a bare Debian root, and runs make there, which installs what it needs.
# The root and its packages are kept for the next time.
# usage: in_root.sh SUITE ROOT TARBALL GOAL...
set -eu
suite=$1 root=$2 tarball=$3
shift 3

if [ "$(id -u)" != 0 ]; then
    echo "ERROR: making and entering a Debian root needs root. Run: sudo make test-newer" >&2
    exit 1
fi

if [ ! -e "$root/finished" ]; then
    rm -rf --one-file-system "$root"
    mkdir -p "$root"
    echo "Making a root of Debian $suite in $root; see $root.log"
    PATH=$PATH:/usr/sbin debootstrap --variant=minbase --include=make "$suite" "$root" >"$root.log" 2>&1
    touch "$root/finished"
fi

mkdir -p "$root/tickprof"
find "$root/tickprof" -mindepth 1 -maxdepth 1 ! -name build -exec rm -rf {} +
# --touch: a changed file can be older than the objects of the last run, which make would keep.
tar --extract --touch --file "$tarball" --directory "$root/tickprof" --strip-components=1

# The mounts are private and end with make, so removing the root never reaches the host's /dev.
# shellcheck disable=SC2016 # the inner shell expands these
exec unshare --mount sh -euc '
    root=$1
    shift
    mount -t proc proc "$root/proc"
    mount --rbind /dev "$root/dev"
    mount --rbind /sys "$root/sys"
    for goal; do
        HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin chroot "$root" make -C /tickprof "$goal"
    done' sh "$root" "$@"
