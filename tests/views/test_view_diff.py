"""ProfKeep and ProfDiff on made-up profiles. test_significance.c checks the error rates."""

import pytest

import view_readers as views

BASE = 0x100000


def profile(replay, **samples):
    replay.run("Prof")
    for name, count in samples.items():
        replay.tick(count, name)
    replay.run("ProfStop")


def test_changes_are_in_absolute_time(replay):
    replay.image("app", BASE, ["same", "slow", "fast", "gone", "fresh"])
    profile(replay, same=3000, slow=2000, fast=1000, gone=100)
    replay.run("ProfKeep")
    profile(replay, same=3000, slow=6000, fast=500, fresh=100)
    output = replay.run("ProfDiff top=0")
    assert views.marks_in(output) == {"slow": "slower", "fast": "faster", "gone": "faster",
                                      "fresh": "slower", "[all busy time]": "slower"}
    assert "4 functions changed" in output and "+200.0%" in output and " new " in output
    # Its share fell from a half to a third, but its time is what it was.
    assert views.read_diff(replay.run("ProfDiff"))["same"] == (3000, 3000, 49.18, 31.25, "")


def test_functions_match_by_module_and_name(replay):
    replay.image("other", 2 * BASE, ["work"])
    replay.image("app", BASE, ["work", "helper"])
    replay.run("Prof")
    replay.tick(1000, ("app", "work"))
    replay.tick(400, ("other", "work"))
    replay.run("ProfKeep")
    replay.image("app", BASE, ["added", "helper", "work"])
    replay.run("Prof")
    replay.tick(1000, ("app", "work"))
    replay.tick(800, ("other", "work"))
    rows = views.read_diff(replay.run("ProfDiff"))
    assert (rows["app:work"].mark, rows["other:work"].mark) == ("", "slower")


def test_a_thinned_profile_compares_by_time(replay):
    replay.attach(addresses=2000)
    replay.image("app", BASE, ["steady", "grown"])
    profile(replay, steady=1000, grown=500)
    replay.run("ProfKeep")
    profile(replay, steady=1000, grown=19000)
    rows = views.read_diff(replay.run("ProfDiff"))
    assert rows["steady"].new_ms == pytest.approx(1000, abs=400)
    assert (rows["steady"].mark, rows["grown"].mark) == ("", "slower")


def test_the_next_baseline_reuses_the_memory(replay):
    names = [f"f{index}" for index in range(300)]
    replay.image("app", BASE, names)
    profile(replay, **dict.fromkeys(names, 2))
    replay.run("ProfKeep")
    free = replay.free_memory
    for count in (1, 300, 17, 16, 300):
        profile(replay, **dict.fromkeys(names[:count], 3))
        rows = views.read_diff(replay.run("ProfKeep; ProfDiff top=1000"))
        assert rows.pop("[all busy time]").old_ms == 3 * count == 3 * len(rows)
        assert replay.free_memory == free if count == 300 else replay.free_memory > free


def test_what_would_mislead_is_said(replay):
    replay.image("app", BASE, ["f"])
    profile(replay, f=500)
    assert "there is no baseline" in replay.fail("ProfDiff")
    assert "this same profile" in replay.run("ProfKeep; ProfDiff")
    replay.run("Prof 5")
    replay.tick(500, "f")
    assert "depth 0, so sampling's own cost differs" in replay.run("ProfDiff")
    assert "other CPUs or tasks" in replay.run("ProfDiff task=work")


def test_the_baseline_ends_with_the_library(replay):
    replay.run("Prof")
    replay.tick(500, BASE)
    assert list(views.read_diff(replay.run("ProfKeep; ProfDiff")))[0] == "[no symbol]"
    replay.attach()
    replay.run("Prof")
    replay.tick(500, BASE)
    assert "there is no baseline" in replay.fail("ProfDiff")


def test_total_time_blames_the_caller_that_does_more(replay):
    replay.image("app", BASE, ["main", "load", "save", "copy"])
    for saves in (1000, 3000):
        replay.run("Prof 5" if saves == 1000 else "ProfKeep; Prof 5")
        replay.tick(1000, "main", "load", "copy")
        replay.tick(saves, "main", "save", "copy")
    assert views.marks_in(replay.run("ProfDiff")) == {"copy": "slower", "[all busy time]": "slower"}
    rows = views.read_diff(replay.run("ProfDiff time=total"))
    assert {name: (row.old_ms, row.new_ms, row.mark) for name, row in rows.items()} == {
        "main": (2000, 4000, "slower"), "load": (1000, 1000, ""), "save": (1000, 3000, "slower"),
        "copy": (2000, 4000, "slower"), "[all busy time]": (2000, 4000, "slower")}


def test_total_time_needs_whole_stacks(replay):
    replay.image("app", BASE, ["f"])
    profile(replay, f=500)
    assert "needs callers in both" in replay.fail("ProfKeep; ProfDiff time=total")
    replay.run("Prof 5")
    replay.tick(500, "f", kind="lost")
    assert "baseline has [truncated] stacks" in replay.run("ProfKeep; ProfDiff time=total")
