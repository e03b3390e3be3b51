"""The views' tables, read back from their text."""

import collections
import re


def read_tree(text):
    """{path: (total samples, total %, self % or None)}, from a tree that is indented throughout."""
    rows, path = {}, ()
    pattern = r"(?m)^ *(\d+\.\d\d) +(?:(\d+\.\d\d) +)?(\d+)  ((?:[|`│└├ ][-─ ])*)(.*)$"
    for share, own, samples, branches, name in re.findall(pattern, text):
        path = path[:len(branches) // 2] + (name,)
        assert path not in rows
        rows[path] = (int(samples), float(share), float(own) if own else None)
    return rows


def read_callers(text):
    """The samples of each caller, and of each callee."""
    _, callers, callees = re.split(r"Samples  Called by\n|Samples  Calls\n", text)
    pattern = r"(?m)^ *\d+\.\d\d +\d+\.\d\d +(\d+)  .{10} (.*)$"
    return [{name: int(samples) for samples, name in re.findall(pattern, part)}
            for part in (callers, callees)]


def read_lines(text):
    """{place: own samples}, where a place without a line is its function's name."""
    rows = collections.Counter()
    pattern = r"(?m)^ *\d+\.\d\d +\S+ +(\d+)  (?:(\S+:\d+)|\(no line\) *(.*))"
    for samples, line, function in re.findall(pattern, text):
        rows[line or function] += int(samples)
    return rows


Slots = collections.namedtuple("Slots", "start end count size rows hits misses")


def read_slots(text):
    """`rows` is {slot: (first address, hits)}."""
    start, end, count, size = re.search(r": (\w+)-(\w+), (\d+) of (\d+) byte", text).groups()
    rows = {int(slot): (int(first, 16), int(hits))
            for slot, first, hits in re.findall(r"(?m)^ *(\d+) (\w+)-\w+ +(\d+) ", text)}
    hits, misses = re.search(r"Hits: (\d+)\. Misses: (\d+)", text).groups()
    return Slots(int(start, 16), int(end, 16), int(count), int(size), rows, int(hits), int(misses))


def read_who(text):
    return {name: int(hits)
            for hits, name in re.findall(r"(?m)^ *(\d+) +\d+\.\d\d +\d+\.\d\d  (.*)$", text)}


def read_top(text):
    """From the last picture: {cpu: load in percent} and {function: samples}."""
    text = text[text.rindex("Top: "):]
    loads = {int(cpu): int(load) for cpu, load in re.findall(r"CPU (\d+) +(\d+)% ", text)}
    rows = re.findall(r"(?m)^ *\d+\.\d\d +\d+\.\d\d +(\d+)  [#█-▏ ]*(\S+)", text)
    return loads, {name: int(samples) for samples, name in rows}


Change = collections.namedtuple("Change", "old_ms new_ms old_share new_share mark")


def read_diff(text):
    pattern = (r"(?m)^ *([\d.]+) +([\d.]+) +\S+ +\S+ +(\d+\.\d\d) +(\d+\.\d\d)"
               r"  (slower|faster| {6})  (.*)$")
    return {name: Change(*map(float, figures), mark.strip())
            for *figures, mark, name in re.findall(pattern, text)}


def marks_in(text):
    return {name: change.mark for name, change in read_diff(text).items() if change.mark}


def sample_count(text):
    """The samples that a footer says the view was made of."""
    footer = re.search(r"(?m)^(\d+) samples? at .*?(?:; (\d+) kept[^;\n]*)?(?:; (\d+) chosen)?$",
                       text)
    return int(footer[3] or footer[2] or footer[1])


TaskTimes = collections.namedtuple("TaskTimes", "name id running ready blocked")


def read_task_times(text):
    """ProfWaits: the profile's length, and its table of tasks. Both are in ms."""
    rows = re.findall(r"(?m)^  (\S+) +(\d+) +([\d.]+) +([\d.]+) +([\d.]+) +[\d.]+ +[\d.]+$", text)
    return (float(re.search(r"a profile of ([\d.]+)", text)[1]),
            [TaskTimes(name, int(id_), *map(float, times)) for name, id_, *times in rows])
