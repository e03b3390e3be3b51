"""The costs that have a target. They are counts of instructions, so the host's speed is no part of
them."""

from pathlib import Path

import objects
from machine import ROOT
from meter import (between_readings, boot, build_fixed_work, deep_sample_cost, mean_frames,
                   probe_cost, run, sample_cost, samples_seen, section_cost)
from waits import build_waiting_work, recorded_wait_cost, unrecorded_switch_cost

FLAT, DEEP, FRAME, SECTION, PROBE, SWITCH, WAIT = 145, 460, 24, 110, 550, 10, 600

FRAME_POINTERS = "-O2 -fno-omit-frame-pointer"
CHAINS = {
    "-O2": "-O2",
    "-O0": "-O0",
    "frame pointers": FRAME_POINTERS,
    "frame pointers, no .eh_frame": f"{FRAME_POINTERS} -fno-asynchronous-unwind-tables",
    "-O2, every frame saves rbp": "-O2 -DBUSY_FRAMES",
    "-O2, functions 4 KiB apart": "-O2 -falign-functions=4096",
}
STB_SOURCE = """#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
"""
ZLIB_SOURCES = "adler32 compress crc32 deflate inffast inflate inftrees trees uncompr zutil".split()
ROUNDS_OF = {"zlib": 8, "stb": 2}


def build_with_frame_pointers(folder, demo, library_sources):
    """Debian's libraries keep none, so the demo is built again with the library's source."""
    module = folder / f"{demo}_fp.o"
    objects.run("gcc", "-r", "-nostdlib", "-w", *FRAME_POINTERS.split(), f"-I{ROOT}",
                f"-I{ROOT}/profiler/include", ROOT / f"iso/modules/{demo}.c", *library_sources,
                "-o", module)
    return module


def build_real_code(options):
    stb = options.folder / "stb_source.c"
    stb.write_text(STB_SOURCE)
    sources = {"stb": [stb]}
    if options.zlib:
        sources["zlib"] = [Path(options.zlib, f"{name}.c") for name in ZLIB_SOURCES]
    return {f"{demo}_fp": build_with_frame_pointers(options.folder, demo, files)
            for demo, files in sources.items()}


def frame_cost(machine, module):
    """What callers add to a sample, over its frames. The unwinder's cache starts cold."""
    command = f"Run {module} {ROUNDS_OF[module.removesuffix('_fp')]}"
    run(machine, f"Run {module} 1")
    alone = between_readings(machine, command)
    cost = {}
    for depth in (0, 31):
        sampled = between_readings(machine, command, f"Prof {depth} rate=10000", "ProfStop")
        cost[depth] = (sampled - alone) / samples_seen(machine)
    frames = mean_frames(machine)
    return frames, (cost[31] - cost[0]) / frames


def measure(options):
    """Yields each title, cost and target."""
    chains = {f"chain{index}": build_fixed_work(options.folder, f"chain{index}", flags)
              for index, flags in enumerate(CHAINS.values())}
    real_code = build_real_code(options)
    with boot(options, **chains, **real_code) as machine:
        yield "One sample, depth 0", sample_cost(machine, 0, 1), FLAT
        for module, build in zip(chains, CHAINS):
            yield f"16 frames: {build}", deep_sample_cost(machine, module), DEEP
        for module in (*ROUNDS_OF, *real_code):
            frames, cost = frame_cost(machine, module)
            name = module.replace("_fp", " with frame pointers")
            yield f"Each of {frames:.1f} frames: {name}", cost, FRAME
        yield "A section's begin and end", section_cost(machine), SECTION
        yield "A probed call", probe_cost(machine), PROBE
    with boot(options, waiting=build_waiting_work(options.folder)) as machine:
        yield "A wait with 16 frames, with=waits", recorded_wait_cost(machine), WAIT
    yield "More for a task switch, without with=", unrecorded_switch_cost(), SWITCH


def check_targets(options):
    print(f"{'Guest instructions':46}{'Tickprof':>9}{'Target':>8}")
    for title, cost, target in measure(options):
        is_missed = cost > target
        print(f"{title:46}{cost:9.1f}{target:8}" + "  MISSED" * is_missed, flush=True)
        if is_missed:
            options.missed.append(title)
    if not options.zlib:
        print("zlib with frame pointers is left out: give its source folder as ZLIB=")
