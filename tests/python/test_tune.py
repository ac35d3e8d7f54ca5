"""Sweeps. Most run portable C, which compiles fastest, through a mock that spoils candidates."""

import json
import os
import platform
import pty
import shutil
import signal
import subprocess
from html.parser import HTMLParser

import pytest
from harness import ONE_TURN, ROOT, refusal, run, slow, write

PORTABLE = {"WEFT_ISA": "portable"}
REVERSE = 'permute { dtype = "f32", shape = { 5, 24, 40 }, perm = { 2, 1, 0 } }'
SOURCE = """return {
  a = permute { dtype = "f32", shape = { 6, 7, 9 }, perm = { 2, 1, 0 } },
  b = permute { dtype = "f32", shape = { 5, 24, 40 }, perm = { 2, 1, 0 } },
  open = permute { dtype = "f32", shape = { 24, "?" }, perm = { 1, 0 } },
  face = warp { dtype = "u8", shape = { 1, 30, 40, 3 }, size = { 16, 20 } },
}"""

# It lists each candidate that it compiles. FAULTS gives the first few a statement to start with,
# in the order of their numbers, and at number SIGNAL_AT it signals the sweep.
COMPILER = r"""#!/bin/sh
for word; do case $word in */candidate*.c) source=$word; esac; done
if [ -n "$source" ]; then
  number=$(basename "$source" .c | tr -dc 0-9)
  [ "$number" = "$SIGNAL_AT" ] && kill -s "$SIGNAL" $PPID && exit 1
  head -n 2 "$source" | tr -d '\n' >"$0.$$.tried"
  fault=$(printf '%s\n' "$FAULTS" | sed -n "${number}p")
  sed -i "s@(WEFT_KERNEL_PARAMS) {@& $fault@" "$source"
fi
exec cc "$@"
"""
DAWDLE = "for (volatile int i = 0; i < 200000; i++) {}"


@pytest.fixture
def manifest(tmp_path):
    return write(tmp_path / "k.lua", SOURCE)


@pytest.fixture
def single(tmp_path):
    return write(tmp_path / "one.lua", ONE_TURN)


@pytest.fixture
def env(tmp_path):
    compiler = write(tmp_path / "cc/mock", COMPILER)
    compiler.chmod(0o755)
    (tmp_path / "scratch").mkdir()
    return PORTABLE | {"CC": str(compiler), "TMPDIR": str(tmp_path / "scratch")}


def tune(manifest, *options, env=PORTABLE, most=3):
    """Results by name. The number of candidates ends a sweep, so the machine's load cannot."""
    output = manifest.parent / "t.json"
    words = ["-o", output, "--json", "--budget=600", f"--candidates={most}", *options]
    return {row["name"]: row for row in json.loads(run("weft", "tune", manifest, *words, env=env))}


def stored(path):
    """Entries by machine and signature."""
    machines = json.loads(path.read_text())["machines"]
    return {
        (machine, signature): entry
        for machine, targets in machines.items()
        for entries in targets.values()
        for signature, entry in entries.items()
    }


def take_tried(folder):
    """The knobs and signatures of all that the mock has compiled since it was last asked."""
    paths = list(folder.glob("cc/*.tried"))
    tried = [path.read_text() for path in paths]
    for path in paths:
        path.unlink()
    return tried


def test_a_sweep_tunes_what_it_can_and_keeps_other_machines(manifest, tmp_path):
    path = shutil.copy(ROOT / "tests/python/test_tune_sample.json", tmp_path / "t.json")
    before = stored(path)
    results = tune(manifest, "--machine=here", env={})
    statuses = {name: row["status"] for name, row in results.items()}
    assert statuses == {"a": "tuned", "b": "tuned", "open": "skipped", "face": "skipped"}
    assert all("no knobs" in results[name]["note"] for name in ("open", "face"))
    assert results["a"]["seconds"] <= results["a"]["default_seconds"]
    assert stored(path).items() >= before.items()
    assert len(stored(path)) == len(before) + 2
    saved = path.read_bytes()
    assert tune(manifest, "--machine=here", env={})["a"]["status"] == "kept"
    assert path.read_bytes() == saved
    run("weft", "explain", manifest, "--tuning", path, "--machine=here", "--strict-tuning")


def test_bad_candidates_are_reported_and_a_good_one_wins(env, tmp_path):
    single = write(tmp_path / "one.lua", f"return {{ turn = {REVERSE} }}")
    faults = [DAWDLE, "__builtin_trap();", "dst[-1]++;", "for (;;) {}", "nonsense", "return;"]
    faults = {"FAULTS": "\n".join(faults)}
    row = tune(single, "--timeout=0.5", env=env | faults, most=7)["turn"]
    default, *bad, good = row["candidates"]
    reasons = ["crashed", "is wrong", "hung", "did not compile", "is wrong"]
    assert [reason in c["failure"] for reason, c in zip(reasons, bad, strict=True)] == [True] * 5
    assert (default["knobs"], "failure" in good) == ("", False)
    assert set() < set(row["knobs"].split()) <= set(good["knobs"].split())
    assert not list((tmp_path / "scratch").iterdir())
    options = ["--tuning", tmp_path / "t.json", "--strict-tuning", "--json"]
    (timed,) = json.loads(run("weft", "bench", single, *options, env=PORTABLE))
    assert (timed["right"], timed["knobs"]) == (True, row["knobs"])


def test_a_lead_that_does_not_last_the_final_is_no_win(single, env, tmp_path):
    flag = tmp_path / "t.json"
    # Once the heat is saved, the default stops dawdling and its rival starts.
    size = f'struct stat s[1]; stat("{flag}", s);'
    faults = f"{size} if (s->st_size < 60) {DAWDLE}\n{size} if (s->st_size >= 60) {DAWDLE}"
    row = tune(single, env=env | {"FAULTS": faults, "CFLAGS": "-include sys/stat.h"}, most=2)
    assert row["turn"]["knobs"] == ""


def test_a_failing_default_fails_its_kernel_alone(manifest, env, tmp_path):
    words = ["tune", manifest, "-o", tmp_path / "t.json", "--candidates=1"]
    message = refusal(*words, env=env | {"FAULTS": "return;"})
    assert "a: the default schedule failed: its output is wrong" in message
    assert len(stored(tmp_path / "t.json")) == 1


@pytest.mark.parametrize(("name", "status"), [("KILL", -signal.SIGKILL), ("INT", 1)])
def test_an_interrupted_sweep_resumes(name, status, manifest, env, tmp_path):
    path = tmp_path / "t.json"
    words = ["tune", manifest, "-o", path, "--budget=600", "--candidates=6"]
    # That is after all of a, and after the first heat of b.
    run("weft", *words, status=status, env=env | {"SIGNAL": name, "SIGNAL_AT": "12"})
    first, before = take_tried(tmp_path), stored(path)
    assert len(before) == 1
    assert name == "KILL" or not list((tmp_path / "scratch").iterdir())
    (notes,) = [
        notes
        for targets in json.loads(path.read_text())["unfinished"].values()
        for notes in targets["portable"].values()
    ]
    results = tune(manifest, env=env, most=6)
    assert (results["a"]["status"], results["b"]["status"]) == ("kept", "tuned")
    assert {c["knobs"] for c in results["b"]["candidates"]} > notes.keys()
    again = set(first) & set(take_tried(tmp_path))
    assert len(again) <= 4 < len(notes) + 1  # the default, the leader and two finalists
    assert stored(path).items() > before.items()
    assert "unfinished" not in path.read_text()


def test_shards_merge_into_a_whole_and_can_share_a_file(tmp_path):
    recording = write(
        tmp_path / "run.txt", "\n".join(f"move 4 {n}:4:32 8:64:4" for n in range(5, 10))
    )
    for outputs in ["1", "2", "3"], ["shared"] * 3:
        words = ["weft", "tune", recording, "--candidates=1", "--json"]
        shards = [
            subprocess.Popen(
                [*words, f"--shard={i}/3", "-o", tmp_path / name],
                env=os.environ | PORTABLE,
                stdout=subprocess.PIPE,
            )
            for i, name in enumerate(outputs, 1)
        ]
        assert [len(json.loads(shard.communicate()[0])) for shard in shards] == [2, 2, 1]
    run("weft", "merge", "1", "2", "3", "-o", "merged", cwd=tmp_path)
    assert len(stored(tmp_path / "merged")) == 5
    assert stored(tmp_path / "merged").keys() == stored(tmp_path / "shared").keys()
    run("weft", "explain", recording, "--tuning", tmp_path / "merged", "--strict-tuning")


def test_a_spent_budget_leaves_the_rest_for_later(manifest):
    for options in [], ["--fresh"]:
        first = tune(manifest, "--budget=0.000001", *options, most=1)
        second = tune(manifest, "--budget=0.000001", most=1)
        assert [first[name]["status"] for name in "ab"] == ["tuned", "waiting"]
        assert [second[name]["status"] for name in "ab"] == ["kept", "tuned"]


def test_a_terminal_gets_a_progress_bar(single, tmp_path):
    ours, theirs = pty.openpty()
    words = ["weft", "tune", single, "-o", tmp_path / "t.json", "--candidates=1"]
    done = subprocess.run(words, env=os.environ | PORTABLE, stdout=subprocess.PIPE, stderr=theirs)
    shown = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"...] 1/1" in shown
    assert shown.endswith(b"\r\x1b[K")
    assert done.stdout.splitlines()[2].split()[::6] == [b"turn", b"default"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it needs the cross compiler")
def test_a_sweep_on_a_mock_board_under_qemu(single, tmp_path):
    # As over adb or ssh: one file is copied, and comes back with a banner and a terminal's CRLF.
    board = tmp_path / "a board"
    runner = f"cp {{}} '{board}' && printf Welcome && qemu-aarch64 -cpu cortex-a72 '{board}'"
    cross = {"CC": "aarch64-linux-gnu-gcc", "CFLAGS": "-static"}
    row = tune(single, "--runner", runner + r" | sed 's/$/\r/'", env=cross)["turn"]
    assert (row["isa"], ["seconds" in c for c in row["candidates"]]) == ("neon", [True] * 3)
    ((machine, _),) = stored(tmp_path / "t.json")
    assert machine == "AArch64 (implementer 0x41, part 0xd08)"


@slow
@pytest.mark.parametrize(
    ("runner", "message"),
    [("echo no route >&2; false", "no route"), ("true", "gave no results"), ("sleep 99 #", "hung")],
)
def test_a_broken_runner_is_an_error(runner, message, single, tmp_path):
    words = ["-o", tmp_path / "t.json", "--runner", runner, "--timeout=0.2"]
    assert message in refusal("tune", single, *words)
    assert not (tmp_path / "t.json").exists()


def test_a_device_is_tuned_and_then_runs_its_winner(single, tmp_path):
    path, env = tmp_path / "t.json", {"WEFT_CACHE": str(tmp_path / "cache")}
    row = tune(single, "--device=opencl", env=env, most=2)["turn"]
    assert ["seconds" in c for c in row["candidates"]] == [True] * 2
    assert not (tmp_path / "cache").exists()
    tuning = json.loads(path.read_text())
    ((name, targets),) = tuning["machines"].items()
    entry = targets[row["isa"]][row["signature"]]
    assert f"{name}  " in run("weft", "devices")
    assert entry["driver"] in run("weft", "devices")
    on_cpu = row["isa"] == "opencl-cpu"
    entry |= {"driver": "newer", "knobs": {"lanes": 4} if on_cpu else {"group": 64}}
    write(path, json.dumps(tuning))
    run("weft", "check", single, "--device=opencl", "--tuning", path, "--strict-tuning", env=env)
    (built,) = (tmp_path / "cache").iterdir()
    assert (b"#define LANES 4\n" if on_cpu else b"#define GROUP 64\n") in built.read_bytes()


@slow
def test_gpu_candidates_of_moves_and_warps_through_a_runner(manifest):
    results = tune(manifest, "--device=opencl", "--runner=oclgrind", most=8)
    for name in "a", "b", "face":
        assert results[name]["isa"] == "opencl-gpu"
        assert ["seconds" in c for c in results[name]["candidates"]] == [True] * 8


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.tags, self.attributes = "", set(), []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


def test_pages_plot_candidates_and_keep_text_as_text(single, tmp_path):
    name, path = '<script src="x">&amp; ${rows} %s é', tmp_path / "page.html"
    tune(single, "--machine", name, "--report", path)
    page = Page(path)
    assert name in page.text
    assert "script" not in page.tags
    assert not {"src", "href"} & {key for key, _ in page.attributes}
    assert page.attributes.count(("class", "candidate")) == 1 + 3  # with the legend's
    run("weft", "bench", single, "--report", path, env=PORTABLE)
    assert Page(path).attributes.count(("class", "chosen")) == 1 + 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--budget=0"], "--budget: 0 is not"),
        (["--budget=1m"], "--budget: 1m is not"),
        (["--timeout=-1"], "--timeout: -1 is not"),
        (["--shard=0/2"], "from 1 to N"),
        (["--shard=3/2"], "from 1 to N"),
        (["--shard=2"], "is not I/N"),
        (["--runner= "], "it is empty"),
        (["--device=gpu"], "not cpu, opencl"),
        (["--device=opencl:99"], "no OpenCL device 99"),
        (["--device=opencl", "--machine=m"], "by its own name"),
        (["--target=avx512"], "runs only portable"),
        (["--report=t.json"], "it is the tuning file"),
        (["--report=one.lua"], "it is an input"),
        (["-o", "one.lua"], "it is an input"),
    ],
)
def test_bad_options_write_nothing(options, message, single, tmp_path):
    assert message in refusal("tune", single, "-o", "t.json", *options, cwd=tmp_path, env=PORTABLE)
    assert list(tmp_path.iterdir()) == [single]
