"""Runs StyLua on Lua 5.4 files.

conda-forge's StyLua parses only Lua 5.1. So each newer construct is swapped for an older one of the
same width and much the same precedence, and swapped back by its place in the order of tokens.
"""

import argparse
import difflib
import re
import subprocess
import sys
from pathlib import Path

TOKEN = re.compile(
    r"""(?P<loose>  # what StyLua may add, drop or respell
          (?:--)? \[(?P<level>=*)\[ .*? \](?P=level)\] | --[^\n]*
        | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*'
        | \.?\d (?:[eEpP][+-]|[\w.])* | [(),;] )
      | (?P<attribute> \w+ \s* <\s* (?:close|const) \s*> )
      | (?P<jump> goto \s+ \w+ | :: \s* \w+ \s* :: )
      | \w+ | \.\.\.? | // | << | >> | [=~<>]= | \S""",
    re.VERBOSE | re.DOTALL,
)
OPERATORS = {"//": "/ #", "<<": "..", ">>": "..", "&": "<", "|": "<", "~": "-"}


def tokens(text: str) -> list[re.Match[str]]:
    return [token for token in TOKEN.finditer(text) if not token["loose"]]


def spelling(token: re.Match[str]) -> str:
    bare = "".join(token[0].split())
    return bare.replace("<", " <") if token["attribute"] else " ".join(token[0].split())


def stand_in(token: re.Match[str]) -> str:
    if token["attribute"]:
        return "_" * len(spelling(token))
    if token["jump"]:
        return "_ = ".ljust(len(spelling(token)), "_")
    # The space keeps two minus signs from starting a comment.
    return f" {OPERATORS[token[0]]} " if token[0] in OPERATORS else token[0]


def restore(styled: str, originals: list[re.Match[str]]) -> str:
    remaining, pieces, end = iter(tokens(styled)), [], 0
    for original in originals:
        found = [next(remaining) for _ in tokens(stand_in(original))]
        # The `#` of `a / #b` takes the place of the space in `a // b`.
        word = "// " if original[0] == "//" else spelling(original)
        pieces += [styled[end : found[0].start()], word]
        end = found[-1].end()
    return "".join(pieces) + styled[end:]


def restyle(path: Path, text: str) -> str:
    older = TOKEN.sub(stand_in, text)
    command = ["stylua", "--stdin-filepath", str(path), "-"]
    run = subprocess.run(command, input=older, stdout=subprocess.PIPE, encoding="utf-8")
    if run.returncode:
        sys.exit(f"{path}: StyLua failed")
    if [token[0] for token in tokens(run.stdout)] != [token[0] for token in tokens(older)]:
        sys.exit(f"{path}: StyLua changed the order of tokens")
    return restore(run.stdout, tokens(text))


def formatted(path: Path, text: str) -> str:
    """StyLua keeps a table open once it is, so one pass can leave work for the next."""
    for _ in range(5):
        before, text = text, restyle(path, text)
        if text == before:
            break
    return text


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="make the changes, not print them")
    parser.add_argument("files", nargs="+", type=Path)
    options = parser.parse_args()
    status = 0
    for path in options.files:
        old = path.read_text(encoding="utf-8")
        new = formatted(path, old)
        if new != old and options.write:
            path.write_text(new, encoding="utf-8")
        elif new != old:
            lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
            sys.stdout.writelines(difflib.unified_diff(*lines, str(path), str(path), n=1))
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
