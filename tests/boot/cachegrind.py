"""Cachegrind's counts for a module's object, under the names that Counters has for them."""

import collections

from objects import run

NO_MARKERS = "".join(f"void prof_section_{kind}(void) {{}}" for kind in ("begin", "end", "note"))
EVENTS = {"instructions": ["Ir"], "icache-misses": ["I1mr"], "dcache-accesses": ["Dr", "Dw"],
          "dcache-misses": ["D1mr", "D1mw"], "branches": ["Bc", "Bi"]}


def counts_by_function(module, folder, icache, dcache):
    """Of the object's own functions. A cache is "size,ways,line"."""
    program = folder / f"{module.stem}.host"
    run("gcc", "-no-pie", module, "-xc", "-", "-o", program, stdin=NO_MARKERS)
    own = {line.split()[-1] for line in run("nm", "--defined-only", module).splitlines()}
    counts = counts_of_program(program, icache, dcache)
    return {name: counts[name] for name in own & set(counts)}


def counts_of_program(program, icache, dcache):
    output = program.with_suffix(".cachegrind")
    # While it chases jumps, valgrind joins the two branches of `a && b` and counts one.
    run("valgrind", "--tool=cachegrind", "--vex-guest-chase=no", "--cache-sim=yes",
        "--branch-sim=yes", f"--I1={icache}", f"--D1={dcache}", "--LL=8388608,16,64",
        f"--cachegrind-out-file={output}", program)

    raw = collections.defaultdict(collections.Counter)
    for line in output.read_text().splitlines():
        if line.startswith("events:"):
            columns = line.split()[1:]
        elif line.startswith("fn="):
            function = raw[line[3:]]
        elif line[:1].isdigit():
            function.update(dict(zip(columns, map(int, line.split()[1:]))))
    return {name: collections.Counter({event: sum(raw[name][part] for part in parts)
                                       for event, parts in EVENTS.items()})
            for name in raw}
