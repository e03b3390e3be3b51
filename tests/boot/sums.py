"""Checks that the figures of a stopped profile add up, in each view and export and between them."""

import math
import re
from collections import Counter, namedtuple

import export_readers as exports
from blocks import files_in
from view_readers import sample_count

Status = namedtuple("Status", "ms rate seen missed")
TaskRow = namedtuple("TaskRow", "name share ms samples")
ROUNDING = 0.0051  # of a printed share


def assert_near(what, value, expected, margin):
    assert abs(value - expected) <= margin, f"{what}: {value:.3f}, not {expected:.3f}"


def bare(name):
    """Without its file or module, which each format adds in its own way."""
    return name.split()[0].rpartition(":")[2]


def read_status(text):
    cpus = re.findall(r"(?m)^CPU \d+: +(\d+) seen, .* (\d+) missed", text)
    return Status(1000 * float(re.search(r"([\d.]+) s sampled", text)[1]),
                  int(re.search(r"rate=(\d+)", text)[1]),
                  [int(seen) for seen, _ in cpus], [int(missed) for _, missed in cpus])


def own_share(report):
    """The profiler's part of the time, from 0 to 1."""
    found = re.search(r"(?m)^Profiler: \D*([\d.]+)%", report)
    return float(found[1]) / 100 if found else 0


def check_ticks(status, footer):
    """Each tick that was due is seen or missed. One in the profiler's own time may be neither."""
    seen, missed = map(int, re.search(r"(\d+) samples? at \d+ Hz, (\d+) missed", footer).groups())
    assert (seen, missed) == (sum(status.seen), sum(status.missed)), "the footer is not ProfStatus"
    due = status.rate * status.ms / 1000
    noise = 7 * math.sqrt(due) + 10  # the periods are random, and a long soak checks thousands
    ticks = (seen + missed) / len(status.seen)
    assert due * (1 - own_share(footer)) - noise <= ticks <= due + noise, (
        f"ticks on each CPU: {ticks}, of {due}")


def read_task_tables(text):
    """The rows of each CPU's table, and then those of all CPUs together if there are several."""
    pattern = r"(?m)^  (\S.*?) +(?:\d+|-|many) +([\d.]+) +([\d.]+) +(\d+) "
    return [[TaskRow(name, float(share), float(ms), int(samples))
             for name, share, ms, samples in re.findall(pattern, table)]
            for table in re.split(r"(?m)^(?:CPU \d+|All CPUs)$", text)[1:]]


def check_tasks(status, text):
    """Returns the time of all tasks, idle too."""
    tables, cpus = read_task_tables(text), len(status.seen)
    for rows in tables:
        assert_near("tasks' shares", sum(row.share for row in rows), 100, ROUNDING * len(rows))
    all_ms = status.ms * cpus
    for rows in sum(tables[:cpus], []), tables[-1]:
        assert sum(row.samples for row in rows) == sample_count(text), "tasks' samples"
        assert_near("tasks' times", sum(row.ms for row in rows), all_ms * (1 - own_share(text)),
                    all_ms * ROUNDING / 100 + 0.002 * len(rows))
    # Each table is scaled to its own sum, so a CPU with too much time shows only between them.
    if not any(row.name == "[the rest]" for row in tables[-1]):
        for name in {row.name for row in tables[-1]}:
            apart, together = (sum(row.ms for row in rows if row.name == name)
                               for rows in (sum(tables[:cpus], []), tables[-1]))
            assert_near(f"the time of {name} on all CPUs", together, apart, all_ms / 5000 + 0.05)
    return sum(row.ms for row in tables[-1])


def check_functions(text, busy):
    """Returns the samples of each function."""
    rows = re.findall(r"(?m)^ *([\d.]+) +[\d.]+ +([\d.]+|-) +(\d+)  (\S+)", text)
    own = Counter()
    for share, total, samples, name in rows:
        assert_near(f"the share of {name}", float(share), 100 * int(samples) / busy, ROUNDING)
        assert total == "-" or float(share) <= float(total) <= 100, f"the total of {name}"
        own[bare(name)] += int(samples)
    assert own.total() == busy, f"functions have {own.total()} of {busy} busy samples"
    return +own


def check_exports(files, samples, own, run_ms, tasks_ms):
    in_folded, in_csv, in_pprof, ms_by_cpu = Counter(), Counter(), Counter(), Counter()
    for stack, count in exports.read_folded(files["profile.folded"]).items():
        in_folded[bare(stack[-1])] += count
    rows = exports.read_csv(files["profile.csv"])
    for row in rows:
        in_csv[bare(row["function"])] += int(row["self_samples"])
    for cpu, _, stack, count, ns in exports.pprof_samples(files["profile.pb"]):
        in_pprof[bare(stack[-1])] += count
        ms_by_cpu[cpu] += ns / 1e6
    expected = own + Counter(idle=samples - own.total())
    assert +in_folded == +in_csv == +in_pprof == expected, "exported samples"
    boxes = {box.name: box.samples for box in exports.svg_boxes(files["profile.svg"])}
    assert boxes["all"] == samples, "the flame graph's samples"

    csv_ms = sum(int(row["self_ns"]) for row in rows) / 1e6
    assert_near("pprof's time against the CSV's", ms_by_cpu.total(), csv_ms, 0.1)
    # A task with no sample takes its time with it, so there may be less.
    assert csv_ms <= tasks_ms * 1.0001 + 0.1, f"exported time: {csv_ms} ms of {tasks_ms}"
    assert max(ms_by_cpu.values()) <= run_ms * 1.02 + 0.1, f"one CPU's time: {ms_by_cpu}, {run_ms}"


def check_sums(type_line):
    """`type_line` runs a line and gives its output, among that of any background tasks.

    False if the profile has no samples.
    """
    def report(line, heading):
        return re.search(f"(?s){heading}.*?\nClock: ", type_line(line))[0]

    status = read_status(report("ProfStop; ProfStatus", "State: "))
    if not any(status.seen):
        return False
    tasks = report("ProfTasks", "Tasks: ")
    check_ticks(status, tasks)
    tasks_ms = check_tasks(status, tasks)
    busy = sum(row.samples for row in read_task_tables(tasks)[-1] if row.name != "idle")
    check_functions(report("ProfFuncs top=10000", "Functions: "), busy)
    own = check_functions(report("ProfFuncs top=10000 inline=OFF", "Functions: "), busy)
    output = type_line("ProfExport folded inline=OFF; ProfExport csv; ProfExport pprof inline=OFF; "
                       "ProfExport svg")
    blocks = "".join(re.findall(r"(?m)^(?:\|\S+|==TICKPROF-.*)\n", output))
    check_exports(files_in(blocks), sample_count(tasks), own, status.ms, tasks_ms)
    return True
