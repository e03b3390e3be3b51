"""make dist, make install, make uninstall and make run."""

import os
import re
import shutil
import subprocess

import pytest

from launcher import (EXPORTS, PROGRAMS, contents, environment, self_samples, tickprof,
                      write_program)
from machine import BUILD, ROOT, Machine

INSTALLED = {"bin/tickprof", "share/tickprof/tickprof.iso", "include/tickprof.h",
             "share/man/man1/tickprof.1", "share/tickprof/images/kernel.elf",
             "share/tickprof/images/zlib.o"}


def run(*command, cwd, typed=""):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment(), input=typed,
                          capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    build = tmp_path_factory.mktemp("dist")
    run("make", "dist", f"BUILD={build}", cwd=ROOT)
    assert (build / "dist/tickprof.c").exists() and (build / "dist/tickprof.h").exists()
    [path] = build.glob("dist/tickprof-*.tar.gz")
    return path


def unpack_and_clone(tarball, folder):
    folder.mkdir()
    run("tar", "xf", tarball, cwd=folder)
    [unpacked] = folder.iterdir()
    assert not (unpacked / "build").exists() and not (unpacked / ".git").exists()
    origin = shutil.copytree(unpacked, folder / "origin")
    run("git", "init", cwd=origin)
    run("git", "add", ".", cwd=origin)
    run("git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "-c",
        "commit.gpgsign=false", "commit", "-m", "All", cwd=origin)
    run("git", "clone", origin.as_uri(), "clone", cwd=folder)
    cloned = {name: content for name, content in contents(folder / "clone").items()
              if not name.startswith(".git/")}
    assert cloned == contents(unpacked)
    return unpacked, folder / "clone"


def test_installed_moved_and_used_without_the_source(tarball, tmp_path):
    unpacked, cloned = unpack_and_clone(tarball, tmp_path / "my sources")
    run("make", "-j2", "install", "dist", f"PREFIX={tmp_path}/from tarball", cwd=unpacked)
    # The two trees are the same, so the clone may reuse the objects, which take long to compile.
    (cloned / "build").mkdir()
    for objects in ("kernel", "host"):
        (unpacked / "build" / objects).rename(cloned / "build" / objects)
    run("make", "install", f"PREFIX={tmp_path}/from clone", cwd=cloned)
    shutil.rmtree(tmp_path / "my sources")

    for origin in ("tarball", "clone"):
        prefix = (tmp_path / f"from {origin}").rename(tmp_path / f"{origin}, it's moved")
        work = tmp_path / f"work with {origin}"
        work.mkdir()
        (work / "link").symlink_to(prefix / "bin/tickprof")
        (work / "sort.c").write_text("#include <tickprof.h>\n" + (PROGRAMS / "work.c").read_text())
        done = tickprof("run", "sort.c", cwd=work, program=work / "link")
        assert done.returncode == 0, done.stderr
        assert set(contents(work / "tickprof-out")) >= EXPORTS
        assert self_samples(work / "tickprof-out")["first"] > 1000
        for words, shown in ((["report", "-c", "ProfTree"], "-main"),
                             (["annotate", "first"], "sort.c"),
                             (["record", "--symbols", prefix / "share/tickprof/images/kernel.elf",
                               "--iso", prefix / "share/tickprof/tickprof.iso", "--until",
                               "prof_init", "--out", "boot"], "Calls")):
            done = tickprof(*words, cwd=work, program=work / "link")
            assert done.returncode == 0 and shown in done.stdout, done.stdout + done.stderr


def test_a_system_unlike_debian_gets_an_iso(tmp_path):
    """It has no libstb.a and no font, and GRUB's programs have other names."""
    build = tmp_path / "build"
    for part in ("kernel", "host"):
        shutil.copytree(BUILD / part, build / part)
    (build / "kernel/font.psf").unlink()
    (tmp_path / "packages.txt").write_text("build grub-common no-such|grub2-mkrescue\n"
                                           "extras fonts-spleen /no/such/*.psf\n")
    write_program(tmp_path / "bin/grub2-mkrescue", '#!/bin/sh\nexec grub-mkrescue "$@"\n')
    done = subprocess.run(
        ["make", f"BUILD={build}", "DEMO_LIBRARY_stb=libnone.a", f"{build}/tickprof.iso"], cwd=ROOT,
        env=environment(PATH=f"{tmp_path}/bin:{os.environ['PATH']}",
                        TICKPROF_PACKAGES=tmp_path / "packages.txt"),
        capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "no console font" in done.stderr and "the demo stb is left out" in done.stderr
    with Machine(iso=build / "tickprof.iso") as machine:
        assert "longest_match" in machine.command("Profile Run zlib")
        assert "stb" not in machine.command("Modules")


def test_destdir_and_uninstall(tmp_path):
    places = (f"DESTDIR={tmp_path}/a 'stage'", "PREFIX=/opt/tick prof")
    prefix = tmp_path / "a 'stage'/opt/tick prof"
    run("make", "install", *places, cwd=ROOT)
    assert set(contents(prefix)) >= INSTALLED
    (prefix / "bin/other").touch()
    run("make", "uninstall", *places, cwd=ROOT)
    assert set(contents(prefix)) == {"bin/other"}
    assert not (prefix / "share/tickprof").exists()


def test_make_run_reaches_the_prompt():
    output = run("make", "run", "CPUS=2", cwd=ROOT, typed="Tasks\n")
    assert "2 CPUs" in output and "tickprof> Tasks" in output and "Free memory" in output


@pytest.mark.parametrize("words, shown", [
    ("", r"(CC   \S+\.o\n)+LD   \S+\.o\n"), ("V=1", r"(gcc .* -o \S+\.o\n){2}"), ("-s", "")])
def test_the_build_prints_one_line_a_file(tmp_path, words, shown):
    assert re.fullmatch(shown, run("make", *words.split(), f"BUILD={tmp_path}",
                                   tmp_path / "modules/split.o", cwd=ROOT))


@pytest.mark.parametrize("words, jobs", [("jobs", "-j3"), ("-j5 jobs", "-j5"), ("jobs jobs", "")])
def test_one_goal_is_built_in_parallel(tmp_path, words, jobs):
    (tmp_path / "jobs.mk").write_text("include Makefile\njobs:; @echo $(filter -j%,$(MAKEFLAGS))\n")
    flags = run("make", "-f", tmp_path / "jobs.mk", "JOBS=3", *words.split(), cwd=ROOT)
    assert flags.splitlines()[0] == jobs
