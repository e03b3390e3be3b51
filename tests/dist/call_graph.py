"""The most stack that a function of the library can use, with all that it calls.

Frames and direct calls are gcc's own figures. A call through a pointer may reach any function
of the same type whose address is taken; clang's control-flow checks supply those types.
So the result is an upper bound.
Run this file for a table of the deepest paths.
"""

import collections
import re
import tempfile
from pathlib import Path

from two_files import SOURCE, build_library, compile_file

THROUGH_POINTER = "__indirect_call"
CALL_TO_THE_PORT = re.compile(r"prof_port\.(sections->)?\w+\(|\bcurrent_cpu\(\)")
VOID_OF_VOID = "_ZTSFvvE"
# Only these functions hand out these sinks and views, though their types fit any report.
ONLY_BELOW = {"send_tally": "run_export", "write_to_block": "run_export",
              "write_with_checksum": "prof_write_capture",
              "prof_view_slots": "show_slots", "prof_view_who": "show_slots"}


def folder_of(source, position):
    return re.findall(r"======== (\S+)/\w+\.[ch] ", source[:position])[-1]


def narrow(functions, kind, source, line):
    """Drops the functions that a call on that line cannot reach, although their type fits."""
    lines = source.split("\n")
    if CALL_TO_THE_PORT.search(lines[line - 1]):
        return set()
    if kind != VOID_OF_VOID:
        return functions
    # Unrelated callbacks share this type, and none of them is called from another folder.
    folder = folder_of(source, len("\n".join(lines[:line])))
    return {name for name in functions
            if folder_of(source, re.search(rf"\b{name}\b", source).start()) == folder}


def pointer_targets_by_line():
    """For each source line with a call through a pointer, the functions that it may reach."""
    code = compile_file("clang", SOURCE, "-S", "-emit-llvm", "-o-", "-gline-tables-only", "-flto",
                        "-fvisibility=hidden", "-fsanitize=cfi-icall", "-fno-sanitize-ignorelist")
    nodes = dict(re.findall(r"^(![0-9]+) = (.*)", code, re.M))
    not_called = re.sub(r"(^define|^declare|\bcall) [^@\n]*@\w+\(", "", code, flags=re.M)
    address_taken = set(re.findall(r"@(\w+)", not_called))

    by_type = collections.defaultdict(set)
    for name, node in re.findall(r"^define [^@]*@(\w+)\(.*? !type (![0-9]+)", code, re.M):
        if name in address_taken:
            by_type[re.search(r'"(.*)"', nodes[node])[1]].add(name)

    source = SOURCE.read_text()
    targets = collections.defaultdict(set)
    for kind, node in re.findall(r'@llvm\.type\.test\(.*!"(.*)"\), !dbg (![0-9]+)', code):
        line = int(re.search(r"line: ([0-9]+)", nodes[node])[1])
        targets[line] |= narrow(by_type[kind], kind, source, line)
    # clang gives an inlined call the line of its caller, where gcc keeps the callee's.
    writers = targets[source[:source.index("output->sink->write(")].count("\n") + 1]
    assert "write_to_console" in writers
    for line, text in enumerate(source.split("\n"), 1):
        if text.startswith("    sink->write("):
            targets[line] = writers
        elif CALL_TO_THE_PORT.search(text):
            targets[line] = set()
    return dict(targets)


def short_name(title):
    return title.rpartition(":")[2]


class CallGraph:
    def __init__(self, folder):
        self.library = build_library(folder, "gcc", "-Os", "-fcallgraph-info=su")
        graph = self.library.with_suffix(".ci").read_text()
        self.frames = {}
        for title, size, kind in re.findall(r'title: "(.*?)".*\\n([0-9]+) bytes \((.*?)\)', graph):
            assert kind != "dynamic", f"{title} has a frame of unbounded size"
            self.frames[short_name(title)] = int(size)

        targets = pointer_targets_by_line()
        self.calls = collections.defaultdict(set)
        edge = r'sourcename: "(.*?)" targetname: "(.*?)"(?: label: ".*?:([0-9]+):)?'
        for caller, callee, line in re.findall(edge, graph):
            callees = targets[int(line)] if callee == THROUGH_POINTER else {short_name(callee)}
            self.calls[short_name(caller)] |= callees
        self.calls["send_tally"] -= {name for name in self.frames if name.startswith("prof_view_")}
        self.known = {}

    def deepest(self, name, path=()):
        """(bytes, chain) of the deepest chain of calls that enters no function twice."""
        return self._search(name, path)[:2]

    def _search(self, name, path):
        if name in path:
            return 0, (), True
        if name in ONLY_BELOW and ONLY_BELOW[name] not in path:
            return 0, (), False
        key = name, frozenset(ONLY_BELOW.values()).intersection(path)
        if key in self.known:
            return self.known[key]
        below = [self._search(callee, (*path, name)) for callee in self.calls[name]]
        size, chain, _ = max(below, default=(0, (), False))
        depends_on_path = any(result[2] for result in below)
        result = size + self.frames.get(name, 0), (name, *chain), depends_on_path
        if not depends_on_path:
            self.known[key] = result
        return result

    def describe(self, name):
        size, chain = self.deepest(name)
        return f"{size}: " + " > ".join(f"{link} {self.frames.get(link, 0)}" for link in chain)

    def handlers(self):
        return self.calls["prof_run_line"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measured = CallGraph(Path(scratch))
    for entry in ["prof_tick", "prof_command", "prof_editor_feed", *sorted(measured.handlers())]:
        print(measured.describe(entry))
