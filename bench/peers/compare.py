"""Times Tenloom beside ONNX Runtime, ncnn, OpenVINO and TVM, and prints a Markdown table."""

import argparse
import math
import platform
import re
import shutil
import sys
from functools import partial
from importlib.metadata import version
from pathlib import Path

import chart
import page
from engines import THREADS, ncnn_net, onnx_runtime, open_vino
from race import TENLOOM, Peer, Result, race
from rows import ROWS
from tuned_tvm import tuned_tvm

ENGINES = {"onnxruntime": "ONNX Runtime", "ncnn": "ncnn", "openvino": "OpenVINO"}  # Titles, by package.
TUNED_FAMILIES = {"matmul", "conv3x3", "conv"}
SECONDS = 0.45  # As long as `tenloom bench` measures for.


def table_line(name: str, cells: list[str]) -> str:
    return f"| {name:30} | {' | '.join(cell.rjust(11) for cell in cells)} |"


def cells_of(result: Result, peers: list[str], digits: int = 4) -> list[str]:
    cells = {name: f"{time:.{digits}g}" for name, time in result.times.items()} | dict.fromkeys(result.failed, "failed")
    ratio = result.ratio(*peers)
    return [*(cells.get(name, "") for name in [TENLOOM, *peers]), "" if math.isnan(ratio) else f"{ratio:.2f}"]


def conditions() -> str:
    # A virtual machine may give one name to several generations.
    cpus = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^cpu family\s*: (\d+)\n.*\nmodel name\s*: (.+)", cpus, re.MULTILINE)
    *others, last = (f"{title} {version(package)}" for package, title in ENGINES.items())
    cpu = f"{model[2]} (family {model[1]})" if model else platform.machine()
    return f"Measured on {THREADS} threads of {cpu}, with {', '.join(others)} and {last}."


def publish(results: list[Result]) -> None:
    rows = [[result.row.name, *cells_of(result, list(ENGINES), digits=3)] for result in results]
    page.write_table(["Program", TENLOOM, *ENGINES.values(), "Ratio"], rows, conditions())
    chart.draw(page.read_ratios(), chart.PATH)
    print(f"\nWrote {page.PATH} and {chart.PATH}.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="a family, or part of a row's name; by default all")
    parser.add_argument("--tenloom", default="build/tenloom", metavar="PATH", help="the command (%(default)s)")
    parser.add_argument("--peers", nargs="+", choices=[*ENGINES, "tvm"], help="by default, TVM only with --tune")
    parser.add_argument("--rounds", type=int, default=2, help="the best median of this many counts (%(default)s)")
    parser.add_argument("--tune", type=float, default=0, metavar="SECONDS", help="TVM's budget for each row")
    parser.add_argument("--publish", action="store_true", help="rewrite the table in the manual, and its chart")
    arguments = parser.parse_args()
    if arguments.publish and (arguments.parts or arguments.peers or arguments.tune):
        parser.error("--publish takes every row and the default peers")
    arguments.peers = arguments.peers or [*ENGINES, *(["tvm"] if arguments.tune else [])]
    rows = [row for row in ROWS if any(part == row.family or part in row.name for part in arguments.parts or [""])]
    if not rows:
        parser.error("no row matches; the rows are: " + ", ".join(row.name for row in ROWS))
    if not shutil.which(arguments.tenloom):
        parser.error(f"cannot run {arguments.tenloom}; build it, or give --tenloom")

    engines: dict[str, Peer] = {"onnxruntime": onnx_runtime, "ncnn": ncnn_net, "openvino": open_vino}
    engines["tvm"] = partial(tuned_tvm, budget=arguments.tune)
    print(f"Milliseconds on {THREADS} threads. The ratio is Tenloom's speed over the best peer's.\n")
    print(table_line("Row", [TENLOOM, *arguments.peers, "Ratio"]))
    print(table_line("---", ["--:"] * (len(arguments.peers) + 2)), flush=True)
    results = []
    for row in rows:
        peers = {name: engines[name] for name in arguments.peers if name != "tvm" or row.family in TUNED_FAMILIES}
        [result] = race([row], arguments.tenloom, peers, SECONDS, arguments.rounds)
        print(table_line(row.name, cells_of(result, arguments.peers)), flush=True)
        results.append(result)
    failed = any(result.failed for result in results)
    if arguments.publish and failed:
        print("The manual is unchanged, since a contestant failed.", file=sys.stderr)
    elif arguments.publish:
        publish(results)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
