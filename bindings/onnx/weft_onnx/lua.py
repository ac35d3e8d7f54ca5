"""Writes Lua source. Text gets into it only through `string`."""

import math
from collections.abc import Mapping

from .operators import Scalar

WIDTH = 100
INDENT = "  "


def string(text: str) -> str:
    def escape(c: str) -> str:
        if c in '"\\':
            return "\\" + c
        return c if " " <= c <= "~" else f"\\u{{{ord(c):x}}}"

    return '"' + "".join(map(escape, text)) + '"'


def literal(value: Scalar | list[Scalar]) -> str:
    if isinstance(value, list):
        return "{ " + ", ".join(map(literal, value)) + " }" if value else "{}"
    if isinstance(value, str):
        return string(value)
    if math.isnan(value):
        return "math.abs(0 / 0)"  # the sign of 0 / 0 depends on the CPU
    if math.isinf(value):
        return "math.huge" if value > 0 else "-math.huge"
    return "math.mininteger" if value == -(2**63) else repr(value)


def call(head: str, keys: Mapping[str, Scalar | list[Scalar]], depth: int) -> list[str]:
    """The lines of `head { keys },`: one if that fits, and otherwise one for each key."""
    margin = INDENT * depth
    fields = [f"{key} = {literal(value)}" for key, value in keys.items()]
    line = f"{margin}{head} {{ {', '.join(fields)} }},"
    if len(line) <= WIDTH:
        return [line]
    return [f"{margin}{head} {{", *(f"{margin}{INDENT}{f}," for f in fields), f"{margin}}},"]
