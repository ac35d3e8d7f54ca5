"""Tuning files, and the verbs that read them.

The sample is in version 1 of the format, with made-up figures. People keep such files, so every
later Weft must pass these tests with the sample as it is.
"""

import json
import subprocess

import pytest
from harness import ROOT, contents, refusal, run, write

SAMPLE = ROOT / "tests/python/test_tune_sample.json"
EPYC, ARM = "AMD EPYC (family 25, model 1)", "AArch64 (implementer 0x41, part 0xd08)"
TURN = "move 4 40:4:96 24:160:4"
MANIFEST = """return {
  turn = permute { dtype = "f32", shape = { 24, 40 }, perm = { 1, 0 } },
  rim = pad { dtype = "s8", shape = { 512, 14, 14 }, before = { 0, 1, 1 }, after = { 0, 1, 1 } },
  face = warp { dtype = "u8", shape = { 1, 30, 40, 3 }, size = { 16, 20 } },
}"""


@pytest.fixture
def manifest(tmp_path):
    return write(tmp_path / "k.lua", MANIFEST)


def explain(manifest, tuning, *options, machine=EPYC, target="avx2"):
    """The knobs that each kernel gets, and the notes."""
    words = ["--json", "--tuning", tuning, "--machine", machine, "--target", target, *options]
    done = subprocess.run(["weft", "explain", manifest, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    kernels = [entry["kernels"][0] for entry in json.loads(done.stdout)["entries"]]
    return {k["name"]: k["tuned"]["knobs"] for k in kernels if "tuned" in k}, done.stderr


def test_the_sample_applies_in_full(manifest):
    expected = {"turn": "band=128 vector=16", "rim": ""}
    assert explain(manifest, SAMPLE, "--strict-tuning") == (expected, "")


def test_the_sample_is_rewritten_byte_for_byte(tmp_path):
    windows = write(
        tmp_path / "w.json", "\ufeff" + SAMPLE.read_text().strip().replace("\n", "\r\n")
    )
    run("weft", "merge", windows, "-o", tmp_path / "new/t.json")
    assert contents(tmp_path / "new") == {"t.json": SAMPLE.read_bytes()}


def test_generating_takes_one_cpu_and_every_device(manifest, tmp_path):
    targets = ["--target=avx2", "--target=neon", "--target=opencl"]
    options = ["--tuning", SAMPLE, "--machine", EPYC, "--strict-tuning"]
    run("weft", "gen", manifest, *targets, "-o", tmp_path / "plain")
    run("weft", "gen", manifest, *targets, "-o", tmp_path / "tuned", *options)
    plain, tuned = contents(tmp_path / "plain"), contents(tmp_path / "tuned")
    changed = sorted(name for name in tuned if tuned[name] != plain.get(name))
    assert changed == ["k.c", "k_avx2.c", "k_face.an-example-gpu.cl", "k_turn.an-example-gpu.cl"]
    assert b"#define GROUP 64\n" in tuned["k_turn.an-example-gpu.cl"]
    assert b"#define ACROSS 16\n" in tuned["k_face.an-example-gpu.cl"]
    strict = {"CFLAGS": "-Wall -Wextra -Werror"}
    run(
        "weft",
        "build",
        manifest,
        "--target=avx2",
        "-o",
        tmp_path / "k.so",
        *options,
        env=strict,
    )
    built = (tmp_path / "k.so").read_bytes()
    assert b'An "example" GPU */\0' in built
    assert b"group=64 tile=4096\0" in built


def test_a_missing_entry_is_a_note_unless_strict(manifest):
    knobs, notes = explain(manifest, SAMPLE, machine=ARM, target="neon")
    assert knobs == {"turn": "depth=64"}
    assert "there is no entry for rim\n" in notes
    options = ["--tuning", SAMPLE, "--machine", ARM, "--strict-tuning"]
    assert "stale or missing" in refusal("explain", manifest, *options)


def test_a_cross_build_is_told_of_the_wrong_machine(manifest, tmp_path):
    options = ["--tuning", SAMPLE, "--machine", EPYC, "--strict-tuning", "--target=neon"]
    assert f'"{ARM}" for neon' in refusal("gen", manifest, "-o", tmp_path, *options)


def test_an_entry_for_another_library_is_only_a_note(manifest):
    write(manifest, MANIFEST.replace("  rim =", "  -- rim ="))
    knobs, notes = explain(manifest, SAMPLE, "--strict-tuning")
    assert knobs.keys() == {"turn"}
    assert "skipped 1 of its entries" in notes


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"knobs": {"wings": 2}}, "no setting wings=2"),
        ({"knobs": {"vector": 24}}, "no setting vector=24"),
        ({"knobs": {"vector": "16"}}, "no setting vector=16"),
        ({"knobs": {"vector": None}}, "no setting vector"),
        ({"knobs": [16]}, "it has no knobs"),
        ({"tile": "shuffle"}, "would now get a transpose tile"),
    ],
)
def test_a_stale_entry_is_skipped_and_the_rest_count(change, reason, manifest, tmp_path):
    tuning = json.loads(SAMPLE.read_text())
    tuning["machines"][EPYC]["avx2"][TURN] |= change
    path = write(tmp_path / "t.json", json.dumps(tuning))
    knobs, notes = explain(manifest, path)
    assert knobs == {"rim": ""}
    assert "the entry for turn is stale" in notes
    assert reason in notes
    options = ["--tuning", path, "--machine", EPYC, "--strict-tuning", "-o", tmp_path / "out"]
    assert reason in refusal("gen", manifest, *options)
    assert not (tmp_path / "out").exists()


def test_what_a_later_weft_adds_is_kept(manifest, tmp_path):
    tuning = json.loads(SAMPLE.read_text()) | {"owner": {"team": [None, "ü", {}, []]}}
    tuning["machines"][EPYC]["avx2"][TURN]["joules"] = 0.5
    tuning["machines"][EPYC]["avx10"] = {TURN: {"knobs": {"wings": 2}}}
    path = write(tmp_path / "t.json", json.dumps(tuning))
    run("weft", "merge", path, "-o", path)
    assert json.loads(path.read_text()) == tuning
    assert len(explain(manifest, path)[0]) == 2
    options = ["--tuning", path, "--machine", EPYC, "--strict-tuning"]
    assert "no target avx10" in refusal("explain", manifest, *options)


def test_the_later_of_two_entries_wins_a_merge(manifest, tmp_path):
    entry = {"knobs": {"cols": 4}, "tile": "transpose"}
    later = {"weft_tuning": 1, "machines": {EPYC: {"avx2": {TURN: entry}}}}
    path = write(tmp_path / "later.json", json.dumps(later))
    run("weft", "merge", SAMPLE, path, "-o", tmp_path / "t.json")
    assert explain(manifest, tmp_path / "t.json")[0] == {"turn": "cols=4", "rim": ""}


def test_many_writers_lose_nothing(tmp_path):
    out, writers = tmp_path / "out/t.json", []
    for i in range(12):
        part = {"weft_tuning": 1, "machines": {f"board {i}": {"neon": {TURN: {"knobs": {}}}}}}
        writers.append(["weft", "merge", write(tmp_path / f"{i}", json.dumps(part)), "-o", out])
    assert [writer.wait() for writer in [subprocess.Popen(words) for words in writers]] == [0] * 12
    assert len(json.loads(out.read_text())["machines"]) == 12
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('{\n"weft_tuning": 1,\n<<<<<<< HEAD\n}', "t.json:3: this is not a tuning file"),
        (SAMPLE.read_text()[:300], "its JSON is wrong"),
        (SAMPLE.read_text() * 2, "its JSON is wrong"),
        ("[" * 300000, "its JSON is wrong"),
        ('{"name": "a package"}', 'it has no "weft_tuning"'),
        ('{"weft_tuning": 2}', "version 2, and this Weft reads up to 1"),
        ('{"weft_tuning": 1, "machines": {"m": []}}', "machines: m: this should be a JSON object"),
        ('{"weft_tuning": 1, "machines": {1: {}, "m": {}}}', "should be a JSON object"),
        ('{"weft_tuning": 1, "more": {2: {}, "m": {}}}', "should be a JSON object"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_and_left_alone(source, message, manifest, tmp_path):
    path = write(tmp_path / "t.json", source)
    assert message in refusal("explain", manifest, "--tuning", path)
    assert message in refusal("tune", manifest, "-o", path)
    assert message in refusal("merge", SAMPLE, "-o", path)
    assert path.read_text() == source


def test_bad_options(manifest, tmp_path):
    assert "No such file" in refusal("check", manifest, "--tuning", tmp_path / "absent")
    assert "needs --tuning" in refusal("check", manifest, "--strict-tuning")
    assert "needs --tuning" in refusal("check", manifest, "--machine", EPYC)
    assert f'"{EPYC}"' in refusal("check", manifest, "--tuning", SAMPLE, "--machine", "AMD")
    empty = write(tmp_path / "empty.json", "")
    assert "no entries for the CPU" in refusal(
        "check", manifest, "--tuning", empty, "--strict-tuning"
    )
    path = write(tmp_path / "t.json", SAMPLE.read_text())
    assert "it is the tuning file" in refusal("bench", manifest, "--tuning", path, "--report", path)
    assert "it is an input" in refusal("build", manifest, "--tuning", path, "-o", path)
