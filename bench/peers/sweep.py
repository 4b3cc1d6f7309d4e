"""Times Tenloom beside ONNX Runtime and OpenBLAS over runs of sizes, and prints where it does worst."""

import argparse
import csv
import math
import shutil
import statistics
import sys
from pathlib import Path

from engines import onnx_runtime, openblas
from race import TENLOOM, Peer, Result, race
from rows import conv, matmul

PEERS: dict[str, Peer] = {"onnxruntime": onnx_runtime, "openblas": openblas}
SECONDS = 0.06
ROWS_PER_TURN = 20  # Few enough that all the contestants meet the machine in much the same state.

SIDES = range(1, 201)
PRIMES = [n for n in range(201, 1500) if all(n % divisor for divisor in range(2, math.isqrt(n) + 1))][::6]
SERIES = {
    "matmul m": {m: matmul(m, 256, 256) for m in SIDES},
    "matmul k": {k: matmul(256, k, 256) for k in SIDES},
    "matmul n": {n: matmul(256, 256, n) for n in SIDES},
    "matmul cubes": {n: matmul(n, n, n) for n in SIDES},
    "matmul primes": {n: matmul(n, n, n) for n in PRIMES},
}
for side in (3, 1):
    SERIES[f"conv {side}x{side} channels"] = {c: conv(c, c, 28, side) for c in range(1, 101)}
    SERIES[f"conv {side}x{side} image"] = {size: conv(64, 64, size, side) for size in range(1, 61)}
    SERIES[f"conv {side}x{side} batch"] = {batch: conv(60, 60, 15, side, batch=batch) for batch in range(2, 18)}

Results = dict[str, dict[int, Result]]  # By series and size.


def run_series(name: str, sizes: list[int], command: str) -> dict[int, Result]:
    print(f"{name}: {len(sizes)} sizes", file=sys.stderr)
    peers = PEERS if name.startswith("matmul") else {"onnxruntime": onnx_runtime}
    rows, results = [SERIES[name][size] for size in sizes], []
    for start in range(0, len(rows), ROWS_PER_TURN):
        results += race(rows[start : start + ROWS_PER_TURN], command, peers, SECONDS)
    return dict(zip(sizes, results, strict=True))


def print_worst(results: Results, count: int) -> None:
    print("Tenloom's speed over the best peer's: the geometric mean of each series, and its worst sizes.\n")
    for name, series in results.items():
        ratios = sorted((result.ratio(*PEERS), size) for size, result in series.items() if result.ratio(*PEERS) > 0)
        if ratios:
            worst = ", ".join(f"{ratio:.2f} at {size}" for ratio, size in ratios[:count])
            print(f"{name:20}{statistics.geometric_mean(ratio for ratio, _ in ratios):6.2f}   {worst}")


def write_csv(results: Results, path: Path) -> None:
    contestants = [TENLOOM, *PEERS]
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["series", "size", "row", *(f"{name.lower()}_ms" for name in contestants), "ratio"])
        for name, series in results.items():
            for size, result in series.items():
                writer.writerow(
                    [name, size, result.row.name, *map(result.times.get, contestants), result.ratio(*PEERS)]
                )


def plot(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure  # Not at the top, where each peer's process would import it too.

    columns = min(3, len(results))
    lines = math.ceil(len(results) / columns)
    figure = Figure(figsize=(5 * columns, 3 * lines), layout="constrained")
    figure.supylabel("Tenloom's speed over the peer's")
    for index, (name, series) in enumerate(results.items()):
        axes = figure.add_subplot(lines, columns, index + 1, title=name)
        axes.axhline(1, color="grey", linewidth=0.8)
        for peer in PEERS:
            if any(peer in result.times for result in series.values()):
                axes.plot(list(series), [result.ratio(peer) for result in series.values()], ".-", label=peer)
        axes.set_yscale("log", base=2)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.set_ylim(min(axes.get_ylim()[0], 0.5), max(axes.get_ylim()[1], 2))
        axes.legend()
    figure.savefig(path)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"part of the name of a series: {', '.join(SERIES)}")
    parser.add_argument("--tenloom", default="build/tenloom", metavar="PATH", help="the command (%(default)s)")
    parser.add_argument("--step", type=int, default=5, metavar="N", help="take every Nth size (%(default)s)")
    parser.add_argument("--skip", type=int, default=0, metavar="N", help="leave out the first N sizes of each series")
    parser.add_argument("--worst", type=int, default=5, metavar="N", help="sizes to print of each series (%(default)s)")
    parser.add_argument("--csv", type=Path, metavar="PATH", help="where to write all the times")
    parser.add_argument("--plot", type=Path, metavar="PATH", help="where to draw the ratios, as .svg or .png")
    arguments = parser.parse_args()
    if arguments.step < 1 or arguments.skip < 0:
        parser.error("--step must be at least 1, and --skip at least 0")
    names = [name for name in SERIES if any(part in name for part in arguments.parts or [""])]
    chosen = {name: sizes for name in names if (sizes := list(SERIES[name])[arguments.skip :: arguments.step])}
    if not chosen:
        parser.error(f"no size is chosen; the series are: {', '.join(SERIES)}")
    if not shutil.which(arguments.tenloom):
        parser.error(f"cannot run {arguments.tenloom}; build it, or give --tenloom")
    for path in filter(None, [arguments.csv, arguments.plot]):
        if not path.parent.is_dir():
            parser.error(f"there is no folder {path.parent}")

    results = {name: run_series(name, sizes, arguments.tenloom) for name, sizes in chosen.items()}
    print_worst(results, arguments.worst)
    if arguments.csv:
        write_csv(results, arguments.csv)
    if arguments.plot:
        plot(results, arguments.plot)
    return int(any(result.failed for series in results.values() for result in series.values()))


if __name__ == "__main__":
    sys.exit(main())
