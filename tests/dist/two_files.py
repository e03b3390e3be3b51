"""Compiles the two-file library as a kernel's author would: with only the compiler's headers."""

import functools
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "build/dist/tickprof.c"
HEADER = ROOT / "build/dist/tickprof.h"

KERNEL_FLAGS = ["-ffreestanding", "-mno-red-zone", "-mgeneral-regs-only", "-fno-stack-protector",
                "-fno-pic"]
# Two files' static variables of one name would merge in silence, but for -Wredundant-decls.
WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Wundef", "-Wvla", "-Wredundant-decls", "-Werror"]
PARTS = re.findall(r"#ifndef (PROF_WITH_(?!RECORDINGS)\w+)",
                   (ROOT / "profiler/base/config.h").read_text())


def output_of(*command):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    assert result.returncode == 0 and not result.stderr, result.stderr
    return result.stdout


@functools.cache
def own_headers(compiler):
    return ["-nostdinc", "-isystem", output_of(compiler, "-print-file-name=include").strip()]


def compile_file(compiler, source, *flags):
    return output_of(compiler, *own_headers(compiler), *KERNEL_FLAGS, *WARNINGS,
                     "-I", HEADER.parent, *flags, source)


def build_library(folder, compiler, *flags):
    library = folder / "tickprof.o"
    compile_file(compiler, SOURCE, "-c", "-o", library, *flags)
    return library


def symbols(library, *options):
    return set(output_of("nm", "--format=just-symbols", *options, library).split())


def code_bytes(library):
    """Code and constants, which `size` calls text."""
    return int(output_of("size", library).splitlines()[1].split()[0])
