#!/bin/bash
# Measure Linux perf inside QEMU (TCG), in guest instructions. Prints "name value" lines.
#
#   measure.sh WORK-FOLDER
#
# Needs Debian 12. Its cloud kernel is downloaded and unpacked in the folder; nothing is installed.
#
# With "-icount shift=0,sleep=off" one guest instruction is one nanosecond and one TSC count.
# Each iteration of a REP string instruction counts as one instruction.
set -euo pipefail

HERE=$(cd "$(dirname "$0")" && pwd)
WORK=$(realpath -m "$1")
KERNEL=${KERNEL:-$(apt-cache depends linux-image-cloud-amd64 | sed -n 's/.*Depends: linux-image-//p')}
ROOT=$WORK/root
LOG=$WORK/serial.log

unpack() { # download a Debian package once and unpack it under $WORK/pkg
	[ -e "$WORK/debs/$1.done" ] && return
	mkdir -p "$WORK/debs"
	(cd "$WORK/debs" && apt-get -qq download "$1" >&2 && dpkg -x "$1"_*.deb "$WORK/pkg" && touch "$1.done")
}

build_module() {
	local src=$WORK/pkg/usr/src common=linux-headers-${KERNEL%-cloud-amd64}-common
	unpack "linux-headers-$KERNEL"; unpack "$common"; unpack linux-kbuild-6.1
	echo "include $src/$common/Makefile" >"$src/linux-headers-$KERNEL/Makefile"
	mkdir -p "$WORK/module"
	cp "$HERE/kwork.c" "$WORK/module"
	echo 'obj-m := kwork.o' >"$WORK/module/Kbuild"
	make -s -C "$src/linux-headers-$KERNEL" M="$WORK/module" modules >&2
	mkdir -p "$ROOT/lib/modules/$KERNEL"
	cp "$WORK/module/kwork.ko" "$ROOT/lib/modules/$KERNEL"
}

build_initramfs() {
	local perf prog
	perf=$(command -v perf)
	rm -rf "$ROOT"
	mkdir -p "$ROOT"/{bin,dev,proc,sys,tmp}
	cp "$(command -v busybox)" "$perf" "$ROOT/bin"
	ldd "$perf" | grep -o '/[^ ]*' | xargs cp -L --parents -t "$ROOT"
	for prog in workload meter; do
		gcc -O2 -Wall -static -Wl,--eh-frame-hdr -fno-omit-frame-pointer -fno-optimize-sibling-calls \
			-o "$ROOT/bin/$prog" "$HERE/$prog.c"
	done
	build_module
	guest_init >"$ROOT/init"
	chmod +x "$ROOT/init"
	(cd "$ROOT" && find . -exec touch -d @0 {} + && find . | sort |
		cpio --quiet --reproducible -o -H newc) >"$WORK/initramfs.cpio"
}

boot() {
	timeout 1800 qemu-system-x86_64 -accel tcg -cpu qemu64 \
		-icount shift=0,sleep=off -rtc base=2024-01-01,clock=vm \
		-smp 1 -m 1G -seed 1 -nic none -display none -no-reboot -serial "file:$LOG" \
		-kernel "$WORK/pkg/boot/vmlinuz-$KERNEL" -initrd "$WORK/initramfs.cpio" \
		-append "console=ttyS0 quiet panic=-1 nokaslr norandmaps tsc=reliable tsc_early_khz=1000000 mitigations=off" \
		</dev/null
}

guest_init() { cat <<'GUEST'
#!/bin/busybox sh
[ $$ = 1 ] || { echo "guest init: not PID 1, refusing to run" >&2; exit 1; }
/bin/busybox --install -s /bin
export PATH=/bin HOME=/tmp
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev; mount -t tmpfs tmp /tmp
cd /tmp
echo 100000 >/proc/sys/kernel/perf_event_max_sample_rate
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent # never throttle
echo 0 >/proc/sys/kernel/kptr_restrict

die() { echo "FAILED: $*"; cat out; reboot -f; }
say() { echo "RESULT $*"; }
calc() { say "$1" "$(awk "BEGIN { printf \"%.${3:-0}f\", $2 }")"; } # NAME EXPRESSION [DECIMALS]

# Run a command; sets cpu, and elapsed if the workload printed it.
run() {
	eval "$(meter run out "$@")"
	[ "$status" = 0 ] || die "$*"
	eval "$(grep '^elapsed=' out)"
}

# record HZ OPTIONS COMMAND...: as run, and sets samples from perf.data.
record() {
	local hz=$1 options=$2; shift 2
	rm -f perf.data
	run perf record -q -N --no-bpf-event -e cpu-clock -F "$hz" $options -- "$@"
	eval "$(meter data perf.data)"
	[ "$dropped" = 0 ] || die "samples were lost or throttled: $options $*"
}

# sample_cost NAME HZ OPTIONS WORKLOAD-ARGS...
# How much longer the fixed work took, per sample: the interrupt, and perf draining its buffer.
sample_cost() {
	local name=record_$1 hz=$2 options=$3; shift 3
	run workload "$@"
	local alone=$elapsed
	record "$hz" "$options" workload "$@"
	calc ${name}_insns "($elapsed - $alone) / $samples"
}

section_record() {
	sample_cost flat            10000 ""                       user 16 2000000
	sample_cost fp16_nofault    10000 -g                       user 16 1000000 -1
}

# report_cost NAME RECORD-OPTIONS REPORT-OPTIONS WORKLOAD SMALL LARGE
# Slope of perf report's CPU time between two recordings.
report_cost() {
	local name=report_$1
	record 20000 "-m 1024 $2" workload $4 $5
	run perf report --stdio --no-inline $3
	local n1=$samples c1=$cpu
	record 20000 "-m 1024 $2" workload $4 $6
	run perf report --stdio --no-inline $3
	calc ${name}_insns_per_sample "($cpu - $c1) / ($samples - $n1)"
}

section_report() {
	# --all-user keeps a stray kernel sample from adding the kallsyms load to one size only.
	report_cost flat            --all-user                      ""            "user 16" 100000 500000
	report_cost fp16_notree     "--all-user -g"                 "-g none"     "user 16" 100000 500000
}

section_deep() {
	insmod /lib/modules/*/kwork.ko 2>out || die insmod
	sample_cost module_orc  10000 "-g --kernel-callchains" module 200
}

section_probes() {
	local t=/sys/kernel/tracing calls=100000 fn=__task_pid_nr_ns alone
	mount -t tracefs none $t; mount -t debugfs none /sys/kernel/debug
	run workload getppid $calls; alone=$elapsed
	calc getppid_insns "$alone / $calls"
	added() { run workload getppid $calls; calc "$1" "($elapsed - $alone) / $calls"; }
	kprobe() { # NAME OFFSET
		echo "p:probe $fn+$2" >$t/kprobe_events 2>out && echo 1 >$t/events/kprobes/enable || die "$1"
		sleep 1 # jump optimisation is done in the background
		added "$1"
		cat /sys/kernel/debug/kprobes/list $t/kprobe_profile
		echo 0 >$t/events/kprobes/enable; echo >$t/kprobe_events
	}
	kprobe kprobe_entry_insns 0
	echo 0 >/proc/sys/debug/kprobes-optimization
	kprobe kprobe_int3_insns 5
	echo $fn >$t/set_ftrace_filter
	echo function_graph >$t/current_tracer
	added function_graph_insns
	echo nop >$t/current_tracer
}

say kernel "$(uname -r)"
say perf "$(perf --version | cut -d' ' -f3)"
say clocksource "$(cat /sys/devices/system/clocksource/clocksource0/current_clocksource)"
sleep 5 # let boot-time background work finish
for section in record report deep probes; do section_$section; done
echo FINISHED
reboot -f
GUEST
}

unpack "linux-image-$KERNEL"
build_initramfs
boot || echo "qemu failed or timed out" >&2
tr -d '\r' <"$LOG" | sed -n 's/^RESULT //p'
grep -q '^FINISHED' "$LOG" || { echo "the guest did not finish; see $LOG" >&2; exit 1; }
