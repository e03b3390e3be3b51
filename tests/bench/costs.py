"""Costs in guest instructions: how much longer fixed work takes under -icount."""

import re
import subprocess
import time
from pathlib import Path

from machine import BUILD, ROOT, Machine
from objects import compile_object

HERE = Path(__file__).parent
CYCLES_PER_INSTRUCTION = 8
CHUNKS = 200000
ROUNDS = 200000
NO_ROWS = "filter=0xFFFFFFFF"  # the rows are still tallied and sorted


def boot(options, **files):
    module = compile_object(options.folder / "fixed.o", str(HERE / "fixed_work.c"),
                            f"-O2 -I{ROOT}/profiler/include")
    machine = Machine(files={"fixed": module, **files}, memory=512, screen=False)
    run(machine, "Run fixed clock")
    return machine


def run(machine, line):
    output = machine.command(line, timeout=900)
    assert machine.status == 0, output
    return output


def readings(output):
    return [int(cycles) / CYCLES_PER_INSTRUCTION for cycles in re.findall(r"cycles=(\d+)", output)]


def work(machine, arguments):
    return readings(run(machine, f"Run fixed {arguments}"))[0]


def between_readings(machine, line, before="", after=""):
    first, second = readings(
        run(machine, f"{before}; Run fixed clock; {line}; Run fixed clock; {after}"))
    return second - first


def instructions_of(machine, line):
    return between_readings(machine, line) - between_readings(machine, "")


def samples_seen(machine):
    return int(re.search(r"(\d+) seen", run(machine, "ProfStop; ProfStatus"))[1])


def mean_frames(machine):
    """The functions' total shares add up to it, since this code does not recurse."""
    table = run(machine, "ProfFuncs top=100000")
    return sum(map(float, re.findall(r"^ +[\d.]+ +[\d.]+ +([\d.]+) +\d+ ", table, re.M))) / 100


def sample_cost(machine, depth, calls):
    alone = work(machine, f"stack {calls} {CHUNKS}")
    line = f"Prof depth={depth} rate=10000; Run fixed stack {calls} {CHUNKS}; ProfStop"
    return (readings(run(machine, line))[0] - alone) / samples_seen(machine)


def calls_for_16_frames(machine):
    run(machine, "Prof depth=31 rate=10000; Run fixed stack 1 20000; ProfStop")
    return 1 + 16 - round(mean_frames(machine))


def measure_samples(machine):
    costs = {"flat": sample_cost(machine, 0, 1)}
    costs["deep"] = sample_cost(machine, 31, calls_for_16_frames(machine))
    assert round(mean_frames(machine)) == 16
    costs["functions"] = instructions_of(machine, "ProfFuncs top=1") / samples_seen(machine)
    return costs


def measure_report(machine):
    run(machine, "Run zlib 1; Run stb 1; Prof rate=20000; Run zlib 8; Run stb 2; ProfStop")
    samples = samples_seen(machine)
    assert 45000 < samples < 55000, samples
    return instructions_of(machine, f"ProfRep {NO_ROWS}") / samples


def measure_markers(machine):
    section = (work(machine, f"marked {ROUNDS}") - work(machine, f"plain {ROUNDS}")) / ROUNDS
    alone = work(machine, f"calls {ROUNDS}")
    run(machine, "SectionProbe call probed")
    probe = (work(machine, f"calls {ROUNDS}") - alone) / ROUNDS
    assert re.search(rf"call +{ROUNDS} ", run(machine, "Sections call").replace(",", ""))
    run(machine, "SectionRemove call")
    return {"section": section, "probe": probe}


def ticks_while_off(machine):
    """QEMU's own count of the PIT's interrupts, over a second of work after a profile."""
    def raised():
        statistics = machine.monitor("human-monitor-command", **{"command-line": "info irq"})
        return int(re.search(r"^ *0: (\d+)", statistics, re.M)[1])

    start = raised()
    run(machine, "Prof; Busy 100; ProfStop; Sleep 5")
    before = raised()
    assert before - start > 50, "this count must see the PIT"
    run(machine, "Busy 1000")
    return raised() - before


def measure_peer():
    output = subprocess.run([HERE / "peer/measure.sh", BUILD / "bench/peer"], check=True,
                            stdout=subprocess.PIPE, text=True).stdout
    return dict(line.split(maxsplit=1) for line in output.splitlines())


ROWS = [
    ("flat", "One sample, depth 0", 120, "record_flat_insns"),
    ("deep", "One sample, 16 exact frames", 420, "record_module_orc_insns"),
    ("deep", "  against perf by frame pointer", 420, "record_fp16_nofault_insns"),
    ("report", "ProfRep, per sample", 100, "report_flat_insns_per_sample"),
    ("functions", "ProfFuncs, 16 frames, per sample", 1200, "report_fp16_notree_insns_per_sample"),
    ("section", "A section's begin and end", 100, "function_graph_insns"),
    ("probe", "A probed call (perf: entry alone)", 500, "kprobe_int3_insns"),
]


def print_costs(options):
    with boot(options) as machine:
        costs = measure_samples(machine) | {"report": measure_report(machine)}
        costs |= measure_markers(machine)
        timed_tick = sample_cost(machine, 0, 1)
        idle_ticks = ticks_while_off(machine)
    peer = measure_peer() if options.peer else {}

    print(f"{'Guest instructions':36}{'Tickprof':>9}{'Target':>8}" +
          (f"{'perf ' + peer['perf']:>14}{'Ratio':>7}" if peer else ""))
    for key, title, target, peer_key in ROWS:
        if title.startswith(" ") and not peer:
            continue
        line = f"{title:36}{costs[key]:9.1f}{target:8}"
        if peer:
            line += f"{int(peer[peer_key]):14}{int(peer[peer_key]) / costs[key]:6.1f}x"
        print(line + ("  MISSED" if costs[key] > target else ""))
    print(f"{'Depth 0, once a section exists':36}{timed_tick:9.1f}")
    print(f"{'PIT interrupts a second, when off':36}{idle_ticks:9}{0:8}")


def print_real_code(options):
    print(f"{'Real code':12}{'Frames':>8}{'Per sample':>12}{'Per frame':>11}"
          f"{'ProfFuncs per sample':>22}")
    with boot(options) as machine:
        for command in ("Run zlib 8", "Run stb 2"):
            run(machine, command)
            alone = between_readings(machine, command)
            cost = {}
            for depth in (0, 31):
                sampled = between_readings(machine, command, f"Prof {depth} rate=10000", "ProfStop")
                cost[depth] = (sampled - alone) / samples_seen(machine)
            frames = mean_frames(machine)
            report = instructions_of(machine, "ProfFuncs top=1") / samples_seen(machine)
            print(f"{command.split()[1]:12}{frames:8.1f}{cost[31]:12.0f}"
                  f"{(cost[31] - cost[0]) / frames:11.1f}{report:22.0f}")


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
