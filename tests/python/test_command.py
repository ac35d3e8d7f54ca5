"""The verbs of `weft`, and what they do to files."""

import json
import os

import pytest
from harness import CAMERA, ONE_TURN, ROOT, contents, explained, refusal, run, write

SAMPLE = ROOT / "tests/c/sample.lua"


@pytest.fixture
def manifest(tmp_path):
    return write(tmp_path / "k.lua", ONE_TURN)


@pytest.mark.parametrize(
    "verb", ["import", "gen", "build", "check", "bench", "explain", "tune", "merge"]
)
def test_help(verb):
    assert verb in run("weft", "--help")
    assert f"Usage: weft {verb}" in run("weft", verb, "--help")
    assert "missing argument" in refusal(verb)


def test_output_repeats_from_any_folder(tmp_path):
    run("weft", "gen", "camera.lua", "-o", tmp_path / "first", cwd=CAMERA.parent)
    run("weft", "gen", CAMERA, "-o", "deep/second/", cwd=tmp_path)
    assert contents(tmp_path / "first") == contents(tmp_path / "deep/second")


def test_unchanged_files_keep_their_dates(manifest, tmp_path):
    out = tmp_path / "out"
    run("weft", "gen", manifest, "-o", out)
    for path in out.iterdir():
        os.utime(path, (1, 1))
    write(manifest, manifest.read_text().replace("24", "25"))
    run("weft", "gen", manifest, "-o", out)
    assert (out / "k_planned.c").stat().st_mtime == 1
    assert (out / "k_portable.c").stat().st_mtime > 1


def test_a_failure_leaves_earlier_output_whole(manifest, tmp_path):
    out = tmp_path / "out"
    run("weft", "gen", manifest, "-o", out)
    run("weft", "build", manifest, "-o", out / "k.so")
    before, source = contents(out), manifest.read_text()
    write(manifest, source.replace("1, 0", "1, 1"))
    refusal("gen", manifest, "-o", out)
    write(manifest, source.replace("24", "25"))
    assert "false failed" in refusal("build", manifest, "-o", out / "k.so", env={"CC": "false"})
    (out / "k_portable.c").unlink()
    (out / "k_portable.c").mkdir()
    assert "not a regular file" in refusal("gen", manifest, "-o", out)
    (out / "k_portable.c").rmdir()
    del before["k_portable.c"]
    assert contents(out) == before


@pytest.mark.parametrize("options", [[], ["--standalone"]])
def test_gen_does_not_replace_a_file_of_the_users(options, manifest, tmp_path):
    own = write(tmp_path / "src/k.h", "void mine(void);")
    assert "k.h: it is not from Weft" in refusal("gen", manifest, "-o", own.parent, *options)
    assert contents(own.parent) == {"k.h": b"void mine(void);"}


def test_bad_files_and_options(manifest, tmp_path):
    assert "absent.lua: No such file" in refusal("explain", tmp_path / "absent.lua")
    assert "Is a directory" in refusal("explain", tmp_path)
    assert "it is an input" in refusal("build", manifest, "-o", manifest)
    assert "cannot" in refusal("gen", manifest, "-o", manifest)
    assert "--output: the path is empty" in refusal("gen", tmp_path / "absent.lua", "-o", "")
    assert "not a C identifier" in refusal("gen", manifest, "-o", tmp_path, "--name", "a-b")
    assert "weft_run is one" in refusal("gen", manifest, "-o", tmp_path, "--name", "run")
    assert "entry turn is also at" in refusal("explain", manifest, manifest)
    assert "cannot run no-cc" in refusal("check", manifest, env={"CC": "no-cc"})
    assert "WEFT_ISA" in refusal("check", manifest, env={"WEFT_ISA": "sse"})


@pytest.mark.parametrize("name", ["mes données/caméra 1.lua", "$(x) 'a\";.lua", "features.lua"])
def test_awkward_paths(name, tmp_path):
    path = write(tmp_path / name, ONE_TURN)
    assert ", 0 wrong" in run("weft", "check", path, env={"TMPDIR": str(path.parent)})
    assert list(path.parent.iterdir()) == [path]


def test_check_tries_every_kernel_without_warnings():
    report = run("weft", "check", SAMPLE, env={"CFLAGS": "-Wall -Wextra -Wpedantic -Werror"})
    rows = [line.split() for line in report.splitlines()]
    assert ["keys", "family", "portable", "ok"] in rows
    assert ["fork", "exact", "portable", "ok"] in rows
    assert report.endswith(", 0 wrong\n")


def test_bench(manifest):
    (result,) = json.loads(run("weft", "bench", manifest, "--json"))
    assert (result["name"], result["bytes"], result["right"]) == ("turn", 24 * 40 * 4, True)


def test_an_empty_manifest_is_an_empty_library(tmp_path):
    assert "0 kernels" in run("weft", "check", write(tmp_path / "k.lua", "return {}"))


def test_explain_shows_tiers_and_fusion():
    entries = explained(CAMERA)
    (keys,), (planar,) = entries["keys"]["kernels"], entries["to_planar"]["kernels"]
    assert (keys["tier"], keys["signature"]) == ("family", "move 2 768:2:? ?:1536:2")
    assert (planar["tier"], planar["signature"]) == ("exact", "move 1 3:1:2073600 2073600:3:1")
    shuffle, size = entries["channel_shuffle"], 116 * 28 * 28 * 4
    assert [kernel["nodes"] for kernel in shuffle["kernels"]] == [["groups", "mixed", "y"]]
    assert (shuffle["bytes"], shuffle["saved_bytes"]) == (2 * size, 4 * size)
    text = run("weft", "explain", CAMERA, "--target", "neon")
    assert "groups, mixed, y" in text
    assert f"{4 * size} saved" in text


def test_recordings(tmp_path):
    lines = ["# a run", "move 4 6:4:20 5:24:4", "", " move 4  6:4:20\t5:24:4 ", "fill 12"]
    recording = write(tmp_path / "run.txt", "\ufeff" + "\r\n".join(lines))
    signatures = [entry["kernels"][0]["signature"] for entry in explained(recording).values()]
    assert signatures == ["fill 12", "move 4 6:4:20 5:24:4"]
    assert "2 kernels" in run("weft", "check", recording, recording)
    write(recording, "# frames that return early\nmove 4\n\nmove 4 6:4\n")
    assert "run.txt:4: axis 0 is not" in refusal("explain", recording)


def test_each_kernel_of_an_entry_has_its_own_label(tmp_path):
    entry = 'permute { dtype = "u8", shape = { "?", 5, 7 }, perm = { 0, 2, 1 } }'
    results = run("weft", "bench", "--json", write(tmp_path / "k.lua", f"return {{ k = {entry} }}"))
    assert [result["name"] for result in json.loads(results)] == ["k", "k:batch1"]


def test_a_graph_keeps_every_bit_of_a_pad_value(tmp_path):
    source = """return { g = graph {
      input { name = "x", dtype = "s64", shape = { 2 } },
      tile { from = "x", to = "twice", repeats = { 2 } },
      pad { from = "twice", to = "y", before = { 1 }, after = { 0 }, value = (1 << 53) + 1 },
      output "y",
    } }"""
    run("weft", "gen", write(tmp_path / "k.lua", source), "-o", tmp_path)
    assert hex(2**53 + 1) in (tmp_path / "k.c").read_text()
