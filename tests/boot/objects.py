"""Builds modules for the tests as a user would: cc -c, then ld -r with any libraries."""

import subprocess
from pathlib import Path

SOURCES = Path(__file__).parent / "modules"


def run(*command, stdin=None):
    """The output of a host program that must succeed."""
    result = subprocess.run(list(map(str, command)), input=stdin, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def compile_object(output, source, flags="-O2 -g", compiler="gcc", libraries=()):
    """`source` is a file in modules/, or else C text."""
    if source.endswith(".c"):
        run(compiler, "-c", *flags.split(), SOURCES / source, "-o", output)
    else:
        run(compiler, "-c", *flags.split(), "-xc", "-", "-o", output, stdin=source)
    if libraries:
        alone = output.rename(output.with_suffix(".alone"))
        run("gcc", "-r", "-nostdlib", "-static", alone, *libraries, "-o", output)
    return output


def link_for_host(module, folder):
    """The same object as a program on glibc, which is the independent answer."""
    program = folder / f"{module.stem}.host"
    run("gcc", "-no-pie", module, "-lm", "-o", program)
    return program
