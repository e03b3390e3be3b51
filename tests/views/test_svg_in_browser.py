"""The flame graph in headless Chromium: zooming, searching and resizing."""

import os
import re
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.common.utils import is_connectable

import export_readers as exports
from blocks import files_in
from machine import Machine

KERNEL, MODULE = 0x100000, 0x800000
MARGIN = 12
MARKUP = ["<script>window.hit=1</script>", "]]><img src=x onerror='window.hit=1'>",
          "${window.hit=1}`\"&amp;", "f (5 samples, 1%)"]


class LoopbackService(Service):
    """A bare Debian has no /etc/hosts, and so no name "localhost"."""

    @property
    def service_url(self):
        return f"http://127.0.0.1:{self.port}"

    def is_connectable(self):
        return is_connectable(self.port, "127.0.0.1")


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 "disable-dev-shm-usage", "remote-debugging-pipe",
                 *["no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(f"--{flag}")
    service = LoopbackService(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


class Page:
    def __init__(self, browser, picture, folder):
        self.browser = browser
        (folder / "profile.svg").write_bytes(picture)
        browser.set_window_size(1000, 700)
        browser.get((folder / "profile.svg").as_uri())

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def full_width(self):
        return self.browser.execute_script("return innerWidth") - 2 * MARGIN

    def boxes(self):
        """The label, left edge and width of each box that shows, the last two in percent."""
        found = self.browser.execute_async_script("""
            const done = arguments[0];
            requestAnimationFrame(() => requestAnimationFrame(() => done(
                [...document.querySelectorAll('g')].filter(g => !g.style.display).map(g => {
                    const box = g.querySelector('rect').getBBox();
                    return [g.querySelector('text')?.firstChild?.textContent, box.x, box.width];
                }))));""")
        full = self.full_width()
        return [(label, round(100 * (x - MARGIN) / full), round(100 * width / full))
                for label, x, width in found]

    def click(self, title):
        self.browser.execute_script(
            "return [...document.querySelectorAll('g')].find("
            "g => g.firstChild.textContent.startsWith(arguments[0])).querySelector('rect')",
            title).click()

    def search(self, text):
        self.find("button").click()
        webdriver.ActionChains(self.browser).click(self.find("input")).send_keys(text).perform()
        return self.find("output").get_property("textContent")


@pytest.fixture
def picture(replay):
    replay.image("kernel", KERNEL, ["start", "call_main", "copy"])
    replay.image("app", MODULE, ["main", "parse", "parse_item", "draw"])
    replay.run("Prof 7")
    begin = ("start", "call_main", "main")
    replay.tick(500, *begin, "draw")
    replay.tick(100, *begin, "draw", "copy")
    replay.tick(300, *begin, "parse", "parse_item", "parse")
    replay.tick(100, *begin, "parse", "copy")
    replay.idle(1000)
    return replay.export("svg")


@pytest.fixture
def page(browser, picture, tmp_path):
    return Page(browser, picture, tmp_path)


SUMS = [("all", 0, 100), ("busy", 0, 50), ("idle", 50, 50), ("work", 0, 100), ("main", 0, 100)]
WHOLE = [*SUMS, ("draw", 0, 60), ("copy", 0, 10), ("parse", 60, 40), ("parse_item", 60, 30),
         ("parse", 60, 30), ("copy", 90, 10)]


def test_a_long_name_keeps_its_end_with_and_without_the_script(browser, replay, tmp_path):
    names = [f"kernel::memory::Tree<{'Key' * 60}{number}>::insert" for number in (1, 2)]
    replay.image("kernel", KERNEL, ["main", *names, "kernel::memory_management::Tree::remove"])
    replay.run("Prof 7")
    replay.tick(500, "main", names[0])
    replay.tick(350, "main", names[1])
    replay.tick(150, "main", "kernel::memory_management::Tree::remove")
    picture = replay.export("svg")
    short = {f"kernel::memory::Tree::insert@{number}" for number in (1, 2)}
    for labels in (re.findall(r">([^<>]*)</text></g>", picture.decode()),
                   [label for label, _, _ in Page(browser, picture, tmp_path).boxes()]):
        assert short < set(labels)
        assert any(re.fullmatch(r"ker.*….*::remove", label) for label in labels)


def test_a_click_zooms_and_three_things_reset(page):
    for reset in (page.find("button").click, lambda: page.find("input").send_keys(Keys.ESCAPE),
                  lambda: page.click("all")):
        assert page.boxes() == WHOLE
        page.click("parse (400")
        assert page.boxes() == [*SUMS, ("parse", 0, 100), ("parse_item", 0, 75), ("parse", 0, 75),
                                ("copy", 75, 25)]
        reset()
    assert page.boxes() == WHOLE


def test_a_search_counts_each_sample_once(page):
    assert page.search("PARSE") == "Matched: 40.00%"
    assert len(page.browser.find_elements(By.CSS_SELECTOR, "rect[style*=fill]")) == 3
    assert page.search("copy") == "Matched: 20.00%"
    assert page.search("idle") == page.search(".*") == "Matched: 0.00%"
    page.find("button").click()
    assert page.find("output").get_property("textContent") == ""


def test_it_follows_the_window_and_names_the_task(page):
    narrow = page.full_width()
    page.browser.set_window_size(1700, 700)
    assert page.boxes() == WHOLE and page.full_width() == narrow + 700
    assert page.browser.title == "Flame graph of work"


def test_without_its_script_it_is_the_same_picture(picture):
    assert [(box.name, round((box.left - MARGIN) / 12), round((box.right - box.left) / 12))
            for box in exports.svg_boxes(picture)] == WHOLE


def test_the_kernels_way_to_any_other_function_of_a_module_stays(replay):
    replay.image("kernel", KERNEL, ["read"])
    replay.image("disk", MODULE, ["fetch", "main"])
    replay.run("Prof 7")
    replay.tick(10, "read", "fetch", "main")
    assert ("work", "read", "fetch", "main") in exports.svg_stacks(replay.export("svg"))


def test_calls_too_small_to_draw_are_neither_self_time_nor_ruled_out(browser, replay, tmp_path):
    tiny = [f"tiny{number}" for number in range(50)]
    replay.image("kernel", KERNEL, ["big", "small", "leaf", *tiny])
    replay.run("Prof 3")
    replay.tick(4800, "big")
    replay.tick(50, "small")
    replay.tick(100, "small", "leaf")
    for name in tiny:
        replay.tick(1, "small", name)
    page = Page(browser, replay.export("svg"), tmp_path)
    page.click("small")
    assert page.boxes()[-3:] == [("small", 0, 100), ("leaf", 0, 50), ("[small calls]", 50, 25)]
    assert page.search("tiny") == "Matched: 0.00% to 1.00%"
    assert page.search("small") == "Matched: 4.00%"


def test_markup_in_a_name_stays_text(browser, replay, tmp_path):
    replay.image(MARKUP[0], KERNEL, MARKUP)
    replay.run("Prof 3")
    replay.tick(5, *MARKUP, task=MARKUP[1])
    page = Page(browser, replay.export("svg"), tmp_path)
    page.click(MARKUP[0])
    assert [label for label, _, _ in page.boxes()] == ["all", MARKUP[1], *MARKUP]
    assert page.search("<img") == "Matched: 100.00%"
    assert page.browser.title == f"Flame graph of {MARKUP[1]}"
    assert page.browser.execute_script(
        "return [window.hit, document.querySelectorAll('script, img').length]") == [None, 1]


def test_a_graph_of_waits_zooms_and_searches_by_weight(browser, tmp_path):
    with Machine(screen=False) as machine:
        files = files_in(machine.command("Profile with=waits report=OFF Run sleepy; "
                                         "ProfExport svg of=waits task=sleepy"))
    page = Page(browser, files["profile-waits.svg"], tmp_path)
    assert {("load_record", 0, 75), ("flush_log", 75, 25)} <= set(page.boxes())
    assert re.search(r"2(4\.9|5\.0)", page.search("flush"))
    page.click("flush_log")
    assert ("flush_log", 0, 100) in page.boxes()
