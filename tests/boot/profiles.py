"""Shares by function, from ProfRep and from callgrind."""

import re
from collections import Counter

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
