"""tickprof run, from source files to a result, in QEMU."""

import os
import re
import resource
import shutil
import signal
import subprocess

import pytest

from chance import about, attempts, doubling
from launcher import (CRASH, EXPORTS, FAILURE, FAULTED, INTERRUPTED, MODULE_FAILED, PROGRAMS,
                      REGRESSION, TIMED_OUT, at_terminal, contents, self_samples, status_of,
                      tickprof, write_program)
from machine import ROOT

WORK = PROGRAMS / "work.c"
MISBEHAVE = PROGRAMS / "misbehave.c"
# Each function's: 20 million instructions of 8 ns at 10000 Hz, and 0.5 % for entering ticks.
WORK_SAMPLES = 1608
RESULT = EXPORTS | {"result.txt", "profile.tick", "copies.txt", "images", "sources"}


def names_in(folder):
    return {path.name for path in folder.iterdir()}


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
    assert names_in(folder) == RESULT
    for name in ("first", "second"):
        assert self_samples(folder)[name] == about(WORK_SAMPLES)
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
    assert names_in(earlier) == RESULT | {"notes.txt"}
    assert self_samples(earlier)["first"] == about(3 * WORK_SAMPLES)
    for pair in ((baseline[0], earlier), (earlier, baseline[0])):
        done = tickprof("diff", *pair, "--fail-over", 5, cwd=tmp_path)
        assert (done.returncode, done.stderr) == (0, ""), done.stdout


def test_diff_passes_the_same_code_whatever_the_depth_and_rate(tmp_path):
    for name, depth, rate in (("flat", 0, 20000), ("deep", 63, 20000), ("slow", 63, 5000)):
        assert tickprof("run", ROOT / "tests/boot/modules/deep_and_shallow.c", "--rate", rate,
                        "--depth", depth, "--out", name, "--", 60, cwd=tmp_path).returncode == 0
    for pair in (("flat", "deep"), ("deep", "flat"), ("slow", "deep")):
        done = tickprof("diff", *pair, "--fail-over", 0, cwd=tmp_path)
        assert (done.returncode, done.stderr) == (0, ""), done.stdout
        assert abs(float(re.search(r"(\S+)% .* Total", done.stdout)[1])) < 1


def test_diff_names_a_function_made_slower(baseline, tmp_path):
    tickprof("run", WORK, "-DSECOND=12000000", "--out", "new", cwd=tmp_path)
    done = tickprof("diff", baseline[0], "new", "--fail-over", 5, cwd=tmp_path)
    assert done.returncode == REGRESSION and "REGRESSION: first" not in done.stdout
    growth = re.search(r"REGRESSION: second is ([\d.]+)% slower", done.stdout)
    assert float(growth[1]) == pytest.approx(20, abs=12)  # four standard deviations


def test_diff_refuses_another_mode(baseline, tmp_path):
    for _ in attempts("a tick in the module, in fast mode", most=20):
        done = tickprof("run", WORK, "--cpus", 2, "--mode", "fast", "--rate", 2000, "--depth", 1,
                        "--out", "new", cwd=tmp_path)
        if re.search(r" (first|second) +work$", done.stdout, re.M):
            break
    done = tickprof("diff", baseline[0], "new", cwd=tmp_path)
    assert done.returncode == FAILURE and "is exact and new is fast" in done.stderr
    done = tickprof("diff", baseline[0], "new", "--force", cwd=tmp_path)
    assert done.returncode == 0 and "on different clocks" in done.stderr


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
    limit = 4 * (tmp_path / "work.o").stat().st_size  # room for its tables, not for the kernel
    before = contents(earlier)
    qemu = shutil.which("qemu-system-x86_64")  # it is spared the limit, at which QEMU 10 aborts
    write_program(tmp_path / "bin/qemu-system-x86_64",
                  f'#!/bin/sh\nulimit -S -f unlimited\nexec {qemu} "$@"\n')
    limits = limit, resource.RLIM_INFINITY
    done = tickprof("run", "work.o", cwd=tmp_path, PATH=f"{tmp_path}/bin:{os.environ['PATH']}",
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limits))
    assert done.returncode == FAILURE
    assert re.search("cannot write tickprof-out/.*: File too large", done.stderr)
    assert contents(earlier) == before


def test_a_timeout_gives_the_profile_so_far(earlier, tmp_path):
    before = contents(earlier)
    for seconds in doubling(2, "a run that got as far as spinning", most=6):
        done = tickprof("run", MISBEHAVE, "--timeout", seconds, "--", "spin", cwd=tmp_path)
        assert done.returncode == TIMED_OUT and f"timed out after {seconds} s" in done.stderr
        if "spinning" in done.stdout:
            break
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


def test_notes_on_a_module_s_tables_are_shown_whatever_its_name(baseline, tmp_path):
    subprocess.run(["gcc", "-c", "-g", "-DFIRST=9", "-DSECOND=9", WORK], cwd=tmp_path, check=True)
    (tmp_path / "junk").write_bytes(b"\xff" * 64)
    subprocess.run(["objcopy", "--update-section", ".eh_frame=junk", "-R", ".rela.eh_frame",
                    "work.o", "N.o"], cwd=tmp_path, check=True)
    done = tickprof("run", "N.o", cwd=tmp_path)
    assert (done.stdout + done.stderr).count("N: .eh_frame is damaged") == 1
    assert "is ready" not in baseline[1]


def test_a_capture_larger_than_the_shared_ring_arrives_whole(tmp_path):
    done = tickprof("run", PROGRAMS / "varied_stacks.c", "--", 50, 80000, cwd=tmp_path)
    assert done.returncode == 0 and "16384 kept, from the whole run" in done.stdout, done.stderr
    assert (tmp_path / "tickprof-out/profile.tick").stat().st_size > 256 << 10


def test_loading_static_data_is_not_in_the_profile(baseline, tmp_path):
    (tmp_path / "data.c").write_text("char data[32 << 20];")
    assert tickprof("run", WORK, "data.c", "--repeat", 2, cwd=tmp_path).returncode == 0
    samples = self_samples(tmp_path / "tickprof-out")
    assert samples["first"] + samples["second"] > 0.98 * sum(samples.values())
    done = tickprof("diff", baseline[0], "tickprof-out", "--fail-over", 1, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout


def test_a_run_with_no_sample_keeps_its_sections_and_leaves_no_stale_result(earlier, tmp_path):
    (tmp_path / "brief.c").write_text('#include <tickprof.h>\nint main() { PROF_SCOPE("all"); }')
    for rate in attempts("a run with no sample"):
        done = tickprof("run", "brief.c", "--rate", 50 + rate, cwd=tmp_path)
        if "There are no samples" in done.stdout:
            break
    assert done.returncode == 0 and "\nall,1," in (earlier / "sections.csv").read_text()
    assert self_samples(earlier) == {} and "profile.svg" not in names_in(earlier)


@pytest.mark.parametrize("ending, status", [("", 0), ("abort();", FAULTED),
                                            ("for (;;) continue;", INTERRUPTED)])
def test_calls_that_failed_are_named_once_however_the_run_ends(tmp_path, ending, status):
    (tmp_path / "threads.c").write_text(f"""#include <pthread.h>
        #include <stdio.h>
        #include <stdlib.h>
        static void *work(void *argument) {{ return argument; }}
        int main(void) {{
            pthread_t thread = 0;
            pthread_create(&thread, NULL, work, NULL);
            pthread_join(thread, NULL);
            puts("joined");
            {ending}
        }}""")
    with at_terminal("run", "threads.c", "-pthread", "--repeat", 3, cwd=tmp_path) as child:
        child.expect("joined")
        if status == INTERRUPTED:
            child.kill(signal.SIGINT)
        assert status_of(child) == status
        assert child.before.count("calls of pthread_create and pthread_join failed") == 1


def test_no_tick_is_missed_between_short_repeats(tmp_path):
    done = tickprof("run", WORK, "-DFIRST=50", "-DSECOND=50", "--repeat", 3000, cwd=tmp_path)
    samples, missed = re.search(r"(\d+) samples at .*, (\d+) missed", done.stdout).groups()
    assert int(samples) > 500 and int(missed) < int(samples) / 100
