"""The manual names what the product offers, and its links lead somewhere."""

import re

import pytest
import weft
from harness import ROOT, run
from manual import PAGES, block


def test_the_synopsis_is_the_one_that_cmake_prints():
    source = (ROOT / "cmake/WeftKernels.cmake").read_text()
    printed = re.findall(r'(?m)^ +"  (.*?)(?:\\n"|"\))$', source)
    assert printed == block("cmake", "cmake", "<target>").splitlines()


def test_the_manual_names_every_command_option_and_function():
    verbs = re.findall(r"(?m)^   (\w+) ", run("weft", "--help"))
    assert "gen" in verbs
    helps = "".join(run("weft", verb, "--help") for verb in verbs)
    options = set(re.findall(r"--[a-z-]+", helps)) - {"--output"}
    names = {*verbs, *options, *weft.__all__} - {"__version__"}
    text = "".join(page.read_text("utf-8") for page in PAGES.values())
    assert not [name for name in names if not re.search(rf"(`|weft\.){name}\b", text)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
