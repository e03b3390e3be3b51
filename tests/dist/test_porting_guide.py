"""The code of docs/porting.md is the second kernel's, which tests/port boots."""

import re

from two_files import PARTS, ROOT

GUIDE = (ROOT / "docs/porting.md").read_text()
BLOCKS = re.findall(r"```c\n(.*?)```", GUIDE, re.S)
PORT = ROOT / "tests/port"


def test_the_guide_shows_the_second_kernels_whole_integration():
    integration, calls = BLOCKS[:2]
    # Its boot sector has no room for the guide's array.
    assert integration.replace("(1024 * 1024)", "(128 * 1024)") == (PORT / "profiler.c").read_text()

    shown = sorted(line.partition("/*")[0].strip() for line in calls.splitlines())
    elsewhere = sorted(
        line.strip() for source in PORT.glob("*.c") if source.name != "profiler.c"
        for line in source.read_text().splitlines()
        if re.search(r"\b(prof_(?!start|stop)|profiler_)\w+\(", line))
    assert shown == elsewhere
    assert len(integration.splitlines()) + len(shown) < 30


def test_the_guide_lists_every_optional_part():
    assert [part for part in PARTS if f"`{part}`" not in GUIDE] == []
