"""Draws each suite's cases from the JSON of race.py: Weft and its best peer, in memcpys."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("picture", type=Path)
    options = parser.parse_args()
    suites = json.loads(options.results.read_text())
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    widths = [len(rows) + 6 for rows in suites.values()]
    panels = figure.subplots(1, len(suites), sharey=True, width_ratios=widths, squeeze=False)[0]
    for panel, (name, rows) in zip(panels, suites.items(), strict=True):
        ours, theirs = zip(
            *sorted(
                (row["exact memcpys"], row["exact memcpys"] * row["exact lead"])
                for row in rows
                if row["peer"]
            ),
            strict=True,
        )
        panel.vlines(range(len(ours)), ours, theirs, color="0.8")
        panel.plot(theirs, "x", color="0.35", markersize=4, label="Best peer")
        panel.plot(ours, "o", color="tab:blue", markersize=4, label="Weft")
        panel.axhline(1, color="0.5", linewidth=0.7)
        panel.set(title=name, xticks=[], yscale="log", xlim=(-2, len(ours) + 1))
    panels[0].set_ylabel("Time, in memcpys of the output")
    panels[0].yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    panels[0].legend(loc="upper left")
    figure.savefig(options.picture, dpi=100)


if __name__ == "__main__":
    main()
