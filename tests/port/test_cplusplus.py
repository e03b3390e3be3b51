"""The guide's C++ takes the place of the second kernel's port, and is booted."""

import csv
import re
import subprocess

import pytest

from machine import BUILD, ROOT
from second_kernel import assert_share, boot

SECOND = BUILD / "port"
OBJECTS = ["entry.o", "bytes.o", "gates.o", "main.o", "serial.o", "tasks.o", "library-full.o"]
FLAGS = """-O2 -g -Wall -Wextra -Wpedantic -Werror -ffreestanding -fno-exceptions -fno-rtti -fno-pic
    -mcmodel=large -mno-red-zone -mgeneral-regs-only -fno-stack-protector -fcf-protection=none
    -fno-omit-frame-pointer -fno-optimize-sibling-calls""".split()
DISK_SIZE = 1 << 20
ROUNDS = 1000

# What the guide's code expects of a kernel.
HEADER = f"""
extern "C" {{
#include "{ROOT / 'tests/port/kernel.h'}"
}}

struct Console {{
    void write(const char *bytes, size_t count) {{ serial_write(bytes, count); }}
}};
extern Console console;

struct Screen {{
    void draw();
    void shade();
}};
"""

# The tick, and work of which `shade` is 70% and `blend` 30%.
KERNEL = r"""
#include "kernel.h"
#include "tickprof.h"

Console console;

void profiler_tick(const trap_frame *frame)
{
    prof_context context{};
    context.rip = frame->rip;
    context.cs = frame->cs;
    context.rsp = frame->rsp;
    context.rbp = frame->rbp;
    context.stack_low = reinterpret_cast<uint64_t>(current->stack);
    context.stack_high = context.stack_low + STACK_SIZE;
    context.idle = current->halted;
    prof_tick(&context);
}

#define SPIN(turns) __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc")

// Rounds of random length cannot fall in step with a fixed tick.
static uint32_t unit;

void Screen::shade()
{
    uint32_t turns = 7 * unit;
    SPIN(turns);
}

template <int units> __attribute__((noinline)) void blend()
{
    PROF_SCOPE("template");
    uint32_t turns = units * unit;
    SPIN(turns);
}

void split(uint64_t)
{
    for (uint32_t round = 0, random = 1; round < ROUNDS; round++) {
        random = random * 1664525 + 1013904223;
        unit = 6000 + (random >> 19);
        Screen().draw();
        [] {
            PROF_SCOPE("lambda");
            blend<3>();
        }();
    }
}

void check_memory(uint64_t) {}
void frameless(uint64_t) {}
"""


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def build_disk(folder, compiler):
    (shown,) = re.findall(r"(?s)```cpp\n(.*?)```", (ROOT / "docs/porting.md").read_text())
    shown = shown.replace("(1024 * 1024)", "(128 * 1024)")  # for its boot sector
    for name, text in {"kernel.h": HEADER, "guide.cpp": shown, "kernel.cpp": KERNEL}.items():
        (folder / name).write_text(text)
    run(folder, *compiler.split(), *FLAGS, f"-DROUNDS={ROUNDS}", "-I", BUILD / "dist", "-c",
        "guide.cpp", "kernel.cpp")
    run(folder, "ld", "-T", ROOT / "tests/port/link.ld", *(SECOND / name for name in OBJECTS),
        "guide.o", "kernel.o", "-o", "kernel.elf")
    run(folder, BUILD / "bin/tickprof", "embed", "kernel.elf")
    run(folder, "objcopy", "-O", "binary", "kernel.elf", "kernel.flat")
    disk = folder / "disk.img"
    sectors = (SECOND / "boot.bin").read_bytes() + (folder / "kernel.flat").read_bytes()
    disk.write_bytes(sectors.ljust(DISK_SIZE, b"\0"))
    return disk


@pytest.fixture(scope="module", params=["g++ -std=c++11", "g++ -std=c++20", "clang++ -std=c++11",
                                        "clang++ -std=c++20"])
def kernel(request, tmp_path_factory):
    with boot(build_disk(tmp_path_factory.mktemp("cplusplus"), request.param)) as booted:
        assert "ERROR" not in booted.banner
        booted.type("Prof 6", "split 0", "ProfStop")
        yield booted


def test_the_kernel_reports_a_known_split_with_callers(kernel):
    stacks = kernel.stacks()
    # These match a name whether it is mangled or not.
    shade, blend = (sum(count for stack, count in stacks.items() if re.search(calls, stack))
                    for calls in (";split;[^;]*draw[^;]*;[^;]*shade", ";split;.*blend"))
    assert shade + blend > 500
    assert_share(shade, shade + blend, 0.7)


def test_a_scope_works_in_a_method_a_template_and_a_lambda(kernel):
    rows = csv.DictReader(kernel.export("sections").splitlines())
    calls = {row["section"]: int(row["calls"]) for row in rows}
    assert calls == dict.fromkeys(["draw", "template", "lambda"], ROUNDS)
