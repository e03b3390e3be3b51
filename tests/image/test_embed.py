"""tickprof embed, on a host program that stands for a kernel."""

import re
import resource
import subprocess

import pytest

from images import BUILT, HERE, ROOT, run, section_range

FAILURE, USAGE = 125, 122
NAMED = "0 main\n"


def kernel(folder, *flags, size=400_000):
    run("gcc", "-g", f"-I{ROOT}", f"-DARRAY_SIZE={size}", *flags, HERE / "embedder.c",
        BUILT / "minimal.o", "-o", folder / "my kernel")
    return folder / "my kernel"


def embed(*arguments, status=0, **options):
    result = subprocess.run([ROOT / "build/bin/tickprof", "embed", *arguments], text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    assert result.returncode == status, result.stdout
    return result.stdout


def refused(image, **options):
    before = image.read_bytes()
    message = embed(image, status=FAILURE, **options)
    assert image.read_bytes() == before and list(image.parent.iterdir()) == [image]
    return message


@pytest.mark.parametrize("flags", ["-pie", "-no-pie", "-O2 -flto"])
def test_it_fills_the_array_and_nothing_else(tmp_path, flags):
    image = kernel(tmp_path, *flags.split())
    assert "The embedded tables are empty; run `tickprof embed`" in run(image).stdout
    before = image.read_bytes()
    assert re.fullmatch(r"Embedded \d+ symbols, .* of 400000 bytes\n", embed(image))
    after = image.read_bytes()
    data = section_range(image, ".data")
    assert (after[:data.start], after[data.stop:]) == (before[:data.start], before[data.stop:])
    assert run(image).stdout == NAMED
    embed(image)
    assert image.read_bytes() == after


def test_the_sizes_that_it_reports_are_exact(tmp_path):
    message = refused(kernel(tmp_path, size=1024))
    needed, without_lines = map(int, re.findall(r"needs? (\d+) bytes", message))
    assert int(re.search(r"PROF_RESERVE_TABLES\((\d+) \* 1024\)", message)[1]) * 1024 > needed
    assert "--no-lines" in refused(kernel(tmp_path, size=needed - 1))
    for size, options in (needed, []), (without_lines, ["--no-lines"]):
        image = kernel(tmp_path, size=size)
        embed(image, *options)
        assert run(image).stdout == NAMED


@pytest.mark.parametrize("change", ["-O1", "-DBLOCK_SIZE=70000"])
def test_tables_of_another_build_are_refused(tmp_path, change):
    image = kernel(tmp_path)
    embed(image)
    contents = image.read_bytes()
    tables = contents[contents.index(b"TICKPROF", section_range(image, ".data").start):][:300_000]
    image = kernel(tmp_path, *change.split())
    embed(image)
    contents = bytearray(image.read_bytes())
    start = contents.index(b"TICKPROF", section_range(image, ".data").start)
    contents[start:start + len(tables)] = tables
    image.write_bytes(contents)
    assert re.fullmatch(r"ERROR: .* from another build.*\n-8 nothing\n", run(image).stdout)


def test_a_discarded_eh_frame_gets_its_remedy(tmp_path):
    image = kernel(tmp_path)
    run("objcopy", "-R", ".eh_frame", "-R", ".eh_frame_hdr", image)
    message = embed(image)
    assert "/DISCARD/" in message and "KEEP(*(.eh_frame))" in message
    assert run(image).stdout == NAMED


@pytest.mark.parametrize("flag, cause", [
    ("-DIN_BSS", "is in .bss"), ("-s", "Link without -s"), ("-r", "is not a linked program"),
    ("-Dprof_embedded_tables=other", "Write PROF_RESERVE_TABLES")])
def test_an_unfit_kernel_is_told_what_to_change(tmp_path, flag, cause):
    assert cause in refused(kernel(tmp_path, flag))


def test_a_failed_write_leaves_the_file_whole(tmp_path):
    assert "It is unchanged" in refused(
        kernel(tmp_path), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)))


def test_a_link_stays_a_link(tmp_path):
    (tmp_path / "link").symlink_to(kernel(tmp_path))
    embed(tmp_path / "link")
    assert (tmp_path / "link").is_symlink() and run(tmp_path / "my kernel").stdout == NAMED


def test_wrong_arguments(tmp_path):
    assert "one file" in embed(status=USAGE)
    assert "No such file" in embed(tmp_path / "absent", status=FAILURE)
    assert "is not an ELF file" in embed(HERE / "embedder.c", status=FAILURE)


def test_what_an_array_for_release_1_0_has_no_room_for_is_left_out(tmp_path):
    def used(message):
        return int(re.search(r"(\d+) of \d+ bytes", message)[1])

    size = used(embed(kernel(tmp_path)))
    assert "no room" not in embed(kernel(tmp_path, size=size))
    for left_out in "inlined functions", "inlined functions or demangled names":
        image = kernel(tmp_path, size=size - 8)
        message = embed(image)
        assert f"no room for {left_out}, so" in message and run(image).stdout == NAMED
        size = used(message)
    assert f"need {size} bytes" in refused(kernel(tmp_path, size=size - 8))
    advised = int(re.search(r"PROF_RESERVE_TABLES\((\d+) \* 1024\)", message)[1]) * 1024
    assert "no room" not in embed(kernel(tmp_path, size=advised))


def test_a_stripped_kernel_gets_a_hint_and_takes_its_debug_file(tmp_path):
    image = kernel(tmp_path)
    run("objcopy", "--only-keep-debug", image, tmp_path / "saved")
    run("objcopy", "--strip-debug", "--keep-file-symbols", image, tmp_path / "stripped")
    hint = embed(tmp_path / "stripped")
    assert " 0 lines" in hint and "give its separate debug file with --debug" in hint
    assert embed(tmp_path / "stripped", "--debug", tmp_path / "saved") == embed(image)
    assert "is not the debug file of this build" in embed(
        kernel(tmp_path, "-O1"), "--debug", tmp_path / "saved", status=FAILURE)


def test_a_module_gets_its_tables_once_and_loses_them_when_it_is_linked_again(tmp_path):
    module = tmp_path / "module.o"
    run("gcc", "-O2", "-g", "-c", ROOT / "tests/host/programs/work.c", "-o", module)
    before = module.read_bytes()
    embed(module)
    after = module.read_bytes()
    assert after.startswith(before) and after.endswith(b"TPAPPD1")
    embed(module)
    assert module.read_bytes() == after
    module.write_bytes(after[:-15] + b"\0" + after[-14:])  # the object's size
    embed(module)
    assert module.read_bytes().startswith(before)
    run("ld", "-r", module, "-o", tmp_path / "again.o")
    assert b"TPAPPD1" not in (tmp_path / "again.o").read_bytes()
