"""Costs that are printed and not checked: of reports, of loading, and beside Linux perf."""

import re
import subprocess
import time

from machine import BUILD, Machine
from meter import (HERE, boot, deep_sample_cost, instructions_of, probe_cost, run, sample_cost,
                   samples_seen, section_cost)
from objects import compile_object

NO_ROWS = "filter=0xFFFFFFFF"  # the rows are still tallied and sorted


def measure_samples(machine):
    costs = {"flat": sample_cost(machine, 0, 1), "deep": deep_sample_cost(machine)}
    costs["functions"] = instructions_of(machine, "ProfFuncs top=1") / samples_seen(machine)
    return costs


def measure_report(machine):
    run(machine, "Run zlib 1; Run stb 1; Prof rate=20000; Run zlib 8; Run stb 2; ProfStop")
    samples = samples_seen(machine)
    assert 45000 < samples < 55000, samples
    return instructions_of(machine, f"ProfRep {NO_ROWS}") / samples


def ticks_while_off(machine):
    """QEMU's own count of the PIT's interrupts, over a second of work after a profile."""
    def raised():
        counts = machine.monitor("human-monitor-command", **{"command-line": "info irq"})
        return int(re.search(r"^ *0: (\d+)", counts, re.M)[1])

    start = raised()
    run(machine, "Prof; Busy 100; ProfStop; Sleep 60")  # a last, masked count takes 55 ms
    before = raised()
    assert before - start > 50, "this count must see the PIT"
    run(machine, "Busy 1000")
    return raised() - before


def measure_peer():
    output = subprocess.run([HERE / "peer/measure.sh", BUILD / "bench/peer"], check=True,
                            stdout=subprocess.PIPE, text=True).stdout
    return dict(line.split(maxsplit=1) for line in output.splitlines())


ROWS = [
    ("flat", "One sample, depth 0", "record_flat_insns"),
    ("deep", "One sample, 16 exact frames", "record_module_orc_insns"),
    ("deep", "  against perf by frame pointer", "record_fp16_nofault_insns"),
    ("report", "ProfRep, per sample", "report_flat_insns_per_sample"),
    ("functions", "ProfFuncs, 16 frames, per sample", "report_fp16_notree_insns_per_sample"),
    ("section", "A section's begin and end", "function_graph_insns"),
    ("probe", "A probed call (perf: entry alone)", "kprobe_int3_insns"),
]


def print_costs(options):
    with boot(options) as machine:
        costs = measure_samples(machine) | {"report": measure_report(machine)}
        costs |= {"section": section_cost(machine), "probe": probe_cost(machine)}
        timed_tick = sample_cost(machine, 0, 1)
        idle_ticks = ticks_while_off(machine)
    peer = measure_peer() if options.peer else {}

    print(f"{'Guest instructions':36}{'Tickprof':>9}" +
          (f"{'perf ' + peer['perf']:>14}{'Ratio':>7}" if peer else ""))
    for key, title, peer_key in ROWS:
        if title.startswith(" ") and not peer:
            continue
        line = f"{title:36}{costs[key]:9.1f}"
        if peer:
            line += f"{int(peer[peer_key]):14}{int(peer[peer_key]) / costs[key]:6.1f}x"
        print(line)
    print(f"{'Depth 0, once a section exists':36}{timed_tick:9.1f}")
    print(f"{'PIT interrupts a second, when off':36}{idle_ticks:9}")


def print_loading(options):
    for mode in ("exact", "fast"):
        start = time.monotonic()
        with Machine(mode=mode, memory=512):
            print(f"To the prompt, {mode}: {time.monotonic() - start:.2f} s of the host's time")

    sqlite = compile_object(options.folder / "sqlite.o", "with_sqlite.c", libraries=["-lsqlite3"])
    with boot(options, sqlite=sqlite) as machine:
        free = machine.free_memory()
        first, later = (instructions_of(machine, 'Run sqlite ""') for _ in range(2))
        print(f"SQLite ({sqlite.stat().st_size >> 10} KiB): first run {first / 1e6:.1f} million "
              f"instructions, later runs {later / 1e6:.1f} million; "
              f"{free - machine.free_memory()} KiB stay in use")
