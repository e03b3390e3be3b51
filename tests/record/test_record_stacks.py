"""Stacks and counts of kernels that have no Tickprof in them, against their known calls."""

import re
import subprocess
from collections import Counter

import pytest
from host.launcher import tickprof
from machine import BUILD
from recordings import WITH_RULES, WITHOUT_RULES, build, record, rows, stacks
from second_kernel import assert_share

# Every path that kernel/kernel.c can take. Each function in one may be its end.
SWITCH = "schedule;switch_stacks"
PATHS = ["[kernel];kernel_main;spin", "[kernel];kernel_main;tasks;start_timer",
         f"[kernel];kernel_main;tasks;{SWITCH}", "[kernel];thread_main;thread_work;spin",
         f"[kernel];thread_main;exit_thread;{SWITCH}", "[kernel];program_main;enter_user"]
for name in "alpha", "beta":
    call = f"{name}_call;syscall_entry;on_syscall"
    PATHS += [f"{name};user_start;{name}_main;{name}_work",
              f"{name};user_start;{name}_main;{call};syscall_work;spin",
              f"{name};user_start;{call};exit_thread;{SWITCH}"]
# Once the next task's pages are on, the code that entered the kernel cannot be told.
PATHS += ["[user];[user];syscall_entry;on_syscall;syscall_work;spin",
          f"[user];[user];syscall_entry;on_syscall;exit_thread;{SWITCH}"]
INTERRUPTS = ["timer_entry", "interrupt_common;on_interrupt;timer_work;spin",
              f"interrupt_common;on_interrupt;{SWITCH}"]


def is_part_of(stack, paths):
    return any(f"{path};".startswith(f"{stack};") for path in paths)


def is_known(stack):
    interrupted, *handler = re.split(";(?=timer_entry|interrupt_common)", ";".join(stack))
    return is_part_of(interrupted, PATHS) and all(is_part_of(it, INTERRUPTS) for it in handler)


def record_tasks(kernel, cwd, *options, **rest):
    done = record(kernel, "tasks", "--from", "tasks", "--until", "power_off", "--period", 50,
                  "--depth", 15, *options, cwd=cwd, **rest)
    assert done.returncode == 0, done.stderr
    tickprof("report", "-c", "ProfExport folded inline=OFF", cwd=cwd)
    return stacks(cwd / "tickprof-out"), rows(cwd / "tickprof-out")


@pytest.mark.parametrize("flags", [WITH_RULES, WITHOUT_RULES,
                                   f"{WITHOUT_RULES} -fno-omit-frame-pointer"])
def test_stacks_go_through_interrupts_switches_and_system_calls(tmp_path, flags):
    kernel = build(tmp_path / "kernel", flags)
    sections = subprocess.check_output(["readelf", "-SW", kernel / "kernel.elf"], text=True)
    assert ("_frame" in sections) == (flags == WITH_RULES)
    found, counts = record_tasks(kernel, tmp_path)

    cut = Counter({stack: count for stack, count in found.items() if "[truncated]" in stack})
    assert [stack for stack in found - cut if not is_known(stack)] == []
    assert cut.total() <= found.total() / 2000
    timer = ("interrupt_common", "on_interrupt", "timer_work", "spin")
    assert ("[kernel]", "thread_main", "thread_work", "spin", *timer) in found
    for name in "alpha", "beta":
        main = (name, "user_start", f"{name}_main")
        in_call = (*main, f"{name}_call", "syscall_entry", "on_syscall", "syscall_work", "spin")
        assert {in_call, (*in_call, *timer), (*main, f"{name}_work", *timer)} <= set(found)

    # The loop of spin goes back to its entry, and is where most interrupts come.
    ticks = counts["timer_work"]["calls"]
    assert ticks > 100 and counts["spin"]["calls"] == 200 + 400 + ticks + 1
    assert counts["spin"]["instructions"] == 200 * 4001 + 400 * 2001 + ticks * 601 + 2001
    for name, loop in ("alpha", 6000), ("beta", 2000):
        work = counts[f"{name}_work"]
        assert (work["module"], work["calls"]) == (name, 200)
        assert loop < work["instructions"] / 200 < loop + 8


def test_a_program_that_was_not_given_is_not_taken_for_its_near_twin(kernel, tmp_path):
    found, counts = record_tasks(kernel, tmp_path, symbols=("kernel.elf", "alpha.elf"))
    assert counts["alpha_work"]["calls"] == counts["alpha_call"]["calls"] - 1 == 200
    assert counts["[user]"]["instructions"] == pytest.approx(200 * 2000, rel=0.01)
    assert ("[user]", "[user]", "syscall_entry", "on_syscall", "syscall_work", "spin") in found


def test_address_spaces_are_the_tasks(kernel, tmp_path):
    record_tasks(kernel, tmp_path)
    report = tickprof("report", "-c", "ProfTasks", cwd=tmp_path).stdout
    spaces = dict(re.findall(r"^  (alpha|beta) +(\d+) +[\d.]+ +0x[0-9A-F]+000 ", report, re.M))
    assert len(set(spaces.values())) == 2 and "tasks are address spaces" in report
    only = tickprof("report", "-c", f"ProfFuncs task={spaces['beta']}", cwd=tmp_path).stdout
    assert "beta_work" in only and "alpha_work" not in only


def test_blocks_that_are_cut_short_count_once(kernel, tmp_path):
    """By a page fault, by a device, and by the end of a page."""
    assert record(kernel, "counted", "--until", "power_off", cwd=tmp_path).returncode == 0
    counts = rows(tmp_path / "tickprof-out")
    assert (counts["touch"]["calls"], counts["touch"]["instructions"]) == (200, 200 * 7)
    assert (counts["straddle"]["calls"], counts["straddle"]["instructions"]) == (100, 100 * 4)
    assert counts["page_fault_entry"]["calls"] == 100
    assert counts["[firmware]"]["instructions"] > 100 * counts["[boot code]"]["instructions"] > 0


@pytest.mark.parametrize("event", ["instructions", "cycles"])
def test_garbage_and_devices_for_a_stack_do_no_harm(kernel, tmp_path, event):
    """Under -icount, a read of the HPET from the plugin would end QEMU."""
    done = record(kernel, "garbage", "--from", "garbage", "--until", "power_off", "--by", event,
                  "--period", 20, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    counts = rows(tmp_path / "tickprof-out")["spin_on_stack"]
    assert (counts["calls"], counts["instructions"]) == (2000, 2000 * 207)
    assert counts["self_samples"] > 10000 and "could not be followed" in done.stdout


def test_a_kernel_that_is_moved_needs_its_address_unless_it_is_position_independent(tmp_path):
    moved = build(tmp_path / "moved", base=0x40000000)
    done = record(moved, "counted", cwd=tmp_path, symbols=["kernel.elf"])
    assert done.returncode and "FILE@ADDRESS" in done.stderr

    anywhere = build(tmp_path / "pie", base=0, link=["-pie", "--no-dynamic-linker"])
    segments = subprocess.check_output(["readelf", "-lW", moved / "kernel.elf"], text=True)
    first = int(re.search(r"LOAD +\S+ (\S+)", segments)[1], 16) - 0x40000000
    for kernel, name in ((moved, f"kernel.elf@{0xFFFF800000010000 + first:#x}"),
                         (anywhere, "kernel.elf")):
        found, counts = record_tasks(kernel, tmp_path, symbols=[name])
        assert counts["thread_work"]["calls"] == 200
        assert ("[kernel]", "thread_main", "thread_work", "spin") in found


def test_the_second_kernel_with_no_tickprof_in_it(tmp_path):
    kernel = BUILD / "port/plain.elf"
    assert "prof_" not in subprocess.check_output(["nm", kernel], text=True)
    done = tickprof("record", "--symbols", kernel, BUILD / "port/looper.elf", "--disk",
                    BUILD / "port/plain.img", "--prompt", "second>", "--from", "split", "--mode",
                    "exact", cwd=tmp_path, typed=b"user 1\nsplit 100\npower 0\n")
    assert done.returncode == 0, done.stderr
    found, counts = stacks(tmp_path / "tickprof-out"), rows(tmp_path / "tickprof-out")
    split = Counter()
    for stack, count in found.items():
        if "split" in stack and stack[-1] in ("shade", "blend"):
            split[stack[stack.index("split"):]] += count
    for path, share in ((("render", "shade"), 0.6), (("render", "blend"), 0.1),
                        (("simulate", "blend"), 0.3)):
        assert_share(split[("split", *path)], split.total(), share)
    shade, blend = (counts[name]["instructions"] for name in ("shade", "blend"))
    assert shade / (shade + blend) == pytest.approx(0.6, abs=0.001)

    # The two tasks take turns, and the looper is never called again.
    assert counts["user_program"]["instructions"] > 0.9 * (shade + blend)
    assert counts["user_program"]["calls"] <= 1 and ("looper", "user_program") in found
    assert not [stack for stack in found if "[truncated]" in stack and "timer_entry" not in stack]
