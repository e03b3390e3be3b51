"""Makes the manual's pictures and dialogues again, from real runs."""

import tempfile
from pathlib import Path

from blocks import files_in
from dialogues import BLOCK, PAGES, run_page
from machine import ROOT, Machine

IMAGES = ROOT / "docs/images"


def refresh_dialogues(page):
    with tempfile.TemporaryDirectory() as folder:
        fresh = iter(run_page(page, Path(folder)))
    page.write_text(BLOCK.sub(lambda _: next(fresh)[1], page.read_text()))


def draw_pictures():
    with Machine() as machine:
        machine.command("Profile rate=10000 Run stb")
        flame = files_in(machine.command("ProfExport svg"))["profile.svg"]
        (IMAGES / "flame.svg").write_bytes(flame)
        for line in ("Clear", "ProfFlame main", "ProfFuncs top=5", "Sleep 100"):
            machine.command(line)
        machine.screenshot().quantize(64).save(IMAGES / "screen.png", optimize=True)


if __name__ == "__main__":
    for each_page in PAGES:
        refresh_dialogues(each_page)
    draw_pictures()
