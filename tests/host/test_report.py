"""tickprof report: its sources, its commands, and the result folder that it reads and writes."""

import os
import re
import resource
import shutil
import signal
import subprocess

import pytest

from launcher import (FAILURE, INTERRUPTED, PROGRAMS, SCRIPT_ERROR, TICKPROF, USAGE, at_terminal,
                      block, contents, copies_in, environment, eventually, self_samples, status_of,
                      tickprof)
from machine import BUILD, ROOT, TIMEOUT

WORK = PROGRAMS / "work.c"
QUICK = ("-DFIRST=1000000", "-DSECOND=1000000")
REPEATS_NOTE = re.compile(r".* holds 2 repeats, and its times are their sum.\n")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A result that was moved, and whose source is gone."""
    home = tmp_path_factory.mktemp("home")
    shutil.copy(WORK, home)
    assert tickprof("run", "work.c", "--repeat", 2, cwd=home).returncode == 0
    moved = (home / "tickprof-out").rename(tmp_path_factory.mktemp("away") / "moved")
    shutil.rmtree(home)
    return moved


@pytest.fixture
def result(original, tmp_path):
    return shutil.copytree(original, tmp_path / "tickprof-out")


@pytest.fixture
def capture(original):
    return (original / "profile.tick").read_bytes()


def report(*arguments, cwd, **rest):
    done = tickprof("report", *arguments, cwd=cwd, **rest)
    assert (done.returncode, REPEATS_NOTE.sub("", done.stderr)) == (0, ""), done.stdout
    return done.stdout


def refusal(*arguments, cwd, status=FAILURE):
    done = tickprof("report", *arguments, cwd=cwd)
    assert (done.returncode, done.stdout) == (status, "")
    return done.stderr


# ---- Sources ----

def test_a_moved_result_answers_with_no_source_and_no_installed_kernel(result, tmp_path):
    (tmp_path / "bin").mkdir()
    alone = shutil.copy(TICKPROF, tmp_path / "bin")
    callers = report("-c", "ProfCallers main", cwd=tmp_path, program=alone)
    assert re.search(r" libc_start_main\b", callers)
    assert re.search(rf" {self_samples(result)['first']} +first\b", report(cwd=tmp_path))
    assert "work.c:" in report("-c", "ProfLines first", cwd=tmp_path, program=alone)
    assert copies_in(result) == {"images/kernel.elf": (BUILD / "kernel.elf").read_bytes(),
                                 "images/work.o": (result / "images/work.o").read_bytes(),
                                 "sources/work.c": WORK.read_bytes()}


def test_every_kind_of_source_gives_the_same_report(result, capture, tmp_path):
    expected = report(result, cwd=tmp_path)
    assert report(cwd=tmp_path) == report("tickprof-out/profile.tick", cwd=tmp_path) == expected
    log = "boot noise\n" + block("profile.tick", capture) + block("profile.svg", b"later")
    files = {"a.tick": capture, "no suffix": capture, "a.log": log.encode(),
             "windows.log": log.replace("\n", "\r\n").encode("utf-16"),
             "timed.log": re.sub("^", "[12:00:01] ", log, flags=re.M).encode()}
    symbols = ("--symbols", result / "images/work.o")
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        assert report(name, *symbols, cwd=tmp_path) == expected, name
    assert report("-", *symbols, cwd=tmp_path, typed=log.encode()) == expected


@pytest.mark.parametrize("spoil, cause", [
    (lambda data: b"", "is empty"),
    (lambda data: data[:5], "is cut short"),
    (lambda data: data[:len(data) // 2], "is cut short"),
    (lambda data: data[:-1], "is cut short"),
    (lambda data: data[:99] + bytes([data[99] ^ 1]) + data[100:], "is damaged"),
    (lambda data: data[:8] + b"\x63" + data[9:], "is from a newer version"),
    (lambda data: b"function,module\n", "is not a capture"),
])
def test_a_bad_capture_is_named_and_the_folder_stays_whole(result, capture, tmp_path, spoil, cause):
    (result / "profile.tick").write_bytes(spoil(capture))
    before = contents(result)
    assert f"tickprof-out/profile.tick {cause}" in refusal("-c", "ProfExport svg", cwd=tmp_path)
    assert contents(result) == before


@pytest.mark.parametrize("spoil, cause", [
    (lambda text: text[:len(text) // 2], "it is cut short"),
    (lambda text: text[:24], "its first line is damaged"),
    (lambda text: text.replace("profile.tick==", "pro#ile.tick==", 1), "not a plain file name"),
    (lambda text: text.partition("\n")[2], "its start is missing"),
    (lambda text: re.sub(r"\n\|.*", "", text, count=1), "its length is wrong"),
    (lambda text: re.sub(r"\d+ \w+==\n$", "cancelled==\n", text), "it was cancelled"),
])
def test_an_older_capture_never_stands_in_for_the_last(capture, tmp_path, spoil, cause):
    whole = block("profile.tick", capture)
    (tmp_path / "log").write_text(whole + spoil(whole))
    message = refusal("log", cwd=tmp_path)
    assert "the last capture in log" in message and cause in message
    (tmp_path / "log").write_text(spoil(whole) + "\n" + whole)
    done = tickprof("report", "log", cwd=tmp_path)
    assert done.returncode == 0 and "holds 2 captures. This is the last" in done.stderr


def test_what_holds_no_capture(tmp_path):
    assert "Give a folder made by tickprof run" in refusal(cwd=tmp_path)
    assert "Commands go after -c" in refusal("ProfTree", cwd=tmp_path)
    assert "after -c" in refusal("old", "ProfTree", cwd=tmp_path, status=USAGE)
    assert "not both" in refusal("-c", "Help", "--shell", cwd=tmp_path, status=USAGE)
    assert "ProfExport raw" in refusal(".", cwd=tmp_path)
    assert "ProfExport raw" in refusal(WORK, cwd=tmp_path)
    assert "--symbols" in refusal(BUILD / "kernel.elf", cwd=tmp_path, status=USAGE)
    assert re.search("release 1.0.*repeat the tickprof run",
                     refusal(ROOT / "tests/release/v1.0/old", cwd=tmp_path), re.S)
    assert not contents(tmp_path)


# ---- Commands ----

@pytest.mark.parametrize("line, message", [
    ("ProfCallers frist", "first"),
    ("ProfFuncs cpu=1", "Invalid CPU"),
    ("Prof", "need a kernel"),
    ("Run zlib", "need a kernel"),
    ("SectionReset", "need a kernel"),
    ("ProfTop ProfFuncs", "only a running kernel"),
])
def test_an_error_stops_the_commands(result, tmp_path, line, message):
    for way in (("-c", line, "-c", "Help"), ("-c", f"{line}; Help"), ("--shell",)):
        done = tickprof("report", *way, cwd=tmp_path, typed=f"{line}\nHelp\n".encode())
        assert done.returncode == SCRIPT_ERROR
        assert message in done.stdout and "Lists the commands" not in done.stdout


def test_piped_lines_as_they_are_saved(result, tmp_path):
    expected = report("-c", "ProfTasks; ProfTree", cwd=tmp_path)
    for typed in (b"ProfTasks\nProfTree", "ProfTasks\r\n\r\nProfTree\r\n".encode("utf-16"),
                  b"\xef\xbb\xbfProfTasks\nProfTree; Exit; Help\nHelp\n"):
        assert report("--shell", cwd=tmp_path, typed=typed) == expected


def test_the_prompt_completes_remembers_and_survives_errors(result, tmp_path):
    with at_terminal("report", "--shell", cwd=tmp_path) as child:
        for keys, answer in (("ProfCall\tseco\t\r", "main"), ("nonsense\r", "Unknown command"),
                             ("dropped\x03", r"\^C"), ("\x1b[A\x1b[A\r", "samples at 10000 Hz")):
            child.expect("report> ")
            child.send(keys)
            child.expect(answer)
        assert "ProfCallers second" in child.before and "\x1b[0m" in child.before
        child.expect("report> ")
        child.send("\x04")
        assert status_of(child) == 0
    with at_terminal("report", "--shell", cwd=tmp_path) as child:
        child.expect("report> ")
        child.send("Exit\r")
        assert status_of(child) == 0


def test_width_and_colour_follow_the_output(result, tmp_path):
    def width(text):
        return max(len(line) for line in text.splitlines() if "main" in line)

    flame = ("-c", "ProfFlame")
    with at_terminal("report", *flame, cwd=tmp_path, NO_COLOR=1, COLUMNS=60) as child:
        assert status_of(child) == 0 and "\x1b" not in child.before
    plain = width(report(*flame, cwd=tmp_path))
    assert width(child.before) == plain + 20
    assert width(report(*flame, cwd=tmp_path, COLUMNS=60)) == plain - 20
    assert width(report(*flame, cwd=tmp_path, COLUMNS="wide")) == plain


def test_ctrl_c_ends_the_commands_and_leaves_no_file(result, tmp_path):
    before = contents(result)
    # Nobody reads the output yet, so the commands cannot end before the signal.
    commands = ["-c", "ProfTree min=0; ProfExport svg"] * 2000 + ["-c", "Help"]
    with subprocess.Popen([TICKPROF, "report", *commands], cwd=tmp_path, env=environment(),
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as child:
        child.stdout.readline()
        eventually(lambda: "\nState:\tS" in open(f"/proc/{child.pid}/status").read())
        child.send_signal(signal.SIGINT)
        output, errors = child.communicate(timeout=TIMEOUT)
    assert child.returncode == INTERRUPTED and REPEATS_NOTE.fullmatch(errors.decode())
    assert b"Lists the" not in output
    assert contents(result) == before


# ---- Exports ----

def test_exports_made_again_are_those_of_the_run(result, tmp_path):
    before = contents(result)
    for name in ("profile.svg", "profile.csv", "profile.pb", "profile.folded", "trace.json"):
        (result / name).unlink()
    output = report("-c", "ProfExport svg; ProfExport csv; ProfExport pprof; ProfExport folded; "
                    "ProfExport trace; ProfExport raw", cwd=tmp_path)
    assert "Saved tickprof-out/profile.svg (" in output and contents(result) == before


@pytest.mark.parametrize("has_facts", [True, False])
def test_no_export_changes_what_diff_compares(result, tmp_path, has_facts):
    if not has_facts:
        (result / "result.txt").unlink()
    before = contents(result)
    done = tickprof("report", "-c", "ProfExport csv task=2", cwd=tmp_path)
    assert done.returncode == SCRIPT_ERROR and "--out" in done.stdout
    assert contents(result) == before
    report("-c", "ProfExport csv", cwd=tmp_path)
    report("-c", "ProfExport csv task=2", "--out", "part", cwd=tmp_path)
    assert 0 < self_samples(tmp_path / "part")["first"] < self_samples(result)["first"]


def test_an_export_never_joins_another_profiles_result(result, tmp_path):
    tickprof("run", WORK, *QUICK, "--out", "other", cwd=tmp_path)
    old = shutil.copytree(ROOT / "tests/release/v1.0/old", tmp_path / "old")
    for folder in (result, old):
        before = contents(folder)
        done = tickprof("report", "other", "-c", "ProfExport svg", "--out", folder, cwd=tmp_path)
        assert done.returncode == SCRIPT_ERROR and "another profile" in done.stdout
        assert contents(folder) == before


def test_a_failed_write_leaves_the_folder_whole(result, tmp_path):
    (result / "profile.svg").write_text("earlier")
    before = contents(result)
    done = tickprof("report", "-c", "ProfExport svg", cwd=tmp_path,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert done.returncode == FAILURE
    assert "cannot write tickprof-out/profile.svg: File too large" in done.stdout
    assert contents(result) == before


def test_it_works_under_a_limit_on_address_space(result, tmp_path):
    assert "first" in report(
        cwd=tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)))


# ---- The copies of images and sources ----

def test_a_new_result_replaces_our_copies_and_no_file_of_the_users(result, tmp_path):
    mine = ["tickprof-out/images/logo.png", "tickprof-out/sources/main.c",
            "tickprof-out/images/next.o", "tickprof-out/notes.txt", "outside"]
    for name in mine:
        (tmp_path / name).write_text("mine")
    with open(result / "copies.txt", "a") as listed:
        listed.write(f"../outside\nimages/../../outside\n{tmp_path}/outside\nnotes.txt\n")
    shutil.copy(WORK, tmp_path / "next.c")
    done = tickprof("run", "next.c", *QUICK, cwd=tmp_path)
    assert done.returncode == 0 and "images/next.o was not saved" in done.stderr
    assert [(tmp_path / name).read_text() for name in mine] == ["mine"] * len(mine)
    assert set(copies_in(result)) == {"images/kernel.elf", "sources/next.c", "images/logo.png",
                                      "sources/main.c", "images/next.o"}


def test_a_link_in_place_of_a_subfolder_is_not_followed(result, tmp_path):
    outside = (result / "images").rename(tmp_path / "outside")
    (result / "images").symlink_to(outside)
    before = contents(outside)
    shutil.copy(WORK, tmp_path / "next.c")
    assert "was not saved" in tickprof("run", "next.c", *QUICK, cwd=tmp_path).stderr
    assert contents(outside) == before


def test_only_regular_sources_within_the_limit_are_copied_and_only_into_the_folder(tmp_path):
    home = tmp_path / "a/b"
    home.mkdir(parents=True)
    (tmp_path / "above.c").write_text("above")
    os.mkfifo(home / "pipe.c")
    with open(home / "huge.c", "w") as huge:
        huge.truncate(17 << 20)
    paths = ["../../above.c", "pipe.c", "huge.c", "absent.c", ".."]
    (home / "...c").write_text("int main(void) {\n" + "".join(
        f'#line 1 "{path}"\nfor (volatile int i = 0; i < 100000; i++);\n' for path in paths) + "}")
    before = set(contents(tmp_path))
    done = tickprof("run", "...c", cwd=home)
    assert done.returncode == 0 and "huge.c was not copied" in done.stderr
    copies = copies_in(home / "tickprof-out")
    assert copies.keys() - {"sources/...c"} == {"images/kernel.elf", "images/...o",
                                                "sources/above.c"}
    assert all(name.startswith("a/b/tickprof-out/") for name in contents(tmp_path).keys() - before)
    assert " main " in report(cwd=home)


def test_boot_saves_what_report_needs_beside_a_capture(tmp_path):
    tickprof("boot", WORK, "--out", "out", cwd=tmp_path,
             typed=b"Profile Run work; ProfExport raw\nProfile Run zlib; Prof; Run work\n"
             b"ProfExport raw")
    assert {"images/work.o", "images/kernel.elf", "sources/work.c"} <= set(
        copies_in(tmp_path / "out"))
    shown = report("out", "-c", "ProfStatus; ProfTop", cwd=tmp_path)
    assert "running" in shown and "second" in shown and "not live" not in shown


@pytest.mark.parametrize("flags", [(), ("-Dchatty",)])
def test_a_run_whose_reader_leaves_still_saves_its_result(tmp_path, flags):
    (tmp_path / "talk.c").write_text("""#include <stdio.h>
        int main(void) {
            for (volatile int i = 0; i < 1000000; i++);
            #ifdef chatty
            puts("hello");
            #endif
        }""")
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([TICKPROF, "run", "talk.c", *flags], cwd=tmp_path, env=environment(),
                          stdout=writing, stderr=subprocess.PIPE, timeout=TIMEOUT)
    os.close(writing)
    assert done.returncode == 128 + signal.SIGPIPE and b"ERROR" not in done.stderr
    assert "status=0\ncomplete=1" in (tmp_path / "tickprof-out/result.txt").read_text()
    assert " main " in report(cwd=tmp_path)


def test_it_tells_how_the_run_went(result, tmp_path):
    assert REPEATS_NOTE.fullmatch(tickprof("report", cwd=tmp_path).stderr)
    (tmp_path / "crash.c").write_text("int main(void) { for (volatile int i = 0; i < 9000000;) i++;"
                                      " return *(volatile int *)8; }")
    assert tickprof("run", "crash.c", cwd=tmp_path).returncode != 0
    assert "The last run into tickprof-out failed" in tickprof("report", cwd=tmp_path).stderr
    assert "did not finish" in tickprof("report", result / "partial", cwd=tmp_path).stderr


def test_a_capture_from_the_shell_leaves_a_runs_result_whole(result, tmp_path):
    before = contents(result)
    typed = b"Prof; Sleep 20; ProfExport raw"
    (tmp_path / "log").write_text(tickprof("boot", cwd=tmp_path, typed=typed).stdout)
    for saver in (("boot", "--out", "tickprof-out"), ("extract", "log")):
        done = tickprof(*saver, cwd=tmp_path, typed=typed)
        assert "tickprof report tickprof-out/capture" in done.stderr
        assert "Saved tickprof-out/capture/profile.tick" in done.stdout
        assert report(result / "capture", "-c", "ProfTasks", cwd=tmp_path)
        shutil.rmtree(result / "capture")
        assert contents(result) == before


def test_named_exports_are_not_replaced_by_addresses(result, tmp_path):
    (result / "images/work.o").unlink()
    before = contents(result)
    done = tickprof("report", "-c", "ProfExport svg", cwd=tmp_path)
    assert done.returncode != 0 and "keeps its names" in done.stdout + done.stderr
    assert contents(result) == before
    tickprof("report", "-c", "ProfExport svg", "--out", "other", cwd=tmp_path)
    assert (tmp_path / "other/profile.svg").exists()


def test_hints_for_unquoted_commands_and_for_diff_of_captures(result, tmp_path):
    assert "in quotes" in refusal("-c", "ProfCallers", "main", cwd=tmp_path)
    assert "diff takes folders" in tickprof("diff", *[result / "profile.tick"] * 2,
                                            cwd=tmp_path).stderr
