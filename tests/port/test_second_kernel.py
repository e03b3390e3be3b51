"""The library in a second kernel: from a boot sector, in the higher half, on 4 KiB stacks."""

import csv
import re
import subprocess

import pytest
from machine import BUILD, ROOT, TIMEOUT
from second_kernel import PROMPT, assert_share, boot, hits_by_function

PORT = BUILD / "port"
BOOT_SECTOR = 512
RET = 0xC3

# tests/port/work.c
TRUE_STACKS = {"render;shade": 0.6, "render;blend": 0.1, "simulate;blend": 0.3}


@pytest.fixture(scope="module")
def kernel():
    with boot(PORT / "full.img") as booted:
        yield booted


def twice(profile):
    """The sum of two profiles' counts, since the 64 KiB block holds few samples at a time."""
    return profile() + profile()


def stacks_of(kernel, *lines):
    kernel.type(*lines)
    return kernel.stacks()


@pytest.mark.parametrize("library", ["full", "minimal"])
def test_it_profiles_its_own_boot_and_then_a_known_split(library):
    with boot(PORT / f"{library}.img") as kernel:
        assert "ERROR" not in kernel.banner
        boot_hits = hits_by_function(kernel.type("ProfRep"))
        assert boot_hits["kernel_main"] == 30 and boot_hits["check_memory"] >= 29

        hits = twice(lambda: hits_by_function(kernel.type("Prof", "split 1500", "ProfRep")))
        assert sum(hits.values()) >= 2800
        assert_share(hits["shade"], sum(hits.values()), 0.6)
        assert_share(hits["blend"], sum(hits.values()), 0.4)


def test_every_stack_has_the_right_callers(kernel):
    stacks = twice(lambda: stacks_of(kernel, "Prof 5", "split 500", "ProfStop"))
    in_split = {stack.partition(";split;")[2]: count for stack, count in stacks.items()
                if stack.startswith("shell;start;kernel_main;split;")}
    assert in_split.keys() <= {*TRUE_STACKS, "render", "simulate"}
    assert not [stack for stack in stacks if re.search("shade|blend", stack)
                and not stack.startswith("shell;start;kernel_main;split;")]
    total = sum(in_split.values())
    assert total >= 800
    for stack, share in TRUE_STACKS.items():
        assert_share(in_split[stack], total, share)


def test_ring_3_is_user_under_its_task_and_its_memory_is_not_read(kernel):
    stacks = twice(lambda: stacks_of(kernel, "user 1", "Prof 5", "split 200", "ProfStop", "user 0"))
    assert [stack for stack in stacks if re.search(r"looper|\[user]", stack)] == ["looper;[user]"]
    assert_share(stacks["looper;[user]"], sum(stacks.values()), 0.5)


def test_a_halted_cpu_is_idle(kernel):
    report = kernel.type("Prof", "sleep 100", "ProfRep")
    assert float(re.search(r"CPU 0: idle ([0-9.]+)%", report)[1]) > 95


def test_what_the_port_cannot_give_is_refused(kernel):
    assert kernel.type("Prof rate=1000").startswith("ERROR: Prof: this port's rate is fixed")
    assert kernel.type("Prof rate=100") == ""
    assert kernel.type("Prof 0 1") == "ERROR: Invalid CPU for Prof: the last is 0\n"


def test_every_view_and_export_works_in_64_kib_and_on_a_4_kib_stack(kernel):
    kernel.type("Prof 5", "split 1000", "ProfStop")
    for line in ["ProfRep group=ON", "ProfFuncs", "ProfTasks", "ProfTree", "ProfTree invert=ON",
                 "ProfCallers blend", "ProfFlame", "ProfSlots", "ProfKeep", "ProfDiff",
                 "ProfStatus", "Help ProfRep", "ProfExport pprof", "ProfExport svg",
                 "ProfExport trace", "Profile Help Prof"]:
        output = kernel.type(line)
        assert output and "ERROR" not in output, line
    kernel.type("Prof 5", "split 300", "ProfStop")
    rows = {row["function"]: row for row in csv.DictReader(kernel.export("csv").splitlines())}
    assert int(rows["render"]["total_samples"]) > int(rows["shade"]["self_samples"]) > 0
    assert kernel.type("room 512") == "yes\n"
    assert kernel.type("room 3500") == "no\n"


def remedies(status):
    return dict(re.findall(r"^Problem: +(.*)\n +Remedy: (.*)", status, re.M))


def remedy_for(status, problem):
    return " ".join(remedy for found, remedy in remedies(status).items() if problem in found)


def test_status_names_what_this_port_lacks_and_no_more(kernel):
    status = kernel.type("Prof 5", "split 100", "ProfStatus")
    assert "prof_pit_timer" in remedy_for(status, "interrupts off")
    assert "prof_pit_timer" in remedy_for(status, "scheduler's timer")
    assert "tsc_hz" in remedy_for(status, "no clock")
    assert len(remedies(status)) == 3


def test_status_sees_stacks_that_do_not_unwind(kernel):
    status = kernel.type("Prof 5", "frameless 100", "ProfStatus")
    assert "-fno-omit-frame-pointer" in remedy_for(status, "do not unwind")


def test_status_sees_a_port_that_forgot_the_tick(tmp_path):
    symbols = subprocess.check_output(["nm", PORT / "full.elf"], text=True)
    address = {name: int(value, 16) for value, _, name in map(str.split, symbols.splitlines())}
    disk = bytearray((PORT / "unnamed.img").read_bytes())
    disk[BOOT_SECTOR + address["profiler_tick"] - address["start"]] = RET
    (tmp_path / "silent.img").write_bytes(disk)
    with boot(tmp_path / "silent.img") as kernel:
        assert "prof_tick" in remedy_for(kernel.type("ProfStatus"), "no ticks")


def assert_runs_without_symbols(disk, reason):
    with boot(disk) as kernel:
        assert re.search(f"ERROR: .*{reason}.*tickprof embed", kernel.banner)
        assert "tickprof embed" in remedy_for(kernel.type("ProfStatus"), "no symbols")
        report = kernel.type("ProfRep")
        assert "FFFF8000000" in report and not hits_by_function(report)


def test_tables_that_were_never_embedded_are_named():
    assert_runs_without_symbols(PORT / "unnamed.img", "empty")


def test_stale_tables_are_refused(tmp_path):
    disk = bytearray((PORT / "full.img").read_bytes())
    multiplier = (1664525).to_bytes(4, "little")  # a constant in the code of `split`
    assert disk.count(multiplier) == 1
    disk[disk.index(multiplier)] ^= 4
    (tmp_path / "stale.img").write_bytes(disk)
    assert_runs_without_symbols(tmp_path / "stale.img", "another build")


def test_the_guides_nmi_tick_sees_interrupts_off_and_spares_a_cpu_that_never_started():
    with boot(PORT / "tiers.img", prompt="> ", cpus=2) as kernel:
        report = kernel.type("ProfRe\t")
        hits = hits_by_function(report)
        samples = int(re.search(r"(\d+) samples at 200 Hz", report)[1])
        assert hits["kernel_main"] == samples >= 2900  # of 3000 ticks, a few fall in a tick
        assert_share(hits["shade"], samples, 0.6)
        assert float(re.search(r"Total Time:([\d.]+)", report)[1]) == pytest.approx(15, rel=0.03)
        assert "by the clock" in kernel.type("ProfTasks")
        assert remedies(kernel.type("ProfStatus")) == {}


def test_the_guides_nmi_entry_survives_every_instruction_of_a_system_call():
    with boot(PORT / "swapgs.img", shift=3) as kernel:
        kernel.type("Profile rate=20000 depth=0 report=OFF calls")
        report = kernel.type("ProfRep")
    hits = hits_by_function(report)
    for part in ("system_call_entry", "on_user_stack", "in_kernel", "after_swapgs"):
        assert hits[part] > 100, report
    assert "[user]" in report


def test_profile_runs_the_kernels_own_commands():
    with boot(PORT / "swapgs.img", shift=3) as kernel:
        assert "in_kernel" in kernel.type("Profile 'calls; Section all calls'")
        assert re.search(r"all +1 ", kernel.type("Sections"))
        assert re.search(r'no such program: ls -l  a=b,"c d"\n(.*\n)*failed',
                         kernel.type('Profile ls -l  a=b,"c d"; ProfStatus'))
        assert "at most 255 bytes" in kernel.type("Profile " + "x" * 256)
        # A shell that passes on what it does not know would otherwise never return.
        assert "Unknown command" in kernel.type("calls")


@pytest.mark.parametrize("compiler", ["cc", "clang"])
def test_it_runs_when_built_with_sse_allowed_and_intels_syntax(compiler):
    with boot(PORT / f"lax-{compiler}.img") as kernel:
        report = kernel.type("Prof 5", "split 300", "ProfFuncs; ProfTree")
        assert "shade" in report and "render" in kernel.export("svg")


def test_the_launcher_boots_its_disk_and_saves_its_export(tmp_path):
    result = subprocess.run(
        [BUILD / "bin/tickprof", "boot", "--disk", PORT / "full.img", "--prompt", PROMPT,
         "--out", tmp_path, "--timeout", str(TIMEOUT), "--", "-icount", "shift=7,sleep=off"],
        input="Prof 5\nsplit 300\nProfFuncs\nProfExport folded\npower 0\n",
        capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "Clock: exact" in result.stdout
    assert ";split;render;shade " in (tmp_path / "profile.folded").read_text()


def test_it_is_unlike_the_reference_kernel():
    sections = subprocess.check_output(["readelf", "-SW", PORT / "full.elf"], text=True)
    assert ".eh_frame" not in sections
    assert re.search(r"\.text +PROGBITS +ffff8000", sections)
    includes = {name for source in (ROOT / "tests/port").glob("*.[ch]")
                for name in re.findall(r'#include "(.*)"', source.read_text())}
    assert includes == {"kernel.h", "tickprof.h"}
