"""The exports, as other people's programs read them."""

import collections
import csv
import io
import json
import os
import re
import subprocess
import tempfile
from xml.etree import ElementTree

from machine import BUILD

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
# A newer Go builds pprof on its first use.
GO_ENVIRONMENT = {**os.environ, "GOCACHE": str(BUILD / "go-cache")}
SVG = "{http://www.w3.org/2000/svg}"
Box = collections.namedtuple("Box", "name samples left right y label")


def read_folded(contents):
    stacks = collections.Counter()
    for line in contents.decode().split("\n")[:-1]:
        stack, count = line.rsplit(" ", 1)
        stacks[tuple(stack.split(";"))] += int(count)
    return stacks


def flamegraph_boxes(folded):
    """The samples in each box that flamegraph.pl draws, summed by name."""
    result = subprocess.run(["perl", FLAMEGRAPH, "--minwidth", "0"], input=folded,
                            capture_output=True, check=True)
    assert not result.stderr
    boxes = collections.Counter()
    for title in ElementTree.fromstring(result.stdout).iter(f"{SVG}title"):
        name, samples = re.fullmatch(r"(.*) \(([\d,]+) samples, [\d.]+%\)", title.text).groups()
        boxes[name] += int(samples.replace(",", ""))
    return boxes


def read_csv(contents):
    return list(csv.DictReader(io.StringIO(contents.decode(), newline="")))


def pprof(contents, *options):
    with tempfile.NamedTemporaryFile(suffix=".pb") as file:
        file.write(contents)
        file.flush()
        result = subprocess.run(["go", "tool", "pprof", *options, file.name], capture_output=True,
                                text=True, env=GO_ENVIRONMENT)
    assert result.returncode == 0, result.stderr
    return result.stdout


def pprof_top(contents, *options):
    """(self, total) in samples, by name."""
    text = pprof(contents, "-top", "-sample_index=samples", "-nodefraction=0", "-nodecount=100000",
                 *options)
    rows = re.findall(r"(?m)^ *(\d+) +\S+% +\S+% +(\d+) +\S+%  (.*)$", text)
    return {name: (int(own), int(total)) for own, total, name in rows}


def pprof_samples(contents):
    """[(cpu, task, the stack from the outermost, samples, nanoseconds)], by `pprof -raw`."""
    samples, locations = pprof(contents, "-raw").split("\nLocations\n")
    names = dict(re.findall(r"(?m)^ *(\d+): 0x[0-9a-f]+ (?:M=\d+ )?(.*) \S*:\d+ s=\d+", locations))
    pattern = r"(?m)^ *(\d+) +(\d+): ([\d ]+)\n +task:\[(.*)\]\n +cpu:\[(\d+) id\]"
    return [(int(cpu), task, tuple(names[at] for at in reversed(stack.split())), int(count),
             int(ns)) for count, ns, stack, task, cpu in re.findall(pattern, samples)]


def svg_boxes(contents):
    boxes = []
    for group in ElementTree.fromstring(contents).iter(f"{SVG}g"):
        name, samples = re.match(r"(.*) \((\d+) samples?, ", group.findtext(f"{SVG}title")).groups()
        rect = group.find(f"{SVG}rect")
        left = float(rect.get("x"))
        boxes.append(Box(name, int(samples), left, left + float(rect.get("width")),
                         int(rect.get("y")), group.findtext(f"{SVG}text")))
    return boxes


def svg_stacks(contents):
    """The total of each busy stack, by which box stands on which."""
    boxes = [box for box in svg_boxes(contents) if box.name not in ("all", "busy", "idle")]
    totals = collections.Counter()
    paths = {}
    for box in sorted(boxes, key=lambda box: -box.y):
        middle = (box.left + box.right) / 2
        below = [other for other in paths
                 if other.y == box.y + 18 and other.left < middle < other.right]
        assert all(other.left - 0.01 < box.left and box.right < other.right + 0.01
                   for other in below)
        paths[box] = (paths[below[0]] if below else ()) + (box.name,)
        totals[paths[box]] += box.samples
    return totals


def trace_times(contents):
    """The microseconds that each (track, stack) is innermost for.

    It asserts what Perfetto and speedscope need: starts in order, parents first, proper nesting.
    """
    events = json.loads(contents)["traceEvents"]
    assert all({"ph", "ts", "pid", "tid", "name"} <= event.keys() for event in events)
    tracks = {(event["pid"], event["tid"]): event["args"]["name"]
              for event in events if event["name"] == "thread_name" and event["ph"] == "M"}
    times = collections.Counter()
    for key, track in tracks.items():
        spans, last_start = [], 0
        for event in events:
            if event["ph"] != "X" or (event["pid"], event["tid"]) != key:
                continue
            start, end = event["ts"], event["ts"] + event["dur"]
            assert last_start <= start < end
            last_start = start
            while spans and spans[-1][1] <= start:
                assert spans[-1] != (event["name"], start), "speedscope would nest these"
                spans.pop()
            stack = tuple(name for name, _ in spans)
            if spans:
                assert end <= spans[-1][1]
                times[track, stack] -= end - start
            times[track, stack + (event["name"],)] += end - start
            spans.append((event["name"], end))
    return +times
