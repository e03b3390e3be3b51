"""Waits, locks and user code in a second kernel, which keeps its own account of lock waits."""

import re

import pytest

from export_readers import read_folded
from launcher import FAILURE, tickprof
from machine import BUILD
from second_kernel import boot
from view_readers import read_task_times

PORT = BUILD / "port"
KERNEL = ["serial.log", "--symbols", PORT / "waiting.elf"]
PROGRAMS = [word for name in ("reader", "writer", "wild")
            for word in ("--symbols", PORT / f"waiting/{name}.elf")]
INTO_KERNEL = ("system_call_entry", "on_system_call")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("waiting")
    with boot(PORT / "waiting.img") as kernel:
        output = kernel.type("Prof with=all; Start 0; Start 1; Start 2; Pass 2000; Waited; "
                             "ProfStop; ProfWaits top=20; ProfExport raw")
    (folder / "serial.log").write_text(output)
    return folder, output


def stacks_of(folder, kind, *options):
    done = tickprof("report", *KERNEL, *options, "--out", "out", "-c",
                    f"ProfExport folded of={kind}", cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr
    name = "profile.folded" if kind == "time" else f"profile-{kind}.folded"
    return read_folded((folder / "out" / name).read_bytes())


def test_a_contended_spin_lock_has_its_name_holder_and_share(run):
    folder, output = run
    assert re.search(r"(?s)All in: acquire < work_under.*reader: log, held by (/bin/writer|wild)",
                     output)
    own = {name: int(count) for name, count in re.findall(r"(?m)^(log|cache) (\d+)", output)}
    assert "merged" not in output
    stacks = stacks_of(folder, "locks")
    log = sum(ns for stack, ns in stacks.items() if stack[-1] == "[lock log]")
    assert 100 * log / sum(stacks.values()) == pytest.approx(
        100 * own["log"] / sum(own.values()), abs=2)
    assert sum(stacks.values()) == pytest.approx(1000 * sum(own.values()), rel=0.02)


def test_each_tasks_times_add_up(run):
    length, tasks = read_task_times(run[1])
    assert len(tasks) == 4
    for task in tasks:
        assert task.running + task.ready + task.blocked == pytest.approx(length, rel=0.01)


def test_without_symbols_user_code_is_one_frame(run):
    assert ("reader", "[user]", *INTO_KERNEL, "sys_read", "block_until", "[disk]") in stacks_of(
        run[0], "waits")


def test_a_ring_3_function_stands_above_its_system_call(run):
    fetch = ("reader", "_start", "main", "fetch", "read_disk", *INTO_KERNEL, "sys_read")

    def plain(stacks):
        return {tuple(name.rpartition(":")[2] for name in stack) for stack in stacks}

    assert (*fetch, "block_until", "[disk]") in plain(stacks_of(run[0], "waits", *PROGRAMS))
    assert plain(stacks_of(run[0], "read", *PROGRAMS)) == {fetch}

    # The three programs lie at one address, and each task has its own names.
    ticks = plain(stacks_of(run[0], "time", *PROGRAMS))
    assert ("/bin/writer", "_start", "main", "store", "append", *INTO_KERNEL, "sys_append",
            "work_under") in ticks
    assert ("/bin/writer", "_start", "main", "render") in ticks
    assert not any({"store", "render"} & set(stack) for stack in ticks if stack[0] == "reader")
    assert {stack[1] for stack in ticks if stack[0] == "wild"} == {"_start"}


def test_a_wrong_program_or_task_is_an_error(run):
    for given, message in ((f"reader={PORT}/waiting/writer.elf", "is not the program that was"),
                           (f"nobody={PORT}/waiting/reader.elf", "no task named nobody")):
        done = tickprof("report", *KERNEL, "--symbols", given, cwd=run[0])
        assert done.returncode == FAILURE and message in done.stderr, done.stderr
    twice = ["--symbols", f"writer={PORT}/waiting/writer.elf"] * 2
    assert "has one program" in tickprof("report", *KERNEL, *twice, cwd=run[0]).stderr
