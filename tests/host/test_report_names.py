"""Where tickprof report gets its names, and that they are never wrong."""

import re
import shutil
import subprocess

import pytest

from blocks import files_in
from chance import about
from launcher import FAILURE, PROGRAMS, USAGE, contents, tickprof
from machine import BUILD, ROOT, Machine
from second_kernel import assert_share, boot

WORK = PROGRAMS / "work.c"
PORT = BUILD / "port"
LINKED = PORT / "full.linked"
LOADED_AT = 0xFFFF800000010000
LEAF = "static AS_WRITTEN void %s(uint32_t count)\n{\n    SPIN(count);\n}"


def samples_by_function(report):
    return {name: int(count)
            for count, name in re.findall(r"^(?: +[\d.]+){3} +(\d+)  (\S+)", report, re.M)}


def refusal(*arguments, cwd, status=FAILURE):
    done = tickprof("report", *arguments, cwd=cwd)
    assert (done.returncode, done.stdout) == (status, "")
    return done.stderr


def compile_work(folder, *flags, source=WORK, name="work.o"):
    subprocess.run(["gcc", "-c", "-O2", "-g", *flags, source, "-o", folder / name], check=True)
    return folder / name


def log_of(folder, files, line):
    with Machine(screen=False, files=files) as machine:
        (folder / "serial.log").write_text(machine.command(f"{line}; ProfExport raw"))
    return folder / "serial.log"


# ---- A module of our own kernel ----

@pytest.fixture(scope="module")
def module_log(tmp_path_factory):
    folder = tmp_path_factory.mktemp("module")
    return log_of(folder, {"work": compile_work(folder)}, "Profile Run work")


def test_an_image_that_is_not_found_shows_as_addresses(module_log, tmp_path):
    done = tickprof("report", module_log, "-c", "ProfFuncs top=100", cwd=tmp_path)
    assert done.returncode == 0 and '"work" was not found' in done.stderr
    assert "--symbols" in done.stderr and '"kernel"' not in done.stderr
    assert "first" not in done.stdout and "guard_main" in done.stdout
    assert re.search(r"\d  (0x)?[0-9A-Fa-f]{6,}", done.stdout)


def test_the_same_build_gives_names_under_any_file_name(module_log, tmp_path):
    done = tickprof("report", module_log, "--symbols", compile_work(tmp_path, name="a@b c.bin"),
                    "--symbols", BUILD / "kernel.elf", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    samples = samples_by_function(done.stdout)
    assert samples["first"] == about(160)


def test_another_build_is_an_error_that_names_the_cause(module_log, tmp_path):
    renamed = compile_work(tmp_path, "-Dfirst=third")
    assert 'not the build of "work" that was profiled: its symbols differ' in refusal(
        module_log, "--symbols", renamed, cwd=tmp_path)
    (tmp_path / "moved.c").write_text("\n" + WORK.read_text())
    moved = compile_work(tmp_path, source=tmp_path / "moved.c")
    assert "its source lines differ" in refusal(module_log, "--symbols", moved, cwd=tmp_path)
    assert "none of the modules" in refusal(module_log, "--symbols", BUILD / "modules/stb.o",
                                            cwd=tmp_path)


def test_another_build_in_the_folder_is_not_used(module_log, tmp_path):
    tickprof("extract", module_log, cwd=tmp_path)
    (tmp_path / "tickprof-out/images").mkdir()
    compile_work(tmp_path / "tickprof-out/images", "-Dfirst=third")
    done = tickprof("report", cwd=tmp_path)
    assert "images/work.o is another build" in done.stderr and "third" not in done.stdout
    compile_work(tmp_path / "tickprof-out/images")
    assert "first" in tickprof("report", cwd=tmp_path).stdout


def test_files_that_cannot_give_names(module_log, tmp_path):
    subprocess.run(["strip", LINKED, "-o", tmp_path / "stripped"], check=True)
    (tmp_path / "cut").write_bytes(LINKED.read_bytes()[:5000])
    for file, cause in (("stripped", "has no symbols"), (WORK, "is not an ELF file"),
                        ("absent", "No such file"), ("cut", "cut "), (".", "is a folder")):
        assert cause in refusal(module_log, "--symbols", file, cwd=tmp_path)
    for address in ("", "100000", "0x", "0xZ", "0x10000000000000000"):
        assert "An address is written as" in refusal(
            module_log, "--symbols", f"{LINKED}@{address}", cwd=tmp_path, status=USAGE)


def test_an_images_name_leads_nowhere_outside_the_folder(tmp_path):
    log = log_of(tmp_path, {"../../work": compile_work(tmp_path)}, "Profile Run ../../work")
    tickprof("extract", log, cwd=tmp_path)
    (tmp_path / "tickprof-out/images").mkdir()
    assert (tmp_path / "tickprof-out/images/../../work.o").exists()
    done = tickprof("report", cwd=tmp_path)
    assert '"../../work" was not found' in done.stderr and "first" not in done.stdout


def test_modules_that_hash_alike_keep_their_own_files(tmp_path):
    for name in ("left.c", "right.c"):
        shutil.copy(WORK, tmp_path / name)
    tickprof("boot", "left.c", "right.c", "--out", "out", cwd=tmp_path,
             typed=b"Profile 'Run left; Run right'; ProfExport raw")
    images = (tmp_path / "out/images").rename(tmp_path / "images")
    done = tickprof("report", "out", "--symbols", images / "left.o", "--symbols",
                    images / "right.o", "-c", "ProfLines task=right", cwd=tmp_path)
    assert "right.c:" in done.stdout and "left.c" not in done.stdout


# ---- The second kernel ----

def second_kernels_log(folder, disk):
    with boot(PORT / disk) as kernel:
        kernel.type("Prof 3", "split 600", "ProfStop")
        (folder / "serial.log").write_text(kernel.type("ProfExport raw"))
        return folder / "serial.log", kernel.type("ProfTree")


@pytest.fixture(scope="module")
def bare_log(tmp_path_factory):
    log, tree = second_kernels_log(tmp_path_factory.mktemp("bare"), "unnamed.img")
    assert "shade" not in tree
    return log


def rebuilt(folder, old, new):
    """The second kernel, linked again after a change to work.c."""
    source = (ROOT / "tests/port/work.c").read_text()
    assert old in source
    (folder / "work.c").write_text(source.replace(old, new))
    plan = subprocess.check_output(["make", "-n", "-W", "tests/port/work.c", "V=1",
                                    "build/port/full.linked"], cwd=ROOT, text=True)
    steps = [line for line in plan.replace("\\\n", "").splitlines() if " -o build/port/" in line]
    script = (" && ".join(steps).replace("tests/port/work.c", f"-Itests/port '{folder}/work.c'")
              .replace("build/port/work.o", f"'{folder}/work.o'")
              .replace("build/port/full.linked", f"'{folder}/new.elf'"))
    subprocess.run(script, shell=True, cwd=ROOT, check=True)
    return folder / "new.elf"


def assert_true_split(done):
    assert done.returncode == 0 and "its callers come from frame pointers" in done.stderr
    assert "has no debug data" in done.stderr and len(done.stderr.splitlines()) == 4
    samples = samples_by_function(done.stdout)
    assert_share(samples["shade"], sum(samples.values()), 0.6)
    assert_share(samples["blend"], sum(samples.values()), 0.4)


def test_a_port_with_no_symbols_gets_names_from_its_file(bare_log, tmp_path):
    done = tickprof("report", bare_log, cwd=tmp_path)
    assert done.returncode == 0 and "--symbols" in done.stderr and "shade" not in done.stdout
    assert_true_split(tickprof("report", bare_log, "--symbols", LINKED, cwd=tmp_path))
    tickprof("report", bare_log, "--symbols", LINKED, "-c", "ProfExport folded; ProfExport raw",
             cwd=tmp_path)
    assert re.search(";split;.*shade ", (tmp_path / "tickprof-out/profile.folded").read_text())
    tickprof("extract", bare_log, "--out", "sent", cwd=tmp_path)
    assert contents(tmp_path / "sent").items() < contents(tmp_path / "tickprof-out").items()


def test_the_same_source_built_again_is_accepted(bare_log, tmp_path):
    same = rebuilt(tmp_path, "No inlining", "Without inlining")
    assert_true_split(tickprof("report", bare_log, "--symbols", same, cwd=tmp_path))


@pytest.mark.parametrize("old, new", [
    ('__asm__ volatile("")', '__asm__ volatile("nop")'),
    ("static AS_WRITTEN void shade", "void added(void) {}\nstatic AS_WRITTEN void shade"),
    ("    shade(6 * unit);\n    blend(unit);", "    blend(6 * unit);\n    shade(unit);"),
    (f"{LEAF % 'shade'}\n\n{LEAF % 'blend'}", f"{LEAF % 'blend'}\n\n{LEAF % 'shade'}"),
])
def test_a_small_change_since_is_an_error(bare_log, tmp_path, old, new):
    assert "is not the build that was profiled: other instructions ran at" in refusal(
        bare_log, "--symbols", rebuilt(tmp_path, old, new), cwd=tmp_path)


def test_a_relocated_kernel_needs_its_address(bare_log, tmp_path):
    subprocess.run(["objcopy", f"--change-addresses={2**64 + 0x200000 - LOADED_AT:#x}", LINKED,
                    tmp_path / "low.elf"], check=True)
    assert re.search("no sample lies in .*@ADDRESS",
                     refusal(bare_log, "--symbols", "low.elf", cwd=tmp_path), re.S)
    assert "@ADDRESS" in refusal(bare_log, "--symbols", f"low.elf@{LOADED_AT + 16:#x}",
                                 cwd=tmp_path)
    assert_true_split(tickprof("report", bare_log, "--symbols", f"low.elf@{LOADED_AT:#x}",
                               cwd=tmp_path))


def test_code_that_no_checksum_covers_is_named_with_a_note(bare_log, tmp_path):
    (tmp_path / "a.tick").write_bytes(subprocess.check_output(
        BUILD / "host/drop_code_sums", input=files_in(bare_log.read_text())["profile.tick"]))
    done = tickprof("report", "a.tick", "--symbols", LINKED, cwd=tmp_path)
    assert done.returncode == 0 and "full.linked could not be checked" in done.stderr
    assert "shade" in done.stdout


def test_a_port_with_embedded_tables(tmp_path):
    log, tree = second_kernels_log(tmp_path, "full.img")
    assert '"kernel" was not found' in tickprof("report", log, cwd=tmp_path).stderr
    for file in (LINKED, PORT / "full.elf"):
        assert tickprof("report", log, "--symbols", file, "-c", "ProfTree",
                        cwd=tmp_path).stdout == tree
    changed = rebuilt(tmp_path, "1000 + (random", "1001 + (random")
    assert "its instructions differ" in refusal(log, "--symbols", changed, cwd=tmp_path)
    assert "its symbols differ" in refusal(log, "--symbols", BUILD / "kernel.elf", cwd=tmp_path)
