"""tickprof extract, on logs as people save them and on damaged ones."""

import random
import resource

import pytest

from launcher import FAILURE, block, contents, tickprof

FILES = {"profile.pb": random.Random(1).randbytes(3000), "profile.svg": b"<svg>\r\n</svg>\n" * 40,
         "sections.csv": b""}
NOISE = "\x1b[2J\x1b[01;01HBdsDxe: loading Boot0001 | \xe9\ntickprof> ProfExport pprof\n"
LOG = "".join(NOISE + block(name, content) for name, content in FILES.items())


def each_line(form):
    return "".join(form.format(line) for line in LOG.split("\n")[:-1]).encode()


def wrapped(log, columns):
    return b"".join(line[at:at + columns] + b"\n" for line in log.split(b"\n")
                    for at in range(0, len(line), columns))


SAVED_FORMS = {
    "plain": LOG.encode(),
    "latin-1": LOG.encode("latin-1"),
    "crlf": each_line("{}\r\n"),
    "crcrlf": each_line("{}\r\r\n"),
    "cr": each_line("{}\r"),
    "colours": each_line("\x1b[1;32m{}\x1b[0m\x1b[K\n"),
    "window titles": each_line("{}\x1b]0;a|b\a\n"),
    "timestamps": each_line("[2026-01-02 12:00:01.123] {}\n"),
    "ci log": each_line("qemu-1  | 2026-01-02T12:00:01Z\t{}\n"),
    "padded": each_line("{}  \t\n"),
    "interleaved": each_line("{}\ncpu1: a|b\n"),
    "lines like data": each_line("{}\nnet0: flags=RX|DONE\nDONE\n|ABCD\n"),
    "wrapped": wrapped(LOG.encode(), 30),
    "timestamps, wrapped": wrapped(each_line("[2026-01-02 12:00:01.123] {}\n"), 80),
    "markers wrapped": wrapped(each_line("[2026-01-02 12:00:01.123] {}\n"), 50),
    "names that hold markers": b"Task 2 (==TICKPROF-BEGIN 1 a.txt==) started\n" + each_line(
        "{}\n 12 ==TICKPROF-END x\n"),
    "no final newline": LOG.encode()[:-1],
    "utf-8 mark": LOG.encode("utf-8-sig"),
    "powershell": LOG.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + LOG).encode("utf-16-be"),
    "utf-16 appended": b"first line\n" + LOG.encode("utf-16-le"),
    "binary noise": random.Random(2).randbytes(100000) + b"\n" + LOG.encode(),
    "long line first": b"x" * 100000 + LOG[len(NOISE):].encode(),
}


def extract(tmp_path, log, **options):
    (tmp_path / "serial.log").write_bytes(log if isinstance(log, bytes) else log.encode())
    return tickprof("extract", "serial.log", "--out", "out", cwd=tmp_path, **options)


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_logs_as_people_save_them(tmp_path, form):
    done = extract(tmp_path, SAVED_FORMS[form])
    assert (done.returncode, done.stderr) == (0, "")
    assert contents(tmp_path / "out") == FILES


def test_standard_input_and_the_default_folder(tmp_path):
    done = tickprof("extract", "-", cwd=tmp_path, typed=LOG.encode())
    assert "tickprof-out/profile.svg" in done.stdout
    assert contents(tmp_path / "tickprof-out") == FILES


def test_the_last_export_of_a_name_keeps_it_and_none_is_lost(tmp_path):
    extract(tmp_path, "".join(block("profile.svg", text) for text in (b"a", b"b", b"c")))
    assert contents(tmp_path / "out") == {"profile-1.svg": b"a", "profile-2.svg": b"b",
                                          "profile.svg": b"c"}


LINES = block("trace.json", bytes(range(256))).splitlines(keepends=True)
DAMAGE = {
    "cut short": LINES[:3],
    "start is missing": LINES[2:],
    "length is wrong": LINES[:2] + LINES[3:],
    "checksum is wrong": [LINES[0], LINES[2], LINES[1], *LINES[3:]],
    "last line is damaged": [*LINES[:-1], LINES[-1][:-6] + "\n"],
    "cancelled": [*LINES[:2], "==TICKPROF-END trace.json cancelled==\n"],
    "not version 1": [LINES[0].replace(" 1 ", " 2 "), *LINES[1:]],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("is_last", [False, True])
def test_a_damaged_block_is_named_and_the_good_ones_are_written(tmp_path, damage, is_last):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/trace.json").write_bytes(b"earlier")
    bad = "".join(DAMAGE[damage])
    done = extract(tmp_path, LOG + bad if is_last else bad + LOG)
    assert done.returncode == FAILURE
    assert done.stderr.startswith("ERROR: trace.json (line ") and damage in done.stderr
    assert contents(tmp_path / "out") == {**FILES, "trace.json": b"earlier"}


@pytest.mark.parametrize("marker", ["==TICKPROF-BEGIN 1 trace.json==", "==TICKPROF-BEGIN ",
                                    "==TICKPROF-END other 1 00000000=="])
def test_a_marker_inside_a_whole_block_is_only_text(tmp_path, marker):
    done = extract(tmp_path, "".join([*LINES[:2], f"Run {marker}\n", *LINES[2:]]))
    assert (done.returncode, done.stderr) == (0, "")
    assert contents(tmp_path / "out") == {"trace.json": bytes(range(256))}


@pytest.mark.parametrize("prefix", ["", "[12:00:01] "])
def test_an_older_export_never_takes_the_name_of_one_that_is_cut(tmp_path, prefix):
    last = "".join(prefix + line for line in LINES)
    for length in [*range(len(prefix + "==TICKPROF-BEGIN "), 60), *range(60, len(last) - 1, 7)]:
        done = extract(tmp_path, block("trace.json", b"older") + last[:length])
        assert done.returncode == FAILURE and "was not saved" in done.stderr, last[:length]
        assert contents(tmp_path / "out") == {"trace-1.json": b"older"}, last[:length]


@pytest.mark.parametrize("name", ["../up", "{}/up", "a/../../up", "..", ".hidden", "-rf", "",
                                  "..\\up", "a b", "x" * 300])
def test_a_name_cannot_leave_the_folder(tmp_path, name):
    done = extract(tmp_path, block(name.format(tmp_path), b"text") + block("good", b"text"))
    assert done.returncode == FAILURE and "not a plain file name" in done.stderr
    assert set(contents(tmp_path)) == {"serial.log", "out/good"}


def test_a_link_in_the_folder_is_not_followed(tmp_path):
    (tmp_path / "precious").write_text("mine")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/profile.svg").symlink_to("../precious")
    extract(tmp_path, LOG)
    assert (tmp_path / "precious").read_text() == "mine"
    assert contents(tmp_path / "out") == FILES


def test_a_failed_write_names_its_cause_and_changes_nothing(tmp_path):
    extract(tmp_path, LOG)
    done = extract(tmp_path, block("profile.svg", b"fits") + block("profile.pb", bytes(5000)),
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert done.returncode == FAILURE
    assert "cannot write out/profile.pb: File too large" in done.stderr
    assert contents(tmp_path / "out") == FILES


def test_a_log_without_exports_and_a_missing_log(tmp_path):
    done = extract(tmp_path, NOISE)
    assert done.returncode == FAILURE and "holds no export" in done.stderr
    done = tickprof("extract", "absent.log", cwd=tmp_path)
    assert done.returncode == FAILURE and "absent.log: No such file" in done.stderr
    assert not (tmp_path / "out").exists()
