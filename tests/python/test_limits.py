"""Each limit of docs/limits.md is refused by name, under caps on memory and CPU time."""

import shutil
import sys

import pytest
import weft
from harness import TRANSPOSE, run, slow, write

CAPS = "prlimit", f"--as={768 << 20}", "--cpu=30"
X = 'input { name = "x", dtype = "u8", shape = { 2 } }'
IMAGE = 'dtype = "u8", size = { 2, 2 }, shape'


def refusal(path):
    return run(*CAPS, "weft", "gen", path, "-o", path.with_name("out"), status=1)


def entry(source):
    return f"return {{ k = {source} }}"


def repeated(count, item, start="{}"):
    """Lua for a table, with `item` as a function of i appended `count` times."""
    return f"(function(t) for i = 1, {count} do t[#t + 1] = {item} end return t end){start}"


def graph_of(count, node):
    return entry(f"graph({repeated(count, node, f'{{ {X} }}')})")


def each(*cases):
    """Parameters (cause, source), named by their cause. Any more items are marks."""
    params = [pytest.param(cause, source, id=cause, marks=marks) for cause, source, *marks in cases]
    return pytest.mark.parametrize(("cause", "source"), params)


@each(
    ("at most 16", entry(f'permute {{ dtype = "u8", perm = {{}}, shape = {repeated(17, 1)} }}')),
    ("holds over 2^56", entry('tile { dtype = "f32", shape = { 1 << 55 }, repeats = { 1 } }')),
    ("span over 2^56", entry('slice { dtype = "u8", shape = { 3 }, strides = { 1 << 56 } }')),
    ("1 to 2^28", entry('depth_to_space { dtype = "u8", shape = {1, 0, 1, 1}, block = 1 << 29 }')),
    ("0 to 2^28", entry(f"warp {{ {IMAGE} = {{ 1, 1, (1 << 28) + 1, 1 }} }}")),
    ("the limit is 2 GiB", entry(f"warp {{ {IMAGE} = {{ 1, 1 << 16, 1 << 15, 1 }} }}")),
    ("at most 16384 tensors", graph_of(16384, 'slice { from = "x", to = "y" .. i }')),
    (
        "at most 65536 steps",
        graph_of(5, f"concat {{ axis = 0, to = 'y' .. i, from = {repeated(16384, repr('x'))} }}"),
    ),
    (
        "the limit is 2^20",
        entry("""graph { input { name = "x", dtype = "u8", shape = { 2 }, scale = { 1, 2 } },
                         tile { from = "x", to = "y", repeats = { 1 << 40 } } }"""),
    ),
    (
        "the transients overflow 2^56",
        entry(f"""graph {{ {X}, tile {{ from = "x", to = "a", repeats = {{ 1 << 55 }} }},
                              slice {{ from = "a", to = "b", step = {{ -1 }} }} }}"""),
    ),
    ("at most 1048576", entry(f"warp {{ {IMAGE} = {{}}, bias = {repeated(2**20 + 1, 0)} }}")),
    ("up to 200 characters", f'return {{ [("k"):rep(201)] = {TRANSPOSE} }}'),
    ("over 100 million instructions", "while true do end"),
    ("over 256 MiB", 'local s = ("x"):rep(1 << 30)'),
    ("needs over 256 MiB", 'local s = "x" while true do s = s .. s end'),
    ("over 5 seconds", '("a"):rep(99):find(("a*"):rep(30) .. "b")', slow),
    (
        "at most 20000 entries",
        f'local t, op = {{}}, {TRANSPOSE} for i = 0, 20000 do t["k" .. i] = op end return t',
    ),
    (
        "at most 20000 kernels",
        """local t = {}
        for i = 1, 10001 do
          t["k" .. i] = permute { dtype = "u8", shape = { "?", 3, i + 1 }, perm = { 0, 2, 1 } }
        end
        return t""",
        slow,
    ),
)
def test_a_manifest(cause, source, tmp_path):
    message = refusal(write(tmp_path / "k.lua", source))
    assert message.startswith(f"weft: {tmp_path}/k.lua:")
    assert cause in message
    assert not (tmp_path / "out").exists()


@each(
    ("over 32 axes", "move 1" + " 1:1:1" * 33),
    ("span over 2^56", f"move 1 2:1:{2**56}"),
    ("at most 20000 entries", "".join(f"move {n}\n" for n in range(1_000_000))),
)
def test_a_recording(cause, source, tmp_path):
    assert cause in refusal(write(tmp_path / "run.txt", source))


def test_a_file_without_end(tmp_path):
    (tmp_path / "k.lua").symlink_to("/dev/zero")
    assert "over the limit of 16 MiB" in refusal(tmp_path / "k.lua")


def capped_python(script, *arguments):
    start = "import sys, pytest, weft, numpy as np\n"
    env = {"OPENBLAS_NUM_THREADS": "1"}
    return run(*CAPS, sys.executable, "-c", start + script, *arguments, env=env)


def test_the_module():
    script = """
x = np.zeros(2, "u1")
graph = weft.Graph()
long = graph.input([2], "u1")
for _ in range(16384):
    long = weft.tile(long, [1])
for call in (
    lambda: weft.tile(x, [2**56]),
    lambda: weft.split(x, 16384),
    lambda: weft.split(x, 2**62),
    lambda: graph.compile(long),
    lambda: weft.warp(np.zeros((1, 1), "u1"), np.eye(3), (1, 2**28 + 1)),
):
    print(pytest.raises(ValueError, call).value)
pytest.raises(MemoryError, weft.tile, x, [2**40])"""
    causes = "overflows", "1 to 16383 parts", "1 to 16383 parts", "16384 tensors", "0 to 2^28"
    for cause, message in zip(causes, capped_python(script).splitlines(), strict=True):
        assert cause in message


def test_the_libraries_that_the_module_loads(tmp_path):
    run("weft", "build", write(tmp_path / "k.lua", "return {}"), "-o", tmp_path / "k.so")
    paths = [shutil.copy(tmp_path / "k.so", tmp_path / f"{n}.so") for n in range(257)]
    script = """
for path in sys.argv[2:]:
    weft.load(path)
print(pytest.raises(ValueError, weft.load, sys.argv[1]).value)"""
    assert capped_python(script, *paths) == "at most 256 libraries can be loaded\n"


def test_sizes_at_the_limit_are_taken():
    graph = weft.Graph()
    x = graph.input([2] * 16, "u1")
    huge = weft.tile(x, [4] * 15 + [2**10])
    assert len(graph.compile(huge).kernels) == 1
