"""Event counters in QEMU: against cachegrind, against counts known on paper, and with no source."""

import collections
import csv
import re

import pytest

import cachegrind
from blocks import files_in
from machine import BUILD, ROOT, Machine
from objects import compile_object, run

DEMOS = BUILD / "modules"
INCLUDE = f"-I{ROOT}/profiler/include"
APIC_VERSION_REGISTER = 0xFFFF8000FEE00030
USUAL_CACHE, SMALL_ICACHE, SMALL_DCACHE = "32768,8,64", "1024,4,32", "4096,2,32"
PRESETS = {
    "icache": ["instructions", "icache-misses", "itlb-misses", "instruction-stalls"],
    "dcache": ["dcache-accesses", "dcache-misses", "store-buffer-full", "dtlb-misses"],
    "cache": ["dcache-misses", "write-backs", "icache-misses", "instructions"],
    "branch": ["branches", "branch-misses", "taken-branches", "instructions"],
    "stalls": ["instruction-stalls", "data-stalls", "branch-misses", "store-buffer-stalls"],
}


def shared_memory(path, size):
    return ["-object", f"memory-backend-file,id={path.name},share=on,size={size},mem-path={path}",
            "-device", f"ivshmem-plain,memdev={path.name}"]


def with_plugin(folder, icache=USUAL_CACHE, dcache=USUAL_CACHE):
    caches = f"icache={icache.replace(',', ':')},dcache={dcache.replace(',', ':')}"
    return ["-plugin", f"{BUILD}/tickprof-counters.so,counts={folder}/counts,{caches}",
            *shared_memory(folder / "counts", "64K")]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    known = compile_object(folder / "known.o", "known_events.c", f"-O2 {INCLUDE}")
    wrapper = compile_object(folder / "wrapper.o", "as_one_section.c",
                             f"-O1 -fno-builtin {INCLUDE}")
    run("objcopy", "--redefine-sym", "main=demo_main", DEMOS / "zlib.o", folder / "renamed.o")
    run("ld", "-r", wrapper, folder / "renamed.o", "-o", folder / "whole_zlib.o")
    # Its code then falls into the same sets of a cache, whoever links it.
    run("objcopy", "--set-section-alignment", ".text=4096", folder / "whole_zlib.o")
    return {"known": known, "whole_zlib": folder / "whole_zlib.o"}


@pytest.fixture(scope="module")
def counting(files, tmp_path_factory):
    with Machine(files=files, arguments=with_plugin(tmp_path_factory.mktemp("usual"))) as machine:
        yield machine


@pytest.fixture(scope="module")
def small(files, tmp_path_factory):
    """Small caches, and two CPUs on plain emulation."""
    arguments = with_plugin(tmp_path_factory.mktemp("small"), SMALL_ICACHE, SMALL_DCACHE)
    with Machine(cpus=2, machine="q35", files=files, arguments=arguments) as machine:
        yield machine


def sections_of(machine):
    text = files_in(machine.command("ProfExport sections"))["sections.csv"].decode()
    return {row["section"]: row for row in csv.DictReader(text.splitlines())}


def count_sections(machine, line, *presets):
    """Each section's events, from one run of the line for each preset."""
    counts = collections.defaultdict(dict)
    for preset in presets:
        machine.command(f"SectionReset; Counters {preset}; {line}")
        assert machine.status == 0
        for name, row in sections_of(machine).items():
            assert row["counter_source"] == "simulated"
            counts[name].update({event: int(row[event]) for event in ["cycles", *PRESETS[preset]]})
    return counts


def count_command(machine, preset, line):
    output = machine.command(f"Counters {preset} {line}")
    return {event: int(count) for event, count in re.findall(r"^  ([a-z-]+) +(\d+)", output, re.M)}


def assert_agrees(what, ours, theirs):
    for event, expected in theirs.items():
        print(f"{what:10} {event:16} {ours[event]:10} {expected:10}")
        assert abs(ours[event] - expected) <= max(0.05 * expected, 2000), (what, event)


def test_the_demo_agrees_with_cachegrind_and_shows_its_point(counting, tmp_path):
    ours = count_sections(counting, "Run misses", "dcache", "cache", "branch")
    theirs = cachegrind.counts_by_function(DEMOS / "misses.o", tmp_path, USUAL_CACHE, USUAL_CACHE)
    for name in "rows", "columns", "sorted", "shuffled":
        assert_agrees(name, ours[name], theirs[f"sum_{name}"])
    assert ours["columns"]["dcache-misses"] > 15 * ours["rows"]["dcache-misses"]
    assert ours["shuffled"]["branch-misses"] > 100 * ours["sorted"]["branch-misses"]
    assert ours["shuffled"]["branch-misses"] == pytest.approx(2 * 65536 / 2, rel=0.03)


def test_zlib_agrees_with_cachegrind(counting, files, tmp_path):
    ours = count_sections(counting, "Run whole_zlib", "dcache", "cache", "branch")["whole"]
    theirs = cachegrind.counts_by_function(files["whole_zlib"], tmp_path, USUAL_CACHE, USUAL_CACHE)
    assert_agrees("zlib", ours, sum(theirs.values(), collections.Counter()))


def test_small_caches_agree_with_cachegrind_on_the_second_cpu(small, files, tmp_path):
    ours = count_sections(small, "Spawn cpu=1 Run whole_zlib cli; Wait", "cache")["whole"]
    theirs = sum(cachegrind.counts_by_function(files["whole_zlib"], tmp_path, SMALL_ICACHE,
                                               SMALL_DCACHE).values(), collections.Counter())
    assert theirs["icache-misses"] > 100000
    assert_agrees("small", ours, {event: theirs[event] for event in ours if event in theirs})
    assert "(I-cache 1K,4,32; D-cache 4K,2,32)" in small.command("Counters")


@pytest.mark.parametrize("which", ["counting", "small"])
def test_known_counts_are_exact_also_at_io_and_markers_count_nothing(request, which):
    machine = request.getfixturevalue(which)
    counts = count_sections(machine, f"Run known {APIC_VERSION_REGISTER}", "dcache", "branch")
    events = ["instructions", "dcache-accesses", "branches", "taken-branches"]
    for name in "loop", "device":
        instructions, accesses, *branches = (counts[name][event] for event in events)
        assert 60001 <= instructions <= 60004 and 30000 <= accesses <= 30002, name  # and operands
        assert branches == [20000, 9999], name
    assert [counts["empty"][event] for event in events[1:]] == [0, 0, 0]
    assert counts["empty"]["instructions"] <= 1000
    assert counts["around"]["branches"] == 1000 and counts["around"]["instructions"] <= 4000


def test_traps_and_the_interrupts_that_markers_hold_back_count_nothing(counting):
    counting.command("SectionProbe by_probe probed in=known")
    counts = count_sections(counting, "Run known", "dcache", "branch")
    counting.command("SectionRemove by_probe")
    assert counts["by_probe"]["instructions"] == pytest.approx(100 * 605, abs=100 * 3)
    assert counts["by_probe"]["dcache-accesses"] == pytest.approx(100 * 303, abs=100 * 2)
    assert counts["by_probe"]["branches"] == 100 * 200
    assert [counts["trapped"][event] for event in ("instructions", "branches")] == [300, 0]
    assert counts["short"]["instructions"] == pytest.approx(5000 * 20, rel=0.03)


def test_a_section_around_traps_counts_the_same_with_and_without_a_probe(counting):
    without = count_sections(counting, "Run known", "dcache", "branch")["around_traps"]
    counting.command("SectionProbe by_probe probed in=known")
    probed = count_sections(counting, "Run known", "dcache", "branch")["around_traps"]
    counting.command("SectionRemove by_probe")
    assert without["instructions"] == pytest.approx(100 * (605 + 3 + 4), abs=100 * 3)
    for event in "instructions", "dcache-accesses", "branches", "taken-branches":
        assert probed[event] == pytest.approx(without[event], abs=20), event  # 400 traps


def test_counts_follow_the_task_and_not_its_cpu(counting):
    alone = count_command(counting, "branch", "Run known")
    counting.command("Spawn Busy 100000")
    shared = count_command(counting, "branch", "Run known")
    asleep = count_command(counting, "branch", "Sleep 20")
    row = sections_of(counting)["long"]
    counting.command("Kill " + re.search(r"(\d+) .*Busy", counting.command("Tasks"))[1] + "; Wait")
    assert int(row["elapsed_ns"]) > 1.2 * int(row["total_ns"])
    assert 12_280_000 < alone["instructions"] < 12_600_000  # its loops, then loading and ticks
    assert shared["instructions"] == pytest.approx(alone["instructions"], rel=0.01)
    assert asleep["instructions"] < 10000


def test_a_first_run_does_not_count_the_building_of_its_tables(counting):
    first, second = (count_command(counting, "icache", "Run split 1") for _ in range(2))
    assert first["instructions"] == pytest.approx(second["instructions"], rel=0.05)


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_has_its_events_and_every_report_says_simulated(counting, preset):
    counting.command("SectionReset")
    command = counting.command(f"Counters {preset} Section work Run split 1")
    assert re.findall(r"^  ([a-z-]+) +\d+", command, re.M) == ["cycles", *PRESETS[preset]]
    for report in command, counting.command("Sections"), counting.command("Counters"):
        assert "Source: simulated" in report and "n/a" not in report
        assert max(map(len, report.splitlines())) <= 80


def test_a_report_that_holds_the_samplers_ticks_says_so(counting):
    for line, is_sampled in ("Profile Run split 2", True), ("Run split 2", False):
        command = counting.command(f"SectionReset; Counters cache Section work {line}")
        for report in command, counting.command("Sections"):
            assert ("the events of its ticks" in report) == is_sampled


def test_counting_leaves_the_times_of_sections_as_they_are(counting):
    times = []
    for preset in "off", "cache":
        counting.command(f"SectionReset; Counters {preset}; Run known")
        times.append({name: int(row["total_ns"]) for name, row in sections_of(counting).items()})
    short = [each.pop("short") for each in times]  # few interrupts decide its time
    assert times[1] == pytest.approx(times[0], rel=0.01, abs=100)
    assert short[1] == pytest.approx(short[0], rel=0.05)


def test_without_a_source_there_are_cycles_and_advice(tmp_path):
    """QEMU's own counters take writes and read 0, and neither device is our plugin's."""
    stale, foreign = tmp_path / "stale", tmp_path / "foreign"
    contents = {stale: (b"Tickpro1" + bytes([1])).ljust(65536, b"\0"), foreign: b"\x55" * 4096}
    for path, data in contents.items():
        path.write_bytes(data)
    devices = shared_memory(foreign, "4K") + shared_memory(stale, "64K")
    with Machine(screen=False, arguments=devices) as machine:
        report = machine.command("Counters dcache Section work Busy 50")
        row = sections_of(machine)["work"]
    assert "Source: none" in report and "tickprof boot --counters" in report
    assert int(re.search(r"cycles +(\d+)", report)[1]) == pytest.approx(50e6, rel=0.03)
    assert re.findall(r"([a-z-]+) +n/a", report) == PRESETS["dcache"]
    assert int(row["cycles"]) == pytest.approx(int(row["total_ns"]), rel=0.001)
    assert [row[event] for event in PRESETS["dcache"]] == ["n/a"] * 4
    assert {path: path.read_bytes() for path in contents} == contents
