"""Draws the ratios in the first table of docs/performance.md."""

import argparse
import math
from pathlib import Path

import page

PATH = page.PATH.with_name("speed.svg")
TITLE = "Tenloom's speed over the fastest of ONNX Runtime, ncnn and OpenVINO, with no schedule"
INK, PAPER, RULE, AHEAD, BEHIND = "#1f2328", "#ffffff", "#57606a", "#3b82c4", "#e8833a"
STYLE = {
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "text.color": INK,
    "svg.fonttype": "none",  # Text, and not the outline of each letter.
    "svg.hashsalt": "tenloom",  # The same table gives the same bytes.
}


def draw(ratios: dict[str, float], path: Path) -> None:
    import matplotlib  # Not at the top, where each peer's process would import it too.
    from matplotlib.figure import Figure

    rows = list(ratios.items())
    height = math.ceil(len(rows) / 2)
    with matplotlib.rc_context(STYLE):
        # The chart has its own background, since no one ink reads well on both light and dark pages.
        figure = Figure(figsize=(760 / 96, 380 / 96), dpi=96, facecolor=PAPER)
        figure.text(0.5, 0.94, TITLE, ha="center", size=10.5, weight="bold")
        for left, column in [(0.215, rows[:height]), (0.745, rows[height:])]:
            axes = figure.add_axes((left, 0.075, 0.24, 0.83))
            axes.set(xlim=(0, max(1, *ratios.values())), ylim=(height - 0.5, -0.5))
            axes.set_axis_off()
            for line, (name, ratio) in enumerate(column):
                axes.barh(line, ratio, height=0.66, color=AHEAD if ratio >= 1 else BEHIND)
                axes.text(-0.06, line, name.replace("->", "→"), ha="right", va="center_baseline", size=8.5)
                axes.text(max(ratio, 1) + 0.06, line, f"{ratio:.2f}", va="center_baseline", size=8.5)
            axes.axvline(1, color=INK, linewidth=0.9)
            axes.text(1, height - 0.3, "1.0: the fastest peer", ha="center", va="top", size=8, color=RULE)
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", type=Path, default=PATH, help="an .svg or .png file (%(default)s)")
    draw(page.read_ratios(), parser.parse_args().path)


if __name__ == "__main__":
    main()
