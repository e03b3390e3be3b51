"""Shares by function, from ProfRep and from callgrind."""

import math
import re
from collections import Counter

from chance import doubling
from machine import Machine
from objects import link_for_host, run


def function_of(symbol):
    """f, for f.part.0, "f (a.c)" and callgrind's f'2."""
    return re.match(r"[^.' ]+", symbol)[0]


def shares(counts):
    total = sum(counts.values())
    return Counter({name: 100 * count / total for name, count in counts.items()})


def sampled(machine, line):
    """Hits by function, and the report, of a line that starts with Prof."""
    report = machine.command(f"{line}; ProfRep")
    assert machine.status == 0, report
    hits = Counter()
    for count, symbol in re.findall(r"^ *[\d.]+ ([0-9A-F]{8}):&?(.*)", report, re.M):
        hits[function_of(symbol.partition("+")[0])] += int(count, 16)
    return hits, report


def sampled_repeatably(line, **machine):
    """The same ticks in every run, to a few instructions: their seed is new, and the work starts
    on a scheduler tick."""
    with Machine(screen=False, **machine) as fresh:
        return sampled(fresh, f"Sleep 10; {line}")[0]


def deviations(hits, counts):
    """How far each function's samples lie from its share of `counts`, in standard deviations.

    A sample's worth is added to the variance, since a rare function's hits are far from normal.
    """
    samples, whole = sum(hits.values()), sum(counts[name] for name in hits)
    expected = {name: samples * counts[name] / whole for name in hits}
    return Counter({name: abs(hits[name] - mean) / math.sqrt(mean * (1 - mean / samples) + 1)
                    for name, mean in expected.items()})


def output_with(awaited, machine, line):
    """Runs a line that samples for {ms}, for longer each time, until its output holds `awaited`.

    Outside exact mode, a loaded host may give the guest few ticks or none.
    """
    for ms in doubling(200, awaited):
        output = machine.command(line.format(ms=ms))
        if awaited in output:
            return output


def counted_by_callgrind(module, folder, *arguments):
    """Instructions by function."""
    output = folder / "callgrind.out"
    run("valgrind", "--tool=callgrind", "--compress-strings=no", f"--callgrind-out-file={output}",
        link_for_host(module, folder), *arguments)
    counts = Counter()
    function = previous = ""
    for line in output.read_text().splitlines():
        if line.startswith("fn="):
            function = function_of(line[3:])
        elif re.match(r"[-+*\d]", line) and not previous.startswith("calls="):
            counts[function] += int(line.split()[1])
        previous = line
    return counts


def own_functions(module):
    return set(map(function_of, re.findall(r" [tT] ([^.].*)", run("nm", module))))
