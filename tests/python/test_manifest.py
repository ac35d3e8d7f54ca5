"""What a manifest may do, and what its author is told."""

import pytest
from harness import TRANSPOSE, contents, explained, refusal, run, write

U8 = 'dtype = "u8", shape = { 2, 3 }'
INPUT = f'input {{ name = "x", {U8} }}'


def message_for(tmp_path, source):
    write(tmp_path / "k.lua", source)
    return refusal("explain", "k.lua", cwd=tmp_path)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (f"permute {{ {U8}, prem = {{ 1, 0 }} }}", "unknown key prem (did you mean perm?)"),
        (f"permut {{ {U8} }}", "permut is not defined in a manifest (did you mean permute?)"),
        (f"permute {{ {U8} }}", "perm is missing"),
        (f"permute {{ {U8}, perm = {{ 1, 1 }} }}", "perm repeats axis 1"),
        (f"permute {{ {U8}, perm = {{ 1.5, 0 }} }}", "whole number"),
        (f"permute {{ {U8}, perm = {{ 1, nil, 0 }} }}", "perm must be a list"),
        (f"permute {{ {U8}, perm = 1 }}", "perm must be a list in braces"),
        (f"permute {{ {U8} perm = 1 }}", "expected"),
        ('permute { dtype = "float", shape = {}, perm = {} }', "dtype must be one of f32"),
        ('permute { dtype = "u8", shape = { "?", 3 }, perm = { 1, 1 } }', "perm repeats axis 1"),
        ('space_to_depth { dtype = "u8", shape = { 1, 1, 3, 4 }, block = 2 }', "does not divide"),
        ('space_to_depth { dtype = "u8", shape = { 1, 1, "?", 4 }, block = 0 }', "block is 0"),
        (f"tile {{ {U8}, repeats = {{ 1 << 40, 1 << 40 }} }}", "overflows"),
        (f"pad {{ {U8}, before = {{ 1 }}, after = {{ 1 }} }}", "before has 1 numbers for 2 axes"),
        (f"pad {{ {U8}, before = {{ 1, 1 }}, after = {{ 1, 1 }}, value = 256 }}", "cannot hold"),
        (f"slice {{ {U8}, step = {{ 1, 0 }} }}", "step is 0 on axis 1"),
        ("permute { dtype = \u201cu8\u201d }", "curly quotes and no-break spaces belong only in"),
        (f"graph {{ {TRANSPOSE} }}", "item 1 is not an input"),
        (INPUT, "belongs inside a graph"),
        (f'{TRANSPOSE}, ["a-b"] = {TRANSPOSE}', "must be a C identifier"),
        (f"{TRANSPOSE}, bad = {TRANSPOSE}", "is its name used twice?"),
        (f'graph {{ {INPUT}, output "y" }}', "no operator writes it"),
        (f"graph {{ {INPUT} }}, bad_arena_size = {TRANSPOSE}", "rename"),
    ],
)
def test_errors_give_file_line_and_cause(entry, cause, tmp_path):
    message = message_for(tmp_path, f"return {{\n  good = {TRANSPOSE},\n  bad = {entry},\n}}")
    assert message.startswith("weft: k.lua:3: ")
    assert cause in message


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        ('tile { from = "y", to = "y", repeats = { 1, 1 } }', "operator y: it is in a cycle"),
        ('tile { from = "z", to = "y", repeats = { 1, 1 } }', "tensor z, which nothing writes"),
        ('tile { from = "x", to = "x", repeats = { 1, 1 } }', "which is an input"),
        ('tile { name = "n", from = "x", to = "y", repeats = { 1 } }', "operator n: tile: repeats"),
        ('split { from = "x", to = { "y", "z" }, axis = 1 }', "does not divide"),
        ('split { from = "x", to = "y", axis = 1, sizes = { 1, 2 } }', "2 sizes for 1 outputs"),
        (INPUT, "tensor x is declared twice"),
    ],
)
def test_a_graph_blames_the_line_of_its_node(node, cause, tmp_path):
    message = message_for(tmp_path, f'return {{ g = graph {{\n{INPUT},\n{node},\noutput "y" }} }}')
    assert message.startswith("weft: k.lua:3: ")
    assert cause in message


@pytest.mark.parametrize(
    "name",
    ["io", "os", "require", "load", "dofile", "debug", "_G", "pcall", "getmetatable", "coroutine"],
)
def test_the_system_is_out_of_reach(name, tmp_path):
    assert f"k.lua:1: {name} is not defined" in message_for(tmp_path, f"return {name}")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("local function f() return 1 + f() end f()", "stack overflow"),
        ("\x1bLua", "binary chunk"),
        ("error({})", "k.lua:1: "),
        ('error("\\27[2J")', "k.lua:1: ?[2J"),
        ("", "must end with: return"),
        ("return { a = 1 }", "entry a is not an operator"),
    ],
)
def test_broken_programs(source, cause, tmp_path):
    assert cause in message_for(tmp_path, source)


def test_a_manifest_is_a_program(tmp_path):
    source = """
        local entries = {}
        for dtype, n in pairs { u8 = 6, f32 = 10 } do
          entries[("turn_%s"):format(dtype)] =
            permute { dtype = dtype, shape = { n / 2, 2 ^ 3 }, perm = { 1, 0 } }
        end
        string.format, table.concat = nil, nil
        return entries"""
    entries = explained(write(tmp_path / "k.lua", source))
    signatures = {name: entry["kernels"][0]["signature"] for name, entry in entries.items()}
    assert signatures == {"turn_f32": "move 4 8:4:20 5:32:4", "turn_u8": "move 1 8:1:3 3:8:1"}


def test_files_saved_on_windows(tmp_path):
    source = f"-- café\nreturn {{\n  turn = {TRANSPOSE},\n}}\n"
    windows = "\ufeff" + source.replace("\n", "\r\n")
    for folder, text in ("unix", source), ("windows", windows):
        run("weft", "gen", write(tmp_path / "k.lua", text), "-o", tmp_path / folder)
    assert contents(tmp_path / "unix") == contents(tmp_path / "windows")
    assert "k.lua:3: " in message_for(tmp_path, windows.replace("1, 0", "1, 1"))
    (tmp_path / "k.lua").write_text(source, "utf-16")
    assert "save it again as UTF-8" in refusal("explain", tmp_path / "k.lua")


def test_hostile_names_stay_text(tmp_path):
    name = '*/\n#error code\n/* "??/\n\\\n%s %1 ${body} \x1b[2J é'
    literal = '"' + "".join(f"\\{byte:03}" for byte in name.encode()) + '"'
    source = f"""return {{ g = graph {{
        input {{ name = {literal}, {U8} }},
        permute {{ name = {literal}, from = {literal}, to = "y", perm = {{ 1, 0 }} }},
        output "y" }} }}"""
    manifest = write(tmp_path / "k.lua", source)
    assert ", 0 wrong" in run("weft", "check", manifest, env={"CFLAGS": "-Wall -Werror"})
    assert "\x1b" not in run("weft", "explain", manifest)
    (entry,) = explained(manifest).values()
    assert entry["kernels"][0]["nodes"] == [name]
