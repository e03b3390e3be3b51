"""Stacks and counts of kernels that have no Tickprof in them, against their known calls."""

import re
import subprocess
from collections import Counter

import pytest
from host.launcher import tickprof
from machine import BUILD
from recordings import RUNS_AT, WITH_RULES, WITHOUT_RULES, build, record, rows, stacks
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


def play(kernel, scene, cwd, *options, **rest):
    """Each function's calls and instructions in that scene; and the finished launcher."""
    done = record(kernel, scene, "--from", scene, "--until", "power_off", *options, cwd=cwd, **rest)
    assert done.returncode == 0, done.stderr
    return {name: (row["calls"], row["instructions"])
            for name, row in rows(cwd / "tickprof-out").items()}, done


@pytest.mark.parametrize("mode", ["exact", "fast"])
def test_blocks_that_are_cut_short_count_once(kernel, tmp_path, mode):
    """By a page fault, by a device, and by the end of a page."""
    counts, _ = play(kernel, "counted", tmp_path, "--mode", mode)
    assert counts["touch"] == (200, 200 * 7) and counts["touch_if"] == (101, 100 * 7 + 6)
    assert counts["touch_pages"] == (1, 4 * 400 + 2) and counts["straddle"] == (100, 100 * 4)
    assert counts["page_fault_entry"] == (500, 500 * 2)


def test_an_interrupt_after_a_return_to_the_same_block_cuts_nothing(kernel, tmp_path):
    counts, _ = play(kernel, "deep", tmp_path)
    assert counts["timer_work"][0] > 100 and counts["recurse"] == (100000, 1000 * (6 * 100 - 3))


def test_code_is_named_at_its_physical_address_too(kernel, tmp_path):
    counts, _ = play(kernel, "alias", tmp_path)
    assert counts["spin"] == (1002, 1001 * 21 + 2001)


def test_code_that_is_patched_keeps_its_name(kernel, tmp_path):
    counts, done = play(kernel, "edit", tmp_path)
    assert counts["patched"] == (2, 4) and "kernel changed its code as it ran" in done.stderr


def test_programs_in_ring_0_are_told_apart(kernel, tmp_path):
    counts, _ = play(kernel, "programs", tmp_path, "--period", 10)
    assert (counts["alpha_work"][0], counts["beta_work"][0]) == (2, 1)
    assert ("[kernel]", "kernel_main", "programs", "user_start", "beta_work") in stacks(
        tmp_path / "tickprof-out")


@pytest.mark.parametrize("given", [["second"], ["first", "second"]])
def test_modules_are_found_anywhere_in_a_page(kernel, tmp_path, given):
    counts, _ = play(kernel, "loaded", tmp_path,
                     symbols=["kernel.elf", *(f"{name}.o" for name in given)])
    assert [name for name in ("first", "second") if f"{name}_work" in counts] == given
    assert counts["second_work"][0] == 1 and 20 * 22 < counts["second_work"][1] < 20 * 23


def test_each_round_of_a_rep_can_miss(kernel, tmp_path):
    play(kernel, "misses", tmp_path, "--by", "dcache-misses", "--period", 10, "--mode", "fast")
    counts = rows(tmp_path / "tickprof-out")
    assert counts["fill"]["simulated_dcache_misses"] == pytest.approx(1000 * 64, rel=0.02)
    assert_share(counts["fill"]["self_samples"], sum(it["self_samples"] for it in counts.values()),
                 counts["fill"]["simulated_dcache_misses"] /
                 sum(it["simulated_dcache_misses"] for it in counts.values()))
    assert not [stack for stack in stacks(tmp_path / "tickprof-out") if "[truncated]" in stack]


def test_a_cpu_is_halted_only_from_a_hlt_or_until_it_is_started(kernel, tmp_path):
    """How long a `hlt` lasts depends on the host, so the benchmark shows that."""
    _, done = play(kernel, "counted", tmp_path, "--mode", "fast", "--cpus", 2)
    assert re.findall(r"halted for ([\d.]+)%", done.stdout) == ["0.00", "100.00"]


def test_what_runs_before_the_kernel_is_grouped(kernel, tmp_path):
    assert record(kernel, "counted", "--until", "set_up", cwd=tmp_path).returncode == 0
    counts = rows(tmp_path / "tickprof-out")
    assert counts["[firmware]"]["instructions"] > 100 * counts["[boot code]"]["instructions"] > 0


def test_under_uefi_and_through_the_ticks_nmi(tmp_path):
    done = tickprof("record", "--symbols", BUILD / "kernel.elf", BUILD / "modules/zlib.o", "--iso",
                    BUILD / "tickprof.iso", "--uefi", "--from", "zlib:main", "--until",
                    "zlib:uncompress", "--period", 500, "--depth", 31, "--mode", "exact",
                    "--prompt", "tickprof> ", cwd=tmp_path,
                    typed=b"Prof depth=15 rate=20000; Run zlib")
    assert done.returncode == 0, done.stderr
    found = stacks(tmp_path / "tickprof-out")
    in_tick = [stack for stack in found if "prof_tick" in stack]
    assert sum(map(found.get, in_tick)) > 10 and all("main" in stack for stack in in_tick)
    assert not [stack for stack in found if "[truncated]" in stack or "[firmware]" in stack]


@pytest.mark.parametrize("event", ["instructions", "cycles"])
def test_garbage_and_devices_for_a_stack_do_no_harm(kernel, tmp_path, event):
    """Under -icount, a read of the HPET from the plugin would end QEMU."""
    done = record(kernel, "garbage", "--from", "garbage", "--until", "power_off", "--by", event,
                  "--period", 20, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    counts = rows(tmp_path / "tickprof-out")["spin_on_stack"]
    assert (counts["calls"], counts["instructions"]) == (2000, 2000 * 207)
    assert counts["self_samples"] > 10000 and "could not be followed" in done.stdout


def test_a_kernel_that_is_moved_is_named(tmp_path):
    moved = build(tmp_path / "moved", base=0x40000000)
    anywhere = build(tmp_path / "pie", base=0, link=["-pie", "--no-dynamic-linker"])
    segments = subprocess.check_output(["readelf", "-lW", moved / "kernel.elf"], text=True)
    first = RUNS_AT + int(re.search(r"LOAD +\S+ (\S+)", segments)[1], 16) - 0x40000000
    for kernel, name in ((moved, f"kernel.elf@{first:#x}"), (moved, "kernel.elf"),
                         (anywhere, "kernel.elf")):
        found, counts = record_tasks(kernel, tmp_path, symbols=[name])
        assert counts["thread_work"]["calls"] == 200
        assert ("[kernel]", "thread_main", "thread_work", "spin") in found
    done = record(moved, "counted", cwd=tmp_path, symbols=[f"kernel.elf@{first + 16:#x}"])
    assert done.returncode and "FILE@ADDRESS" in done.stderr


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
