"""The ISO boots, samples and powers off on each kind of machine."""

import contextlib
import re
import subprocess

import pexpect
import pytest

from machine import BUILD, ISO, PROMPT, TIMEOUT, Machine
from profiles import output_with
from screen_reader import wait_for_screen

FULL_ARRAY = f"{0x100000} addresses"
SMALL_MEMORY = "Memory is too small"
BUSY_ROW = "&busy_work+0x"

MACHINES = {
    "pc-bios-128M": dict(machine="pc", memory=128),
    "q35-bios-4G": dict(machine="q35", memory=4096, cpus=2),
    "pc-uefi-4G-no-screen": dict(machine="pc", uefi=True, memory=4096, cpus=2, screen=False),
    "q35-uefi-128M": dict(machine="q35", uefi=True, memory=128),
    "no-screen": dict(screen=False),
    "no-keyboard": dict(machine="q35,i8042=off"),
    "cirrus-screen": dict(screen=False, arguments=["-device", "cirrus-vga"]),
    "16-cpus": dict(cpus=16, memory=1024),
}


@pytest.mark.parametrize("options", MACHINES.values(), ids=MACHINES)
def test_boots_samples_and_powers_off(options):
    with Machine(mode="fast", **options) as machine:
        cpus = options.get("cpus", 1)
        assert f"{cpus} CPU" in machine.banner
        assert SMALL_MEMORY not in machine.banner
        found = int(re.search(r"(\d+) MiB", machine.banner)[1])
        assert 0 <= options.get("memory", 256) - found < 12

        last = cpus - 1
        assert output_with(BUSY_ROW, machine,
                           f"Prof cpu={last}; Spawn cpu={last} Busy {{ms}}; Wait; ProfRep")
        assert FULL_ARRAY in machine.command("ProfStatus")
        if options.get("screen", True) or "arguments" in options:
            wait_for_screen(machine, lambda screen: FULL_ARRAY in screen.text)

        machine.send("Exit 7\r")
        assert machine.wait_for_exit() == 7


def test_without_a_serial_port_the_keyboard_and_screen_do_it_all():
    with Machine(serial=False) as machine:
        machine.type("Prof; Busy 100; ProfRep\n")
        wait_for_screen(machine, lambda screen: BUSY_ROW in screen.text, columns=84)
        with contextlib.suppress(OSError, ValueError):  # QEMU may end before it answers
            machine.press("ctrl-d")
        assert machine.wait_for_exit() == 0


def test_too_little_memory_is_said_with_the_size_that_does():
    with Machine(cpus=8, memory=96) as machine:
        assert SMALL_MEMORY in machine.banner
        assert output_with(BUSY_ROW, machine, "Prof cpu=all; Busy {ms}; ProfRep")
        assert FULL_ARRAY not in machine.command("ProfStatus")
        advice = int(re.search(r"-m (\d+)", machine.banner)[1])
    with Machine(cpus=8, memory=advice) as machine:
        assert SMALL_MEMORY not in machine.banner
        assert FULL_ARRAY in machine.command("Prof cpu=all; ProfStop; ProfStatus")


@pytest.mark.parametrize("options, said", [
    (dict(cpus=18, memory=1024), "Only 16 of the 18 CPUs"),
    (dict(cpus=2, machine="pc,acpi=off"), "1 CPU,"),
], ids=["past-the-limit", "no-acpi"])
def test_cpus_that_are_not_used_survive_the_tick(options, said):
    with Machine(**options) as machine:
        assert said in machine.banner
        assert output_with(BUSY_ROW, machine, "Prof; Busy {ms}; ProfRep")


@pytest.mark.parametrize("mode, said", [("exact", "counts all CPUs' instructions"),
                                        ("fast", "use -icount, QEMU 8.1+")])
def test_the_clocks_line_fits_several_cpus(mode, said):
    with Machine(cpus=2, mode=mode, screen=False) as machine:
        line = machine.command("ProfStatus").partition("Clock: ")[2].partition("\n")[0]
        assert line.startswith(mode) and said in line and len("Clock: " + line) <= 80


def test_a_machine_without_a_pit_is_told_what_it_lacks():
    done = subprocess.run([BUILD / "bin/tickprof", "boot", "--mode", "fast", "--", "-M", "pit=off"],
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=TIMEOUT)
    assert (done.returncode, done.stderr) == (125, "")
    assert re.fullmatch(r"ERROR: Tickprof needs a PIT .{,52}\n", done.stdout)


def test_bare_qemu_needs_no_flag_and_no_key():
    qemu = pexpect.spawn("qemu-system-x86_64", ["-cdrom", str(ISO), "-nic", "none", "-display",
                                                "none", "-serial", "stdio"], timeout=TIMEOUT)
    try:
        qemu.expect_exact(PROMPT)
        assert b"Prof; Run zlib; Sleep 1000; ProfRep" in qemu.before
        assert b"Exit" in qemu.before
        qemu.send("Exit\r")
        qemu.expect(pexpect.EOF)
    finally:
        qemu.close(force=True)
