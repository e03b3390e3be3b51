"""Every way that a recording ends, the wrapped command, and bad input."""

import os
import shutil
import signal
import socket
import subprocess

import pytest
from host.launcher import (CRASH, EXPORTS, FAILURE, INTERRUPTED, TICKPROF, TIMED_OUT, USAGE,
                           at_terminal, eventually, is_running, qemu_of, status_of, tickprof,
                           write_program)
from machine import BUILD
from recordings import PLUGIN, build, qemu_command, record, rows


def assert_whole(cwd, *functions):
    folder = cwd / "tickprof-out"
    assert EXPORTS | {"profile.tick", "result.txt"} <= {path.name for path in folder.iterdir()}
    assert all(rows(folder)[name]["calls"] for name in functions)
    assert tickprof("report", "-c", "ProfTree; ProfCounts", cwd=cwd).returncode == 0


def arguments(kernel, form, *options):
    machine = (["--", *qemu_command(kernel)] if form == "wrapped"
               else ["--disk", kernel / "disk.img"])
    return ["record", "--symbols", kernel / "kernel.elf", *options, *machine]


def play(child, scene):
    child.expect("scene> ")
    child.send(scene[0])


both_forms = pytest.mark.parametrize("form", ["disk", "wrapped"])


@both_forms
def test_ctrl_c_ends_it_after_progress_has_shown(kernel, tmp_path, form):
    with at_terminal(*arguments(kernel, form, "--from", "idle", "--period", 10),
                     cwd=tmp_path) as child:
        child.expect("tickprof: waiting for idle, ")
        child.send("i")
        child.expect(r"tickprof: recording, \d{4,} samples")
        child.sendintr()
        child.expect(r"CPU 0: \d+ instructions; halted for ([\d.]+)% of")
        halted = float(child.match[1])
        assert status_of(child) == INTERRUPTED
    assert 0 < halted < 100
    assert_whole(tmp_path, "idle", "timer_work")
    done = tickprof("diff", "tickprof-out", "tickprof-out", cwd=tmp_path)
    assert done.returncode == FAILURE and "was cut off" in done.stderr


@both_forms
def test_the_timeout_ends_a_kernel_that_is_given_no_input(kernel, tmp_path, form):
    """A slow host may not have reached the kernel by then, and gets longer."""
    for seconds in 2, 8, 32:
        done = tickprof(*arguments(kernel, form, "--timeout", seconds), cwd=tmp_path)
        if "none of the code" not in done.stderr and "no instruction" not in done.stderr:
            break
    assert done.returncode == TIMED_OUT and "Functions: shares of instructions" in done.stdout
    assert_whole(tmp_path, "start")


@both_forms
@pytest.mark.parametrize("scene, options, status, last", [
    ("counted", [], 0, "power_off"), ("reset", [], CRASH, "reset"),
    ("idle", ["--until", "timer_work"], 0, "on_interrupt")])
def test_the_guest_ends_it(kernel, tmp_path, form, scene, options, status, last):
    """The wrapped command has no -no-reboot."""
    with at_terminal(*arguments(kernel, form, *options), cwd=tmp_path) as child:
        play(child, scene)
        assert status_of(child) == status
    assert_whole(tmp_path, last)
    counts = rows(tmp_path / "tickprof-out")
    assert counts["set_up"]["calls"] == counts[last]["calls"] == 1 and "timer_work" not in counts


@both_forms
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_qemu_is_ended_from_outside(kernel, tmp_path, form, number):
    with at_terminal(*arguments(kernel, form, "--period", 100), cwd=tmp_path) as child:
        child.expect("scene> ")
        os.kill(qemu_of(child.pid), number)
        child.expect("Flame graph: ")
        assert child.getecho()
    assert_whole(tmp_path, "set_up")


def test_a_closed_window_is_no_failure(tmp_path):
    """GTK's window ends QEMU just as the monitor's `quit` does."""
    with at_terminal("record", "--symbols", BUILD / "kernel.elf", "--iso", BUILD / "tickprof.iso",
                     "--", "-monitor", "unix:monitor,server=on,wait=off", cwd=tmp_path) as child:
        child.expect("Tickprof")
        with socket.socket(socket.AF_UNIX) as monitor:
            monitor.connect(str(tmp_path / "monitor"))
            monitor.send(b"quit\n")
            assert status_of(child) == 0
    assert "complete=0" in (tmp_path / "tickprof-out/result.txt").read_text()


def test_a_result_is_replaced_however_the_next_recording_ends(kernel, tmp_path):
    assert record(kernel, "counted", cwd=tmp_path).returncode == 0
    assert record(kernel, "reset", cwd=tmp_path).returncode == CRASH
    assert "touch" not in rows(tmp_path / "tickprof-out")


def test_qemu_ends_with_a_launcher_that_is_killed(kernel, tmp_path):
    with at_terminal(*arguments(kernel, "wrapped"), cwd=tmp_path) as child:
        child.expect("scene> ")
        qemu = qemu_of(child.pid)
        child.kill(signal.SIGKILL)
        eventually(lambda: not is_running(qemu))


def test_the_users_words_reach_qemu_unchanged_and_its_status_comes_back(kernel, tmp_path):
    words = ["-name", "a b;$(touch x)*'\"", "--from", "--", ""]
    write_program(tmp_path / "wrapper", '#!/bin/sh\nprintf "%s\\n" "$@" > words\nshift 5\n'
                  f'{" ".join(qemu_command(kernel))} "$@"\nexit 7\n')
    with at_terminal("record", "--symbols", kernel / "kernel.elf", "--", "./wrapper", *words,
                     cwd=tmp_path) as child:
        play(child, "counted")
        assert status_of(child) == 7
    assert (tmp_path / "words").read_text().split("\n")[:6] == [*words, "-plugin"]
    assert not (tmp_path / "x").exists()
    assert_whole(tmp_path, "touch")


def test_a_qemu_under_a_wrapper_that_passes_no_signal_on_is_ended_too(kernel, tmp_path):
    write_program(tmp_path / "wrapper", f'#!/bin/sh\n{" ".join(qemu_command(kernel))} "$@"\ntrue\n')
    done = tickprof("record", "--symbols", kernel / "kernel.elf", "--until", "set_up", "--",
                    "./wrapper", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert_whole(tmp_path, "start")


def test_it_works_as_qemu_in_a_makefile(kernel, tmp_path):
    (tmp_path / "Makefile").write_text(f"qemu:\n\t$(QEMU) {' '.join(qemu_command(kernel)[1:])}\n")
    command = (f"{TICKPROF} record --symbols {kernel}/kernel.elf --until set_up -- "
               "qemu-system-x86_64")
    done = tickprof("qemu", f"QEMU={command}", cwd=tmp_path, program="make")
    assert done.returncode == 0 and "Exact counts" in done.stdout


# ---- A QEMU that gives less ----

@pytest.mark.parametrize("instead", [b"no_such_function", b"getpid"])
def test_without_sane_registers_there_are_counts_and_no_callers(kernel, tmp_path, instead):
    """A copy of the plugin looks for the functions that read registers under other names."""
    (tmp_path / "bin").mkdir()
    program = shutil.copy(TICKPROF, tmp_path / "bin")
    plugin = PLUGIN.read_bytes()
    for name, other in ((b"x86_cpu_gdb_read_register", instead),
                        (b"qemu_plugin_read_register", b"no_such_function")):
        plugin = plugin.replace(name + b"\0", other.ljust(len(name) + 1, b"\0"))
    (tmp_path / PLUGIN.name).write_bytes(plugin)
    done = record(kernel, "tasks", "--from", "tasks", "--until", "power_off", cwd=tmp_path,
                  program=program, symbols=["kernel.elf"])
    assert done.returncode == 0 and "no callers: that QEMU showed no registers" in done.stdout
    counts = rows(tmp_path / "tickprof-out")
    assert counts["spin"]["calls"] == 200 + 400 + counts["timer_work"]["calls"] + 1
    assert counts["spin"]["self_samples"] > 100 and counts["spin"]["total_samples"] == ""
    assert "depth=0" in (tmp_path / "tickprof-out/result.txt").read_text().split()


@both_forms
def test_a_qemu_without_plugins_says_what_is_needed(kernel, tmp_path, form):
    write_program(tmp_path / "bin/qemu-system-x86_64",
                  '#!/bin/sh\necho "qemu: -plugin: invalid option" >&2\nexit 1\n')
    done = tickprof(*arguments(kernel, form), cwd=tmp_path,
                    PATH=f"{tmp_path}/bin:{os.environ['PATH']}")
    assert done.returncode == FAILURE and "--enable-plugins" in done.stderr


# ---- Bad input ----

@pytest.mark.parametrize("change", [{"last_work": 1001}, {"flags": "-g -O1"},
                                    {"last_work": 1001, "link": ["-pie"]}])
def test_another_build_is_an_error_and_the_earlier_result_stays(kernel, tmp_path, change):
    assert record(kernel, "counted", cwd=tmp_path).returncode == 0
    before = (tmp_path / "tickprof-out/profile.csv").read_bytes()
    other = build(tmp_path / "other", **change)
    done = record(kernel, "counted", cwd=tmp_path, symbols=[other / "kernel.elf"])
    assert done.returncode == FAILURE and "kernel.elf is not the build that runs" in done.stderr
    assert (tmp_path / "tickprof-out/profile.csv").read_bytes() == before


def test_another_kernel_where_the_boot_loader_runs_too_is_an_error(tmp_path):
    other = build(tmp_path / "other", base=0x100000)
    done = tickprof("record", "--symbols", other / "kernel.elf", "--iso", BUILD / "tickprof.iso",
                    cwd=tmp_path)
    assert done.returncode == FAILURE and "is not the build that runs" in done.stderr


def test_another_build_of_a_program_gives_no_names_and_a_note(kernel, tmp_path):
    other = build(tmp_path / "other", flags="-g -O1")
    done = record(kernel, "tasks", cwd=tmp_path, symbols=["kernel.elf", other / "alpha.elf"])
    assert "Never ran: alpha.\nIf one did, it shows as [user]" in done.stderr
    assert not [name for name in rows(tmp_path / "tickprof-out") if "alpha" in name]


def test_a_function_that_is_never_called(kernel, tmp_path):
    done = record(kernel, "counted", "--from", "idle", cwd=tmp_path)
    assert done.returncode == FAILURE and "idle was never called" in done.stderr
    assert not (tmp_path / "tickprof-out").exists()
    done = record(kernel, "counted", "--until", "idle", cwd=tmp_path)
    assert done.returncode == 0 and "idle was never called (--until)" in done.stderr
    assert "complete=0" in (tmp_path / "tickprof-out/result.txt").read_text()


def test_one_name_in_two_programs_needs_its_module(kernel, tmp_path):
    done = record(kernel, "tasks", "--from", "user_start", cwd=tmp_path)
    assert done.returncode == USAGE and "as in beta:user_start" in done.stderr
    done = record(kernel, "tasks", "--from", "beta:user_start", "--until", "beta_call",
                  cwd=tmp_path)
    assert done.returncode == 0 and rows(tmp_path / "tickprof-out")["beta_work"]["calls"] == 1


def test_files_of_one_name_or_content_stay_apart(kernel, tmp_path):
    for folder, program in ("a", "alpha"), ("b", "beta"), ("c", "beta"):
        (tmp_path / folder).mkdir()
        shutil.copy(kernel / f"{program}.elf", tmp_path / folder / "init")
    record(kernel, "tasks", cwd=tmp_path,
           symbols=["kernel.elf", *(tmp_path / folder / "init" for folder in "abc")])
    counts = rows(tmp_path / "tickprof-out")
    assert [counts[name]["module"] for name in ("alpha_work", "beta_work")] == ["init", "init-2"]
    assert "beta_work" in tickprof("report", cwd=tmp_path).stdout


QEMU = "-- qemu-system-x86_64"


@pytest.mark.parametrize("words, status, message", [
    ("record --disk disk.img", USAGE, "needs --symbols"),
    ("record kernel.elf --disk disk.img", USAGE, "needs --symbols, --iso or --"),
    ("record --symbols kernel.elf", USAGE, "--iso, --disk or a whole QEMU command"),
    ("record --symbols kernel.elf -- -m 64", USAGE, "--iso, --disk or a whole QEMU command"),
    ("record --symbols kernel.elf qemu-system-x86_64", USAGE, "-- before it"),
    ("record --symbols disk.img --disk disk.img", FAILURE, "not an ELF file"),
    ("record --symbols kernel.elf --disk none.img", FAILURE, "none.img"),
    ("record --symbols kernel.elf -- no-such-qemu", FAILURE, "cannot run no-such-qemu"),
    ("record --symbols kernel.elf -- true", FAILURE, "before it started the machine"),
    (f"record --symbols kernel.elf {QEMU} -no-such-flag", FAILURE, "works by itself"),
    (f"record --symbols kernel.elf --cpus 2 {QEMU}", USAGE, "--cpus needs --iso or --disk"),
    (f"record --symbols kernel.elf {QEMU} -enable-kvm", USAGE, "Leave that out"),
    (f"record --symbols kernel.elf {QEMU} --accel kvm", USAGE, "KVM"),
    (f"record --symbols kernel.elf {QEMU} -M q35,accel=kvm:tcg", USAGE, "KVM"),
    (f"record --symbols kernel.elf {QEMU} -daemonize", USAGE, "leave out -daemonize"),
    ("record --symbols kernel.elf --disk disk.img -- -enable-kvm", USAGE, "KVM"),
    ("record --symbols kernel.elf --disk disk.img --mode kvm", USAGE, "--mode exact or fast"),
    (f"record --symbols kernel.elf --from shedule {QEMU}", USAGE, "Did you mean schedule?"),
    (f"record --symbols kernel.elf --until physical {QEMU}", USAGE, "is inlined wherever"),
    (f"record --symbols kernel.elf --by time {QEMU}", USAGE, "dtlb-misses or branch-misses"),
    (f"record --symbols kernel.elf --period 0 {QEMU}", USAGE, "from 1 to"),
    (f"record --symbols kernel.elf --dcache 64K {QEMU}", USAGE, "as in --by cycles"),
    ("run a.c --period 5", USAGE, "need --by"),
    ("run a.c --by cycles --rate 100", USAGE, "--period in place of --rate"),
    ("run a.c --by cycles --counters", USAGE, "a run of their own")])
def test_wrong_usage_says_what_to_do(kernel, tmp_path, words, status, message):
    command, *rest = words.split()
    done = tickprof(command, "--out", tmp_path / "out", *rest, cwd=kernel)
    assert done.returncode == status and message in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_pattern_may_take_in_what_is_no_program(kernel, tmp_path):
    done = record(kernel, "tasks", cwd=tmp_path,
                  symbols=["kernel.elf", "disk.img", ".", "beta.elf"])
    assert done.stderr.count("is no ELF file, and is left out") == 2
    assert "beta_work" in rows(tmp_path / "tickprof-out")


def test_a_debug_file_alone_has_no_code_to_compare(kernel, tmp_path):
    subprocess.run(["objcopy", "--only-keep-debug", kernel / "kernel.elf", tmp_path / "debug"],
                   check=True)
    done = record(kernel, "counted", cwd=tmp_path, symbols=[tmp_path / "debug"])
    assert done.returncode == FAILURE and "holds no code" in done.stderr
