"""The ISO in Bochs, an emulator that shares no code with QEMU. Its firmware leaves x2APIC on."""

import contextlib
import os
import select
import signal
import subprocess
import tty

import pytest

from chance import about
from machine import ISO, PROMPT, TIMEOUT, clean
from profiles import sampled

# SDL can draw to nowhere. Of the other displays, term has no graphics and rfb opens a socket.
SETTINGS = """
cpu: model={model}, count={cpus}, ips=50000000, reset_on_triple_fault=0
memory: guest=256, host=256
romimage: file=$BXSHARE/BIOS-bochs-latest, options=fastboot
vgaromimage: file=$BXSHARE/VGABIOS-lgpl-latest
display_library: sdl2
ata0-master: type=cdrom, path="{iso}", status=inserted
boot: cdrom
com1: enabled=1, mode=term, dev={serial}
speaker: enabled=0
sound: driver=dummy
clock: sync=none
log: bochs.log
panic: action=fatal
"""


class Bochs:
    """Types at the shell on COM1, as Machine does."""

    def __init__(self, process, serial):
        self.process, self.serial = process, serial
        self.unread = b""
        self.banner = self.read_until(PROMPT)

    def read_until(self, text):
        while text.encode() not in self.unread:
            assert self.process.poll() is None, f"Bochs ended:\n{self.unread[-3000:]}"
            if select.select([self.serial], [], [], 0.1)[0]:
                self.unread += os.read(self.serial, 1 << 16)
        before, _, self.unread = self.unread.partition(text.encode())
        return clean(before.decode())

    def type(self, line):
        os.write(self.serial, f"{line}\r".encode())
        self.read_until("\n")

    def command(self, line):
        self.type(line)
        output = self.read_until(PROMPT)
        self.status = int("ERROR" in output)
        return output


@contextlib.contextmanager
def bochs_in(folder, model, cpus):
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    (folder / "bochsrc").write_text(
        SETTINGS.format(model=model, cpus=cpus, iso=ISO, serial=os.ttyname(theirs)))
    process = subprocess.Popen(  # Bochs ignores SIGTERM
        ["timeout", "-s", "KILL", str(TIMEOUT), "bochs", "-q", "-f", "bochsrc"], cwd=folder,
        env={**os.environ, "SDL_VIDEODRIVER": "dummy"}, stdin=subprocess.DEVNULL,
        start_new_session=True)
    try:
        yield Bochs(process, ours)
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize("model, cpus", [("corei7_haswell_4770", 1), ("corei7_haswell_4770", 2),
                                         ("ryzen", 1)])
def test_a_known_split_and_powering_off(tmp_path, model, cpus):
    with bochs_in(tmp_path, model, cpus) as bochs:
        assert f"{cpus} CPU" in bochs.banner
        last = cpus - 1
        hits, report = sampled(bochs, f"Prof cpu={last}; Spawn cpu={last} Run split 200; Wait")
        shares = {f"share_{percent}": percent / 100 for percent in (50, 30, 15, 5)}
        samples = sum(hits[name] for name in shares)
        assert samples > 4000
        assert {name: hits[name] for name in shares} == {
            name: about(samples * share) for name, share in shares.items()}
        assert cpus > 1 or "at 1000 Hz, 0 missed" in report
        assert "Clock: emulated. " + ("Not real time" if cpus == 1 else "With several") in report

        bochs.type("Exit")
        bochs.process.wait()
        assert "soft power off" in (tmp_path / "bochs.log").read_text()
