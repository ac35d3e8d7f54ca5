"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import sys

import pytest
from harness import ROOT, run, slow, write
from products import BUILD, needs_build

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def examples(language, containing=""):
    return [
        pytest.param(block, id=f"{page.stem}{i}")
        for page in PAGES
        for i, block in enumerate(blocks(page, language))
        if containing in block
    ]


def run_commands(page, verbs, folder):
    """Runs the page's `weft` commands that need no file but the example manifest."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    commands = [shlex.split(x, comments=True) for x in lines if " examples/camera.lua" in x]
    return [run(*words, cwd=folder) for words in commands if words[1] in verbs]


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if "import weft" in "".join(blocks(p, "python"))],
    ids=lambda p: p.stem,
)
def test_a_pages_python_runs_in_order(page, tmp_path):
    run_commands(page, {"build"}, tmp_path)
    script = "\n".join([*blocks(page, "python"), "print('done')"])
    assert run(sys.executable, "-c", script, cwd=tmp_path).endswith("done\n")


@pytest.mark.parametrize("manifest", examples("lua"))
def test_a_manifest_has_kernels(manifest, tmp_path):
    assert re.search("move|warp", run("weft", "explain", write(tmp_path / "m.lua", manifest)))


@needs_build
@pytest.mark.parametrize("source", examples("c", "int main"))
def test_a_program_builds_cleanly_and_succeeds(source, tmp_path):
    flags = ["-std=c11", "-Wall", "-Werror", f"-I{ROOT}/runtime/include"]
    program = tmp_path / "program"
    run("cc", *flags, write(tmp_path / "p.c", source), BUILD / "libweft.a", "-lm", "-o", program)
    run(program, status=0)


@slow
@pytest.mark.parametrize("name", ["command-line", "gpu"])
def test_a_pages_commands_succeed(name, tmp_path):
    verbs = {"gen", "build", "check", "bench", "tune", "explain"}
    assert run_commands(ROOT / f"docs/{name}.md", verbs, tmp_path)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
