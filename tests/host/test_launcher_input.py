"""Modules read the files that they are given, and standard input."""

import contextlib
import gzip
import os
import re
import signal
import subprocess

import pytest

from launcher import (FAILURE, INTERRUPTED, PROGRAMS, TICKPROF, TIMED_OUT, environment, eventually,
                      qemu_of, tickprof)
from machine import TIMEOUT
from objects import compile_object, link_for_host, run

COUNT = PROGRAMS / "count_bytes.c"
BINARY = b"\xff\xfe\x00\xdc\r\n\x1a" + bytes(range(256)) * 50
TEXT = (b"12, 3.25 -7,x\r\n\n  0.5 word +4,\t-,9 \xff\0\x80 1234567,8\n" * 8
        + b"more" * 40 + b"\nlast 1, 2")
BUILDS = {"plain": "-O0", "inline": "-O2",
          "fortified": "-O2 -D_FORTIFY_SOURCE=3 -D_FILE_OFFSET_BITS=64"}
TOO_LARGE = (256 << 20) + 1
HEAD = "#include <errno.h>\n#include <fcntl.h>\n#include <stdio.h>\n#include <sys/mman.h>\n"
MISUSES = {
    "writes": 'FILE *f = fopen("text", "r+"); perror(f ? "opened" : "text");',
    "creates": 'int f = open("new", O_RDONLY | O_CREAT, 0); perror(f < 0 ? "new" : "opened");',
    "guesses": 'char path[300]; sprintf(path, "%0250d/end", 0); fopen(path, "r"); perror("");',
    "listens": 'printf("%d\\n", getchar());',
    "leaks": 'int n = 0; while (fopen("text", "r")) n++; printf("%d ", n); perror("");',
    "overflows": 'char line[8]; volatile int n = 99; return !fgets(line, n, fopen("text", "r"));',
    "scribbles": '*(char *)mmap(0, 1, PROT_READ, MAP_SHARED, open("text", O_RDONLY), 0) = 1;',
}
UNZIPS = """#include <stdio.h>
#include <zlib.h>
int main(void) { char line[20]; return puts(gzgets(gzopen("in.gz", "rb"), line, 20)) < 0; }"""


def counted(content):
    total = sum(byte * place for place, byte in enumerate(content, 1)) % 2**32
    return f"{len(content)} bytes, sum {total}\n"


def before_report(output):
    return output.partition("Functions:")[0]


@contextlib.contextmanager
def started(*arguments, cwd, **streams):
    with subprocess.Popen([TICKPROF, *map(str, arguments)], cwd=cwd, env=environment(), text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, **streams) as launcher:
        try:
            yield launcher
        finally:
            launcher.kill()


def finish(*arguments, cwd, **streams):
    """The status, the output and the errors."""
    with started(*arguments, cwd=cwd, **streams) as launcher:
        output, errors = launcher.communicate(timeout=TIMEOUT)
        return launcher.returncode, output, errors


@pytest.fixture
def open_pipe():
    """The reading end of a pipe that holds a line and never ends."""
    reader, writer = os.pipe()
    os.write(writer, b"for the shell\n")
    yield reader
    os.close(reader)
    os.close(writer)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("input")


@pytest.fixture(scope="module")
def booted(folder):
    """The output of each line, all typed in one boot."""
    (folder / "text").write_bytes(TEXT)
    (folder / "notes.txt").write_bytes(b"\xef\xbb\xbfa\r\n")
    (folder / "in.gz").write_bytes(gzip.compress(b"unzipped"))
    modules = [compile_object(folder / f"{name}.o", str(PROGRAMS / "read_probe.c"), flags)
               for name, flags in BUILDS.items()]
    modules += [compile_object(folder / f"{name}.o", f"{HEAD}int main(void) {{ {body} }}",
                               BUILDS["fortified"]) for name, body in MISUSES.items()]
    modules.append(compile_object(folder / "unzips.o", UNZIPS, libraries=["-lz"]))
    lines = [*(f"Run {build} {group} text" for build in BUILDS
               for group in ("streams", "descriptors")),
             "Run unzips", 'Run count_bytes ".//notes.txt"',
             *(f"Spawn Run {name}; Wait" for name in MISUSES)]
    done = tickprof("boot", *modules, COUNT, "notes.txt", "--input", "./text", "--input", "in.gz",
                    cwd=folder, typed="\n".join(lines).encode())
    return dict(part.partition("\n")[::2] for part in done.stdout.split("tickprof> "))


@pytest.mark.parametrize("group", ["streams", "descriptors"])
@pytest.mark.parametrize("build", BUILDS)
def test_reading_gives_glibcs_results(booted, folder, build, group):
    theirs = run(link_for_host(folder / f"{build}.o", folder), group, folder / "text")
    assert booted[f"Run {build} {group} text"].splitlines() == theirs.splitlines()


def test_a_library_reads_a_file(booted):
    assert booted["Run unzips"] == "unzipped\n"


def test_a_file_given_to_boot_is_not_decoded_as_its_script_is(booted):
    assert booted['Run count_bytes ".//notes.txt"'].endswith(counted(b"\xef\xbb\xbfa\r\n"))


@pytest.mark.parametrize("name, expected", [
    ("writes", 'text: Read-only file system\nNote: It could not write "text".\n.*Print'),
    ("creates", 'new: Read-only file system\nNote: It could not write "new"'),
    ("guesses", r'No such file or directory\nNote: It found no file "\.\.\.0+/end".\n.*--input'),
    ("listens", "-1\nNote: It read standard input, and none was given"),
    ("leaks", "61 Too many open files"),
    ("overflows", "was about to write 9 bytes to a buffer of 8"),
    ("scribbles", "page fault: write to")])
def test_what_cannot_work_says_so(booted, name, expected):
    output = booted[f"Spawn Run {name}; Wait"]
    assert re.search(expected, output) and max(map(len, output.splitlines())) <= 80, output


def test_arguments_give_their_files_as_they_are(tmp_path):
    files = {"binary": BINARY, "empty": b"", "a b/ü,\"=\n.txt": b"odd", "-": b"dash",
             f"{'long' * 60}/{'name' * 60}": b"x" * 4096, str(tmp_path / "absolute"): TEXT}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    done = tickprof("run", COUNT, "--repeat", 2, "--", *files, cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    assert before_report(done.stdout) == (
        "counting\nfound " + "".join(map(counted, files.values()))) * 2


def test_a_file_after_an_equals_sign_is_given_and_a_neighbour_is_not(tmp_path):
    for name in "given", "neighbour":
        (tmp_path / name).write_bytes(b"abc")
    (tmp_path / "a.c").write_text(HEAD + 'int main(void) { return !fopen("given", "r") '
                                  '|| fopen("neighbour", "r") || errno != ENOENT; }')
    assert tickprof("run", "a.c", "--", "--config=given", cwd=tmp_path).returncode == 0


def test_each_repeat_reads_a_redirected_file_from_where_it_stood(tmp_path):
    (tmp_path / "data").write_bytes(BINARY)
    with open(tmp_path / "data", "rb", buffering=0) as data:
        data.seek(3)
        status, output, _ = finish("run", COUNT, "--repeat", 3, cwd=tmp_path, stdin=data)
        assert status == 0 and data.tell() == 3
    assert before_report(output) == f"counting\nfound {counted(BINARY[3:])}" * 3


def test_a_pipe_gives_the_output_and_the_counts_of_a_file(tmp_path):
    content = BINARY * 10  # more than a pipe holds
    piped = tickprof("run", COUNT, "--repeat", 2, "--by", "instructions", cwd=tmp_path,
                     typed=content)
    assert before_report(piped.stdout) == f"counting\nfound {counted(content)}" * 2
    calls = re.search(r" (\d+)  getc +kernel", piped.stdout.partition("Exact counts")[2])
    assert int(calls[1]) == 2 * (len(content) + 1)
    assert "thread_sleep" not in (tmp_path / "tickprof-out" / "profile.folded").read_text()


def test_an_argument_may_be_a_pipe_and_one_that_is_not_read_is_left_alone(tmp_path, open_pipe):
    reader, writer = os.pipe()
    os.write(writer, TEXT)
    os.close(writer)
    status, output, _ = finish("run", COUNT, "--", f"/dev/fd/{reader}", cwd=tmp_path,
                               stdin=open_pipe, pass_fds=[reader])
    os.close(reader)
    assert status == 0 and before_report(output) == f"counting\nfound {counted(TEXT)}"
    assert os.read(open_pipe, 100) == b"for the shell\n"


def test_the_time_limit_ends_the_wait_for_a_pipe(tmp_path, open_pipe):
    status, _, errors = finish("run", COUNT, "--timeout", 1, cwd=tmp_path, stdin=open_pipe)
    assert status == TIMED_OUT, errors


def test_ctrl_c_ends_the_wait_for_a_pipe(tmp_path, open_pipe):
    with started("run", COUNT, cwd=tmp_path, stdin=open_pipe) as launcher:
        assert launcher.stdout.readline() == "counting\n"
        eventually(lambda: not qemu_of(launcher.pid))
        launcher.send_signal(signal.SIGINT)
        assert launcher.wait(TIMEOUT) == INTERRUPTED


@pytest.mark.parametrize("words, message", [
    ("run a.c --input large", "large is too large.\nA module's input is limited to 256 MiB"),
    ("boot large", "limited to 256 MiB"),
    (f"run {COUNT} -- large", "limited to 256 MiB"),
    ("run a.c --input absent", "cannot read absent: No such file"),
    ("boot --input .", "cannot read .: Is a directory")])
def test_input_that_cannot_be_given_is_refused(tmp_path, words, message):
    (tmp_path / "large").touch()
    os.truncate(tmp_path / "large", TOO_LARGE)
    done = tickprof(*words.split(), cwd=tmp_path)
    assert done.returncode == FAILURE and message in done.stderr
