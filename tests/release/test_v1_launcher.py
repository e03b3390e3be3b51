"""Results, a log, a script and command lines of release 1.0, with today's launcher and ISO."""

import csv
import hashlib
import re
import shutil

import pytest

from blocks import files_in
from machine import BUILD
from release import BUILT, V1, run, tickprof

REGRESSION = 121
EXPORTS = {"profile.folded", "profile.pb", "profile.svg", "profile.csv", "trace.json",
           "sections.csv"}


def row(output, name):
    """The old and new milliseconds of a row of `diff`, and its mark."""
    found = re.search(rf"^ *([\d.]+) +([\d.]+) .*?(slower|faster)? +{name}$", output, re.M)
    return float(found[1]), float(found[2]), found[3]


@pytest.fixture
def results(tmp_path):
    for name in "old", "new":
        shutil.copytree(V1 / name, tmp_path / name)
    return tmp_path


def test_diff_passes_a_result_that_got_faster(results):
    output = tickprof("diff", "old", "new", "--fail-over", 5, cwd=results)
    assert row(output, "second") == (160.714, 95.578, "faster")
    assert row(output, "first") == (162.701, 163.122, None)
    assert row(output, "Total") == (324.607, 259.798, "faster")
    assert "REGRESSION" not in output


def test_diff_fails_a_result_that_got_slower(results):
    output = tickprof("diff", "new", "old", "--fail-over", 5, status=REGRESSION, cwd=results)
    assert row(output, "second") == (95.578, 160.714, "slower")
    assert re.findall(r"^REGRESSION: (.*) is (.*) slower", output, re.M) == [
        ("second", "68.1%"), ("the whole run", "24.9%")]
    tickprof("diff", "new", "old", "--fail-over", 70, "--force", cwd=results)


def test_diff_compares_a_result_with_one_of_today(results):
    tickprof("run", V1 / "work.c", "-DSECOND=15000000", "--out", "today", cwd=results)
    output = tickprof("diff", "old", "today", "--fail-over", 20, status=REGRESSION, cwd=results)
    assert row(output, "second")[2] == "slower" and row(output, "first")[2] is None


@pytest.mark.parametrize("log", [V1 / "serial.log", "-"], ids=["file", "stdin"])
def test_extract_gives_the_same_bytes(tmp_path, log):
    tickprof("extract", log, "--out", tmp_path, typed=(V1 / "serial.log").read_bytes())
    assert "".join(f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n"
                   for path in sorted(tmp_path.iterdir())) == (V1 / "serial.sha256").read_text()


def test_every_command_and_parameter_runs_on_a_module_built_with_the_old_header(tmp_path):
    run("gcc", "-c", "-O2", "-g", "-I", V1 / "include", V1 / "work.c", cwd=tmp_path)
    (tmp_path / "inner").write_text("Sections first\n")
    output = tickprof("boot", "work.o", "inner", "--script", V1 / "script.txt", status=7,
                      cwd=tmp_path)
    assert "ERROR" not in output
    files = files_in(output)
    assert files.keys() == EXPORTS
    assert re.search(rb"^work;.*;main;first \d+$", files["profile.folded"], re.M)
    for section in "first", "second", "probed", "range", "whole":
        assert re.search(rf"^ *{section} +1 ", output, re.M), section


def test_every_option_of_run(tmp_path):
    output = tickprof(
        "run", V1 / "work.c", *"""--out result --cpus 1 --mode exact --counters --events dcache
        --icache 16K --dcache 16K,4,32 --timeout 300 --qemu-arg=-m --qemu-arg 300M -l z -L . -lm
        -I . -D SECOND=1000 -U NOTHING -O1 -g -fno-inline -msse2 -Wall -std=gnu11
        --rate 1000 --depth 4 --repeat 2 -- one two""".split(), cwd=tmp_path)
    assert "at 1000 Hz" in output and "D-cache 16K,4,32" in output
    assert {path.name for path in (tmp_path / "result").iterdir()} >= {*EXPORTS, "result.txt"}
    for name in "profile.csv", "sections.csv":
        columns = [(folder / name).read_text().splitlines()[0].split(",")
                   for folder in (V1 / "old", tmp_path / "result")]
        assert columns[1][:len(columns[0])] == columns[0]
    with open(tmp_path / "result/sections.csv") as file:
        second = {row["section"]: row for row in csv.DictReader(file)}["second"]
    assert (second["calls"], second["work1"]) == ("2", "2000") and "dcache-misses" in second


def test_the_other_options_of_boot(tmp_path, monkeypatch):
    for name in "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)
    tickprof(*"boot --uefi --window --cpus 2 --mode fast --out result -- -m 300M".split(),
             typed=b"Prof 0 1; ProfStop; Exit 7\n", status=7, cwd=tmp_path)


def test_boot_of_an_iso(tmp_path):
    output = tickprof("boot", "--iso", BUILD / "tickprof.iso", "--prompt", "tickprof> ",
                      typed=b"Help Prof\n", cwd=tmp_path)
    assert "cpu_num" in output


def test_embed_without_lines_help_and_version(tmp_path):
    kernel = shutil.copy(BUILT / "minimal.img.elf", tmp_path)
    assert "Embedded" in tickprof("embed", kernel, "--no-lines")
    assert "tickprof run" in tickprof("--help")
    assert re.fullmatch(r"tickprof \d+\.\d+\.\d+\S*\n", tickprof("--version"))


def test_diff_marks_nothing_against_the_same_code_today(results):
    tickprof("run", V1 / "work.c", "--out", "today", cwd=results)
    for pair in ("old", "today"), ("today", "old"):
        output = tickprof("diff", *pair, "--fail-over", 1, cwd=results)
        assert [row(output, name)[2] for name in ("first", "second", "Total")] == [None] * 3
