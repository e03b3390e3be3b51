"""The views on made-up samples: the known pitfalls, mistakes at the prompt, and small consoles."""

import re

import pytest

import view_readers as views
from machine import clean

BASE = 0x100000
VIEWS = ["ProfTree", "ProfTree invert=ON", "ProfLines", "ProfFlame", "ProfTop", "ProfKeep",
         "ProfDiff", "ProfSlots", "ProfWho 0", "ProfZoomOut"]


def test_recursion_five_deep_counts_once(replay):
    replay.image("kernel", BASE, ["main", "walk", "other"])
    replay.run("Prof 15")
    replay.tick(100, "main", *["walk"] * 5)
    replay.tick(900, "main", "other")
    callers = replay.run("ProfCallers walk")
    assert "walk in kernel: total 10.00%, self 10.00%" in callers
    assert "recursive in 100.00%" in callers
    assert views.read_callers(callers) == [{"main": 100}, {"[self]": 100}]
    assert re.search(r"10.00 +10.00 +100  \(no line\)", replay.run("ProfLines walk"))
    assert views.read_tree(replay.run("ProfTree"))["work", "main", "walk"][:2] == (100, 10)
    assert replay.run("ProfFlame walk").count("[walk 100.0%") == 5


def test_idle_at_depth_3_is_counted_once(replay):
    replay.image("kernel", BASE, ["main"])
    replay.run("Prof 3")
    replay.idle(400)
    for view in ("ProfTree", "ProfLines", "ProfFlame"):
        assert "idle 100.00%\nEvery sample was idle.\n400 samples" in replay.run(view)
    assert views.read_slots(replay.run("ProfSlots"))[-3:] == ({}, 0, 400)
    assert views.read_top(replay.run("ProfTop")) == ({0: 0}, {})


def test_a_split_function_is_one_function(replay):
    parts = ["f", "f.cold", "f.part.0", "f.isra.0", "f.constprop.1"]
    replay.image("kernel", BASE, ["main", *parts])
    replay.run("Prof 7")
    for part in parts:
        replay.tick(10, "main", part)
    replay.tick(50, "main", "f", "f.part.0")
    for name in ("f", "f.cold"):
        assert "f in kernel: total 100.00%, self 100.00%" in replay.run(f"ProfCallers {name}")
    assert views.read_lines(replay.run("ProfLines")) == {"f": 100, "main": 0}
    assert "f.cold+0x0010" in replay.run("ProfSlots")


def test_a_cut_stack_has_no_false_root(replay):
    replay.image("kernel", BASE, ["main", "a", "b", "c"])
    replay.run("Prof 1")
    replay.tick(300, "main", "a", "b", "c")
    tree = replay.run("ProfTree")
    assert list(views.read_tree(tree))[-1] == ("work", "[truncated]", "b", "c")
    assert "300 stacks (100.00%) are [truncated] at depth 1" in tree
    assert views.read_callers(replay.run("ProfCallers b"))[0] == {"[truncated]": 300}


@pytest.mark.parametrize("view", ["ProfTree", "ProfCallers f", "ProfFlame", "ProfExport folded",
                                  "ProfExport svg", "ProfExport trace", "ProfExport pprof"])
def test_depth_0_says_how_to_record_callers(replay, view):
    replay.image("kernel", BASE, ["f"])
    replay.run("Prof")
    replay.tick(300, "f")
    assert "depth 0 records no callers; start with Prof depth=" in replay.run(view)


def test_a_name_that_is_unknown_unsampled_or_ambiguous(replay):
    replay.image("kernel", BASE, ["main", "checksum", "never_run"])
    replay.image("zip", 2 * BASE, ["main", "deflate"])
    replay.run("Prof 7")
    replay.tick(200, ("kernel", "main"), "checksum")
    replay.tick(100, ("zip", "main"), "deflate")
    for view in ("ProfCallers", "ProfLines", "ProfFlame"):
        assert "Unknown function cheksum.\nDid you mean checksum?" in replay.fail(f"{view} cheksum")
        assert "Did you mean never_run?" in replay.fail(f"{view} never_ran")
        assert "inlined" in replay.fail(f"{view} zzzzzzzzzzzz")
        assert "never_run is in kernel, but in none of these 300" in replay.run(f"{view} never_run")
        choices = replay.fail(f"{view} main").split("\n")[1:3]
        assert sorted(choices) == ["  kernel:main", "  zip:main"]
        assert "zip:main: total 33.33%" in replay.run(f"{view} zip:main")
    assert ("work", "zip:main", "deflate") in views.read_tree(replay.run("ProfTree"))
    assert "Did you mean zip?" in replay.fail("ProfSlots module=zap")


def test_lines_without_g_say_what_to_do(replay):
    replay.image("zip", BASE, ["f"])
    replay.run("Prof")
    replay.tick(300, "f")
    for line in ("ProfLines", "ProfLines f"):
        assert "zip has no source lines; build it with -g" in replay.run(line)


@pytest.mark.parametrize("color", [False, True])
@pytest.mark.parametrize("columns", [80, 100, 213])
def test_views_fit_the_console_whatever_the_names(replay, columns, color):
    names = ["x" * 300, "é" * 90, "\x1b[31mred\x1b[2J", "a;b,\"c\" <d>&", "=1+1", b"\xff\xc2\x9b"]
    replay.attach(cpus=16, columns=columns, color=color)
    replay.image("a_long_module", 0xFFFFFFFF80100000, names)
    replay.run("Prof 23 all")
    for index, name in enumerate(names):
        replay.tick(300, *(names * 4)[:22], name, task="t" * 40 + "\x1b[5m", cpu=index)
    focused = [f"{view} {names[0]}" for view in ("ProfCallers", "ProfLines", "ProfFlame")]
    for line in VIEWS + focused:
        output = replay.run(line)
        assert max(map(len, clean(output).split("\n"))) <= columns, clean(output)
        assert not re.search(r"\x1b\[(31m|2J|5m)|\x9b", output)
        assert color or output.replace("é", "").isascii() and "\x1b" not in output


@pytest.mark.parametrize("columns", [1, 20, 40])
def test_a_narrow_console_does_no_harm(replay, columns):
    replay.attach(columns=columns, color=True)
    replay.image("kernel", BASE, ["main", "f"])
    replay.run("Prof 7")
    replay.tick(300, "main", "f")
    for line in VIEWS + ["ProfCallers f", "ProfLines f", "ProfFlame f"]:
        assert len(output := replay.run(line)) < 3000 and "300 samples" in output


def test_views_leave_sampling_as_it_was(replay):
    replay.image("kernel", BASE, ["main", "f"])
    replay.run("Prof 7")
    for count, line in enumerate(VIEWS + ["ProfCallers f", "ProfZoomIn 1"], 1):
        replay.tick(10, "main", "f")
        assert views.sample_count(replay.run(line)) == 10 * count
    report = replay.run("ProfStop; ProfRep")
    for line in VIEWS:
        replay.run(line)
        replay.tick(10, "main", "f")
    assert replay.run("ProfRep") == report


def test_views_before_any_profile(replay):
    for line in ["ProfTree", "ProfCallers f", "ProfLines", "ProfFlame", "ProfSlots", "ProfWho 1"]:
        assert replay.attempt(line) == "No Profiler Statistic\n"
    assert "no samples" in replay.fail("ProfKeep")
    assert "this port cannot wait" in replay.fail("ProfTop")


def test_top_shows_only_the_last_second(replay):
    replay.image("kernel", BASE, ["earlier", "lately"])
    replay.run("Prof")
    replay.tick(3000, "earlier")
    replay.idle(1500)
    replay.tick(250, "lately")
    assert views.read_top(replay.run("ProfTop")) == ({0: 25}, {"lately": 250})


def test_top_takes_the_whole_profile_if_a_small_block_holds_too_little_of_a_second(replay):
    replay.attach(memory=64 << 10)
    replay.image("kernel", BASE, ["f"])
    replay.run("Prof")
    for _ in range(10000):
        replay.idle(1)
        replay.tick(1, "f")
    output = replay.run("ProfTop")
    assert "the whole profile" in output and views.read_top(output)[0] == {0: 50}


def test_a_fixed_tick_says_what_it_cannot_see(replay):
    replay.image("kernel", BASE, ["f"])
    replay.run("Prof")
    replay.tick(300, "f")
    assert "A fixed tick misplaces work that is in step with it" in replay.run("ProfFuncs")


def test_slots_keep_their_zoom_for_one_profile(replay):
    replay.image("kernel", BASE, [f"k{index}" for index in range(200)])
    replay.image("game", 64 * BASE, [f"g{index}" for index in range(200)])
    replay.run("Prof")
    replay.tick(4, "g0")
    replay.tick(500, "g199")
    replay.tick(100, "k3")
    output = replay.run("ProfSlots")
    whole = views.read_slots(output)
    assert whole == (64 * BASE, 64 * BASE + 0xFFFF, 128, 512, {99: (64 * BASE + 99 * 512, 500)},
                     504, 100)
    assert "and 1 more below threshold=5 (4 hits)" in output and "module=kernel" in output
    assert views.read_who(replay.run("ProfWho 99")) == {"g199": 500, "g198": 0}
    assert "No function lies in this slot" in replay.run("ProfWho 127")

    assert views.read_slots(replay.run("ProfZoomIn 99")).size == 4
    assert views.read_slots(replay.run("ProfSlots 1")).size == 4
    assert views.read_slots(replay.run("ProfZoomIn 68"))[2:4] == (4, 1)
    assert "slots 0 to 3" in replay.fail("ProfWho 4")
    assert "one byte already" in replay.fail("ProfZoomIn 0")
    replay.run("Prof")
    replay.tick(500, "g199")
    assert views.read_slots(replay.run("ProfSlots")).size == 512
    assert views.read_slots(replay.run("ProfZoomOut")).size == 512


def test_slots_of_a_kernel_without_symbols(replay):
    replay.run("Prof")
    replay.tick(200, 0x100010)
    replay.tick(100, 0xFFFFFFFF80100020)
    slots = views.read_slots(replay.run("ProfSlots"))
    assert (sorted(slots.rows), slots.hits) == ([0, 127], 300)
    assert views.read_who(replay.run("ProfWho 127")) == {"0xFFFFFFFF80100020": 100}
    assert views.read_slots(replay.run("ProfZoomIn 0")).hits == 200


def test_every_view_and_export_works_in_64_kib(replay):
    names = [f"f{index}" for index in range(400)]
    replay.attach(memory=64 << 10)
    replay.image("kernel", BASE, names)
    replay.run("Prof 3")
    for index in range(4000):
        replay.tick(1, *(names[index * step % 399] for step in (0, 7, 13, 1)))
    for line in VIEWS + ["ProfCallers f0", "ProfFlame f0"]:
        assert views.sample_count(replay.run(line)) > 10
    for name in ("folded", "pprof", "svg", "csv", "trace"):
        assert replay.export(name)
