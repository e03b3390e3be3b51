"""run --with, and --of in diff and annotate."""

import re

import pytest

from launcher import FAILURE, REGRESSION, tickprof
from machine import ROOT

SLEEPY = ROOT / "iso/modules/sleepy.c"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("with")
    for name, kinds, rounds in (("old", "all", 10), ("same", "all", 10), ("new", "waits+disk", 20)):
        done = tickprof("run", SLEEPY, "--with", kinds, "--out", name, "--", rounds, cwd=folder)
        assert done.returncode == 0, done.stderr
        (folder / f"{name}.txt").write_text(done.stdout)
    return folder


def test_run_reports_each_kind_and_draws_it(folder):
    output = (folder / "old.txt").read_text()
    assert "sleepy: sleep" in output and "40960 bytes in all" in output
    assert {path.name for path in (folder / "old").glob("*.svg")} == {
        f"profile{kind}.svg" for kind in ("", "-waits", "-ready", "-alloc", "-disk")}


def test_diff_judges_one_kind(folder):
    def diff(*words):
        return tickprof("diff", "old", *words, cwd=folder)

    assert diff("same", "--of", "waits", "--fail-over", 5).returncode == 0
    done = diff("new", "--of", "disk", "--fail-over", 5)
    assert done.returncode == REGRESSION
    assert re.search(r"122880 +245760 +\+100.00% .* read_block", done.stdout)
    done = diff("new", "--of", "alloc")
    assert done.returncode == FAILURE and "new: of=alloc was not recorded" in done.stderr


def test_annotate_shows_the_line_that_waits(folder):
    done = tickprof("annotate", "old", "flush_log", "--of", "waits", cwd=folder)
    assert re.search(r"2[45]\.\d\d +\d+ +wait_for_disk\(\);", done.stdout), done.stdout


def test_odd_names_stay_text_and_a_later_run_removes_only_its_own_files(tmp_path):
    name = "grö\"ße</x"
    (tmp_path / "odd.cpp").write_text(
        '#include <tickprof.h>\nint main() { PROF_SAMPLE("grö\\"ße</x", "<b>", 7); }')
    done = tickprof("run", "odd.cpp", "--with", name, cwd=tmp_path)
    assert done.returncode == 0 and f"shares of {name}, 7 <b> in all" in done.stdout, done.stderr
    out = tmp_path / "tickprof-out"
    picture, = out.glob("profile-*.svg")
    assert "<b>" not in picture.read_text() and "&lt;b&gt;" in picture.read_text()

    (out / "profile-mine.svg").write_text("the user's")
    assert tickprof("run", "odd.cpp", cwd=tmp_path).returncode == 0
    assert [path.name for path in out.glob("profile-*")] == ["profile-mine.svg"]


def test_a_run_with_no_waits_and_kinds_of_like_names(tmp_path):
    (tmp_path / "a.c").write_text(
        '#include <tickprof.h>\nint main(void) { PROF_SAMPLE("a_b", "n", 1);'
        'PROF_SAMPLE("a/b", "n", 2); PROF_SAMPLE("a b", "n", 3); }')
    done = tickprof("run", "a.c", "--with", "all", cwd=tmp_path)
    assert done.returncode == 0 and "No task blocked" in done.stdout, done.stderr
    assert len(list(tmp_path.glob("tickprof-out/profile-a_b*.svg"))) == 3
