"""layers.py SOURCE OBJECTS: checks the layers of docs/architecture.md, for `make lint`."""

import re
import subprocess
import sys
from pathlib import Path

# A file may include its own folder and those before it, so there can be no circle.
LIBRARY = """include base x86 x86/pmu image image/build unwind profile record section
             section/counter view view/section export library""".split()
LAUNCHER = "system plugin symbols result report annotate recorder qemu cli".split()
KERNEL = "cpu memory drivers task console handlers libc module probe commands".split()
ORDER = [*(f"profiler/{name}" for name in LIBRARY), *(f"profiler/host/{name}" for name in LAUNCHER),
         "shell", *(f"kernel/{name}" for name in KERNEL), "kernel", "kernel/boot", "iso"]

# Memory and drivers need locks, and a lock that sleeps needs tasks, which need memory.
ANYWHERE_IN_THE_KERNEL = "kernel/task/lock.h"

PUBLIC = ("profiler/include/", "profiler/base/")

# These work on what they are handed, so that they run the same in a kernel and on the host.
PURE = ("profiler/profile/", "profiler/view/", "profiler/export/")
LIVE = ("profiler/base/port.h", "profiler/record/", "profiler/section/")


def layer_of(path):
    """The place in ORDER of the innermost folder that holds the path, or None."""
    folders = [folder for folder in ORDER if path.startswith(folder + "/")]
    return ORDER.index(max(folders, key=len)) if folders else None


def include_fault(source, header):
    if layer_of(source) is None or layer_of(header) is None:
        return "that is in no layer"
    if source.startswith("kernel/") and header == ANYWHERE_IN_THE_KERNEL:
        return None
    if layer_of(header) > layer_of(source):
        return "that is in a higher layer"
    if source.startswith(("kernel/", "iso/")) and not header.startswith(("kernel/", *PUBLIC)):
        return "a kernel may use only the public headers and base/"
    if source.startswith("shell/") and header.startswith("profiler/host/"):
        return "that is hosted code"
    if source.startswith(PURE) and header.startswith(LIVE):
        return "that reaches the live profile"
    return None


def include_faults(root):
    for folder in ("kernel", "profiler", "shell", "iso"):
        for path in sorted((root / folder).rglob("*.[ch]")):
            source = path.relative_to(root).as_posix()
            for header in re.findall(r'^\s*#\s*include "(.*/.*)"', path.read_text(), re.M):
                if fault := include_fault(source, header):
                    yield f"{source} includes {header}: {fault}"


def global_faults(root, objects):
    """Variables that a pure folder's objects define or use."""
    current = [objects / path.relative_to(root).with_suffix(".o")
               for path in sorted((root / "profiler").rglob("*.c"))
               if "host" not in path.relative_to(root).parts]
    listing = subprocess.run(["nm", "--portability", "--print-file-name", *current],
                             capture_output=True, text=True, check=True).stdout
    symbols = [(Path(path).relative_to(objects).as_posix(), name, kind)
               for path, name, kind in re.findall(r"^(.*): (\S+) (\w)", listing, re.M)]
    variables = {name for _, name, kind in symbols if kind in "BDC"}
    for path, name, kind in symbols:
        if path.startswith(PURE) and (kind in "bd" or name in variables):
            yield f"{path} uses the global {name}"


if __name__ == "__main__":
    top, built = map(Path, sys.argv[1:])
    sys.exit("\n".join([*include_faults(top), *global_faults(top, built)]) or None)
