"""The first table of docs/performance.md, and the line after it that says how it was measured."""

import re
from pathlib import Path

PATH = Path(__file__).resolve().parents[2] / "docs/performance.md"


def find_table(text: str) -> re.Match[str]:
    found = re.search(r"^\| Program \|.*\n\|-.*\n(?P<rows>(?:\|.*\n)+)\nMeasured on .*\n", text, re.MULTILINE)
    if not found:
        raise SystemExit(f"{PATH} has no table of programs that is followed by a line 'Measured on ...'")
    return found


def read_ratios() -> dict[str, float]:
    rows = (line.strip("| ").split(" | ") for line in find_table(PATH.read_text())["rows"].splitlines())
    return {cells[0]: float(cells[-1]) for cells in rows}


def write_table(titles: list[str], rows: list[list[str]], conditions: str) -> None:
    lines = [f"| {' | '.join(cells)} |" for cells in [titles, *rows]]
    lines.insert(1, "|---|" + "--:|" * (len(titles) - 1))
    text = PATH.read_text()
    start, end = find_table(text).span()
    PATH.write_text(text[:start] + "\n".join([*lines, "", conditions, ""]) + text[end:])
