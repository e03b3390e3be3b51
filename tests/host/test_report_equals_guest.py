"""For one stopped profile, each view and export on the host is the guest's, byte for byte."""

import re

import pytest

from blocks import files_in
from launcher import contents, tickprof
from machine import PROMPT, Machine

VIEWS = ["ProfStatus", "ProfRep", "ProfRep filter=20 group=ON", "ProfFuncs",
         "ProfFuncs top=100 sort=total", "ProfFuncs cpu=0 inline=OFF", "ProfTasks",
         "ProfTree min=0",
         "ProfTree invert=ON", "ProfCallers main", "ProfLines", "ProfLines top=200", "ProfFlame",
         "ProfFlame main", "ProfTop", "ProfTop cpu=0", "ProfKeep", "ProfDiff",
         "ProfDiff time=total", "ProfSlots", "ProfZoomIn 20", "ProfWho 3", "ProfZoomOut",
         "ProfSlots 0 kernel", "Sections", "Sections unit=cycles"]
COLOURED = ["Color ON", "ProfFuncs", "ProfTree", "ProfFlame", "ProfTop", "Sections", "Color OFF"]
FORMATS = ["folded", "pprof", "svg", "csv", "trace", "sections", "raw"]

# The launcher's options, what is recorded, and what the guest's output must then show.
PROFILES = {
    "one cpu": ([], "Profile rate=5000 report=OFF Section all Run zlib", "longest_match"),
    "four cpus": (["--cpus", 4], "Profile depth=8 report=OFF "
                  "'Spawn Run zlib; Spawn Run zlib; Section all Run zlib; Wait'", "CPU 3:"),
    "full array": ([], "Profile depth=127 rate=20000 report=OFF 'Run zlib; Run zlib'",
                   "8192 kept, from the whole run"),
    "counters": (["--counters"], "Profile report=OFF Counters dcache Run misses 1",
                 "ratios are"),
    "waits+alloc": ([], "Profile with=all report=OFF 'Spawn Sleep 20; Section all Run zlib; Wait'",
                    "Sleep: sleep"),
    "irqoff": ([], "Profile report=OFF Section all Run irqoff 30", "Interrupts off: "),
}
OF_A_KIND = ["ProfRep", "ProfFuncs", "ProfTasks", "ProfTree", "ProfLines", "ProfFlame", "ProfTop",
             "ProfKeep", "ProfDiff", "ProfExport pprof", "ProfExport trace"]
MORE_LINES = {
    "waits+alloc": ["ProfWaits", "ProfSlots of=alloc",
                    *(f"{line} of={kind}" for kind in ("waits", "alloc") for line in OF_A_KIND)],
    "irqoff": [f"{line} of=irqoff" for line in [*OF_A_KIND, "ProfSlots"]]}


def without_transport(text):
    return re.sub(r"^(==TICKPROF|\|[\w+/=]+$|Saved ).*\n", "", text, flags=re.M)


@pytest.mark.parametrize("name", PROFILES)
def test_every_view_and_export(tmp_path, name):
    options, recording, evidence = PROFILES[name]
    lines = VIEWS + [f"ProfExport {kind}" for kind in FORMATS]
    lines += MORE_LINES.get(name, [])
    guest = tickprof("boot", *options, cwd=tmp_path,
                     typed="\n".join([recording, *lines]).encode())
    assert guest.returncode == 0, guest.stdout[-2000:]
    (tmp_path / "serial.log").write_text(guest.stdout)
    answers = [part.partition("\n")[2] for part in guest.stdout.split(PROMPT)[2:-1]]
    assert len(answers) == len(lines) and evidence in "".join(answers)

    host = tickprof("report", "serial.log", "-c", "\n".join(lines), cwd=tmp_path, COLUMNS=80)
    assert (host.returncode, host.stderr) == (0, "")
    assert without_transport(host.stdout) == without_transport("".join(answers))
    exports = contents(tmp_path / "tickprof-out")
    assert len(exports) == sum("Export" in line for line in lines)
    assert exports == files_in(guest.stdout)


@pytest.mark.parametrize("columns", [50, 132])
def test_in_colour_at_another_width(tmp_path, columns):
    with Machine(screen=False, settings={"columns": columns, "color": "off"}) as machine:
        machine.command("Profile Section all Run zlib")
        views = machine.command("; ".join(COLOURED), raw=True).replace("\r", "")
        (tmp_path / "serial.log").write_text(machine.command("ProfExport raw"))
    host = tickprof("report", "serial.log", "-c", "; ".join(COLOURED), cwd=tmp_path,
                    COLUMNS=columns)
    assert "\x1b[" in views and host.stdout == views
