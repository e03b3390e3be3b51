#!/bin/sh
# Usage: make-fixtures.sh TICKPROF, in this folder, where TICKPROF is the launcher of release 1.0.
set -eu
tickprof=$1
relative=-ffile-prefix-map=$PWD=.

gcc -O2 -g "$relative" -fcf-protection=none -fno-stack-protector -Iinclude \
    -nostdlib -static -Wl,-T,tables/link.ld,--build-id=none tables/image.c -o image.elf
"$tickprof" embed image.elf
objcopy -O binary image.elf tables/image.bin
chmod -x tables/image.bin
rm image.elf

"$tickprof" run work.c "$relative" --rate 5000 --out old
"$tickprof" run work.c "$relative" --rate 5000 -DSECOND=6000000 --repeat 2 --out new

exports=$(printf '; ProfExport %s' folded pprof svg csv trace sections)
echo "Profile rate=200 Run work$exports" | "$tickprof" boot work.c "$relative" > serial.log
"$tickprof" extract serial.log --out extracted
(cd extracted && sha256sum -- *) > serial.sha256
rm -r extracted
