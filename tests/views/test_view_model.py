"""Every view and export against a naive model, on seeded random samples."""

import collections
import random
import re

import pytest

import export_readers as exports
import view_readers as views
from replay import FUNCTION_SIZE, MS, Replay

Sample = collections.namedtuple("Sample", "cpu task stack address")  # idle has no stack
IMAGES = {"kernel": 0x100000, "game": 0x4000000}
TASKS = {1: "shell", 2: "game", 3: "game", 4: "net"}
TRUNCATED = "[truncated]"
TICKS = 250


class Model:
    """Feeds the library, and keeps a plain list of what the filter should leave."""

    def __init__(self, replay, seed):
        chance = random.Random(seed)
        self.replay = replay
        self.cpus = chance.choice([1, 2, 4])
        self.depth = [0, 3, 8, 20][seed % 4]
        replay.attach(cpus=self.cpus, columns=200)
        self.module = {}
        for module, base in IMAGES.items():
            names = [f"{module[0]}{index}" for index in range(chance.randint(2, 9))]
            replay.image(module, base, names + [f"{names[0]}.cold", f"{names[1]}.part.0"])
            self.module.update(dict.fromkeys(names, module))
        symbols = [name for name in replay.addresses if isinstance(name, str)]
        stacks = [chance.choices(symbols, k=chance.randint(1, 10)) for _ in range(25)]

        replay.run(f"Prof {self.depth} all")
        self.everything = [self.tick(chance, cpu, stacks)
                           for _ in range(TICKS) for cpu in range(self.cpus)]
        replay.run("ProfStop")
        self.choose(*[(None, None), (self.cpus - 1, None), (None, "game")][seed % 3])

    def tick(self, chance, cpu, stacks):
        if chance.random() < 0.25:
            self.replay.idle(1, cpu)
            return Sample(cpu, "idle", (), None)
        symbols, task_id, lost = chance.choice(stacks), chance.randint(1, 4), chance.random() < 0.1
        frames = [self.replay.addresses[name] + chance.choice([0, 7, 0x80]) for name in symbols]
        self.replay.tick(1, *frames, cpu=cpu, task=TASKS[task_id], task_id=task_id,
                         kind="lost" if lost else "whole")
        stack = tuple(name.split(".")[0] for name in symbols[-1 - self.depth:])
        is_cut = lost or len(stack) < len(symbols) or self.depth == 0
        return Sample(cpu, TASKS[task_id], (TRUNCATED,) * is_cut + stack, frames[-1])

    def choose(self, cpu, task):
        self.filter = f" cpu={'all' if cpu is None else cpu}" + (f" task={task}" if task else "")
        self.samples = [sample for sample in self.everything
                        if cpu in (None, sample.cpu) and task in (None, sample.task)]
        self.busy = [sample for sample in self.samples if sample.stack]
        self.own = collections.Counter(sample.stack[-1] for sample in self.busy)
        self.total = collections.Counter(name for sample in self.busy
                                         for name in set(sample.stack) - {TRUNCATED})

    def run(self, line):
        output = self.replay.run(line + self.filter)
        assert views.sample_count(output) == len(self.samples)
        return output

    def export(self, name):
        return self.replay.export(name + self.filter)

    def share(self, samples):
        return pytest.approx(100 * samples / len(self.busy), abs=0.00501)


def prefix_counts(paths):
    return collections.Counter(path[:end + 1] for path in paths for end in range(len(path)))


@pytest.fixture(scope="module", params=range(12))
def model(request):
    with Replay() as replay:
        yield Model(replay, request.param)


def test_functions(model):
    rows = re.findall(r"(?m)^ *([\d.]+) +[\d.]+ +([\d.-]+) +(\d+)  (\w+) +(\w+)$",
                      model.run("ProfFuncs top=1000"))
    assert {row[3] for row in rows} == set(model.total)
    assert sum(float(row[0]) for row in rows) == pytest.approx(100, abs=0.005 * len(rows))
    for own, total, samples, name, module in rows:
        assert (float(own), int(samples), module) == (
            model.share(model.own[name]), model.own[name], model.module[name])
        if model.depth:
            assert float(own) <= float(total) == model.share(model.total[name])


def test_tree(model):
    paths = [(sample.task, *sample.stack) for sample in model.busy]
    rows = views.read_tree(model.run("ProfTree min=0"))
    assert rows == {path: (count, model.share(count),
                           model.share(paths.count(path)) if path in paths else None)
                    for path, count in prefix_counts(paths).items()}


def test_inverted_tree(model):
    rows = views.read_tree(model.run("ProfTree min=0 invert=ON"))
    assert {path: row[0] for path, row in rows.items()} == prefix_counts(
        sample.stack[::-1] for sample in model.busy)


def test_pruned_tree_still_adds_up(model):
    rows = views.read_tree(model.run("ProfTree min=3"))
    paths = [(sample.task, *sample.stack) for sample in model.busy]
    counts = prefix_counts(paths)
    shown = {path for path in rows if not path[-1].endswith("below min)")}
    assert shown == {path for path in counts if counts[path] * 100 >= 3 * len(paths)}
    for parent in shown | {()}:
        below = sum(row[0] for path, row in rows.items() if path[:-1] == parent)
        assert below + paths.count(parent) == counts.get(parent, len(paths))


def test_callers_and_callees(model):
    for name in model.total:
        if model.depth == 0:
            assert not re.search("Share%|total", model.run(f"ProfCallers {name}"))
            continue
        callers, callees = collections.Counter(), collections.Counter()
        for stack in (sample.stack for sample in model.busy if name in sample.stack):
            callers[(("[no caller]",) + stack)[stack.index(name)]] += 1
            callees[(("[self]",) + stack[::-1])[stack[::-1].index(name)]] += 1
        assert views.read_callers(model.run(f"ProfCallers {name} top=100")) == [callers, callees]


def test_lines_of_code_without_any(model):
    assert +views.read_lines(model.run("ProfLines top=1000")) == model.own


def test_flame(model):
    rows = [row for row in model.run("ProfFlame").split("\n") if re.match(r" *[\[|]", row)]
    counts = prefix_counts((sample.task, *sample.stack) for sample in model.busy)
    paths = {}
    for depth, row in enumerate(reversed(rows)):
        for box in re.finditer(r"\[(\w+) (\d+\.\d)% *\]", row):
            parents = [path for path, span in paths.items()
                       if len(path) == depth and span[0] <= box.start() and box.end() <= span[1]]
            if depth == 0 or parents:
                path = (parents[0] if depth else ()) + (box[1],)
                paths[path] = box.span()
                percent = 100 * counts[path] / len(model.busy)
                assert float(box[2]) == pytest.approx(percent, abs=0.051)
                assert len(box[0]) == pytest.approx(2 * percent, abs=1)
    assert {path for path in counts if len(path) == 1} <= set(paths)


def test_top(model):
    loads, functions = views.read_top(model.run("ProfTop"))
    assert functions == {name: model.own[name] for name in functions}
    assert sorted(functions.values()) == sorted(model.own.values())[-10:]
    assert loads == {cpu: pytest.approx(100 * count / TICKS, abs=0.501) for cpu, count
                     in collections.Counter(sample.cpu for sample in model.busy).items()}


def test_slots_down_to_single_bytes(model):
    slots = views.read_slots(model.run("ProfSlots threshold=1 module=game"))
    history = []
    while True:
        addresses = [sample.address for sample in model.busy
                     if slots.start <= sample.address <= slots.end]
        hits = collections.Counter((address - slots.start) // slots.size for address in addresses)
        assert slots.rows == {slot: (slots.start + slot * slots.size, count)
                              for slot, count in hits.items()}
        assert (slots.hits, slots.misses) == (len(addresses), len(model.samples) - len(addresses))
        assert slots.size.bit_count() == 1
        assert slots.count * slots.size == slots.end + 1 - slots.start

        hottest = hits.most_common(1)[0][0]
        assert +collections.Counter(views.read_who(model.run(f"ProfWho {hottest}"))) == (
            collections.Counter(sample.stack[-1] for sample in model.busy
                                if (sample.address - slots.start) // slots.size == hottest))
        if slots.size == 1:
            break
        history.append(slots)
        slots = views.read_slots(model.run(f"ProfZoomIn {hottest}"))
        assert slots.start == history[-1].rows[hottest][0]
    assert history[0].count == 128
    assert history[0].end >= max(model.replay.addresses.values()) // FUNCTION_SIZE * FUNCTION_SIZE
    for earlier in reversed(history):
        assert views.read_slots(model.run("ProfZoomOut")) == earlier


def test_diff(model):
    model.run("ProfKeep")
    rows = views.read_diff(model.run("ProfDiff top=1000"))
    assert rows.pop("[all busy time]") == (len(model.busy), len(model.busy), 100, 100, "")
    assert rows == {name: (count, count, model.share(count), model.share(count), "")
                    for name, count in model.own.items()}


def test_folded(model):
    assert exports.read_folded(model.export("folded")) == collections.Counter(
        (sample.task, *sample.stack) for sample in model.samples)


def test_csv(model):
    expected = [[name, model.module[name], model.own[name], total if model.depth else "",
                 model.own[name] * MS, total * MS if model.depth else ""]
                for name, total in model.total.items()]
    if idle := len(model.samples) - len(model.busy):
        expected.append(["idle", "", idle, idle, idle * MS, idle * MS])
    assert sorted(list(row.values()) for row in exports.read_csv(model.export("csv"))) == sorted(
        list(map(str, row)) for row in expected)


def test_pprof(model):
    found = collections.Counter()
    for cpu, task, stack, count, ns in exports.pprof_samples(model.export("pprof")):
        assert ns == count * MS
        found[cpu, task, stack] += count
    assert found == collections.Counter((sample.cpu, sample.task, sample.stack or ("idle",))
                                        for sample in model.samples)


def test_svg(model):
    picture = model.export("svg")
    assert exports.svg_stacks(picture) == prefix_counts(
        (sample.task, *sample.stack) for sample in model.busy)
    boxes = exports.svg_boxes(picture)
    sums = collections.Counter({box.name: box.samples for box in boxes})
    assert (sums["all"], sums["idle"]) == (len(model.samples), len(model.samples) - len(model.busy))
    for box in boxes:
        whole = len(model.samples if box.name in ("all", "busy", "idle") else model.busy)
        assert box.right - box.left == pytest.approx(1200 * box.samples / whole, abs=0.11)
        assert len(box.label or "") * 7.2 <= box.right - box.left


def test_trace(model):
    expected = collections.Counter((f"CPU {sample.cpu}", (sample.task, *sample.stack))
                                   for sample in model.samples)
    times = exports.trace_times(model.export("trace"))
    assert {key: round(time / 1000) for key, time in times.items() if time > 100} == expected
