"""tickprof run, from source files to a result, in QEMU."""

import re
import resource
import shutil
import signal
import subprocess

import pytest

from launcher import (CRASH, EXPORTS, FAILURE, FAULTED, INTERRUPTED, MODULE_FAILED, PROGRAMS,
                      REGRESSION, TIMED_OUT, at_terminal, contents, self_samples, status_of,
                      tickprof)

WORK = PROGRAMS / "work.c"
MISBEHAVE = PROGRAMS / "misbehave.c"
WORK_SAMPLES = 1600  # each function's: 20 million instructions of 8 ns, at 10000 Hz


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("baseline")
    done = tickprof("run", WORK, cwd=folder)
    assert (done.returncode, done.stderr) == (0, "")
    return folder / "tickprof-out", done.stdout


@pytest.fixture
def earlier(baseline, tmp_path):
    """A good result, where the next run will write."""
    return shutil.copytree(baseline[0], tmp_path / "tickprof-out")


def test_one_command_gives_a_report_and_every_export(baseline):
    folder, report = baseline
    assert set(contents(folder)) == EXPORTS | {"result.txt"}
    for name in ("first", "second"):
        assert self_samples(folder)[name] == pytest.approx(WORK_SAMPLES, rel=0.06)
        assert re.search(rf" {self_samples(folder)[name]} +{name} +work$", report, re.M)
    assert "at 10000 Hz" in report and "tickprof-out/profile.svg" in report
    assert re.search(r"^work;.*main;first \d+$", (folder / "profile.folded").read_text(), re.M)
    for noise in ("\x1b", "\r", "tickprof>", "TICKPROF-", "Profile rate"):
        assert noise not in report


def test_the_report_shows_main_but_not_the_kernels_way_to_it(baseline):
    assert re.search(r" main +work$", baseline[1], re.M) and "guard_main" not in baseline[1]


def test_repeats_draw_no_screen_and_libm_goes_by_its_own_names(tmp_path):
    (tmp_path / "curve.c").write_text("""#include <math.h>
        #include <stdio.h>
        int main(void) {
            double sum = 0;
            for (int i = 1; i < 50000; i++) sum += pow(i, 0.3);
            printf("%f\\n", sum);
        }""")
    done = tickprof("run", "curve.c", "-lm", "--repeat", 5, cwd=tmp_path)
    samples = self_samples(tmp_path / "tickprof-out")
    assert max(samples, key=samples.get) == "pow" and "libm (pow)" in done.stderr
    assert "screen" not in (tmp_path / "tickprof-out/trace.json").read_text()


def test_diff_passes_the_same_code_whatever_the_repeats(baseline, earlier, tmp_path):
    (earlier / "sections.csv").write_text("stale")
    (earlier / "notes.txt").write_text("mine")
    assert tickprof("run", WORK, "--repeat", 3, cwd=tmp_path).returncode == 0
    assert set(contents(earlier)) == EXPORTS | {"result.txt", "notes.txt"}
    assert self_samples(earlier)["first"] == pytest.approx(3 * WORK_SAMPLES, rel=0.06)
    for pair in ((baseline[0], earlier), (earlier, baseline[0])):
        done = tickprof("diff", *pair, "--fail-over", 5, cwd=tmp_path)
        assert (done.returncode, done.stderr) == (0, ""), done.stdout


def test_diff_names_a_function_made_slower(baseline, tmp_path):
    tickprof("run", WORK, "-DSECOND=12000000", "--out", "new", cwd=tmp_path)
    done = tickprof("diff", baseline[0], "new", "--fail-over", 5, cwd=tmp_path)
    assert done.returncode == REGRESSION and "REGRESSION: first" not in done.stdout
    growth = re.search(r"REGRESSION: second is ([\d.]+)% slower", done.stdout)
    assert float(growth[1]) == pytest.approx(20, abs=5)


def test_diff_refuses_another_mode(baseline, tmp_path):
    tickprof("run", WORK, "--cpus", 2, "--rate", 2000, "--depth", 1, "--out", "new", cwd=tmp_path)
    done = tickprof("diff", baseline[0], "new", cwd=tmp_path)
    assert done.returncode == FAILURE and "is exact and new is fast" in done.stderr
    done = tickprof("diff", baseline[0], "new", "--force", cwd=tmp_path)
    assert "rates differ (10000 and 2000 Hz)" in done.stderr


def test_odd_paths_and_arguments_and_every_kind_of_file(tmp_path):
    folder = tmp_path / "a b,'c\";$(d)"
    folder.mkdir()
    main = folder / "-my, 'odd\" näme.c"
    main.write_text("""
        #include <math.h>
        #include <stdio.h>
        #include <tickprof.h>
        #include <zlib.h>
        #include "word.h"
        int from_gas(void), from_nasm(void), from_archive(void);
        int main(int argc, char **argv) {
            PROF_SCOPE("all");
            for (int i = 0; i < argc; i++)
                printf("<%s>\\n", argv[i]);
            printf("%s %d %lx %.3f", WORD SUFFIX, from_gas() + from_nasm() + from_archive(),
                   crc32(0, (const Bytef *)"123456789", 9), pow(argc, 0.5));
        }""")
    (folder / "word.h").write_text('#define WORD "header"')
    (folder / "gas.S").write_text(".globl from_gas\nfrom_gas: mov $1, %eax\nret\n")
    (folder / "intel.asm").write_text("global from_nasm\nfrom_nasm: mov eax, 20\nret\n")
    (folder / "part.c").write_text("int from_archive(void) { return 300; }")
    subprocess.run("gcc -c part.c && ar rcs libpart.a part.o", shell=True, cwd=folder, check=True)
    words = ["a b", "", "x,y;z", "\"'\\x41", "# // (", "name=1", "é\t\n", "--out"]
    done = tickprof("run", main, "libpart.a", "gas.S", "intel.asm", "-lz", "-l", "m", "-I", folder,
                    '-DSUFFIX=" ,;"', "-Os", "-std=c11", "--out", folder / "x, y/z", "--", *words,
                    cwd=folder, CC="clang -Wall", TMPDIR=folder)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("".join(f"<{word}>\n" for word in [main.stem, *words]) +
                                  "header ,; 321 cbf43926 3.000\n")
    assert "\nall,1," in (folder / "x, y/z/sections.csv").read_text()
    assert re.search(r"^ *all +1 ", done.stdout, re.M)


def test_machine_flags_get_a_cpu_with_those_instructions(tmp_path):
    (tmp_path / "wide.c").write_text("""#include <immintrin.h>
        int main(int argc, char **argv) {
            volatile __m256i sum = _mm256_set1_epi32(argc);
            sum = _mm256_add_epi32(sum, sum);
            return 40 + __builtin_popcount(_mm256_extract_epi32(sum, 7) + 1);
        }""")
    done = tickprof("run", "wide.c", "-mavx2", cwd=tmp_path)
    assert done.returncode == 42 and "--repeat" not in done.stderr


def test_a_run_shorter_than_its_start_is_told_to_loop(tmp_path):
    done = tickprof("run", WORK, "-DFIRST=1", "-DSECOND=1", cwd=tmp_path)
    assert done.returncode == 0 and "--repeat" in done.stderr and "loop inside main" in done.stderr


def test_a_short_run_suggests_enough_repeats(tmp_path):
    short = ("run", WORK, "-DFIRST=500000", "-DSECOND=500000")
    done = tickprof(*short, cwd=tmp_path)
    assert done.returncode == 0 and "too short" in done.stderr
    done = tickprof(*short, "--repeat", re.search(r"--repeat (\d+)", done.stderr)[1], cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("way, status, message", [
    ("7", 7, "misbehave returned 7"),
    ("124", MODULE_FAILED, "misbehave returned 124"),
    ("fault", FAULTED, "misbehave crashed"),
    ("reset", CRASH, "triple fault"),
])
def test_a_failed_run_leaves_the_earlier_result_whole(earlier, tmp_path, way, status, message):
    before = contents(earlier)
    done = tickprof("run", MISBEHAVE, "--", way, cwd=tmp_path)
    assert done.returncode == status and message in done.stdout + done.stderr
    shutil.rmtree(earlier / "partial", ignore_errors=True)
    assert contents(earlier) == before


def test_a_module_that_cannot_load(tmp_path):
    (tmp_path / "lacks.c").write_text("int absent(void); int main(void) { return absent(); }")
    done = tickprof("run", "lacks.c", cwd=tmp_path)
    assert done.returncode == FAILURE and "absent" in done.stdout
    assert not (tmp_path / "tickprof-out").exists()


def test_a_failed_write_leaves_the_earlier_result_whole(earlier, tmp_path):
    subprocess.run(["gcc", "-c", "-DFIRST=9", WORK], cwd=tmp_path, check=True)
    limit = (tmp_path / "work.o").stat().st_size
    before = contents(earlier)
    done = tickprof("run", "work.o", cwd=tmp_path,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert done.returncode == FAILURE
    assert re.search("cannot write tickprof-out/.*: File too large", done.stderr)
    assert contents(earlier) == before


def test_a_timeout_gives_the_profile_so_far(earlier, tmp_path):
    before = contents(earlier)
    done = tickprof("run", MISBEHAVE, "--timeout", 2, "--", "spin", cwd=tmp_path)
    assert done.returncode == TIMED_OUT and "timed out after 2 s" in done.stderr
    samples = self_samples(earlier / "partial")
    assert max(samples, key=samples.get) == "spin"
    assert re.search(rf" {samples['spin']} +spin ", done.stdout)
    assert contents(earlier).items() >= before.items()
    done = tickprof("diff", earlier, earlier / "partial", cwd=tmp_path)
    assert done.returncode == FAILURE and "did not finish" in done.stderr


def test_a_terminal_shows_progress_and_ctrl_c_gives_the_profile_so_far(tmp_path):
    with at_terminal("run", MISBEHAVE, "--", "spin", cwd=tmp_path) as child:
        child.expect("spinning")
        child.expect(r"profiling, \d+ s")
        child.kill(signal.SIGINT)
        child.expect("Flame graph")
        assert "\x1b[0m" in child.before
        assert status_of(child) == INTERRUPTED
    assert self_samples(tmp_path / "tickprof-out")["spin"] > 0
