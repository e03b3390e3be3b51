"""The manual's commands run and print what it shows, and its links lead somewhere."""

import re

import pytest

from dialogues import PAGES, run_page
from machine import ROOT

ALL_PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def shapes(text):
    """The lines without their figures."""
    return re.sub(r"\b[0-9A-F]{8}\b|0x\w+|[-+\d.# ]+|(?<=sample)s", "", text).splitlines()


def warm_shapes(text):
    """Those without the cold rows, which come and go by chance."""
    return shapes(re.sub(r"(?m)^ +[0-2]\.\d\d .*\n", "", text))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_dialogues_are_real(page, tmp_path):
    blocks = run_page(page, tmp_path)
    assert blocks
    for shown, printed in blocks:
        found = [line in shapes(printed) for line in warm_shapes(shown)]
        assert sum(found) >= 0.75 * len(found), f"run `make pictures`; it now prints:\n{printed}"
        assert len(warm_shapes(shown)) >= 0.5 * len(warm_shapes(printed))


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.M | re.S)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = ALL_PAGES[0].read_text()
    assert [page.name for page in ALL_PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_make_targets_in_the_manual_exist():
    makefiles = [ROOT / "Makefile", *ROOT.glob("[!b]*/**/*.mk")]
    rules = "".join(makefile.read_text() for makefile in makefiles)
    manual = "".join(page.read_text() for page in ALL_PAGES)
    targets = set(re.findall(r"(?:^|`|\$ )make ([a-z]+)(?![\w/])", manual, re.M))
    assert {"run", "test"} <= targets
    assert [target for target in targets if not re.search(f"^{target}:", rules, re.M)] == []
